"""Awkward numbers, categories, dates and blanks."""

import math
from datetime import UTC, date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tallybayes import Category, Date, InputError, NaiveBayes, Number
from tallybayes.columns.category.names import name_of
from tallybayes.columns.date.reading import read_dates
from tallybayes.columns.levels.encoding import encode
from tallybayes.columns.number.reading import read_numbers
from tallybayes.errors import DataWarning

VARIANTS = ["auto", "gaussian", "categorical", "multinomial", "complement", "bernoulli"]
CELLS = ["amount", "months", "home", "phone"]


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        (" 12 ", 12), ("1,299.50", 1299.5), ("1 299", 1299), ("12,34,567", 1234567), ("$5", 5), ("-$5", -5), ("5 €", 5),
        ("(20)", -20), ("−3", -3), ("１２．５", 12.5), ("12%", 12), ("1.1万", 11000), ("￥30元", 30), ("1e3", 1000),
        (".5", 0.5), ("", math.nan), ("N/A", math.nan), ("?", math.nan), ("未知", math.nan),
    ],
)  # fmt: skip
def test_numbers_as_people_type_them(typed, number):
    for cells in ([typed, "1"], pa.array([typed, "1"]), pa.chunked_array([["0", typed], ["1"]])[1:]):
        assert_array_equal(read_numbers(cells, "x"), [number, 1])


@pytest.mark.parametrize("typed", ["12,5", "0,500", "1_000", "12 kg", "--3", "0x10", [1]])
def test_an_unclear_number_is_named(typed):
    with pytest.raises(InputError, match="'price' holds numbers"):
        read_numbers(pa.array([typed]), "price")


@pytest.mark.parametrize(
    "forms",
    [
        [1, 1.0, "1", " 1 ", "1.0", np.int8(1), np.float32(1), Decimal("1.00")],
        ["café 1", "cafe\u0301 1", "ｃａｆé\u3000１"],
        [True, "true", "TRUE", np.True_],
        [None, "", " ", math.nan, pd.NA, pd.NaT],
        [1.1, "1.1", np.float32(1.1), Decimal("1.10")],
        [date(2024, 3, 5), "2024-03-05", pd.Timestamp("2024-03-05"), np.datetime64("2024-03-05")],
    ],
)
def test_a_category_has_one_spelling(forms):
    assert len({name_of(form, "x") for form in forms}) == 1


def test_different_categories_stay_apart():
    names = ["1", "01", "1.1", "1.10", "NA", "a", "A", True, "x" * 500, "x" * 501, 2**63, 2**63 + 1]

    assert len({name_of(name, "x") for name in names}) == len(names)


@pytest.mark.parametrize("size", [10, 100, 50_000])
@pytest.mark.parametrize("pool", [["a", "b", None], ["a", 1, True, 1.5, "\ud800"]], ids=["strings", "mixed"])
def test_encoding_keeps_every_cell(size, pool):
    shared = [pool[row % len(pool)] for row in range(size)]
    separate = [f"{cell}!" if isinstance(cell, str) else float("nan") if cell is None else cell for cell in shared]
    for cells in (shared, separate, np.array(shared, object)[::-1]):
        kinds, codes = encode(cells)
        assert [name_of(kinds[code], "x") for code in codes] == [name_of(cell, "x") for cell in cells]


def test_a_moment_is_the_same_in_every_form():
    moment = datetime(2024, 3, 5, 9, 30)
    forms = [moment, "2024-03-05T09:30:00", "2024/3/5 9:30", "2024年3月5日 9:30", "2024-03-05T17:30+08:00"]
    forms += [pd.Timestamp("2024-03-05 17:30", tz="Asia/Shanghai"), np.datetime64("2024-03-05T09:30")]
    for form in forms:
        for cells in ([form, None], pa.array([pd.Timestamp(form) if isinstance(form, np.datetime64) else form, None])):
            assert_array_equal(read_dates(cells, "x"), [moment.replace(tzinfo=UTC).timestamp(), math.nan])
    with pytest.raises(InputError, match="year first"):
        read_dates(["05/03/2024"], "x")


@pytest.mark.parametrize(
    "form", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M", "%d-%b-%Y %H:%M", "%B %d, %Y %H:%M"]
)
def test_dates_as_spreadsheets_write_them(form):
    moments = pd.date_range("1999-12-01", periods=300, freq="7h")
    typed, labels = {"at": moments.strftime(form).tolist()}, moments.hour > 11
    frame = pd.DataFrame({"at": moments})
    clean = NaiveBayes().fit(frame, labels).predict_proba(frame)

    assert_array_equal(NaiveBayes().fit(typed, labels).predict_proba(typed), clean)


