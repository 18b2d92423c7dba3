import itertools
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import pytest
from servers import TOKEN, Service, fit, wait_until

import tallybayes.service
from tallybayes import InputError
from tallybayes.model import file
from tallybayes.model.model import Model
from tallybayes.service import serve
from tallybayes.service.gate import as_refusal
from tallybayes.service.replica import log


def rows_in_file(path):
    return Model.from_bytes(path.read_bytes()).tally.total


def test_acknowledged_changes_survive_kill_9_and_count_once(path):
    sent, acknowledged, numbers = [], [], itertools.count()

    def keep_learning(service):
        with suppress(httpx.TransportError):
            for number in numbers:
                sent.append(number)
                service.ask("/learn", rows=[f"row {number}"], labels=["spam"], ids=[number])
                acknowledged.append(number)

    with ThreadPoolExecutor(3) as pool, Service(path, "--workers", "2") as service:
        clients = [pool.submit(keep_learning, service) for _ in range(3)]
        wait_until(lambda: rows_in_file(path) > 8 or any(client.done() for client in clients))  # past a fold
        service.kill()
        assert [client.result() for client in clients] == [None] * 3

    with Service(path) as service:
        for retried in (acknowledged, sent):
            texts = [f"row {number}" for number in retried]
            receipt = service.ask("/learn", rows=texts, labels=["spam"] * len(texts), ids=retried)
            assert receipt["counted"] <= len(retried) - len(acknowledged)
        assert service.stop() == 0
    assert rows_in_file(path) == 8 + len(sent)
    assert sorted(part.name for part in path.parent.glob("m.*")) == ["m.tally", "m.tally.journal"]


def test_workers_agree_share_their_metrics_and_end_with_their_parent(path):
    with Service(path, "--workers", "2") as service:
        for number in range(12):  # on new connections, which either worker may take
            service.ask("/learn", headers={"Connection": "close"}, rows=[f"w{number}"], labels=[f"class {number}"])
            answer = service.ask("/predict", headers={"Connection": "close"}, rows=["a"], top=99)
            assert len(answer["predictions"][0]["top"]) == 3 + number
        assert 'tallybayes_rows_total{action="learn"} 12.0' in service.http.get("/metrics").text

        service.process.kill()

        def is_closed():
            with socket.socket() as probe:
                return probe.connect_ex((service.http.base_url.host, service.http.base_url.port)) != 0

        wait_until(is_closed)
        wait_until(lambda: rows_in_file(path) == 20)


def test_by_default_it_is_on_loopback_learns_nothing_and_writes_nothing(path):
    before = path.read_bytes()
    with Service(path, token="") as service:
        refused = service.post("/learn", rows=["a"], labels=["spam"])
        assert (refused.status_code, "TALLYBAYES_TOKEN" in refused.text) == (403, True)
        assert service.post("/forget", {"Authorization": "Bearer"}, rows=["a"], labels=["spam"]).status_code == 403
        assert service.url.startswith("http://127.0.0.1:")
        assert service.stop() == 0
        assert "/learn" not in service.log
    assert (path.read_bytes(), list(path.parent.glob("*journal*"))) == (before, [])


def test_no_request_meets_a_cold_kernel_or_scikit_learn(path, loans):
    loans.save(path)
    with Service(path, NUMBA_DEBUG_CACHE="1", PYTHONUNBUFFERED="1", PYTHONPROFILEIMPORTTIME="1") as service:
        warmed = service.log.count("[cache]")
        for count in (1, 3, 200):
            rows = [{"home": f"new {n}", "months": n or None, "note": f"新的 words {n}"} for n in range(count)]
            service.ask("/predict", rows=rows)
            service.ask("/explain", rows=rows[:3])
            service.ask("/learn", rows=rows, labels=[count] * count)
            service.ask("/predict", rows=rows)
            service.ask("/forget", rows=rows, labels=[count] * count)
        assert service.stop() == 0
        assert service.log.count("[cache]") == warmed > 0, service.log.partition("Serving")[2]
        assert "sklearn" not in service.log


def test_the_command_line_learns_and_forgets_beside_it(service, tmp_path):
    (tmp_path / "new.csv").write_text("text,label\nfrom a file,ham\n")
    command = subprocess.Popen([sys.executable, "-m", "tallybayes", "learn", service.path, tmp_path / "new.csv"])
    learnt = 0
    while command.poll() is None:
        learnt += service.ask("/learn", rows=[f"row {learnt}"], labels=["spam"])["counted"]
        with suppress(subprocess.TimeoutExpired):
            command.wait(0.05)

    assert (command.returncode, service.rows()) == (0, 9 + learnt)
    service.ask("/forget", rows=["from a file"], labels=["ham"])
    wait_until(lambda: rows_in_file(service.path) == 8 + learnt)


def test_a_replaced_file_is_taken_up_without_dropping_a_request(service):
    def label():
        return service.ask("/predict", rows=["cash"])["predictions"][0]["label"]

    content = fit(["cash", "other"], ["money", "rest"]).to_bytes()
    with service.path.open("wb", buffering=0) as target:  # as `cp` does it, with a time when the file is half there
        target.write(content[:100])
        wait_until(lambda: label() == "spam" and "tallybayes_file_readable 0.0" in service.http.get("/metrics").text)
        target.write(content[100:])

    wait_until(lambda: label() == "money")


def test_changes_that_wait_for_the_files_lock_hold_up_nothing_else(service):
    with ThreadPoolExecutor(8) as pool, file.locked(service.path):
        waiting = [pool.submit(service.ask, "/learn", rows=[f"row {n}"], labels=["ham"]) for n in range(8)]
        for _ in range(10):
            assert service.http.get("/healthz").json() == {"status": "ok"}
            assert len(service.ask("/predict", rows=["a", "b"])["predictions"]) == 2
            assert service.rows() == 8
        assert not any(change.done() for change in waiting)

    assert sorted(change.result()["rows"] for change in waiting) == list(range(9, 17))


def test_a_fault_of_its_own_is_logged_without_its_message(monkeypatch):
    lines, row = [], "xyzzy"
    monkeypatch.setattr(log, "error", lambda text, *values: lines.append(text % values))
    try:
        {}[row]
    except KeyError as error:
        refusal = as_refusal(error)

    assert (refusal.status, "KeyError" in lines[0]) == (500, True)
    assert row not in f"{lines} {refusal}"


def test_what_stops_it_from_starting_is_named(path, monkeypatch):
    monkeypatch.setenv("TALLYBAYES_TOKEN", TOKEN)
    with pytest.raises(InputError, match="Can't read the model"):
        serve(path.with_name("absent.tally"))
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"in use.*--port"):
        serve(path, port=taken.getsockname()[1])
    monkeypatch.setattr(tallybayes.service, "find_spec", lambda name: name != "uvicorn")
    with pytest.raises(InputError, match=r'pip install "\.\[serve\]"'):
        serve(path)
