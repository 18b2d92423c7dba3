import random
import sys
import unicodedata

import pyarrow as pa
import pytest
from corpora import draw_text, texts
from hypothesis import given
from references import tokenizer as reference

from tallybayes import InputError, Text, tokenize
from tallybayes.text import characters, scanner
from tallybayes.text.analyzer import Analyzer, workspace
from tallybayes.text.texts import as_texts
from tallybayes.text.vocabulary import spell_out


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("明天会下大雨", "明 天 会 下 大 雨"),
        ("我 不 满意", "我 不 满 意"),
        ("plan B", "plan b"),
        ("宝马X5和奔驰GLE的3.0T", "宝 马 x5 和 奔 驰 gle 的 3.0t"),
        ("16GB i7 RTX3080", "16gb i7 rtx3080"),
        ("iPhone-14-Pro-Max", "iphone 14 pro max iphone-14-pro-max"),
        ("state-of-the-art", "state of the art state-of-the-art"),
        ("C++ C# F#m A+", "c++ c# f # m a +"),
        ("isn't isn’t dogs'", "isn't isn't dogs '"),
        ("续航12小时 2023款", "续 航 12 小 时 2023 款"),
        ("订单号884213907", "订 单 号 <num>"),
        ("9999 10000 a1234567 a12345678", "9999 <num> a1234567 <num>"),
        ("12.5%", "12.5%"),
        ("1,299 1299 12,34 1,2345", "1299 1299 12 , 34 1 , 2345"),
        ("ＦＲＥＥ！ Free! fr\u200bee!", "free ! free ! free !"),
        ("café cafe\u0301 CAFÉ", "café café café"),
        ("한글" + unicodedata.normalize("NFD", "한글"), "한 글 한 글"),
        ("がか\u3099ｶﾞ", "が が ガ"),
        ("Straße İstanbul ﬁn ٣", "strasse istanbul fin 3"),
        ("發票 发\n票", "发 票 发 票"),
        ("किताब 👍🏽", "किताब 👍🏽"),
        ("สวัสดี", "ส วั ส ดี"),
        ("a\nb\tc\0d\ud800e\ufffdf", "a b c d e f"),
        ("wow!!!!!!!", "wow ! ! !"),
        ("x" * 96 + " " + "x" * 97, "x" * 96 + " <long>"),
        ("<p>发<i>票</i>&amp;</p>", "发 票 &"),
        ("fr<b></b>ee<br>now<!-- x -->here", "free nowhere"),
        ("<style>p {color: red}</style>hi<script>a<b</script>", "hi"),
        ("<script>never closed", "never closed"),
        ("&lt;b&gt; &#21457;&#x7968; a&nbspb AT&T &bogus;", "< b > 发 票 a b at & t & bogus ;"),
        ("a < b and c > d", "a < b and c > d"),
        ("a<b and c>d", "a < b and c > d"),
        ("i<p and q>1", "i < p and q > 1"),
        ("<ann@example.com>", "< ann @ example com example.com >"),
        ("<stdio.h>", "< stdio h stdio.h >"),
        ('<a href="http://win.example/x">go</a>', "win.example go"),
        ('<a href="http://bank.example@win.example/a@b">', "win.example"),
        ("", ""),
        (None, ""),
    ],
)
def test_tokens(text, tokens):
    assert tokenize(text) == tokens.split()


def test_html_and_simplifying_can_be_turned_off():
    assert tokenize("<b>發票&amp;", Text(html=False, simplify=False)) == ["<", "b", ">", "發", "票", "&", "amp", ";"]


def test_ready_tokens_are_taken_as_they_are():
    tokens = ["New York", "發票", "<b>", "884213907", "很长很长很长的一个词"]

    assert tokenize([*tokens, "", " "], Text(tokens=True)) == tokens


def test_bytes_are_refused():
    with pytest.raises(InputError, match="Decode it first"):
        tokenize(b"free")


def scanned(rows, options, rich):
    """For each row, the kernel's tokens as (text, start, end, aside), in characters."""
    with workspace() as work:
        Analyzer(options, rich=rich).scan(as_texts(rows), work)
        for row, text in enumerate(rows):
            utf8 = text.encode("utf-8", "surrogatepass")
            yield [
                (
                    spell_out(key, work.spellings, ())[0],
                    len(utf8[: scanner.start_of(place)].decode("utf-8", "surrogatepass")),
                    len(utf8[: place >> 32].decode("utf-8", "surrogatepass")),
                    bool(place & scanner.ASIDE),
                )
                for key, place in work.tokens[work.bounds[row] : work.bounds[row + 1]].tolist()
            ]


@pytest.mark.parametrize(("html", "simplify", "rich"), [(True, True, False), (True, True, True), (False, False, True)])
def test_the_kernel_agrees_with_the_reference(html, simplify, rich):
    rng = random.Random(html + rich)
    rows = [draw_text(rng) for _ in range(2000)]

    for text, tokens in zip(rows, scanned(rows, Text(html=html, simplify=simplify), rich), strict=True):
        expected = reference.scan(text, html=html, simplify=simplify, shapes=rich)
        assert tokens == [(token.text, token.start, token.end, token.aside) for token in expected], text


@given(text=texts)
def test_composed_and_decomposed_texts_read_alike(text):
    assert tokenize(unicodedata.normalize("NFD", text)) == tokenize(unicodedata.normalize("NFC", text))


def test_every_letter_reads_as_its_decomposition_and_its_capital_do():
    letters = [
        letter
        for letter in map(chr, range(0x3100))
        if unicodedata.category(letter) in ("Ll", "Lu", "Lo") and letter not in "ıİŉŀ"  # their cases don't pair up
    ]
    forms = [
        (letter, form)
        for letter in letters
        for form in (unicodedata.normalize("NFD", letter), letter.upper())
        if form != letter and len(unicodedata.normalize("NFKD", letter.casefold()).encode()) <= 7
    ]

    assert len(forms) > 1500
    assert [(letter, form) for letter, form in forms if tokenize(letter) != tokenize(form)] == []


def test_folding_twice_changes_nothing():
    folded = {reference.look_up(code)[1] for code in range(characters.CODE_POINTS)}

    assert [text for text in folded if "".join(reference.look_up(ord(part))[1] for part in text) != text] == []


def test_every_code_point_can_be_read():
    assert len(tokenize(" ".join(map(chr, range(sys.maxunicode + 1))))) > 100_000


@pytest.mark.parametrize("piece", ["<!--", "<script>", "<a ", '<a href="', "<b>", "&#", "1,", "a-", "\u0301", "<style"])
def test_a_long_run_of_openers_is_read_in_linear_time(piece):
    # A search to the end from each of them would take hours.
    assert tokenize(piece * 300_000 + " end")[-1] == "end"


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view()])
def test_sliced_and_chunked_arrow_arrays_hold_the_same_texts(kind):
    rows = ["skipped", "免费", None, "", "win cash", None, "last"]
    array = pa.array(rows, kind)

    for values in (array[1:], pa.chunked_array([array[1:3], array[3:]])):
        read = as_texts(values)
        assert [read.utf8(row).decode() for row in range(len(read))] == [text or "" for text in rows[1:]]
