"""Laws 1 to 6, for each kind of text model. Law 7 is in test_kernels.py and tests/text."""

import pickle
import random

import numpy as np
import pytest
from corpora import LABELS, columns, draw_text, labelled_texts, texts, topics
from hypothesis import given, settings
from hypothesis import strategies as st

from tallybayes import InputError, NaiveBayes, Text, load

_SELECTING = Text(max_features=20, select="chi2", idf=True, stop_words="both", ngram_range=(1, 3), length=True)
KINDS = {
    "tuned": {},
    "built-in": {"tune": False, "columns": Text(counts="sublinear")},
    "selecting": {"columns": _SELECTING},
    "multinomial": {"variant": "multinomial"},
    "unsmoothed": {"variant": "multinomial", "alpha": 0, "columns": Text(ngram_range=(2, 2))},
    "complement": {"variant": "complement", "columns": _SELECTING},
    "bernoulli": {"variant": "bernoulli"},
    "multi-label tuned": {},
    "multi-label multinomial": {"variant": "multinomial"},
}
ADDITIVE = list(KINDS)
KINDS |= {"refined": {"refine": True}, "multi-label refined": {"refine": True}}
few = settings(max_examples=20)
probes = st.lists(texts, min_size=1, max_size=4)


def fit(kind, rows, **options):
    return NaiveBayes(**KINDS[kind], **options).fit(*columns(rows))


def rows_for(kind):
    return labelled_texts(multilabel=kind.startswith("multi-label"))


def tally_of(model):
    description, arrays = model.model_.tally.stored()
    return description, {name: np.asarray(array).tolist() for name, array in arrays.items()}


def content(model):
    return model.model_.to_bytes()


def labels_of(model, rows):
    labels = model.predict(rows)
    return labels if isinstance(labels, list) else labels.tolist()


def assert_close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("kind", ADDITIVE)
@few
@given(data=st.data())
def test_law_1_any_order_batching_or_merging_gives_the_same_tally(kind, data):
    left, right = data.draw(rows_for(kind)), data.draw(rows_for(kind))
    together = fit(kind, left + right)
    one_by_one = fit(kind, right)
    for row in left:
        one_by_one.learn_one(*row)
    texts, labels, weights = columns(right)

    assert content(fit(kind, data.draw(st.permutations(left + right)))) == content(together)
    assert tally_of(fit(kind, left).partial_fit(texts, labels, sample_weight=weights)) == tally_of(together)
    assert tally_of(fit(kind, left).merge(fit(kind, right))) == tally_of(together)
    assert tally_of(one_by_one) == tally_of(together)


@pytest.mark.parametrize("kind", ["tuned", "multinomial", "multi-label tuned", "refined"])
def test_law_1_any_number_of_threads_gives_the_same_bytes(kind, monkeypatch):
    monkeypatch.setattr("tallybayes.columns.text.column.RUN_BYTES", 2000)  # many runs for the threads to share
    rng = random.Random(0)
    rows = [
        (f"{text} {draw_text(rng)}", [label, "x"][: rng.randrange(3)] if "label" in kind else label, 1)
        for text, label in zip(*topics(1500, shares=(3, 2, 1)), strict=True)
    ]
    models = [fit(kind, order, n_jobs=n_jobs) for n_jobs, order in [(1, rows), (2, rows), (7, rows[::-1])]]

    assert len({content(model) for model in models}) == 1
    assert len({model.predict_proba(columns(rows)[0]).tobytes() for model in models}) == 1


@pytest.mark.parametrize("kind", ADDITIVE)
@few
@given(data=st.data(), probes=probes)
def test_law_2_forgetting_undoes_learning(kind, data, probes):
    model, (texts, labels, weights) = fit(kind, data.draw(rows_for(kind))), columns(data.draw(rows_for(kind)))
    stored, expected = content(model), model.predict_log_proba(probes + texts)

    model.partial_fit(texts, labels, sample_weight=weights).predict(probes)
    model.forget(texts[1:] or texts, labels[1:] or labels, weights[1:] or weights)
    if texts[1:]:
        model.forget(texts[:1], labels[:1], weights[:1])

    assert content(model) == stored
    assert_close(model.predict_log_proba(probes + texts), expected)


