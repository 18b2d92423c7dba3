import json
import tracemalloc

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

from tallybayes import InputError, NaiveBayes, Text
from tallybayes.errors import DataWarning
from tallybayes.evaluation import cross_validate, evaluate, report, sweep_alpha
from tallybayes.evaluation.reporting import rows as sampling
from tallybayes.model import Examples


def raised(page):
    return {finding.check: finding for finding in page.findings if finding.level != "fine"}


def test_clean_rows_raise_nothing_and_give_the_cross_validated_figures(texts):
    rows, labels = texts(1000, signal=0.4)
    page = report(None, rows, labels)
    assert raised(page).keys() <= {"more_data"}
    assert page.evaluation.confusion == cross_validate(None, rows, labels).confusion
    assert json.loads(json.dumps(page.to_dict()))["accuracy"] == page.evaluation.accuracy


def test_a_model_gets_the_figures_of_evaluate_and_is_left_as_it_was(texts):
    model, (rows, labels) = NaiveBayes().fit(*texts(300)).abstain_below(0.6), texts(300, 4, seed=1)
    before = model.predict_proba(rows)
    page = report(model, rows, labels)
    assert page.evaluation.to_dict() == evaluate(model, rows, labels).to_dict()
    assert "c3" in raised(page)["unknown_labels"].text[0]
    assert (model.predict_proba(rows) == before).all()
    for mistake in page.content["mistakes"]:
        why = model.explain(rows[mistake["row"] - 1], mistake["label"], mistake["against"])
        assert mistake["total"] == pytest.approx(why.log_odds, rel=1e-4)


def test_a_mistake_is_explained_by_the_fold_that_made_it(texts):
    rows, labels = texts(200)
    result, mistakes = cross_validate(None, rows, labels), report(None, rows, labels).content["mistakes"]
    assert len(mistakes) == 12
    for mistake in mistakes:
        shares = dict(zip(result.probability_labels, result.probabilities[mistake["row"] - 1], strict=True))
        assert mistake["total"] == pytest.approx(
            np.log(shares[mistake["label"]] / shares[mistake["against"]]), rel=1e-4
        )


def test_the_alphas_are_those_of_the_sweep(texts):
    rows, labels = texts(200)
    points = report(None, rows, labels).content["alpha"]["points"]
    sweep = sweep_alpha(None, rows, labels, alphas=[point["value"] for point in points])
    assert [point["score"] for point in points] == pytest.approx([result.accuracy for result in sweep.results])


def test_skew_duplicates_and_conflicts(texts):
    rows, labels = texts(300, 2)
    labels = [label if at % 10 == 0 else "c0" for at, label in enumerate(labels)]
    found = raised(report(None, [*rows, *rows[:30], rows[41]], [*labels, *labels[:30], "c1"]))
    assert "“c1”" in found["skew"].text[0]
    assert "31 exact" in found["duplicates"].text[0]
    assert "kept in one fold" in found["duplicates"].remedy[0]
    assert sorted(found["conflicts"].rows) == [42, 331]


def test_test_rows_that_are_also_in_training(texts):
    (rows, labels), (fresh, fresh_labels) = texts(300), texts(100, seed=1)
    model = NaiveBayes().fit(rows, labels)
    overlap = raised(report(model, fresh + rows[:5], fresh_labels + labels[:5]))["overlap"]
    assert overlap.rows == [101, 102, 103, 104, 105]
    assert f"{model.score(fresh, fresh_labels):.1%}" in overlap.text[0]

    page = report(model, rows, labels)
    assert "cross-validated" in raised(page)["overlap"].text[0]
    assert page.evaluation.accuracy == cross_validate(model, rows, labels).accuracy < model.score(rows, labels)


def test_a_term_that_gives_the_label_away(texts):
    rows, labels = texts(300)
    rows = [f"{row} flagged" if label == "c1" else row for row, label in zip(rows, labels, strict=True)]
    assert "“flagged”" in raised(report(None, rows, labels))["leak"].text[0]


def test_columns_that_give_the_label_away(loans):
    table, labels = loans(300)
    assert "leak" not in raised(report(None, table, labels))
    owed = [(label == "bad") * 100 + at % 97 for at, label in enumerate(labels)]
    assert "“owed”" in raised(report(None, table | {"owed": owed}, labels))["leak"].text[0]
    with pytest.warns(DataWarning):
        found = raised(report(None, table | {"outcome": labels, "id": range(300)}, labels))
    assert "“outcome”" in found["leak"].text[0]
    assert "“id”" in found["left_out"].text[0]


def test_unknown_words_no_skill_and_more_data(texts):
    rows, labels = texts(400, 8)
    assert "would help" in raised(report(None, rows, labels))["more_data"].text[0]
    found = raised(report(NaiveBayes().fit(rows, labels), [row[::-1] for row in rows], labels))
    assert found["unknown_words"].text[0].startswith("100% of the words")
    assert "skill" in found


