import os
import pickle
import signal
import stat
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import xxhash
from corpora import MAIL_TEXTS

from tallybayes import InputError, NaiveBayes, load
from tallybayes.model import Model, file


@pytest.fixture
def path(mails, tmp_path):
    mails.save(tmp_path / "m.tally")
    return tmp_path / "m.tally"


def test_a_change_to_any_byte_is_refused(path):
    content = path.read_bytes()

    for at in [*range(64), *range(64, len(content), 7), len(content) - 1]:
        with pytest.raises(InputError, match=r"altered|isn't a tallybayes model"):
            Model.from_bytes(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :])


@pytest.mark.parametrize("size", [8, 23, 24, 100, -1])
def test_a_cut_file_is_refused(path, size):
    path.write_bytes(path.read_bytes()[:size])

    with pytest.raises(InputError, match=r"m\.tally was cut short"):
        load(path)


@pytest.mark.parametrize("content", [b"", b"label,text\n", pickle.dumps({"a": 1})])
def test_a_foreign_file_is_refused(path, content):
    path.write_bytes(content)

    with pytest.raises(InputError, match="isn't a tallybayes model"):
        load(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    content = path.read_bytes()
    path.write_bytes(content[:8] + struct.pack("<Q", file.FORMAT_VERSION + 1) + content[16:])

    with pytest.raises(InputError, match="Upgrade tallybayes"):
        load(path)


def crafted(path, change):
    """The file with its description or arrays changed, under a checksum that is right."""
    with file.unpacked(path.read_bytes(), "The model") as (description, arrays):
        arrays = {name: np.asarray(array) for name, array in arrays.items()}
    change(description, arrays)
    return b"".join(file.pack(description, arrays))


@pytest.mark.parametrize(
    "change",
    [
        lambda description, _: description["tally"]["columns"][0].update(name=True),
        lambda description, _: description["tally"]["columns"][0]["options"].update(html=4),
        lambda description, _: description["tally"]["columns"][0]["options"].update(max_df=10**400),
        lambda description, _: description["tally"]["classes"].update(values=["spam", "ham"]),
        lambda description, _: description["tally"]["classes"].update(width=2**40),
        lambda description, _: description["settings"].update(variant="multinomial"),
        lambda description, _: description["decision"]["thresholds"].append(
            {"label": "ham", "probability": 1, "rows": "a"}
        ),
        lambda description, _: description.pop("mix"),
    ],
)
def test_a_description_that_makes_no_sense_is_refused(path, change):
    with pytest.raises(InputError, match="is damaged"):
        Model.from_bytes(crafted(path, change))


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("rows", lambda array: array[:1]),
        ("mix/0", lambda array: array * np.nan),
        ("ledger/bits", lambda array: array.astype(float)),
        ("0/slots", lambda array: array + 1),
        ("0/slots", lambda array: np.append(np.nan, array[1:])),
        ("0/spellings", lambda array: array.astype(float)),
        ("0/keys", lambda array: np.append(0, array[1:])),
        ("0/masses", lambda array: -array * 1000),
        ("0/sizes", lambda array: array + 1),
        ("0/keys", lambda array: array[::-1]),
        ("0/keys", lambda array: np.append(array[:-1], array[-1] | 2**28)),
        ("0/spellings", lambda array: array[:-1]),
    ],
)
def test_arrays_that_a_kernel_could_trip_on_are_refused(path, name, change):
    with pytest.raises(InputError, match="is damaged"):
        Model.from_bytes(crafted(path, lambda _, arrays: arrays.update({name: change(arrays[name])})))


@pytest.mark.parametrize("variant", ["auto", "categorical"])
def test_a_label_counted_more_often_than_all_rows_still_scores(tmp_path, variant):
    rows, path = [{"city": city} for city in "aabbcc" * 5], tmp_path / "m.tally"
    NaiveBayes(variant, columns={"city": "category"}).fit(rows, [["x"], ["x", "y"], []] * 10).save(path)

    def change(_, arrays):
        arrays["0/counts"][0, 0] += 1 << 40

    assert np.isfinite(Model.from_bytes(crafted(path, change)).probabilities(rows)).all()


