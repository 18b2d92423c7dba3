import csv
import gzip
import io
import random

import pytest

from tallybayes import InputError, limits
from tallybayes.errors import DataWarning
from tallybayes.readers import as_values, read

CLEAN = 'text,label\n"免费中奖啦,快来领取",spam\n明天会下大雨，记得带伞,001\n"say ""hi""",NA\n'
ROWS = [
    {"text": "免费中奖啦,快来领取", "label": "spam"},
    {"text": "明天会下大雨，记得带伞", "label": "001"},
    {"text": 'say "hi"', "label": "NA"},
]


def separated_by(delimiter):
    return 'text@label\n"免费中奖啦,快来领取"@spam\n明天会下大雨，记得带伞@001\n"say ""hi"""@NA\n'.replace(
        "@", delimiter
    )


SAVED = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "gbk": CLEAN.encode("gbk"),
    "utf-16 with tabs": separated_by("\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode("gbk")),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "semicolons": separated_by(";"),
    "spaces after commas": separated_by(", "),
    "spaces before unquoted cells": CLEAN.replace(",label", ", label").replace(",spam", ", spam"),
    "sep line": "sep=|\n" + separated_by("|"),
    "blank rows": CLEAN.replace("spam\n", "spam\n\n,\n  \n") + ",,,\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("label", "label,"),
    "trailing separator in the rows": CLEAN.replace("\n", ",\n").replace("label,", "label"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("expect", [(), ("Label",)])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(save, rows, content, expect):
    assert rows(save("a.csv", content), expect=expect) == ROWS


@pytest.mark.parametrize("title", ["March report,\n,\n", "March report\n", "# Exported: today\n# By: Ann\n"])
def test_a_title_is_skipped_and_reported_unless_the_header_is_expected(save, rows, title, recwarn):
    assert rows(save("a.csv", title + CLEAN), expect=["label"]) == ROWS
    assert not recwarn
    with pytest.warns(DataWarning, match="as a title"):
        assert rows(save("a.csv", title + CLEAN)) == ROWS


def test_a_row_that_holds_an_expected_name_is_no_header(save, rows):
    assert len(rows(save("a.tsv", "ham\thello\nham\ttext\nspam\twin\n"), expect=["text"])) == 3


@pytest.mark.parametrize(
    "texts",
    [
        ['"lone quote', "plain text", "more text"],
        ['"opens here', "plain text", 'closes here"'],
        ['"Hi" she said', 'a 5" disk', "more text"],
    ],
)
@pytest.mark.parametrize("line", ["ham\t{}\n", "{}\tham\n"])
@pytest.mark.filterwarnings("ignore:.*quotes are read as text")
def test_headerless_tabs_keep_every_row_and_quote(save, rows, texts, line):
    path = save("a.txt", "".join(map(line.format, texts)))
    assert rows(path, expect=["label"]) == [{"text": text, "label": "ham"} for text in texts]


@pytest.mark.parametrize(("name", "header"), [("a.txt", ""), ("a.txt", "text\n"), ("a.csv", "text\n")])
def test_lines_of_text_are_not_split_at_commas(save, rows, name, header):
    texts = ["well, that was a fine meal", "no, it was not", '"Hi", she said']
    assert rows(save(name, header + "\n".join(texts)), expect=["text"]) == [{"text": text} for text in texts]


@pytest.mark.parametrize("seed", range(30))
def test_any_cells_survive_any_block_boundary(save, rows, small_blocks, seed):
    rng = random.Random(seed)
    pieces = ["a", "发", ",", '"', '""', "\n", "\r\n", " ", "👍"]
    cells = [[str(n), *("".join(rng.choices(pieces, k=rng.randrange(30))) for _ in "ab")] for n in range(40)]
    text = io.StringIO()
    csv.writer(text).writerows([["n", "a", "b"], *cells])
    lines = text.getvalue() + ('40,5" disk,"x"\n' if seed % 2 else "")
    cells += [["40", '5" disk', "x"]] * (seed % 2)
    path = save("a.csv", lines.encode("utf-16" if seed % 3 == 0 else "utf-8"))
    assert [list(row.values()) for row in rows(path)] == cells


@pytest.mark.parametrize("blocks", [None, "small_blocks"])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("a,b,c\n", "this row has 3"),
        ("a," + "b" * 500 + ",c", "this row has 3"),
        ("a\nb,c\n", "this row has 1"),
        ('a,"never closed\nb,c\n', "a quote opens"),
        ('a,"closed by a later cell\nb,c\nd,"e"\n', "a quote opens"),
    ],
)
def test_a_bad_row_is_refused_by_its_line(save, rows, request, blocks, bad, cause):
    if blocks:
        request.getfixturevalue(blocks)
    with pytest.raises(InputError, match=f"line 62: .*{cause}"):
        rows(save("a.csv", "label,text\n" + 'ham,"two\nlines"\n' * 30 + bad))


