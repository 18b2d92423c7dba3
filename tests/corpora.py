"""Texts for tests: hypothesis strategies for awkward ones, and seeded corpora with a known amount of signal."""

import itertools
import random

from hypothesis import strategies as st

ENGLISH = ["free", "Free", "ＦＲＥＥ", "win", "cash", "lunch", "meeting", "meetings", "a", "B", "isn't", "isn’t", "the"]
CHINESE = ["免费", "中奖", "会议", "不", "满意", "发票", "發票", "发*票", "，", "！", "的", "𠮷"]
NUMBERS = ["7", "12", "2023", "884213907", "1,299", "12.5%", "3.0T", "X5", "iPhone-14", "C++", "C#", "a.b_c", "２３"]
OTHER_SCRIPTS = ["café", "cafe\u0301", "Straße", "किताब", "한글", "\u1112\u1161\u11ab", "が", "か\u3099", "สวัสดี"]
EMOJI = ["👍", "👍🏽", "❤️", "👨\u200d👩\u200d👧"]
MARKUP = [
    *["<p>", "</p>", "<i>", "</I>", "<br/>", "<b and c>", "<td nowrap>", "<!DOCTYPE html>", "<font size='>'>"],
    *["<!--", "-->", "<script>", "</script>", '<a href="http://Win.example/x">', "<img src=//u@x.example>", "<a "],
    *["&amp;", "&#x53d1;", "&#65;", "&nbsp", "&eacute;", "&bogus;", "&#0;", "&#9999999;"],
]
BROKEN = ["\0", "\ud800", "\udfff", "\u200b", "\ufeff", "\ufffd", " \u0301", "\U0010ffff", "x" * 50]
SIGNS = [*" \n\t.,-_'+%#*!<>&=/\"", "!!!", "--"]
PIECES = ENGLISH + CHINESE + NUMBERS + OTHER_SCRIPTS + EMOJI + MARKUP + BROKEN + SIGNS


def draw_text(rng, most=12):
    """Pieces side by side, with and without spaces."""
    return "".join(rng.choice(PIECES) + rng.choice(["", " "]) for _ in range(rng.randrange(most + 1)))


texts = st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from(["", " "])).map("".join), max_size=10).map("".join)
LABELS = ["ham", "spam", "体育", "001"]


def labelled_texts(multilabel=False, min_size=1, max_size=12):
    """Lists of (text, label, weight), in which a row may come twice and a label may be rare."""
    label = st.sampled_from(LABELS)
    row = st.tuples(texts, st.lists(label, max_size=3) if multilabel else label, st.sampled_from([1, 1, 1, 2, 0.3]))
    rows = st.lists(row, min_size=min_size, max_size=max_size)
    return rows.filter(lambda rows: any(labels for _, labels, _ in rows))


def columns(rows):
    """A list of each of the rows' parts."""
    return [list(column) for column in zip(*rows, strict=True)]


_WORDS = ["".join(letters) for letters in itertools.product("bdfgklmnprstvz", "aeiou", "bdfgklmnprstvz", "aeiou")]
random.Random(0).shuffle(_WORDS)


def topics(rows, *, seed=0, shares=(1, 1), signal=0.15, length=12, own_words=60):
    """(texts, labels). Each word is, with the chance `signal`, one of its class's own; otherwise it says nothing."""
    rng = random.Random(seed)
    common = _WORDS[-1500:]
    zipf = list(itertools.accumulate(1 / (rank + 5) for rank in range(len(common))))

    def word(label):
        if rng.random() >= signal:
            return rng.choices(common, cum_weights=zipf)[0]
        owner = label if rng.random() < 0.9 else rng.randrange(len(shares))
        return _WORDS[owner * own_words + int(own_words * rng.random() ** 2)]

    labels = rng.choices(range(len(shares)), shares, k=rows)
    return [" ".join(word(label) for _ in range(length)) for label in labels], [f"c{label}" for label in labels]


def tagged(rows, *, seed=0):
    """(texts, lists of labels): each text joins the words of none, one or two of four topics."""
    rng = random.Random(seed)
    pool = list(zip(*topics(2 * rows, seed=seed, shares=(3, 2, 2, 1), signal=0.5, length=8), strict=True))
    chosen = [pool[2 * row : 2 * row + rng.choice([0, 1, 1, 2])] for row in range(rows)]
    fillers = topics(rows, seed=seed + 1, signal=0, length=4)[0]
    texts = [" ".join([filler, *(text for text, _ in some)]) for filler, some in zip(fillers, chosen, strict=True)]
    return texts, [sorted({label for _, label in some}) for some in chosen]


MAILS = [
    ("Win cash now! Free prize", "spam"),
    ("免费中奖，点击领取发票", "spam"),
    ("Free entry: win an iPhone-14", "spam"),
    ("代开发票，免费咨询", "spam"),
    ("Lunch at noon?", "ham"),
    ("明天的会议改到下午", "ham"),
    ("The meeting isn't today, see you at lunch", "ham"),
    ("同学们，会议纪要见附件", "ham"),
    ("See you at the meeting", "ham"),
    ("下午一起吃饭吗", "ham"),
]
MAIL_TEXTS, MAIL_LABELS = columns(MAILS)