def test_labels_with_more_rows_than_the_model_score_unless_it_has_none(tmp_path):
    path = tmp_path / "m.tally"
    NaiveBayes().fit(["win cash", "lunch", "cash for lunch"], [["x"], ["y"], ["x", "y"]]).save(path)

    def with_rows(count):
        return Model.from_bytes(crafted(path, lambda _, arrays: arrays["rows"].put(-1, count)))

    assert np.isfinite(with_rows(1 << 24).probabilities(["cash"])).all()
    with pytest.raises(InputError, match="is damaged"):
        with_rows(0)


@pytest.mark.parametrize(
    "header",
    [b"[]", b'{"json": {"dtype": "BOOL", "shape": [0], "data_offsets": [0, 0]}}',
     b'{"json": {"dtype": "U8", "shape": [9], "data_offsets": [0, 9]}}',
     b'{"json": {"dtype": "U8", "shape": [-1], "data_offsets": [9, 0]}}'],
)  # fmt: skip
def test_an_index_of_arrays_that_makes_no_sense_is_refused(path, header):
    body = struct.pack("<Q", len(header)) + header

    with pytest.raises(InputError, match="is damaged"):
        Model.from_bytes(path.read_bytes()[:16] + struct.pack("<Q", xxhash.xxh3_64_intdigest(body)) + body)


def test_a_path_that_is_no_file_is_named(mails, tmp_path):
    for wrong in (tmp_path, tmp_path / "absent" / "m.tally"):
        with pytest.raises(InputError, match="Can't read"):
            load(wrong)
        with pytest.raises(InputError, match="Can't write"):
            mails.save(wrong)


def test_a_file_holds_no_row(path):
    assert not any(text.encode() in path.read_bytes() for text in MAIL_TEXTS)


def test_saving_keeps_a_private_file_private_and_a_link_a_link(mails, path):
    path.chmod(0o600)
    link = path.with_name("link.tally")
    link.symlink_to(path)

    mails.learn_one("goal", "sport").save(link)

    assert (link.is_symlink(), stat.S_IMODE(path.stat().st_mode), load(path).info()["rows"]) == (True, 0o600, 11)


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file_and_no_draft(mails, path, monkeypatch, failure):
    def fail(_):
        raise failure

    content = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)

    with pytest.raises((type(failure), InputError)):
        mails.learn_one("goal", "sport").save(path)

    assert path.read_bytes() == content
    assert not list(path.parent.glob("*.part"))


def test_a_failed_update_leaves_the_file(path):
    content = path.read_bytes()

    with pytest.raises(InputError), Model.updating(path) as model:
        model.learn_one("goal", "sport")
        model.learn_one("goal", 0.5)

    assert path.read_bytes() == content


def test_updates_at_once_all_count(path):
    def update(number):
        with Model.updating(path) as model:
            model.learn_one(f"row {number}", "ham")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(12)))

    assert load(path).info()["rows"] == 22


WRITER = """
import os, sys, time
from tallybayes.model import Model

def stall(_):
    print("writing", flush=True)
    time.sleep(600)

os.fsync = stall
with Model.updating(sys.argv[1]) as model:
    model.abstain_below(0.5)
"""


def test_a_writer_that_is_killed_leaves_the_old_model_and_frees_the_lock(path):
    content = path.read_bytes()

    with subprocess.Popen([sys.executable, "-c", WRITER, path], stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert writer.stdout.readline() == "writing\n"
        finally:
            writer.send_signal(signal.SIGKILL)

    assert path.read_bytes() == content
    with Model.updating(path) as model:
        model.learn_one("goal", "sport")
    assert load(path).info()["rows"] == 11
    assert not list(path.parent.glob("*.part"))  # the draft held terms that may since have been forgotten