@pytest.mark.parametrize("kind", KINDS)
@few
@given(data=st.data(), other=texts)
def test_law_3_an_explanation_adds_up_to_the_log_odds(kind, data, other):
    rows = data.draw(rows_for(kind))
    model, text = fit(kind, rows), f"{rows[0][0]} {other}{rows[-1][0]}"
    logs = dict(zip(model.classes_.tolist(), model.predict_log_proba([text])[0], strict=True))
    scores = dict(zip(model.classes_.tolist(), model.predict_joint_log_proba([text])[0], strict=True))

    for why in [model.explain(text), *(model.explain(text, label) for label in logs)]:
        if kind.startswith("multi-label"):
            log_odds = scores[why.label]
        else:
            log_odds = logs[why.label] - logs[why.label if why.against is None else why.against]
        assert why.probability == pytest.approx(np.exp(logs[why.label]))
        for pieces in (why.evidence, why.phrases):
            assert why.baseline + sum(piece.weight for piece in pieces) == pytest.approx(log_odds, abs=1e-6)
            assert all(0 <= start < end <= len(text) for piece in pieces for start, end in piece.spans)
            assert all(piece.text for piece in pieces)


@pytest.mark.parametrize("kind", KINDS)
@few
@given(data=st.data(), probes=probes)
def test_law_4_a_row_scores_the_same_alone_in_a_batch_and_after_saving(kind, data, probes, tmp_path):
    rows = data.draw(rows_for(kind))
    model, probes = fit(kind, rows), [*probes, rows[0][0]]
    expected, labels = model.predict_proba(probes), labels_of(model, probes)
    model.save(tmp_path / "m.tally")

    for twin in (model, load(tmp_path / "m.tally"), pickle.loads(pickle.dumps(model))):
        assert content(twin) == content(model)
        assert_close(twin.predict_proba(probes * 20)[-len(probes) :], expected)
        assert_close([twin.predict_proba([text])[0] for text in probes], expected)
        assert_close([twin.model_.decide_one(text, probabilities=True).probabilities[0] for text in probes], expected)
        assert [twin.predict_one(text) for text in probes] == labels
        assert list(twin.decide(probes).labels) == labels


@pytest.mark.parametrize("kind", KINDS)
def test_law_4_one_row_at_a_time_keeps_up_with_every_change(kind):
    rng = random.Random(2)

    def draw_row(labels):
        label = rng.sample(labels, rng.randrange(3)) if kind.startswith("multi-label") else rng.choice(labels)
        return draw_text(rng), label, rng.choice([1, 1, 1, 2.5])

    held = [draw_row(LABELS[:2]) for _ in range(8)]
    model, held = fit(kind, held), []
    for _ in range(120):
        step, row = rng.random(), draw_row(LABELS)
        if step < 0.3 and held and kind in ADDITIVE:
            model.forget(*columns([row := held.pop(rng.randrange(len(held)))]))
        elif step < 0.45:
            model.partial_fit([row[0]], [row[1]], sample_weight=[row[2]])
            held.append(row)
        elif step < 0.9:
            model.learn_one(*row)
            held.append(row)
        text = f"{row[0]} {draw_text(rng)}"

        label, verdict = model.predict_one(text), model.model_.decide_one(text, probabilities=True)

        rebuilt = pickle.loads(pickle.dumps(model))
        assert label == labels_of(rebuilt, [text])[0] == verdict.labels[0]
        assert_close(verdict.probabilities, rebuilt.predict_proba([text]))
        if rng.random() < 0.3:
            assert_close(model.predict_proba([text]), verdict.probabilities)


