import pytest
from browser import chromium, visit  # noqa: F401


@pytest.fixture
def show(visit, tmp_path):  # noqa: F811
    """Save HTML as a file and open it."""

    def show(html, **options):
        (tmp_path / "page.html").write_bytes(html.encode())
        return visit(tmp_path / "page.html", **options)

    return show
