"""Workers without their clocks, so that each test decides when a fold or a crash comes."""

import json
import multiprocessing
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from servers import MAILS, TOKEN, fit

from tallybayes.errors import DataWarning, InputError
from tallybayes.model.journal import Journal, JournalError, journal_path
from tallybayes.model.model import Model
from tallybayes.service import writer
from tallybayes.service.options import Options
from tallybayes.service.refusal import Refusal
from tallybayes.service.worker import Worker

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture
def start(path):
    """Start a worker. One that a test leaves without `stop` has crashed."""
    news, workers = multiprocessing.RawValue("q"), []

    def start(token=TOKEN, path=path):
        workers.append(Worker(Options(str(path), token, (), False), news))
        return workers[-1]

    yield start
    for worker in workers:
        worker.replica.journal.close()


def send(route, *rows, label="spam", **more):
    return json.loads(route(json.dumps({"rows": rows, "labels": [label] * len(rows), **more}).encode()))


def rows(worker):
    return json.loads(worker.info())["rows"]


def rows_in_file(path):
    return Model.from_bytes(path.read_bytes()).tally.total


def journal_bytes(path):
    return b"".join(part.read_bytes() for part in path.parent.glob("*.journal*"))


def fail(*_):
    raise JournalError("The disk is full.")


def test_the_folded_file_is_the_model_trained_on_the_same_rows(start, path):
    worker = start()
    send(worker.learn, "one", "two\ud800", "三")
    send(worker.forget, "one")
    start().stop()

    folded = Model.from_bytes(path.read_bytes())
    folded.metadata.clear()
    assert folded.to_bytes() == fit([*MAILS, "two\ud800", "三"], [*MAILS.values(), "spam", "spam"]).to_bytes()


def test_a_crash_between_saving_and_erasing_counts_nothing_twice(start, path, monkeypatch):
    worker = start()
    send(worker.learn, "one")
    monkeypatch.setattr(worker.replica.journal, "erase", fail)
    worker.writer.fold()

    assert (rows_in_file(path), worker.replica.journal.backlog().changes != []) == (9, True)
    assert rows(start()) == Model.load(path).tally.total == 9


def test_a_change_that_the_journal_refuses_is_not_counted(start, path, monkeypatch):
    worker = start()
    with monkeypatch.context() as patch:
        patch.setattr(worker.replica.journal, "append", fail)
        with pytest.raises(Refusal, match="disk is full"):
            send(worker.learn, "one", ids=["a"])

    assert rows(worker) == 8
    assert send(worker.learn, "one", ids=["a"]) == {"counted": 1, "repeated": 0, "rows": 9}


def test_an_id_counts_once_across_workers_folds_and_restarts(start):
    first, second = start(), start()
    assert send(first.learn, "one", "one", ids=[1, "1"]) == {"counted": 1, "repeated": 1, "rows": 9}
    assert send(second.learn, "one", "two", ids=[1, 2]) == {"counted": 1, "repeated": 1, "rows": 10}
    first.stop()

    third = start()
    assert send(third.learn, "two", "one", ids=[2, 1])["counted"] == 0
    assert [send(third.forget, "one", ids=[1])["counted"] for _ in range(2)] == [1, 0]
    assert send(third.learn, "one", ids=[1]) == {"counted": 0, "repeated": 1, "rows": 9}  # a late retry stays forgotten


@pytest.mark.parametrize(("row", "label"), [("other", "spam"), ("one", "ham")])
def test_an_id_with_other_content_refuses_the_whole_request(start, row, label):
    worker = start()
    send(worker.learn, "one", ids=["a"])

    with pytest.raises(Refusal, match=r"ids\[1\]") as refusal:
        send(worker.learn, "new", row, label=label, ids=["b", "a"])
    assert refusal.value.status == 409
    assert send(worker.learn, "newer", ids=["b"])["rows"] == 10


def test_a_refused_request_uses_up_no_id(start):
    worker = start()
    with pytest.raises(InputError):
        send(worker.learn, "one", label="Spam", ids=["a"])

    assert send(worker.learn, "one", ids=["a"])["counted"] == 1


def test_a_worker_predicts_with_what_another_has_acknowledged(start):
    first, second = start(), start()
    question = b'{"rows": ["zebra"]}'
    second.predict(question)
    assert second.predict_quickly(question)
    send(first.learn, "zebra", label="zoo")

    assert second.predict_quickly(question) is None
    assert b"zoo" in second.predict(question)
    assert b"zoo" in second.predict_quickly(question)


def test_the_event_loop_never_waits_for_the_model(start):
    worker = start()
    worker.predict(b'{"rows": ["a"]}')

    with worker.replica.busy:
        assert worker.predict_quickly(b'{"rows": ["a"]}') is None


def test_every_reader_sees_what_a_crashed_service_acknowledged(start, path):
    send(start().learn, "one")

    assert rows_in_file(path) == 8
    assert Model.load(path).tally.total == rows(start(token="")) == 9


def test_another_writer_loses_nothing_and_counts_nothing_twice(start, path):
    worker = start()
    send(worker.learn, "one")
    with Model.updating(path) as model:
        model.learn_one("two", "ham")
    send(worker.learn, "three")

    assert rows(worker) == 11
    worker.stop()
    assert rows_in_file(path) == 11