def test_rows_all_wider_than_the_header_are_refused(save, rows):
    with pytest.raises(InputError, match="line 2"):
        rows(save("a.csv", "text,label\na,b,c\nd,e,f\n"))


def test_a_cell_of_five_megabytes_is_read(save, rows):
    text = "one, two\n" * 600_000
    assert rows(save("a.csv", f'text,label\n"{text}",ham\n')) == [{"text": text, "label": "ham"}]


@pytest.mark.parametrize("cell", ["x" * 2000, '"' + "x\n" * 1000 + '"'])
def test_a_row_past_the_limit_is_refused(save, rows, small_blocks, monkeypatch, cell):
    monkeypatch.setattr(limits, "ROW_BYTES", 1000)
    with pytest.raises(InputError, match="line 2"):
        rows(save("a.csv", f"text,label\n{cell},ham\n"))


def test_another_encoding_after_a_long_ascii_head_is_named(save, rows):
    path = save("a.csv", ("text,label\n" + "hello,ham\n" * 120_000 + "发票,spam\n").encode("gbk"))
    with pytest.raises(InputError, match=r"line 120002.*--encoding"):
        rows(path)
    assert rows(path, encoding="gbk")[-1]["text"] == "发票"


def test_messy_utf8_is_still_utf8(save, rows):
    text = "\x93 ¨ © \x01\x02 ® » \x96"
    assert rows(save("a.csv", f"text,label\n{text},a\n"), expect=["text"])[0]["text"] == text


def test_decimal_commas_are_values_but_stay_in_the_cells(save):
    (batch,) = read(save("a.csv", "price;count;text\n1.234,5;1.200;1,5 kg\n-0,25;7;a, b\n"))
    assert batch["price"].to_pylist() == ["1.234,5", "-0,25"]
    assert as_values(batch).to_pydict() == {
        "price": ["1234.5", "-0.25"],
        "count": ["1200", "7"],
        "text": ["1,5 kg", "a, b"],
    }


def test_semicolons_with_decimal_points_are_left_alone(save, rows):
    assert [row["x"] for row in rows(save("a.csv", "x;y;z\n1.234;a;b\n12.5;c;d\n"))] == ["1.234", "12.5"]
    with pytest.warns(DataWarning, match="'1.234'"):
        assert rows(save("a.csv", "x;y;z\n1.234;a;b\n"))[0]["x"] == "1.234"


@pytest.mark.parametrize(("body", "note"), [(",kg,\na,1,x\nb,2,y\n", "units"), ("a,1,x\nTotal,1,\n", "totals")])
def test_rows_of_units_or_totals_are_pointed_out(save, rows, body, note):
    with pytest.warns(DataWarning, match=note):
        rows(save("a.csv", "name,mass,label\n" + body))


def test_a_header_alone_gives_its_columns(save):
    assert [(b.num_rows, b.schema.names) for b in read(save("a.csv", "text,label"))] == [(0, ["text", "label"])]


@pytest.mark.parametrize(
    "content", ['"label"\t"text"\r\n"ham"\t"a\n\tb"\r\n"spam"\t"c"\r\n', 'label\ttext\nham\t"a\n\tb"\nspam\tc\n']
)
def test_an_indented_line_in_a_quoted_cell_of_a_tsv_is_no_row(tmp_path, content):
    (tmp_path / "a.tsv").write_bytes(content.encode())
    rows = [row for batch in read(tmp_path / "a.tsv") for row in batch.to_pylist()]
    assert rows == [{"label": "ham", "text": "a\n\tb"}, {"label": "spam", "text": "c"}]
