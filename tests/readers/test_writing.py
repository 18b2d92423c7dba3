import codecs
import json

import pyarrow as pa
import pytest

from tallybayes import InputError
from tallybayes.readers import read, write

TEXTS = ["001", "NA", '发票, "a"\nb', "tab\there", "<r>x</r>", "-1.5"]


def batch(**columns):
    return pa.record_batch(columns)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "jsonl", "parquet", "csv.gz"])
def test_cells_and_their_order_survive(tmp_path, rows, suffix):
    table = batch(text=TEXTS, label=list("abcdef"))
    write(tmp_path / f"out.{suffix}", [table[:2], table[2:]])
    assert rows(tmp_path / f"out.{suffix}") == table.to_pylist()


def test_a_csv_file_gets_a_bom_and_standard_output_does_not(tmp_path, capsysbinary):
    write(tmp_path / "out.csv", [batch(label=["体育"], p=[0.5])])
    write(None, [batch(label=["体育"], p=[0.5])])
    printed = capsysbinary.readouterr().out
    assert printed.decode() == '"label","p"\n"体育",0.5\n'
    assert (tmp_path / "out.csv").read_bytes() == codecs.BOM_UTF8 + printed


def test_formulas_stay_text(tmp_path, rows):
    formulas, numbers = ["=1+1", "@SUM(A1)", "-2+3", "+A1", "\t=1"], ["-2", "-1,5", "+1", "-1e-5", "-5%"]
    table = pa.record_batch({"=name": formulas + numbers})
    write(tmp_path / "out.csv", [table])
    write(tmp_path / "out.xlsx", [table])
    assert rows(tmp_path / "out.csv") == [{"'=name": text} for text in [f"'{f}" for f in formulas] + numbers]
    assert rows(tmp_path / "out.xlsx") == table.to_pylist()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_nested_cells_and_long_numbers_become_text(tmp_path, rows, suffix):
    table = batch(tags=[["a", "b"]], more=[{"k": 1}], id=[2**62 + 1], kind=pa.array(["x"]).dictionary_encode())
    write(tmp_path / f"out.{suffix}", [table])
    assert rows(tmp_path / f"out.{suffix}") == [{"tags": "a|b", "more": '{"k": 1}', "id": str(2**62 + 1), "kind": "x"}]


def test_json_lines_hold_only_json(tmp_path):
    write(tmp_path / "out.jsonl", [batch(x=[float("nan")], tags=[["a"]])])
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {"x": None, "tags": ["a"]}


@pytest.mark.parametrize("cells", [["x" * 32_768], ["👍" * 16_384], pa.nulls(1_048_576)], ids=range(3))
def test_what_excel_cannot_hold_is_refused_and_the_old_file_stays(save, tmp_path, cells):
    path = save("out.xlsx", "old")
    with pytest.raises(InputError, match="Write CSV or Parquet"):
        write(path, [batch(text=cells)])
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "old")]


def test_an_input_is_never_overwritten(save, tmp_path):
    path = save("in.csv", "text,label\nhi,ham\n")
    (tmp_path / "soft.csv").symlink_to(path)
    (tmp_path / "hard.csv").hardlink_to(path)
    for name in ("in.csv", "soft.csv", "hard.csv"):
        for inputs in ([path], [tmp_path]):
            with pytest.raises(InputError, match="overwrite"):
                write(tmp_path / name, read(path), inputs=inputs)
    assert path.read_text() == "text,label\nhi,ham\n"


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"\.csv"):
        write(tmp_path / "out.doc", [batch(text=["hi"])])
