"""CSV, TSV and plain lines. Python looks at the first rows; Arrow parses them all."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from tallybayes import limits
from tallybayes.errors import DataWarning, InputError
from tallybayes.readers import layout, quotes
from tallybayes.readers.arrays import owned_buffer
from tallybayes.readers.stream import HEAD_BYTES, Stream, count_lines
from tallybayes.readers.values import with_number_marks

# On a tie the earlier wins: a tab or a semicolon is seldom punctuation on every line.
DELIMITERS = ["\t", "; ", ";", ", ", ",", "|"]
# Arrow splits at one ASCII character, so this one stands in for a longer delimiter, or for none.
STAND_IN = "\x1f"
LINE_END = re.compile(rb"\r\n?|\n")


@dataclass
class Dialect:
    delimiter: str
    quoted: bool = True

    @property
    def separator(self) -> str:
        return self.delimiter if len(self.delimiter.encode()) == 1 else STAND_IN

    @property
    def quotes_optional(self) -> bool:
        """Tab-separated files and single columns are often written with no thought of quoting."""
        return self.delimiter in ("\t", STAND_IN)


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    options = stream.options
    dialect = _find_dialect(stream)
    rows, lines = _first_rows(stream, dialect)
    is_bare = dialect.delimiter == STAND_IN and not dialect.quoted
    table = layout.find_layout(
        rows, stream.name, False if is_bare and options.header is None else options.header, options.expect
    )
    width = len(table.names)
    nothing = pa.RecordBatch.from_arrays([pa.nulls(0, pa.string())] * width, [""] * width)
    cells = _cells(stream, dialect, lines[table.start], width)
    batches = layout.laid_out(chain([next(cells, nothing)], cells), table, stream.name)
    # A header typed as `a, b` shows that a space after the delimiter is no part of the cell.
    above = rows[table.start - 1][1:] if table.start else []
    is_padded = bool(above) and all(cell.startswith(" ") for cell in above)
    schema = None
    for batch in batches:
        if is_padded:
            batch = pa.RecordBatch.from_arrays([pc.ascii_ltrim(c, " ") for c in batch.columns], schema=batch.schema)
        schema = schema or (with_number_marks(batch, stream.name) if ";" in dialect.delimiter else batch.schema)
        yield pa.RecordBatch.from_arrays(batch.columns, schema=schema)


def _first_rows(stream: Stream, dialect: Dialect) -> tuple[list[list[str]], list[int]]:
    """The first rows, read leniently, with the line that each starts on and the line after the last."""
    text, separator = stream.head_text.replace(dialect.delimiter, dialect.separator), re.escape(dialect.separator)
    in_quotes = r'"((?:[^"]++|"")*+)"' if dialect.quoted else "(?!)()"
    pattern = re.compile(rf"(?:{in_quotes}|([^{separator}\r\n]*+))({separator}|\r\n?|\n|\Z)")
    rows: list[list[str]] = [[]]
    lines, line = [1], 1
    for count, match in enumerate(pattern.finditer(text)):
        quoted, plain, end = match.groups()
        cell = plain if quoted is None else quoted.replace('""', '"')
        rows[-1].append(cell.replace(dialect.separator, dialect.delimiter))
        line += len(LINE_END.findall(quoted.encode())) if quoted else 0
        if end != dialect.separator:
            line += 1
            lines.append(line)
            if not end or (count > 2000 and len(rows) > 5):
                break
            rows.append([])
        elif len(rows[-1]) > limits.COLUMNS and len(rows) == 1:
            lines.append(line + 1)
            break
    if len(stream.head) == HEAD_BYTES and not end and len(rows) > 1:
        del rows[-1], lines[-1]  # cut short
    if re.fullmatch(r"sep=.", dialect.delimiter.join(rows[0])):
        rows[0] = []
    return rows, lines


def _find_dialect(stream: Stream) -> Dialect:
    options = stream.options
    if options.format == "lines":
        return Dialect(STAND_IN, quoted=False)
    if options.delimiter or options.format == "tsv":
        return Dialect(options.delimiter or "\t")
    if hint := re.match(r"sep=(.)[\r\n]", stream.head_text):
        return Dialect(hint[1])
    is_table = options.format == "csv" or stream.suffix in (".csv", ".tsv") or options.header is True
    best, best_score = Dialect(STAND_IN, quoted=is_table), (0, 0.0, 0)
    for dialect in [Dialect(delimiter) for delimiter in DELIMITERS if delimiter in stream.head_text]:
        rows, _ = _first_rows(stream, dialect)
        if not any(map(layout.filled, rows)):
            continue
        found, top = layout.expected_header(rows, options.expect)
        top = top if found else layout.below_titles(rows)
        rows = [row for row in rows[top:] if layout.filled(row)]
        even = sum(len(row) == len(rows[0]) for row in rows) / len(rows)
        # Lines of prose have commas too, so a file that doesn't claim to be a table must look like one.
        looks_right = len(rows) > 1 and even > 0.9 and not any(map(layout.is_prose, rows[0]))
        is_likely = found or is_table or looks_right or (dialect.delimiter == "\t" and even > 0.5)
        if len(rows[0]) > 1 and is_likely and (found, even, -top) > best_score:
            best, best_score = dialect, (found, even, -top)
    column = Dialect(STAND_IN)
    return column if layout.expected_header(_first_rows(stream, column)[0], options.expect)[0] > best_score[0] else best


def _lines_from(stream: Stream, first: int) -> Iterator[tuple[int, bytes]]:
    for line, text in stream.text():
        start = 0
        while line < first and (end := LINE_END.search(text, start)):
            line, start = line + 1, end.end()
        if line >= first:
            yield line, text[start:]


def _cells(stream: Stream, dialect: Dialect, line: int, width: int) -> Iterator[pa.RecordBatch]:
    """The rows from `line` on. A row whose quoted cell runs past a block waits for the next block."""
    text = b""
    for block_line, block in chain(_lines_from(stream, line), [(0, b"")]):
        if dialect.separator != dialect.delimiter:
            block = block.replace(dialect.delimiter.encode(), STAND_IN.encode())
        line, text = line if text else block_line, text + block
        edges, fault = quotes.find_quotes(text if dialect.quoted else b"", dialect.separator)
        end = quotes.end_of_rows(text, edges)
        if fault is None and end < len(text) and (not block_line or len(text) - end > limits.ROW_BYTES):
            fault = text.rfind(b'"', 0, int(edges[-1]) + 1)
        if dialect.quotes_optional and (fault is not None or quotes.hides_rows(text, edges, dialect.separator, width)):
            if fault is None:
                message = f"{stream.name}: a quote spans lines that each look like a row, so quotes are read as text. "
                warnings.warn(message + "If a cell does hold line breaks, save it as CSV.", DataWarning, stacklevel=2)
            dialect.quoted, edges, end = False, edges[:0], len(text)
        elif fault is not None:
            raise InputError(
                f"{stream.name}, line {line + count_lines(text[:fault])}: a quote opens a cell but doesn't close it "
                f"(a cell may hold {limits.CELL_BYTES // limits.MB} MB). "
                'Put the whole cell in quotes and double any quote inside it: "say ""hi""".'
            )
        if end:
            yield from _parse(text, end, edges, dialect, width, stream.name, line)
        line, text = line + (count_lines(text[:end]) if end < len(text) else 0), text[end:]


