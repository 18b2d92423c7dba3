"""Reasons, importance, and a scorecard that reproduces every decision."""

import numpy as np
import pytest

from tallybayes import InputError, NaiveBayes, Number

CELLS = ["amount", "months", "home", "phone", "opened"]


def reviewed(card, row):
    """A row's log odds, from the scorecard alone."""
    baseline, bonus, *lines = card.to_pylist()
    total, is_known = baseline["points"], False
    for column, part in dict.fromkeys((line["column"], line["part"]) for line in lines):
        own, cell = [line for line in lines if (line["column"], line["part"]) == (column, part)], row[column]
        if part and cell is not None:
            parts = {"month": f"{cell:%B}", "weekday": f"{cell:%A}", "hour": f"{cell:%H}:00 to {cell:%H}:59"}
            cell = parts.get(part, (cell - cell.replace(1970, 1, 1, 0)).total_seconds() / 86400)
        if cell is None:
            (line,) = (line for line in own if line["kind"] == "blank")
        elif own[0]["kind"] == "category":
            name = str(cell).lower() if isinstance(cell, bool) else str(cell)
            line = next(line for line in own if line["value"] == name or line["kind"] == "unseen")
        else:
            (line,) = (line for line in own[:-1] if line["low"] < cell <= line["high"])
        total, is_known = total + line["points"], is_known or line["known"]
        if line["kind"] == "curve":
            total += line["slope"] * (cell - line["centre"]) + line["curve"] * (cell - line["centre"]) ** 2
    return total + bonus["points"] * is_known


@pytest.mark.parametrize("variant", ["auto", "gaussian", "categorical", "multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("many", [False, True])
@pytest.mark.parametrize("names", [CELLS, ["months", "home"]], ids=["all", "two"])
def test_the_scorecard_reproduces_every_score(loans, fresh, variant, many, names):
    model = NaiveBayes(variant).fit(loans.only(names), loans.tags if many else loans.labels)
    card, scores = model.scorecard("class 1", None if many else "class 2"), model.predict_joint_log_proba(fresh)

    expected = scores[:, 1] if many else scores[:, 1] - scores[:, 2]
    assert [reviewed(card, row) for row in fresh] == pytest.approx(expected, abs=1e-9, rel=1e-9)
    assert model.importance().keys() == set(names)


def test_the_scorecard_names_its_classes(loans):
    model = NaiveBayes().fit(loans.only(["home"]), np.where(loans.codes > 0, "good", "bad"))

    assert model.scorecard().schema.metadata == {b"label": b"good", b"against": b"bad"}
    assert model.scorecard(against="good").schema.metadata == model.scorecard("bad").schema.metadata
    with pytest.raises(InputError, match="against itself"):
        model.scorecard("bad", "bad")


def test_a_reason_reads_in_both_languages(loans):
    columns = {"months": Number(edges=[6, 9], title="duration")}
    model = NaiveBayes(columns=columns).fit(loans.only(["months"]), loans.labels)
    pieces = [model.explain({"months": months}).evidence[0] for months in (6, 9, "48")]

    assert [piece.text for piece in pieces] == [
        "duration = 6 (up to 6)",
        "duration = 9 (6 to 9)",
        "duration = 48 (above 9)",
    ]
    assert pieces[2].chinese == "duration = 48（高于 9）"
    assert model.explain({"months": 48}).reasons()[0].endswith("times the odds of class 2")


def test_importance_ranks_signal_above_noise(make_loans):
    loans, random = make_loans(1000), np.random.default_rng(5)
    rows = [row | {"noise": random.normal(), "same": 1} for row in loans.only(["months", "home", "note"])]
    importance = NaiveBayes().fit(rows, loans.labels).importance()

    assert list(importance)[-2:] == ["noise", "same"]
    assert importance["same"] == pytest.approx(0, abs=1e-6)
    assert min(importance["months"], importance["home"], importance["note"]) > 3 * importance["noise"]