def test_folding_leaves_no_trace_of_the_rows(start, path):
    worker, _other = start(), start()
    for size in (1, 100, 3000, 10, 1) * 8:  # rows within a page, and over many
        send(worker.learn, "xyzzy " * size, ids=None if size > 1 else ["xyzzy id"])
    worker.replica.journal._connected().execute("PRAGMA wal_checkpoint")
    assert b"xyzzy" in journal_path(path).read_bytes()
    worker.writer.fold()

    assert b"xyzzy" not in journal_bytes(path)
    assert send(worker.learn, "xyzzy ", ids=["xyzzy id"])["repeated"] == 1


def test_the_journal_is_private_and_made_only_for_learning(start, path):
    start(token="").stop()
    assert not journal_path(path).exists()

    worker = start()
    send(worker.learn, "one")
    assert [part.stat().st_mode & 0o777 for part in path.parent.glob("*.journal*")] == [0o600] * 3
    worker.stop()
    assert list(path.parent.glob("*.journal*")) == [journal_path(path)]


@pytest.mark.parametrize("is_folded", [False, True])
def test_a_newly_trained_file_is_served_as_it_is(start, path, is_folded):
    worker = start()
    send(worker.learn, "xyzzy", ids=["a"])
    if is_folded:
        worker.writer.fold()
    fit(["yes", "no"], ["spam", "eggs"]).save(path)

    assert rows(worker) == rows(start()) == Model.load(path).tally.total == 2
    worker.writer.fold()
    assert (rows_in_file(path), b"xyzzy" in journal_bytes(path)) == (2, False)
    assert send(worker.learn, "xyzzy", ids=["a"]) == {"counted": 1, "repeated": 0, "rows": 3}
    assert rows(start()) == 3


def test_an_older_copy_keeps_just_the_ids_that_it_holds(start, path):
    worker = start()
    send(worker.learn, "one", ids=[1])
    worker.writer.fold()
    backup = path.read_bytes()
    send(worker.learn, "two", ids=[2])
    worker.writer.fold()
    send(worker.learn, "three", ids=[3])
    path.write_bytes(backup)

    assert rows(worker) == 9
    assert send(worker.learn, "one", "two", "three", ids=[1, 2, 3]) == {"counted": 2, "repeated": 1, "rows": 11}


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
def test_a_broken_file_is_neither_served_nor_overwritten(start, path, damage, monkeypatch):
    monkeypatch.setattr(writer, "_PATIENCE_SECONDS", 0)
    worker = start()
    send(worker.learn, "one")
    whole = path.read_bytes()
    damage(path)
    broken = path.exists() and path.read_bytes()

    assert rows(worker) == 9
    with pytest.raises(Refusal) as refusal:
        send(worker.learn, "two")
    worker.writer.fold()
    assert (refusal.value.status, path.exists() and path.read_bytes()) == (503, broken)
    assert b"tallybayes_file_readable 0.0" in worker.metrics.text()
    path.write_bytes(whole)
    assert send(worker.learn, "two")["rows"] == 10


def test_a_file_put_in_place_during_a_fold_is_not_overwritten(start, path, monkeypatch):
    worker = start()
    send(worker.learn, "one")
    to_bytes, newcomer = Model.to_bytes, fit(["yes", "no"], ["a", "b"]).to_bytes()
    monkeypatch.setattr(Model, "to_bytes", lambda model: path.write_bytes(newcomer) and to_bytes(model))
    worker.writer.fold()

    assert (path.read_bytes(), rows(worker)) == (newcomer, 2)


def test_the_draft_of_a_killed_save_is_removed(start, path):
    draft, bystander = path.with_name(".m.tally.0123abcd.part"), path.with_name(".m.tally.v2.0123abcd.part")
    draft.touch()
    bystander.touch()
    start()

    assert (draft.exists(), bystander.exists()) == (False, True)


def test_a_link_that_is_turned_to_another_model_is_followed(start, path):
    link, other = path.with_name("current.tally"), path.with_name("other.tally")
    link.symlink_to(path)
    fit(["yes", "no"], ["spam", "eggs"]).save(other)
    worker = start(path=link)
    send(worker.learn, "one")
    link.unlink()
    link.symlink_to(other)

    assert send(worker.learn, "two")["rows"] == 3
    assert (rows(start(path=path)), rows(start(path=other))) == (9, 3)


def test_a_journal_of_a_later_format_is_left_alone(start, path):
    start().stop()
    with closing(sqlite3.connect(journal_path(path))) as database:
        database.execute("PRAGMA user_version = 2")
    before = journal_bytes(path)

    with pytest.raises(InputError, match=r"format version 2.*Upgrade"):
        start()
    with pytest.warns(DataWarning, match="format version 2"):
        assert Model.load(path).tally.total == 8
    assert journal_bytes(path) == before


def test_a_file_that_is_no_journal_is_left_alone(start, path):
    journal_path(path).write_text("Dear diary, " * 100)

    with pytest.raises(InputError, match="move it away"):
        start()
    assert journal_path(path).read_text() == "Dear diary, " * 100


def test_format_1_still_opens(start, path):
    """The fixture has one folded change and three waiting. Never write it again: add another for a new format."""
    shutil.copy(FIXTURES / "format-1.journal", journal_path(path))
    with closing(Journal(path)) as journal:
        name = journal.backlog().name
    model = fit([*MAILS, "folded"], [*MAILS.values(), "spam"])
    model.metadata["journal"] = [name, 3]
    model.save(path)
    worker = start()

    assert json.loads(worker.info())["class_rows"] == [5, 3, 1]
    assert send(worker.learn, "folded", ids=["a"])["repeated"] == 1
    assert send(worker.learn, "斑马 zebra", label="zoo", ids=[2])["repeated"] == 1
    assert send(worker.forget, "win free cash now", ids=["a"])["repeated"] == 1
