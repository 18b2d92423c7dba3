"""Which kind each column gets, and which columns are left out."""

from datetime import date, time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tallybayes import Category, Date, InputError, NaiveBayes, Number, Text
from tallybayes.columns.containers import as_table
from tallybayes.columns.inference import SAMPLE_ROWS
from tallybayes.columns.kinds import settle
from tallybayes.errors import DataWarning

pytestmark = pytest.mark.filterwarnings("error")
KINDS = {"amount": Number, "months": Number, "home": Category, "phone": Category, "opened": Date, "note": Text}


def kinds(rows, requested=None, variant="auto"):
    return {name: type(options) for name, options in settle(as_table(rows), requested, variant).items()}


@pytest.mark.parametrize(
    ("name", "cells", "kind"),
    [
        ("x", ["1,200", "N/A", "$3.50", ""] * 10, Number),
        ("x", ["01234", "90210"] * 20, Category),
        ("x", ["1.5", "", "20", "-3e2"] * 10, Number),
        ("zip", [10001, 90210] * 20, Category),
        ("store_id", [1, 2, 3, 4] * 10, Category),
        ("paid", list(range(40)), Number),
        ("x", ["1", "2", "3", "4+"] * 10, Category),
        ("x", ["TRUE", "false", None, "True"] * 10, Category),
        ("x", ["no known savings", "critical or other credit"] * 20, Category),
        ("x", pd.Categorical([1, 2] * 20), Category),
        ("x", pd.cut(range(40), 3), Category),
        ("x", [f"call me {n}" for n in range(40)], Text),
        ("x", [f"送餐太慢了{n}" for n in range(40)], Text),
        ("x", [f"user{n}@example.com" for n in range(40)], Text),
        ("x", [["a", "b"], []] * 20, Text),
        ("subject", ["hi", "re"] * 20, Text),
        ("x", ["2024/3/5", "2024-12-01 10:00", "", "-"] * 10, Date),
        ("x", [date(2024, 3, 5), None] * 20, Date),
        ("x", pd.to_timedelta(range(40), "h"), Number),
        ("x", ["rent"], Category),
        ("x", ["New York"], Category),
        ("x", ["北京"], Category),
        ("x", ["48"], Number),
        ("x", ["the parcel never came at all"], Text),
        ("x", ["送餐太慢了，菜都凉了"], Text),
        ("customer_id", [7], Category),
    ],
)
def test_a_columns_kind(name, cells, kind):
    frame = pd.DataFrame({name: cells, "other": 0.5})

    assert kinds(frame)[name] is kinds(pa.Table.from_pandas(frame))[name] is kind


def test_a_slip_among_numbers_is_named():
    with pytest.raises(InputError, match="'age' holds numbers, but '4o'"):
        NaiveBayes().fit({"age": [*map(str, range(20, 69)), "4o"], "home": ["a"] * 50}, [0, 1] * 25)


def test_decimal_commas_are_named():
    with pytest.raises(InputError, match="Write decimals with a point"):
        NaiveBayes().fit({"size": [f"{n},5" for n in range(50)], "home": ["a"] * 50}, [0, 1] * 25)


def test_repeated_sentences_alone_are_text():
    assert kinds({"sms": ["win cash now", "see you at lunch"] * 50}) == {"sms": Text}


def test_a_sample_does_not_hide_repeats_or_rare_cells():
    shops, rare = np.random.default_rng(0).integers(30_000, size=60_000), [None] * 60_000
    rare[1] = "1.5"

    assert kinds({"shop_id": shops, "rare": rare}) == {"shop_id": Category, "rare": Number}


def test_learning_can_start_from_one_row(loans):
    model, first = NaiveBayes(), next(row for row in loans.rows if None not in row.values())
    for row, label in [(first, "class 0"), *zip(loans.rows[:80], loans.labels, strict=False)]:
        model.learn_one(row, label)

    assert {name: type(options) for name, options in model._model.tally.options.items()} == KINDS
    assert model.score(loans.rows[80:], loans.labels[80:]) > 0.55