def test_libraries_and_files_agree(loans):
    table = pa.Table.from_pylist(loans.rows)
    frame = table.to_pandas()
    typed = [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in loans.rows]
    forms = [
        loans.rows,
        table.to_pydict(),
        frame,
        frame.convert_dtypes(),
        frame.astype({"home": "category"}),
        pl.from_arrow(table),
        pl.from_arrow(table).cast({"home": pl.Categorical}),
        pa.concat_tables([table[:7], table[7:]]),
        pa.Table.from_pylist(typed),
    ]
    model = NaiveBayes().fit(table, loans.labels)
    for form in forms:
        assert NaiveBayes().fit(form, loans.labels)._model.to_bytes() == model._model.to_bytes()
        assert_array_equal(model.predict_proba(form), model.predict_proba(table))


def test_blanks_are_evidence_only_where_they_tell(loans):
    model = NaiveBayes().fit(loans.only(CELLS), loans.labels)
    why = model.explain(dict.fromkeys(CELLS), "class 2", "class 0")

    assert [(piece.text, piece.weight > 0.5) for piece in why.evidence] == [("amount is blank", True)]
    assert {piece.column for piece in why.unknown} == {"months", "home", "phone"}


@pytest.mark.parametrize("variant", VARIANTS)
def test_an_unseen_category_is_no_evidence(loans, variant):
    model = NaiveBayes(variant).fit(loans.only(CELLS), loans.labels)
    row = loans.rows[0] | {"amount": 1.0, "home": "boat"}

    assert [(piece.text, piece.weight) for piece in model.explain(row).unknown] == [("home = boat (never seen)", 0)]
    assert_array_equal(model.predict_proba([row]), model.predict_proba([row | {"home": None}]))


@pytest.mark.parametrize("variant", ["auto", "categorical"])
def test_a_level_that_is_declared_and_never_used_changes_nothing(loans, variant):
    frame = pd.DataFrame(loans.only(CELLS))
    declared = frame.assign(home=pd.Categorical(frame.home, ["boat", *frame.home.dropna().unique()]))
    one, other = (NaiveBayes(variant).fit(rows, loans.labels)._model.to_bytes() for rows in (frame, declared))

    assert one == other


def test_pandas_intervals_are_categories():
    frame = pd.DataFrame({"band": pd.cut(range(1, 61), [0, 20, 40, 60])})
    model = NaiveBayes().fit(frame, np.arange(60) > 25)

    assert model.explain(frame.iloc[0]).evidence[0].text == "band = (0, 20]"


def test_a_forgotten_category_leaves_the_model(loans):
    model, row = NaiveBayes().fit(loans.only(CELLS), loans.labels), loans.rows[0] | {"home": "secret"}
    assert "secret" in model.learn_one(row, "class 0").scorecard()["value"].to_pylist()
    model.forget([row], ["class 0"])

    assert "secret" not in model._model.tally.columns["home"].names.values()
    assert b"secret" not in model._model.tally.columns["home"].arrays()["names"].tobytes()


def test_categories_past_the_budget_share_counts_and_common_ones_still_tell():
    shops = [f"rare {row}" if row % 2 else f"common {row % 4}" for row in range(4000)]
    labels = [row % 4 == 0 if row % 2 == 0 else row % 3 == 0 for row in range(4000)]
    with pytest.warns(DataWarning, match="share their counts"):
        model = NaiveBayes(columns={"shop": Category(max_levels=100)}).fit({"shop": shops}, labels)

    assert model.info()["columns"][0]["categories"] <= 100
    assert model.predict({"shop": ["common 0", "common 2"]}).tolist() == [True, False]


@pytest.mark.parametrize("variant", ["multinomial", "complement"])
def test_counts_cannot_be_negative(variant):
    rows, labels = {"balance": [3, -1, 2, 5], "home": list("abab")}, [0, 1, 0, 0]
    with pytest.raises(InputError, match="'balance' holds -1"):
        NaiveBayes(variant).fit(rows, labels)
    assert NaiveBayes().fit(rows, labels).predict_one({"balance": 4, "home": "a"}) == 0


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("alpha", [None, 0])
def test_constants_lone_rows_and_impossible_rows_stay_finite(variant, alpha):
    rows = {
        "same": [0.1] * 5,
        "x": [1.0, 2, 3, 0, None],
        "a": list("ppqqr"),
        "b": list("sstts"),
        "void": np.full(5, np.nan),
    }
    model = NaiveBayes(variant, alpha=None if variant == "auto" else alpha).fit(rows, list("AABBC"))
    chances = model.predict_proba(
        {"same": [0.1, 7], "x": [1e9, 0], "a": ["p", "r"], "b": ["t", "t"], "void": [1, None]}
    )

    assert_allclose(chances.sum(axis=1), 1)


