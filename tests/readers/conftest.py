import pytest

from tallybayes.readers import as_values, read


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def rows():
    """The rows that a model would see."""
    return lambda inputs, **options: [row for batch in read(inputs, **options) for row in as_values(batch).to_pylist()]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("tallybayes.readers.stream.BATCH_BYTES", 97)
