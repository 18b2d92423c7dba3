import math

import numpy as np
import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS, topics

from tallybayes import InputError, NaiveBayes, Text, load, tokenize
from tallybayes.errors import DataWarning


def fit(variant="multinomial", texts=MAIL_TEXTS, labels=MAIL_LABELS, **options):
    return NaiveBayes(variant, columns=Text(**options), tune=False).fit(texts, labels)


def evidence(model, text):
    return {piece.text: piece.weight for piece in model.explain(text, "spam", "ham").evidence}


@pytest.mark.parametrize(
    ("ngram_range", "terms"),
    [
        ((1, 1), {"win", "cash", "now"}),
        ((1, 2), {"win", "cash", "now", "win cash", "cash now"}),
        ((2, 3), {"win cash", "cash now", "win cash now"}),
        ((3, 5), {"win cash now"}),
    ],
)
def test_ngram_range(ngram_range, terms):
    assert set(evidence(fit(ngram_range=ngram_range), "win cash now")) == terms


@pytest.mark.parametrize(
    ("stop_words", "text", "tokens"),
    [
        (["isn't"], "It ISN’T so", "it so"),
        (["不过"], "不满意", "不 满 意"),
        (["不过"], "不过不满意", "不 满 意"),
        (["發票"], "开发*票", "开"),
        (["as well", "as well as"], "you as well as me as", "you me as"),
        (["e-mail"], "e-mail my mail", "my mail"),
        (["of", "the"], "state-of-the-art", "state art state-of-the-art"),
        (["extraordinarily"], "extraordinarily extraordinary", "extraordinary"),
        (["", " "], "a b", "a b"),
        ("english", "this is not the 我们", "not 我 们"),
        ("chinese", "the 我们不满意", "the 不 满 意"),
        ("both", "the 我们不满意", "不 满 意"),
    ],
)
def test_stop_words_match_as_whole_phrases(stop_words, text, tokens):
    assert tokenize(text, Text(stop_words=stop_words)) == tokens.split()


def test_a_stop_phrase_does_not_reach_into_the_next_row():
    model = fit(texts=["win as", "well done"], labels=["spam", "spam"], stop_words=["as well"], ngram_range=(1, 1))

    assert model.info()["columns"][0]["terms"] == 4


def test_stop_words_of_ready_tokens_match_whole_tokens():
    assert tokenize(["不过", "不", "The", "the"], Text(tokens=True, stop_words=["不过", "the"])) == ["不", "The"]


@pytest.mark.parametrize("variant", ["auto", "multinomial", "complement", "bernoulli"])
@pytest.mark.parametrize("keyword", ["行政处罚决定书", "cash"])
def test_a_keyword_takes_its_weight(variant, keyword):
    texts, labels = [*MAIL_TEXTS, "请查收行政处罚决定书"], [*MAIL_LABELS, "spam"]
    plain, heavy = (evidence(fit(variant, texts, labels, keywords={keyword: k}), f"{keyword} 查收") for k in (1, 3))

    assert plain[keyword] > 0
    assert heavy[keyword] > plain[keyword] if variant == "auto" else heavy[keyword] == pytest.approx(3 * plain[keyword])
    assert heavy["查收"] == pytest.approx(plain["查收"], rel=0.01 if variant == "auto" else 1e-6)  # the bend sees both


def test_a_keyword_of_weight_zero_says_nothing():
    assert evidence(fit(keywords={"cash": 0}), "cash") == {}


def test_a_keyword_outranks_stop_words_and_the_limit_on_features():
    options = {"keywords": {"an iphone": 2}, "stop_words": "english"}

    assert tokenize("an iPhone, an egg", Text(**options)) == ["an iphone", "an", "iphone", ",", "egg"]
    assert "an iphone" in evidence(fit(**options, max_features=1), "an iPhone")


def test_a_keyword_that_never_matches_is_reported():
    with pytest.warns(DataWarning, match="keywords '行政处罚决定书', so"):
        fit(keywords={"行政处罚决定书": 2, "cash": 2})


@pytest.mark.parametrize("variant", ["auto", "multinomial", "bernoulli"])
@pytest.mark.parametrize(
    ("options", "terms"),
    [
        ({"min_df": 2}, "all some"),
        ({"min_df": 0.75}, "all"),
        ({"max_df": 1}, "one"),
        ({"max_df": 0.5}, "some one"),
        ({"max_features": 1}, "all"),
        ({"max_features": 1, "select": "chi2"}, "some"),
        ({"max_features": 1, "select": "mutual_information"}, "some"),
    ],
)
def test_selecting_terms(variant, options, terms):
    texts, labels = ["all some", "all some one", "all", "all"], ["spam", "spam", "ham", "ham"]

    assert set(evidence(fit(variant, texts, labels, ngram_range=(1, 1), **options), "all some one")) == set(
        terms.split()
    )


def test_a_selection_follows_later_learning():
    model = fit(min_df=2)
    assert evidence(model, "cash") == {}

    model.learn_one("cash", "spam")

    assert evidence(model, "cash")["cash"] > 0


def test_a_selection_that_leaves_no_term_gives_the_priors():
    assert fit(min_df=50).predict_proba(["free"])[0] == pytest.approx([0.6, 0.4])


@pytest.mark.parametrize(("counts", "factor"), [(None, 3), ("raw", 3), ("binary", 1), ("sublinear", 1 + math.log(3))])
def test_counts(counts, factor):
    model = fit(counts=counts)

    assert evidence(model, "free free free")["free"] == pytest.approx(factor * evidence(model, "free")["free"])


def test_auto_counts_a_term_once():
    model = fit("auto", ngram_range=(1, 1))

    assert evidence(model, "free free free") == pytest.approx(evidence(model, "free"))