def test_flipped_labels_head_the_suspects(texts):
    rows, labels = texts(600, 2, signal=0)
    rows = [
        f"{row} {label}a{at % 7} {label}b{at % 5}" for at, (row, label) in enumerate(zip(rows, labels, strict=True))
    ]
    flipped = [10, 200, 333]
    for at in flipped:
        labels[at] = "c0" if labels[at] == "c1" else "c1"
    content = report(None, rows, labels).content
    assert sorted(mistake["row"] - 1 for mistake in content["mistakes"][:3]) == flipped
    assert content["suspects"]["rows"] and {row - 1 for row in content["suspects"]["rows"]} <= set(flipped)


def test_the_stop_list_spares_a_word_that_turns_its_neighbour():
    pairs = [("good", "yes"), ("not good", "no"), ("bad", "no"), ("not bad", "yes")] * 100
    rows = [f"the film {at} , {words}" for at, (words, _) in enumerate(pairs)]
    words = dict(report(None, rows, [label for _, label in pairs]).content["texts"][0]["stopWords"])
    assert words.keys() == {"the", "film"}


def test_a_huge_input_is_sampled_in_bounded_memory_and_says_so(texts, monkeypatch):
    monkeypatch.setattr(sampling, "BYTES", 200_000)
    rows, labels = texts(1000)

    def peak(batches):
        stream = (Examples([f"{row} {at} {'.' * 300}" for row in rows], labels) for at in range(batches))
        tracemalloc.start()
        sampling.read_rows(None, stream)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(1)
    assert peak(40) < 1.5 * peak(4)

    page = report(None, (Examples(pa.array(rows[at : at + 100]), labels[at : at + 100]) for at in range(0, 1000, 100)))
    assert "a random sample of 400 of the 1,000 rows" in page.format()
    assert sum(one["size"] for one in page.content["classes"]) == 1000
    assert all(example["cells"] == [rows[number - 1]] for number, example in page.content["examples"].items())


def test_rows_keep_their_numbers_past_rows_of_no_weight(texts):
    rows, labels = texts(200)
    examples = report(None, rows, labels, sample_weight=np.arange(200) % 3).content["examples"]
    assert all(example["cells"] == [rows[number - 1]] and number % 3 != 1 for number, example in examples.items())


RANDOM = np.random.default_rng(0)
COUNTS, TWO = RANDOM.poisson(1, (60, 80)), [0, 1] * 30
DATED = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=60), "note": [None, "very late again", ""] * 20})
WORDS = [f"w{a} w{b} w{c}" for a, b, c in RANDOM.integers(30, size=(60, 3))]
AWKWARD = {
    "five rows": (None, list("abcde"), [0, 1, 0, 1, 0], {}),
    "one class": (None, WORDS, ["only"] * 60, {}),
    "blank texts": (None, [""] * 60, TWO, {}),
    "tokens": (None, [row.split() for row in WORDS], TWO, {}),
    "pairs only": (NaiveBayes("bernoulli", alpha=0, columns=Text(ngram_range=(2, 2))), WORDS, TWO, {}),
    "refined": (NaiveBayes(refine=True), WORDS, TWO, {}),
    "time order": (None, WORDS, [True, False] * 30, {"in_time_order": True}),
    "groups": (None, WORDS, TWO, {"groups": np.arange(60) // 6}),
    "indicator": (None, WORDS, RANDOM.integers(2, size=(60, 3)), {}),
    "dates": (NaiveBayes(columns={"note": Text()}), DATED, TWO, {}),
    "gaussian": (NaiveBayes("gaussian"), RANDOM.normal(size=(60, 3)), TWO, {}),
    "sparse": (NaiveBayes("multinomial"), sparse.csr_array(COUNTS), TWO, {}),
}


@pytest.mark.parametrize(("model", "rows", "labels", "options"), AWKWARD.values(), ids=AWKWARD)
def test_awkward_rows(model, rows, labels, options):
    page = report(model, rows, labels, **options)
    assert page.evaluation.accuracy == cross_validate(model, rows, labels, **options).accuracy
    assert page.content["verdict"][1] in page.html


@pytest.mark.filterwarnings("ignore:The pruned model")
def test_a_pruned_or_refined_model_and_a_test_of_one_row(texts, tagged):
    for make in (texts, tagged):
        train, test = make(150), make(60, seed=1)
        for model in (NaiveBayes().fit(*train).prune(max_terms=200), NaiveBayes(refine=True).fit(*train)):
            assert report(model, *test).evaluation.accuracy == pytest.approx(model.score(*test))
        assert report(model, test[0][:1], test[1][:1]).evaluation.rows == 1


def test_saving_and_refusing(texts, tmp_path):
    page = report(None, *texts(50), title="\ud800")
    page.save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").startswith("<!doctype html>")
    assert "交叉验证" in page.format("zh")
    for call, cause in [
        (lambda: report(None, ["a", "b"], [0, 1]), "2 rows, too few for 5 folds"),
        (lambda: report(None, []), "no labelled rows"),
        (lambda: page.save(tmp_path / "absent" / "report.html"), "Create it"),
        (lambda: page.format("fr"), "no language"),
    ]:
        with pytest.raises(InputError, match=cause):
            call()
