"""Reading a sheet of an Excel workbook. A sheet is loaded whole, as its format demands."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator

import fastexcel
import pyarrow as pa
import pyarrow.compute as pc

from tallybayes import limits
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.names import find_column
from tallybayes.readers import layout
from tallybayes.readers.stream import BATCH_BYTES, Stream, too_big

_DATE = r"\d{4}-\d\d-\d\d"
_LAST_CELL = re.compile(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    data = stream.rewound().read(limits.WORKBOOK_BYTES)
    try:
        _check_size(data, stream.name)
        book = fastexcel.read_excel(data)
        sheet, cells = _choose_sheet(book, stream)
        cells = _as_shown(cells, book.load_sheet(sheet, header_row=None, dtypes="float").to_arrow())
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{stream.name} can't be read as an Excel workbook ({cause}). Save it as .xlsx with no password, or as CSV."
        ) from None
    table = layout.find_layout(_first_rows(cells), stream.name, stream.options.header, stream.options.expect)
    cells = cells.slice(table.start)
    step = max(1, cells.num_rows * BATCH_BYTES // max(cells.nbytes, 1))
    parts = (cells.slice(start, step) for start in range(0, max(cells.num_rows, 1), step))
    yield from layout.laid_out(parts, table, stream.name)


def _check_size(data: bytes, name: str) -> None:
    if not data.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise too_big(f"{name}, unpacked,", limits.WORKBOOK_BYTES)
        for part in archive.namelist():
            with archive.open(part) as file:
                last = _LAST_CELL.search(file.read(4096))
            columns = sum((letter - 64) * 26**at for at, letter in enumerate(last[1][::-1])) if last else 0
            if last and columns * int(last[2]) > limits.SHEET_CELLS:
                raise InputError(
                    f"A sheet of {name} reaches cell {(last[1] + last[2]).decode()}, past the limit of "
                    f"{limits.SHEET_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
                )


def _first_rows(cells: pa.RecordBatch) -> list[list[str]]:
    columns = [column.to_pylist() for column in cells.slice(0, 200).columns]
    return [[cell or "" for cell in row] for row in zip(*columns, strict=True)]


def _choose_sheet(book: fastexcel.ExcelReader, stream: Stream) -> tuple[str, pa.RecordBatch]:
    """The sheet asked for, or the first visible one with the most expected columns, or else with a table."""
    names, wanted = book.sheet_names, stream.options.sheet
    if wanted is not None:
        numbered = {str(number): name for number, name in enumerate(names, 1)}
        if not (chosen := find_column(str(wanted), names) or numbered.get(str(wanted))):
            raise InputError(f"{stream.name} has no sheet {wanted!r}. Choose one of: {listed(names)}.")
        names = [chosen]
    best, best_score = None, (0, 0)
    rivals: list[str] = []
    for name in names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string")
        if sheet.height and (wanted is not None or sheet.visible == "visible"):
            cells = sheet.to_arrow()
            score = layout.expected_header(_first_rows(cells), stream.options.expect)[0], min(sheet.width, 2)
            if score > best_score:
                best, best_score, rivals = (name, cells), score, []
            elif score == best_score:
                rivals.append(name)
    if best is None:
        raise InputError(f"{stream.name} is empty. Give a file with rows in it.")
    if rivals:
        warnings.warn(
            f"{stream.name}: read the sheet {best[0]!r} and not {listed(rivals)}. Choose another with --sheet.",
            DataWarning,
            stacklevel=2,
        )
    return best


def _as_shown(cells: pa.RecordBatch, numbers: pa.RecordBatch) -> pa.RecordBatch:
    """Undo two habits of fastexcel's strings: numbers rounded to nine decimals, and midnight after a date."""
    columns = []
    for texts, values in zip(cells.columns, numbers.columns, strict=True):
        is_number = pc.fill_null(pc.match_substring_regex(texts, r"^-?(0|\d+\.\d+)$"), False)
        rounded = pc.not_equal(pc.if_else(is_number, texts, None).cast(pa.float64()), values).fill_null(False)
        exact = pa.array([f"{value:.15g}" for value in values.filter(rounded).to_pylist()], texts.type)
        texts = pc.replace_with_mask(texts, rounded, exact)
        times = pc.match_substring_regex(texts, rf"^{_DATE} \d\d:")
        dates = pc.match_substring_regex(texts, rf"^{_DATE} 00:00:00$")
        if times.true_count == dates.true_count > 0:
            texts = pc.if_else(dates, pc.utf8_slice_codeunits(texts, 0, 10), texts)
        columns.append(texts)
    return pa.RecordBatch.from_arrays(columns, cells.schema.names)
