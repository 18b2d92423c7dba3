"""Each file format: how to write a table of `text` and `label` in it, and how a user of scikit-learn would read it."""

import mailbox
from collections.abc import Callable
from email import message_from_bytes
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import fastexcel
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from pyarrow import csv
from sklearn.datasets import load_files


class Format(NamedTuple):
    suffix: str
    write: Callable[[pa.Table, Path], Any]
    read: Callable[[Path], Any]
    is_for_large: bool = True  # whether a million rows can be written in a few seconds


def pairs(table: pa.Table) -> zip:
    return zip(table["text"].to_pylist(), table["label"].to_pylist(), strict=True)


def write_delimited(table: pa.Table, path: Path, delimiter: str = ",") -> None:
    with pa.output_stream(path) as stream:  # gzipped if the name says so
        csv.write_csv(table, stream, csv.WriteOptions(delimiter=delimiter, quoting_style="none"))


def write_jsonl(table: pa.Table, path: Path) -> None:
    table.to_pandas().to_json(path, orient="records", lines=True)


def write_fasttext(table: pa.Table, path: Path) -> None:
    path.write_text("".join(f"__label__{label} {text}\n" for text, label in pairs(table)))


def read_fasttext(path: Path) -> list[list[str]]:
    return [line.split(" ", 1) for line in path.read_text().splitlines()]


def write_excel(table: pa.Table, path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([("text", "label"), *pairs(table)]):
            sheet.write_row(row, 0, cells)


def write_folders(table: pa.Table, path: Path) -> None:
    for row, (text, label) in enumerate(pairs(table)):
        (path / label).mkdir(parents=True, exist_ok=True)
        (path / label / f"{row}.txt").write_text(text)


def write_mboxes(table: pa.Table, path: Path) -> None:
    boxes: dict[str, list[str]] = {}
    for text, label in pairs(table):
        headers = f"From a@example.org Thu Jan  1 00:00:00 2026\nFrom: a@example.org\nSubject: {text.split()[0]}"
        boxes.setdefault(label, []).append(f"{headers}\n\n{text}\n\n")
    for label, mails in boxes.items():
        (path / label).mkdir(parents=True)
        (path / label / "mails.mbox").write_text("".join(mails))


def read_mboxes(path: Path) -> list[Any]:
    boxes = map(mailbox.mbox, path.glob("*/*.mbox"))
    return [message_from_bytes(box.get_bytes(key)).get_payload() for box in boxes for key in box.iterkeys()]


read_csv = partial(pd.read_csv, engine="pyarrow")
FORMATS = {
    "CSV": Format(".csv", write_delimited, read_csv),
    "TSV": Format(".tsv", partial(write_delimited, delimiter="\t"), partial(read_csv, sep="\t")),
    "gzipped CSV": Format(".csv.gz", write_delimited, read_csv),
    "JSON Lines": Format(".jsonl", write_jsonl, partial(pd.read_json, lines=True, engine="pyarrow")),
    "Parquet": Format(".parquet", pq.write_table, pd.read_parquet),
    "fastText": Format(".txt", write_fasttext, read_fasttext),
    "Excel": Format(".xlsx", write_excel, lambda path: fastexcel.read_excel(path).load_sheet(0).to_pandas(), False),
    "folders": Format("-texts", write_folders, partial(load_files, encoding="utf-8"), is_for_large=False),
    "mbox": Format("-mails", write_mboxes, read_mboxes, is_for_large=False),
}