@pytest.mark.parametrize("variant", ["auto", "gaussian"])
@pytest.mark.parametrize("factor", [1e9, 1e-9])
def test_a_column_may_have_any_scale(loans, make_loans, variant, factor):
    train, test = pd.DataFrame(loans.only(CELLS)), pd.DataFrame(make_loans(300, seed=4).only(CELLS))

    def chances(by):
        scaled = [frame.assign(amount=frame.amount * by, months=frame.months * by) for frame in (train, test)]
        return NaiveBayes(variant).fit(scaled[0], loans.labels).predict_proba(scaled[1])

    assert_allclose(chances(factor), chances(1), atol=1e-5)


def test_outliers_spikes_and_infinities_need_no_preparation():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1000)
    values = np.where(random.random(1000) < 0.6 - labels / 2, 0, random.lognormal(10 + 3 * labels))
    values[:4] = [np.inf, -np.inf, 1.7e308, 5e-324]
    model = NaiveBayes().fit([{"x": x} for x in values], labels)

    assert model.predict([{"x": x} for x in (0, 1e4, 1e6)]).tolist() == [0, 0, 1]
    assert np.isfinite(model.predict_proba([{"x": x} for x in values[:4]])).all()


def test_a_gap_between_classes_is_cut_in_the_middle():
    values = np.r_[np.linspace(0, 1, 333), np.linspace(10, 11, 400)]
    model = NaiveBayes().fit([{"x": x} for x in values], values > 5)

    assert model.predict([{"x": x} for x in (1.0, 3.0, 8.0, 10.0)]).tolist() == [False, False, True, True]


def test_repeated_and_noisy_columns_do_no_harm(make_loans):
    train, test = make_loans(1500, seed=1), make_loans(1500, seed=2)

    def loss(copies):
        frames = [pd.DataFrame(some.only(CELLS)) for some in (train, test)]
        for seed, frame in enumerate(frames):
            for copy in range(copies):
                frame[f"home {copy}"], frame[f"months {copy}"] = frame.home, frame.months
                frame[f"noise {copy}"] = np.random.default_rng([seed, copy]).normal(size=len(frame))
        chances = NaiveBayes().fit(frames[0], train.labels).predict_proba(frames[1])
        return -np.log(chances[np.arange(1500), test.codes]).mean()

    assert loss(5) < loss(0) + 0.02


@pytest.mark.parametrize("variant", ["auto", "categorical"])
@pytest.mark.parametrize(("direction", "sign"), [("rising", 1), ("falling", -1)])
def test_evidence_can_be_held_to_one_direction(variant, direction, sign):
    random = np.random.default_rng(0)
    values = random.uniform(0, 10, 2000)
    labels = random.random(2000) < 0.5 + sign * (0.05 * (values - 5) + 0.2 * np.sin(2 * values))
    grid = [{"x": x} for x in np.linspace(-1, 11, 300)]

    def steps(**options):
        model = NaiveBayes(variant, columns={"x": Number(**options)}).fit([{"x": x} for x in values], labels)
        return sign * np.diff(model.predict_proba(grid)[:, 1])

    assert steps().min() < -0.02
    assert steps(monotone=direction).min() > -1e-12
    assert steps(monotone=direction).sum() > 0.3


def test_a_weekday_is_evidence():
    days = pd.date_range("2022-01-01", periods=700)
    model = NaiveBayes().fit(pd.DataFrame({"day": days}), np.where(days.dayofweek >= 5, "quiet", "busy"))
    strongest = model.explain({"day": "2025-03-08"}).evidence[0]

    assert model.predict({"day": ["2025-03-07", "2025-03-08"]}).tolist() == ["busy", "quiet"]
    assert (strongest.text, strongest.chinese) == ("day = 2025-03-08 (Saturday)", "day = 2025-03-08（星期六）")


def test_columns_are_matched_by_name(loans):
    frame = pd.DataFrame(loans.only(CELLS))
    model = NaiveBayes().fit(frame, loans.labels)

    assert_array_equal(model.predict_proba(frame[CELLS[::-1]].assign(extra=1)), model.predict_proba(frame))
    with pytest.raises(InputError, match="'months'"):
        model.predict(frame.drop(columns="months"))


def test_a_wide_table_has_one_weight_a_column():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=600)
    frame = pd.DataFrame(random.normal(size=(600, 80)) + np.outer(labels, np.arange(80) < 10)).add_prefix("x")
    model = NaiveBayes().fit(frame[:400], labels[:400])

    assert {len(weights) for weights in model._model.state.mix.columns.values()} == {1}
    assert model.score(frame[400:], labels[400:]) > 0.88


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (Number, {"edges": [2, 1]}), (Number, {"edges": []}), (Number, {"edges": "12"}), (Number, {"bins": 1}),
        (Number, {"bins": 3, "edges": [1]}), (Number, {"monotone": "up"}), (Number, {"method": "gaussian", "bins": 3}),
        (Category, {"max_levels": 0.5}), (Category, {"title": 3}), (Date, {"parts": ["week"]}),
    ],
)  # fmt: skip
def test_bad_options_are_refused(kind, options):
    with pytest.raises(InputError, match=list(options)[-1]):
        kind(**options)
