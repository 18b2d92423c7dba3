"""Finding the table in a sheet of cells: its header, its columns' names and its blank rows."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc

from tallybayes import limits
from tallybayes.errors import DataWarning, InputError
from tallybayes.names import loosely
from tallybayes.readers.arrays import strings

Rows = Sequence[Sequence[str]]

_NUMBER = re.compile(r"[+-]?[\d.,]*\d")
_TOTALS = {"total", "totals", "grand total", "合计", "总计", "合計", "總計"}


@dataclass(frozen=True)
class Layout:
    start: int  # the first row of data
    names: list[str | None]  # None for a column with no name and no values
    header: Sequence[str]  # its cells as they are written; empty if there is none


def check_width(columns: int, name: str) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{name} has more than the limit of {limits.COLUMNS:,} columns. Keep those that you need.")


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def is_prose(cell: str) -> bool:
    """Whether a cell reads as a text, not as the name of a column."""
    return len(cell.split()) > 3 or (len(cell.encode()) > 24 and not cell.isascii()) or cell.endswith(tuple(".!。！"))


def expected_header(rows: Rows, expect: Iterable[str]) -> tuple[int, int]:
    """How many of the expected names the best header holds, and its row."""
    wanted = set(map(loosely, expect))
    best, widest = (0, 0), 0
    for index, row in enumerate(rows[:50]):
        # What stands above a header is narrower than it or set apart; else this is data that holds a name.
        if filled(row) > widest or not (index and filled(rows[index - 1])):
            found = len(wanted.intersection(map(loosely, row)))
            best = (found, index) if found > best[0] else best
        if filled(row) and not row[0].startswith("#"):
            widest = max(widest, filled(row))
    return best


def usual_width(rows: Rows) -> int:
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def below_titles(rows: Rows) -> int:
    """The first row that isn't blank, a comment, or a lone cell above a wider table."""
    used = [index for index, row in enumerate(rows) if filled(row)]
    left = min(next(at for at, cell in enumerate(rows[index]) if cell.strip()) for index in used)
    is_wide, width = 2 * sum(filled(rows[index]) > 1 for index in used) >= len(used), usual_width(rows)
    for index in used:
        row = rows[index]
        is_title = is_wide and filled(row) == filled(row[left : left + 1])
        if not is_title and not (row[0].startswith("# ") and (len(row) != width or width == 1)):
            return index
    return used[0]


def _text_and_label(rows: Rows, columns: list[int]) -> list[int]:
    return sorted(columns, key=lambda at: (sum(len(row[at].encode()) for row in rows), at), reverse=True)


def _starts_with_data(rows: Rows, columns: list[int]) -> bool:
    """Whether the first of these rows is a text, or a text and its label, and so no header."""
    if len(columns) > 2:
        return False
    first = rows[0]
    text, *label = _text_and_label(rows, columns)
    return is_prose(first[text]) or any(row[at] == first[at] != "" and row != first for at in label for row in rows[1:])


def find_layout(rows: Rows, name: str, header: bool | None, expect: Iterable[str]) -> Layout:
    """Where the data starts and what its columns are called, from a table's first rows."""
    if not any(map(filled, rows)):
        raise InputError(f"{name} is empty. Give a file with rows in it.")
    found, top = expected_header(rows, expect)
    if header is False:
        top = 0
    elif not found:
        top = below_titles(rows)
        if titles := [cell for row in rows[:top] for cell in row if cell.strip()]:
            warnings.warn(f"{name}: skipped {titles[0][:40]!r} as a title above the table.", DataWarning, stacklevel=2)
    rows = rows[top:]
    first = next(row for row in rows if filled(row))
    # A separator may end the header and not the rows, or the rows and not the header.
    width = usual_width(rows[1:]) or len(first)
    if filled(first[width:]) or any(filled(row[len(first) :]) for row in rows):
        width = len(first)
    check_width(width, name)
    table = [[*row[:width], *[""] * (width - len(row))] for row in rows if filled(row)]
    columns = [at for at in range(width) if any(row[at].strip() for row in table)]
    if header is None:
        header = bool(found) or not _starts_with_data(table, columns)
    names = {at: f"column{at + 1}" for at in columns}
    if header:
        names |= {at: table[0][at].strip() for at in columns if table[0][at].strip()}
        _note_units(table[1:], name)
    elif len(columns) <= 2:
        names = dict(zip(_text_and_label(table, columns), ("text", "label"), strict=False))
    return Layout(top + header, [names.get(at) for at in range(width)], table[0] if header else ())


def _note_units(rows: Rows, name: str) -> None:
    units = [
        unit
        for unit, *below in zip(*rows, strict=True)
        if unit and not _NUMBER.match(unit) and any(below) and all(map(_NUMBER.fullmatch, filter(None, below)))
    ]
    if units and len(units) == filled(rows[0]):
        warnings.warn(
            f"{name}: the row under the header has {units[0]!r} above numbers. If it holds units, delete it.",
            DataWarning,
            stacklevel=2,
        )


def _has_text(cells: pa.Array) -> pa.Array:
    return pc.and_kleene(pc.is_valid(cells), pc.binary_length(cells).cast(pa.bool_()))


def _without_blank_rows(batch: pa.RecordBatch) -> pa.RecordBatch:
    used = None
    for cells in batch.columns:
        used = _has_text(cells) if used is None else pc.or_(used, _has_text(cells))
        if not used.false_count:
            return batch
    return batch.filter(used)


def _without_header(batch: pa.RecordBatch, header: Sequence[str]) -> pa.RecordBatch:
    """Files that were joined end to end repeat it. In a single column, the same word may well be a value."""
    named = [(cells, title) for cells, title in zip(batch.columns, header, strict=False) if title.strip()]
    if len(named) < 2 or not all(pc.starts_with(cells, title).true_count for cells, title in named):
        return batch
    return batch.filter(pc.invert(reduce(pc.and_, (pc.is_in(cells, strings([title])) for cells, title in named))))


def laid_out(batches: Iterable[pa.RecordBatch], layout: Layout, name: str) -> Iterator[pa.RecordBatch]:
    """Batches of bare cells as a table: named, and without its blank rows and columns, or repeats of its header."""
    named = {at: column for at, column in enumerate(layout.names) if column}
    last: list[str] = []
    for batch in batches:
        for at, cells in enumerate(batch.columns):
            if at not in named and len(strays := cells.filter(pc.match_substring_regex(cells, r"\S"))):
                raise InputError(
                    f"{name}: column {at + 1} has no name but holds {strays[0].as_py()[:40]!r}. "
                    "Name the column in the header, or put that row's text in quotes."
                )
        batch = _without_header(batch, layout.header)
        batch = _without_blank_rows(batch.select(list(named)).rename_columns(list(named.values())))
        last = [cells[-1].as_py() or "" for cells in batch.columns] if batch.num_rows else last
        yield batch
    if last and loosely(last[0]).rstrip(":：") in _TOTALS and any(map(_NUMBER.fullmatch, last)):
        warnings.warn(
            f"{name}: the last row starts with {last[0]!r}. If it holds totals, delete it.", DataWarning, stacklevel=2
        )
