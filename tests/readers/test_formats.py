import datetime
import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from tallybayes import InputError
from tallybayes.errors import DataWarning
from tallybayes.readers import is_origin, read


def test_json_lines_may_vary_in_keys_and_types(save, rows):
    lines = '{"a": 1, "tags": "x", "n": 1}\n\n{"a": "001", "tags": ["y", 2], "n": 2, "late": "\\ud800"}\n'
    assert rows(save("a.jsonl.gz", gzip.compress(lines.encode()))) == [
        {"a": "1", "tags": ["x"], "n": 1, "late": None},
        {"a": "001", "tags": ["y", "2"], "n": 2, "late": "\ufffd"},
    ]


@pytest.mark.parametrize("line", ["[1]", '{"a": 1,}', '{"a":' * 60 + "1" + "}" * 60, "[" * 100_000], ids=range(4))
def test_a_bad_json_line_is_named(save, rows, line):
    with pytest.raises(InputError, match="line 2"):
        rows(save("a.jsonl", '{"a": 1}\n' + line))


def test_fasttext_labels_are_lists_only_when_a_line_has_several(save, rows):
    assert rows(save("a.txt", "__label__体育 比赛 开始\nwin cash __label__spam\nunlabelled\n")) == [
        {"label": "体育", "text": "比赛 开始"},
        {"label": "spam", "text": "win cash"},
        {"label": None, "text": "unlabelled"},
    ]
    several = rows(save("b.txt", "__label__a one\n__label__a __label__b two\n"))
    assert [row["label"] for row in several] == [["a"], ["a", "b"]]


def test_parquet_keeps_its_types_in_bounded_batches(tmp_path, monkeypatch):
    monkeypatch.setattr("tallybayes.readers.parquet.BATCH_BYTES", 10_000)
    table = pa.table({"n": range(1000), "text": ["x" * 100] * 1000, "tags": [["a"]] * 1000})
    pq.write_table(table, tmp_path / "a.parquet")
    batches = list(read(tmp_path / "a.parquet"))
    assert pa.Table.from_batches(batches).equals(table)
    assert max(batch.nbytes for batch in batches) < 11_000


def test_excel_finds_the_table_and_gives_cells_as_shown(tmp_path, rows):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        book.add_chartsheet().set_chart(chart := book.add_chart({"type": "bar"}))
        chart.add_series({"values": "=Data!$C$4:$C$5"})
        sheet = book.add_worksheet("Data")
        sheet.write(0, 1, "March report")
        sheet.write_row(2, 1, ["label", "x", "day"])
        sheet.write_row(3, 1, ["001", 1e-12, datetime.date(2024, 3, 1)])
        sheet.write_row(5, 1, ["NA", 13800138000, "0.10"])
    assert rows(tmp_path / "a.xlsx", expect=["label"]) == [
        {"label": "001", "x": "1e-12", "day": "2024-03-01"},
        {"label": "NA", "x": "13800138000", "day": "0.10"},
    ]
    assert rows(tmp_path / "a.xlsx", sheet="notes", header=False) == [{"text": "Read me"}]
    with pytest.raises(InputError, match="'Notes'"):
        rows(tmp_path / "a.xlsx", sheet="Missing")


def test_a_sheet_with_a_cell_far_away_is_refused(tmp_path, rows):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "text")
        sheet.write(100_000, 16_000, "stray")
    with pytest.raises(InputError, match="past the limit"):
        rows(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.xlsx", b"PK\x03\x04 cut short"),
        ("a.parquet", b"PAR1 cut short"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-6]),
        ("a.csv", b"a,a\n1,2\n"),
        ("a.csv", b"\n\n"),
        ("a.eml", b""),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_named(save, rows, name, content):
    with pytest.raises(InputError, match=name):
        rows(save(name, content))


def test_a_folder_per_class(save, rows, tmp_path):
    save("spam/1.txt", "免费中奖啦，快来领取".encode("gbk"))
    save("ham/old/2.txt", "lunch\nat noon")
    save("ham/.DS_Store", b"\0\1")
    save("README", "about these")
    with pytest.warns(DataWarning, match="README"):
        assert rows(tmp_path) == [
            {"text": "lunch\nat noon", "label": "ham"},
            {"text": "免费中奖啦，快来领取", "label": "spam"},
        ]
    (batch,) = read(tmp_path / "spam")
    assert batch.schema.names == ["file", "text"]
    assert is_origin(batch.field("file"))
    assert batch["file"].to_pylist() == [str(tmp_path / "spam" / "1.txt")]


def test_a_folder_of_tables_is_not_taken_for_texts(save, tmp_path):
    save("a.csv", "text,label\n")
    with pytest.raises(InputError, match=r"\*\.csv"):
        read(tmp_path)
