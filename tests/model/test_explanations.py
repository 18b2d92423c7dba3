import json
import math
import re
from html.parser import HTMLParser

import pytest
from corpora import MAIL_LABELS, MAIL_TEXTS, topics

from tallybayes import InputError, NaiveBayes, Text

REVIEWS = [
    f"{thing}{feeling}" for feeling in ("不满意", "非常好") for thing in ("房间", "服务", "早餐", "位置", "价格")
]


@pytest.fixture(params=["auto", "multinomial"])
def reviews(request):
    return NaiveBayes(request.param).fit(REVIEWS, ["差评"] * 5 + ["好评"] * 5)


def test_evidence_is_a_log_ratio_that_can_be_checked_by_hand():
    model = NaiveBayes("multinomial", columns=Text(ngram_range=(1, 1)))
    model.fit(["the win win", "the", "the the lunch noon"], ["spam", "spam", "ham"])

    why = model.explain("The WIN, win qq")

    assert (why.label, why.against) == ("spam", "ham")
    assert why.baseline == pytest.approx(math.log(2))
    assert [(piece.column, piece.text, piece.weight, piece.spans) for piece in why.evidence] == [
        ("text", "win", pytest.approx(2 * math.log(3)), ((4, 7), (9, 12))),
        ("text", "the", pytest.approx(0), ((0, 3),)),  # as common in both
    ]
    assert [(piece.text, piece.spans) for piece in why.unknown] == [(",", ((7, 8),)), ("qq", ((13, 15),))]
    assert why.probability == pytest.approx(18 / 19)


def test_any_two_classes_can_be_compared(three_topics):
    text = topics(1, seed=1)[0][0]
    ranked = three_topics.classes_[three_topics.predict_proba([text])[0].argsort()[::-1]].tolist()

    one, other = three_topics.explain(text, "c1", "c2"), three_topics.explain(text, "c2", "c1")

    assert [three_topics.explain(text).label, three_topics.explain(text).against] == ranked[:2]
    assert three_topics.explain(text, ranked[2]).against == ranked[0]
    assert [piece.weight for piece in one.evidence] == pytest.approx([-piece.weight for piece in other.evidence])
    assert [abs(piece.weight) for piece in one.evidence] == sorted((abs(p.weight) for p in one.evidence), reverse=True)
    with pytest.raises(InputError, match="against itself"):
        three_topics.explain(text, "c1", "c1")
    with pytest.raises(InputError, match="no class 'c9'"):
        three_topics.explain(text, "c9")


def test_characters_are_joined_into_phrases(reviews):
    why = reviews.explain("我很不满意")

    assert (why.label, why.phrases[0].text, why.phrases[0].spans) == ("差评", "不满意", ((2, 5),))
    assert why.reasons(1, "zh")[0].startswith("“不满意”：使“差评”的几率")


def test_a_compound_is_one_phrase(mails):
    assert [(piece.text, piece.spans) for piece in mails.explain("iPhone-14").phrases] == [("iphone-14", ((0, 9),))]


def test_top_terms_are_phrases_and_not_fragments(reviews):
    assert [term.text for term in reviews.top_terms("差评", 1)] == ["不满意"]
    assert not {term.text for term in reviews.top_terms("差评")} & {"不", "满", "意", "不满", "满意", "非常好"}


def test_top_terms_are_those_of_the_class():
    texts, labels = topics(600, signal=0.3)
    model = NaiveBayes().fit(texts, labels)

    for term in (terms := model.top_terms("c1", 10)):
        holders = [label for text, label in zip(texts, labels, strict=True) if term.text in text]
        assert holders.count("c1") > 0.75 * len(holders)
    assert len(terms) == 10


@pytest.mark.parametrize("count", [0, 2, 50])
def test_the_printed_lines_add_up(mails, count):
    printed = mails.explain("Free cash at the meeting, qq").format(count)

    *parts, total = map(float, re.findall(r"^ *([+-]\d+\.\d\d) ", printed, re.M))

    assert sum(parts) == pytest.approx(total, abs=0.005 * (len(parts) + 1))
    assert re.match(r"(spam|ham) \(\d\d\.\d%\) rather than (spam|ham)\n", printed)
    assert re.search(r"\nno evidence: .*qq$", printed)


def test_a_probability_is_never_printed_as_a_certainty():
    assert "(>99.9%)" in repr(NaiveBayes("multinomial").fit(MAIL_TEXTS, MAIL_LABELS).explain("free " * 500))


def test_an_explanation_speaks_only_its_languages(mails):
    assert "基准" in mails.explain("cash").format(language="zh")
    with pytest.raises(InputError, match="'en', 'zh'"):
        mails.explain("cash").format(language="fr")


def test_an_explanation_is_json(three_topics):
    why = three_topics.explain(topics(1)[0][0])

    described = json.loads(json.dumps(why.to_dict(), allow_nan=False))

    assert described["baseline"] + sum(piece["weight"] for piece in described["evidence"]) == pytest.approx(
        why.log_odds
    )


HOSTILE = '<script>alert("x")</script><img src=x onerror=y> &lt; \x1b[2J\x07\u202e {label} \ud800'


@pytest.fixture(params=[False, True], ids=["strings", "tokens"])
def hostile(request):
    rows = [HOSTILE, "other"] if not request.param else [HOSTILE.split(), ["other"]]
    options = Text(html=False, title=HOSTILE)
    model = NaiveBayes(columns={"a": options, "b": options}).fit({"a": rows, "b": rows}, [HOSTILE, "<b>"])
    return model.explain({"a": rows[0], "b": rows[0]})


def test_a_users_text_stays_text_in_a_notebook(hostile):
    tags, words = set(), []

    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.update([tag, *dict(attributes)])

        def handle_data(self, data):
            words.append(data)

    Page().feed(hostile._repr_html_().encode().decode())

    assert tags == {"div", "b", "p", "span", "table", "tr", "td", "class", "style", "title"}
    assert '<script>alert("x")</script><img src=x onerror=y> &lt; ' in "".join(words[1:])


def test_a_users_text_stays_text_in_a_terminal(hostile):
    for printed in (repr(hostile), hostile.format(language="zh"), *hostile.reasons()):
        assert printed.replace("\n", "").isprintable()