def _parse(
    text: bytes, end: int, edges: quotes.Positions, dialect: Dialect, width: int, name: str, line: int
) -> Iterator[pa.RecordBatch]:
    ragged = []

    def on_ragged(row: csv.InvalidRow) -> str:
        if not row.text.replace(dialect.separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    try:
        table = csv.read_csv(
            owned_buffer(memoryview(text)[:end]),
            csv.ReadOptions(use_threads=False, block_size=end + 1, column_names=list(map(str, range(width)))),
            csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char='"' if dialect.quoted else False,
                newlines_in_values=True,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{name}, from line {line}: {error}. Save the file as CSV again.") from None
        copies = re.finditer(rb"(?<![^\r\n])%b(?![^\r\n])" % re.escape(ragged[0].text.encode()), text)
        start = next((copy.start() for copy in copies if not quotes.is_quoted(copy.start(), edges)), 0)
        raise InputError(
            f"{name}, line {line + count_lines(text[:start])}: the table has {width} columns but this row has "
            f"{ragged[0].actual_columns}. Give it one cell per column, and put a cell that holds "
            f"{dialect.delimiter!r} or a line break in quotes."
        ) from None
    for batch in table.to_batches():
        if dialect.separator != dialect.delimiter:
            restored = [pc.replace_substring(cells, STAND_IN, dialect.delimiter) for cells in batch.columns]
            batch = pa.RecordBatch.from_arrays(restored, schema=batch.schema)
        yield batch
