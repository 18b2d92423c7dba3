"""Texts that trip other classifiers, as a model sees them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS

from tallybayes import InputError, NaiveBayes

VARIANTS = ["auto", "multinomial", "complement", "bernoulli"]


@pytest.fixture(scope="module")
def model():
    texts = [*MAIL_TEXTS, "明天会下大雨", '<a href="http://win.example/x">here</a>', "from <ann@example.com>"]
    return NaiveBayes("multinomial").fit(texts, [*MAIL_LABELS, "ham", "spam", "ham"])


def evidence(model, text):
    return {piece.text: piece for piece in model.explain(text, "spam", "ham").evidence}


def test_chinese_gives_characters_and_pairs(model):
    assert set(evidence(model, "下大雨")) == {"下", "大", "雨", "下大", "大雨"}


def test_a_part_matches_its_compound(model):
    assert evidence(model, "iphone")["iphone"].weight > 0


@pytest.mark.parametrize("text", ["發票", "发*票", "发 ** 票", "发\r\n票", "发\u200b票", "<p>发<i>票</i></p>"])
def test_a_disguised_word_keeps_its_evidence(model, text):
    assert evidence(model, text)["发票"].weight == evidence(model, "发票")["发票"].weight > 0


def test_spans_point_into_the_original(model):
    text = "👍\ud800<p>发<i>票</i>&#xFF0C;</p> ＦＲＥＥ free"

    spans = {name: [text[start:end] for start, end in piece.spans] for name, piece in evidence(model, text).items()}

    assert spans == {
        "发": ["发"], "票": ["票"], "发票": ["发<i>票"], ",": ["&#xFF0C;"], "票 ,": ["票</i>&#xFF0C;"],
        "free": ["ＦＲＥＥ", "free"],
    }  # fmt: skip


def test_a_domain_is_a_term(model):
    assert evidence(model, "see http://win.example/other")["win.example"].weight > 0
    assert evidence(model, "bob@example.com")["example.com"].weight < 0


@pytest.mark.parametrize("variant", ["auto", "multinomial"])
def test_a_text_with_nothing_known_gets_the_priors(variant):
    model = NaiveBayes(variant).fit(MAIL_TEXTS, MAIL_LABELS)

    assert model.predict_proba(["", None, np.nan, "qqq 鑫", " \n"]) == pytest.approx(np.tile([0.6, 0.4], (5, 1)))
    assert model.predict_one(None) == "ham"


@pytest.mark.parametrize("variant", VARIANTS)
def test_texts_that_are_all_empty_can_be_learnt(variant):
    model = NaiveBayes(variant).fit(["", None, "", ""], ["a", "a", "b", "b"])

    assert model.predict_proba(["x", ""]) == pytest.approx(np.full((2, 2), 0.5))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_million_words_have_finite_probabilities(variant):
    model, text = NaiveBayes(variant).fit(MAIL_TEXTS, MAIL_LABELS), "win free cash now " * 250_000

    assert np.isfinite(model.predict_log_proba([text])).all()
    assert model.predict_proba([text]).sum() == pytest.approx(1)
    assert model.predict_one(text) == model.predict([text])[0]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "decide"])
def test_one_string_is_not_a_list_of_rows(model, method):
    with pytest.raises(InputError, match="predict_one"):
        getattr(model, method)("one string")


def test_no_rows_give_no_results(model):
    assert model.predict([]).shape == (0,)
    assert model.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize(
    "container", [tuple, iter, pd.Series, pl.Series, pa.array, lambda rows: np.array(rows, object)]
)
@pytest.mark.parametrize("repeats", [1, 30])
def test_any_container_of_texts_scores_alike(model, container, repeats):
    rows = ["免费 cash", None, "", "lunch"] * repeats

    assert np.array_equal(model.predict_proba(container(rows)), np.tile(model.predict_proba(rows[:4]), (repeats, 1)))


@pytest.mark.parametrize("odd", ["a\ud800b", 14, None, np.nan])
def test_an_odd_row_reads_the_same_in_a_long_list(model, odd):
    assert np.array_equal(model.predict_proba(["free"] * 99 + [odd])[-1:], model.predict_proba([odd]))


def test_bytes_in_a_long_list_are_never_misread(model):
    with pytest.raises(InputError, match="Decode it first"):
        model.predict(["free"] * 99 + ["免费".encode("gbk")])
