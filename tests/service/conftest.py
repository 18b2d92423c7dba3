import pytest
from browser import chromium, visit  # noqa: F401
from servers import Service, fit


@pytest.fixture
def path(tmp_path):
    fit().save(tmp_path / "m.tally")
    return tmp_path / "m.tally"


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    path = tmp_path_factory.mktemp("service") / "m.tally"
    fit().save(path)
    with Service(path, "--allow-host", "*.corp.test", "--access-log") as service:
        yield service


@pytest.fixture
def service(running):
    """One service for many tests, each of which starts from the model of the eight mails."""
    running.switch_to(fit())
    before = len(running.log)
    yield running
    assert "ERROR" not in running.log[before:]


@pytest.fixture
def loans():
    rows = [
        {"home": home, "months": months + shift, "note": note}
        for home, months, note in [("own", 6, "steady job"), ("rent", 48, "lost my job")]
        for shift in range(6)
    ]
    return fit(rows, [0] * 6 + [1] * 6)


@pytest.fixture
def shapes():
    return fit(["red round", "red long", "green round", "green long"], [[0, 2], [0], [1, 2], [1]])