def test_choosing_columns(loans):
    changed = {"Months": "category", "home": None, "phone": "ignore", "note": Category()}

    assert kinds(loans.rows) == KINDS
    assert kinds(loans.rows, ["note", "amount"]) == {"amount": Number, "note": Text}
    assert kinds(loans.rows, changed) == {"amount": Number, "months": Category, "opened": Date, "note": Category}
    assert kinds(loans.only(["amount", "months"]), Category()) == {"amount": Category, "months": Category}
    settled = settle(as_table(loans.rows), Number(bins=4), "auto")
    assert (settled["amount"], settled["months"], settled["home"]) == (Number(bins=4), Number(bins=4), Category())


@pytest.mark.parametrize(
    ("requested", "message"),
    [
        ({"amuont": "number"}, "no column 'amuont'"),
        (["amuont"], "no column 'amuont'"),
        ({"amount": "float"}, "isn't a kind"),
        ({"amount": 3}, "isn't a kind"),
        ("amount", "isn't a kind"),
        ([], "No column is left"),
        ("ignore", "No column is left"),
    ],
)
def test_a_bad_choice_is_refused(loans, requested, message):
    with pytest.raises(InputError, match=message):
        kinds(loans.rows, requested)


def test_ready_made_tokens_have_no_pairs_unless_asked():
    table = as_table([["a", "b"], ["c"]])

    assert settle(table, None, "auto")["text"] == Text(tokens=True, ngram_range=(1, 1))
    assert settle(table, Text(), "auto")["text"] == Text(tokens=True)


LABELS = np.repeat(["no", "yes"], 150)
NOISE = np.random.default_rng(0).normal(size=300)


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("customer_id", np.arange(300) * 997, "like an id"),
        ("ticket", np.arange(300) + 5000, "like an id"),
        ("ref", [f"A-{n}" for n in range(300)], "like an id"),
        ("outcome", LABELS, "copy of the target"),
        ("closed", (LABELS == "yes") * 1, "copy of the target"),
        ("when", [f"{n % 12 + 1}/03/2024" for n in range(300)], "day first or month first"),
        ("at", [time(n % 24) for n in range(300)], "type time"),
        ("blob", [b"x"] * 300, "type bytes"),
    ],
)
def test_a_column_is_left_out_with_a_message(name, cells, reason):
    with pytest.warns(DataWarning, match=f"'{name}' is left out.*{reason}"):
        model = NaiveBayes().fit({name: cells, "noise": NOISE}, LABELS)

    assert [column["name"] for column in model.info()["columns"]] == ["noise"]
    assert model.estimated_accuracy_ < 0.6


def test_an_id_that_is_asked_for_recalls_nothing():
    table = {"ref": [f"A-{n}" for n in range(300)], "noise": NOISE}
    with pytest.warns(DataWarning, match="'ref' is different in every row"):
        model = NaiveBayes(columns={"ref": "category"}).fit(table, LABELS)

    assert model.score(table, LABELS) < 0.65


def test_a_copy_that_is_asked_for_is_used_and_reported():
    table = {"outcome": LABELS, "noise": NOISE}
    with pytest.warns(DataWarning, match="'outcome' alone gives away every label"):
        model = NaiveBayes(columns={"outcome": "category"}).fit(table, LABELS)

    assert model.score(table, LABELS) == 1


def test_a_column_of_blanks_is_reported():
    with pytest.warns(DataWarning, match="'x' is blank"):
        assert kinds([{"x": None, "y": 1.5}]) == {"x": Category, "y": Number}


def test_a_polars_frame_too_long_to_be_read_whole_for_its_kinds():
    import polars as pl

    count = 3 * SAMPLE_ROWS
    frame = pl.DataFrame(
        {
            "colour": [("red", "blue", None)[row % 3] for row in range(count)],
            "shade": pl.Series([("dark", "pale")[row % 2] for row in range(count)], dtype=pl.Categorical),
            "words": [["a", f"b{row % 5}"] for row in range(count)],
        }
    )
    labels = [row % 3 == 0 and row % 30 > 0 for row in range(count)]

    model = NaiveBayes().fit(frame, labels)

    assert [column["kind"] for column in model.info()["columns"]] == ["category", "category", "text"]
    assert model.predict(frame[3:6]).tolist() == [True, False, False]
