"""Files and batches from Python."""

from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from tallybayes import InputError, NaiveBayes, load
from tallybayes.errors import DataWarning

ROWS = {"text": ["win cash", "lunch", "免费中奖", "明天开会"], "kind": ["spam", "ham", "spam", "ham"]}


def expected(**options):
    return NaiveBayes().fit(ROWS["text"], ROWS["kind"], **options).predict_proba(ROWS["text"]).tolist()


def test_a_file_fits_the_model_that_the_command_line_trains(run, model):
    NaiveBayes().fit("messages.csv", "label").save("python.tally")
    assert Path("python.tally").read_bytes() == model.read_bytes()
    predicted = [row["prediction"] for row in run.rows("predict", model, "messages.csv")]
    assert load(model).predict([Path("messages.csv")] * 2).tolist() == predicted * 2
    assert load(model).score("messages.csv") == run.json("evaluate", model, "messages.csv")["accuracy"]


def test_later_files_use_the_recalled_columns(run):
    pd.DataFrame(ROWS | {"w": [1, 2, 3, 4]}).to_csv("a.csv", index=False)
    fitted = NaiveBayes().fit("a.csv", "kind", "w")
    assert fitted.predict_proba(Path("a.csv")).tolist() == expected(sample_weight=[1, 2, 3, 4])
    assert fitted.partial_fit("a.csv").info()["rows"] == 20
    assert fitted.forget("a.csv").retune("a.csv").info()["rows"] == 10


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_frames_and_their_batches_name_their_target(frame):
    halves = [frame({name: cells[at : at + 2] for name, cells in ROWS.items()}) for at in (0, 2)]
    for rows in (frame(ROWS), iter(halves)):
        assert NaiveBayes().fit(rows, "kind").predict_proba(iter(halves)).tolist() == expected()


def test_pairs_and_plain_generators_are_told_apart():
    pairs = ((ROWS["text"][at : at + 2], ROWS["kind"][at : at + 2]) for at in (0, 2))
    assert NaiveBayes().fit(pairs).predict_proba(iter(ROWS["text"])).tolist() == expected()
    assert NaiveBayes().fit(iter(ROWS["text"]), ROWS["kind"]).predict_proba(ROWS["text"]).tolist() == expected()


def test_a_missing_label_is_skipped_in_a_file_and_refused_in_a_frame(run):
    frame = pd.DataFrame(ROWS | {"kind": ["spam", "ham", None, "ham"]})
    frame.to_csv("a.csv", index=False)
    with pytest.warns(DataWarning, match="Skipped 1 row"):
        assert NaiveBayes().fit("a.csv", "kind").info()["rows"] == 3
    with pytest.raises(InputError, match="no label"):
        NaiveBayes().fit(frame, "kind")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((Path("a.csv"), ["spam"]), "holds its own labels"),
        (("a.csv", "kind", [1.0]), "Give their names"),
        (("none.csv", "kind"), "no file"),
        ((pd.DataFrame(ROWS), "label"), "no column 'label'"),
        ((iter([pd.DataFrame(ROWS)]),), "with y as the name"),
    ],
)
def test_mistakes_get_a_sentence(arguments, said):
    with pytest.raises(InputError, match=said):
        NaiveBayes().fit(*arguments)