@pytest.mark.parametrize("kind", ["tuned", "multinomial", "refined"])
def test_law_4_a_long_run_of_single_rows_equals_one_batch(kind):
    rng = random.Random(3)
    texts, labels = topics(700, shares=(3, 2, 1), length=6)
    rows = [(f"{text} {draw_text(rng)} {'ab' * 5}{text[:4]}", y, 1) for text, y in zip(texts, labels, strict=True)]
    rows[400] = ("发票 a1 " * 1300, "c0", 1)  # nearly the longest text that takes the quick way
    singly, batched = fit(kind, rows[:30]), fit(kind, rows[:30])

    for text, label, _ in rows[30:]:
        singly.predict_one(text)
        singly.learn_one(text, label)
    batched.partial_fit(*columns(rows[30:])[:2])

    found = [singly.model_.decide_one(text, probabilities=True).probabilities[0] for text in texts[:50]]
    assert_close(found, batched.predict_proba(texts[:50]))
    assert content(singly) == content(batched)


@pytest.mark.parametrize("kind", KINDS)
@few
@given(data=st.data(), probes=probes)
def test_law_5_probabilities_are_finite_and_the_unknown_gets_the_priors(kind, data, probes):
    rows = data.draw(rows_for(kind))
    model = fit(kind, rows)
    probabilities = model.predict_proba([*probes, *columns(rows)[0]])

    assert np.isfinite(model.predict_log_proba(probes)).all()
    assert ((probabilities >= 0) & (probabilities <= 1)).all()
    if not kind.startswith("multi-label"):
        assert_close(probabilities.sum(axis=1), 1)
    if model.variant == "auto":
        unknown = ["", None] if kind == "selecting" else ["", None, "qqq 鑫"]  # a length is known
        held = [sum(w for _, y, w in rows if label in (y if isinstance(y, list) else [y])) for label in model.classes_]
        priors = np.array(held) / sum(weight for *_, weight in rows)
        np.testing.assert_allclose(
            model.predict_proba(unknown), [priors] * len(unknown), atol=5e-3 * ("label" in kind) + 1e-6
        )


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=5)
@given(data=st.data())
def test_law_6_a_call_that_fails_changes_nothing(kind, data):
    rows = data.draw(rows_for(kind).filter(lambda rows: rows[0][1]))
    model, (text, label, weight) = fit(kind, rows), rows[0]
    new, odd = (["new"], [0.5]) if isinstance(label, list) else ("new", 0.5)
    near_miss = [f"{label[0]}.0"] if isinstance(label, list) else f"{label}.0"
    stored, expected = content(model), model.predict_proba([text, "fresh words"])
    calls = [
        lambda: model.fit(["fresh words", b"bytes"], [new, new]),
        lambda: model.partial_fit(["fresh words", b"bytes"], [new, new]),
        lambda: model.partial_fit(["fresh words", "more"], [new, odd]),
        lambda: model.partial_fit(["fresh words", "more"], [new, near_miss]),
        lambda: model.partial_fit(["fresh words", "more"], [new]),
        lambda: model.partial_fit(["fresh words", "more"], [new, new], sample_weight=[1, 1e12]),
        lambda: model.learn_one(b"bytes", new),
        lambda: model.learn_one("fresh words", near_miss),
        lambda: model.learn_one("fresh words", odd),
        lambda: model.learn_one("fresh words", label, -1),
        lambda: model.learn_one("fresh words", label, 1e12),
        lambda: model.forget([text, "fresh words"], [label, label], [weight, 1]),
        lambda: model.forget([text], [new], [weight]),
        lambda: model.forget([text], [label], [100]),
        lambda: model.relabel(["fresh words"], [label], [new]),
        lambda: model.retune(["fresh words"], [new]),
        lambda: model.choose_threshold(model.classes_[0], *columns(rows)[:2], precision=1.0),
        lambda: model.set_threshold("new", 0.5),
        lambda: model.set_costs({("new", "new"): 1}),
    ]

    for call in calls:
        with pytest.raises(InputError):
            call()
        assert content(model) == stored
        assert_close(model.predict_proba([text, "fresh words"]), expected)