def test_idf_favours_rare_terms_in_auto():
    plain, scaled = (evidence(fit("auto", idf=idf, ngram_range=(1, 1)), "cash free") for idf in (False, True))

    assert scaled["cash"] / plain["cash"] > scaled["free"] / plain["free"]


@pytest.mark.parametrize("variant", ["auto", "multinomial"])
def test_length_is_evidence_only_if_asked_for(variant):
    texts = topics(20, signal=0, length=2)[0] + topics(20, seed=1, signal=0, length=20)[0]
    labels, unknown = ["ham"] * 20 + ["spam"] * 20, ["qq " * 2, "qq " * 20]

    assert fit(variant, texts, labels, length=True).predict(unknown).tolist() == ["ham", "spam"]
    assert list(evidence(fit(variant, texts, labels, length=True), unknown[1])) == ["<16-31 tokens>"]
    assert evidence(fit(variant, texts, labels), unknown[1]) == {}


MESSAGE = "From: ann\r\nSubject: one\r\n two\r\n\r\nBob wrote:\r\n> old\r\nnew\r\n-- \r\nsigned"


@pytest.mark.parametrize(
    ("remove", "text", "tokens"),
    [
        ("headers", MESSAGE, "bob wrote : > old new - - signed"),
        ("quotes", MESSAGE, "from : ann subject : one two new - - signed"),
        (["headers", "signatures"], MESSAGE, "bob wrote : > old new"),
        (["headers", "quotes", "signatures"], MESSAGE, "new"),
        ("headers", "Note: no blank line follows", "note : no blank line follows"),
        ("headers", "Note: prose\nfollows\n\nhere", "note : prose follows here"),
        ("quotes", "好\n张三 写道：\n| 旧\n行\n----- 原始邮件 -----\n旧", "好 行"),
        ("quotes", "a > b\n-----Original Message-----\nold", "a > b"),
        ("signatures", "a -- b\n---\nc", "a - - b - - - c"),
    ],
)
def test_removing_parts_of_a_message(remove, text, tokens):
    assert tokenize(text, Text(remove=remove)) == tokens.split()


def test_spans_survive_removal():
    text = "> 引用 free\n免费 cash"

    why = fit(remove="quotes", ngram_range=(1, 1)).explain(text)

    assert {text[start:end] for piece in why.evidence for start, end in piece.spans} == {"免", "费", "cash"}


def test_lists_of_tokens_are_words_of_their_own():
    model = fit(texts=[["免费", "中奖"], ["明天", "会议"]], labels=["spam", "ham"])

    assert set(evidence(model, ["免费", "中奖", "会"])) == {"免费", "中奖", "免费 中奖"}
    assert model.predict([["会议"], [], None]).tolist() == ["ham"] * 3


def test_strings_and_lists_of_tokens_are_never_confused():
    with pytest.raises(InputError, match="set up for lists of ready-made tokens"):
        fit(texts=[["a"], ["b"]], labels=["spam", "ham"]).predict_one("a")
    with pytest.raises(InputError, match="set up for strings"):
        fit().predict([["free"]])
    with pytest.raises(InputError, match="all in one form"):
        fit().predict(["free", ["free"]])


def test_a_title_names_the_column_in_reasons():
    rows = {"a": ["cash", "lunch"], "b": ["win", "noon"]}
    model = NaiveBayes(columns={"a": Text(title="the subject"), "b": Text()}).fit(rows, ["spam", "ham"])

    assert model.explain({"a": "cash", "b": ""}).reasons(1)[0].startswith('"cash" in the subject')


def test_every_option_survives_saving(tmp_path):
    options = Text(
        ngram_range=[1, np.int64(3)], stop_words={"the", "的"}, min_df=np.int32(1), max_df=np.float32(0.5),
        max_features=40, select="chi2", counts="sublinear", idf=np.True_, keywords={"发票": 2}, length=True,
        remove="quotes", tokens=False, html=False, simplify=False, max_terms=5000, title="正文",
    )  # fmt: skip
    model = NaiveBayes(columns=options).fit(MAIL_TEXTS, MAIL_LABELS)

    model.save(tmp_path / "m.tally")

    loaded = load(tmp_path / "m.tally")
    assert loaded.model_.tally.options == {"text": options}
    assert np.array_equal(loaded.predict_proba(MAIL_TEXTS), model.predict_proba(MAIL_TEXTS))


@pytest.mark.parametrize(
    "options",
    [
        *[{"ngram_range": value} for value in (2, (2, 1), (0, 1), (1, 6), (1.0, 2))],
        *[{"stop_words": value} for value in ("french", [1], 3)],
        *[{"min_df": value} for value in (-1, 1.5, "2", math.nan, 2**63)],
        {"min_df": 3, "max_df": 2},
        {"max_features": 0},
        {"max_terms": 5},
        {"select": "best"},
        {"counts": "tf"},
        *[{"keywords": value} for value in (["cash"], {"cash": -1}, {"cash": 1e308}, {1: 1})],
        {"ngram_range": (2, 2), "keywords": {"cash": 2}},
        *[{"remove": value} for value in ("footers", 5, [["quotes"]])],
        *[{name: "no"} for name in ("idf", "length", "html", "simplify", "tokens")],
        {"html": 4},
        {"title": 5},
    ],
    ids=repr,
)
def test_a_bad_option_is_refused_by_name(options):
    with pytest.raises(InputError, match="|".join(name.removesuffix("s") for name in options)):
        Text(**options)


@pytest.mark.parametrize("options", [{"idf": True}, {"counts": "raw"}])
def test_bernoulli_refuses_options_that_it_would_ignore(options):
    with pytest.raises(InputError, match="Bernoulli"):
        fit("bernoulli", **options)
