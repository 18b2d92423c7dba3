"""Writing CSV, TSV and Excel, where text must stay text and a cell holds one value."""

import json
import math
import tempfile
from collections.abc import Iterable
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tallybayes.errors import InputError
from tallybayes.readers.arrays import strings
from tallybayes.readers.values import LIST_SEPARATOR

EXCEL_ROWS = 1_048_576
EXCEL_COLUMNS = 16_384
EXCEL_CELL_CHARACTERS = 32_767

_FORMULA = r"^(?:[\t\r]| *[=+\-@])"
_SIGNED_NUMBER = r"^ *[+-][\d.,' \x{a0}\x{202f}]*(?:\d[eE][+-]?\d+)?%?$"


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind))


def _flat(cells: pa.Array) -> pa.Array:
    """Numbers as they are, and all else as text: lists joined, and anything deeper as JSON."""
    if _is_number(cells.type):
        return cells
    try:
        if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
            items = cells.cast(pa.list_(pa.string()))
            if not items.flatten().null_count:
                return pc.binary_join(items, strings([LIST_SEPARATOR])[0])
        return cells.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        values = cells.to_pylist()
        return strings(
            ["" if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values]
        )


def _defused(cells: pa.Array) -> pa.Array:
    """With an apostrophe before any text that a spreadsheet would run as a formula."""
    if _is_number(cells.type) or not (risky := pc.match_substring_regex(cells, _FORMULA)).true_count:
        return cells
    risky = pc.and_not(risky, pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(risky, pc.binary_replace_slice(cells, 0, 0, "'"), cells)


def write_csv(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], delimiter: str = ",") -> None:
    names = _defused(strings(schema.names)).to_pylist()
    for index, batch in enumerate(batches):
        flat = pa.RecordBatch.from_arrays([_defused(_flat(cells)) for cells in batch.columns], names)
        text = pa.BufferOutputStream()
        csv.write_csv(flat, text, csv.WriteOptions(include_header=index == 0, delimiter=delimiter))
        file.write(text.getvalue())


def write_tsv(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    write_csv(file, schema, batches, "\t")


def write_excel(file: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    """An Excel workbook of one sheet."""
    import xlsxwriter

    with (
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
    ):
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        _write_row(sheet, 0, schema.names)
        written = 1
        for batch in batches:
            if written + batch.num_rows > EXCEL_ROWS or batch.num_columns > EXCEL_COLUMNS:
                raise InputError(
                    f"An Excel sheet holds {EXCEL_ROWS:,} rows and {EXCEL_COLUMNS:,} columns, and there are more. "
                    "Write CSV or Parquet."
                )
            for row in zip(*(_flat(cells).to_pylist() for cells in batch.columns), strict=True):
                _write_row(sheet, written, row)
                written += 1


def _write_row(sheet: Any, row: int, values: Iterable[Any]) -> None:
    for column, value in enumerate(values):
        if value is None or value == "" or value != value:
            continue
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif (isinstance(value, float) and math.isfinite(value)) or (isinstance(value, int) and abs(value) < 1e15):
            sheet.write_number(row, column, value)  # Excel keeps 15 digits, so a longer integer goes as text
        elif len((text := str(value)).encode("utf-16-le")) > 2 * EXCEL_CELL_CHARACTERS:
            raise InputError(
                f"Row {row + 1}, column {column + 1} is longer than the {EXCEL_CELL_CHARACTERS:,} characters "
                "that an Excel cell holds. Write CSV or Parquet."
            )
        elif text.startswith("<r>") and text.endswith("</r>"):
            sheet.write_rich_string(row, column, text[0], text[1], text[2:])  # write_string takes this for raw XML
        else:
            sheet.write_string(row, column, text)
