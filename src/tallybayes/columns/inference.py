"""Guessing a column's kind from its name and a sample of its cells."""

import re
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.columns import suspects
from tallybayes.columns.category.names import name_of
from tallybayes.columns.category.options import Category
from tallybayes.columns.date.options import PARTS, Date
from tallybayes.columns.date.reading import DAY, parse_date, read_dates
from tallybayes.columns.levels.encoding import encode, is_missing
from tallybayes.columns.number.options import Number
from tallybayes.columns.number.reading import BLANKS, parse, read_numbers
from tallybayes.errors import InputError
from tallybayes.text.options import Text

SAMPLE_ROWS = 2_000
_MOST_CODES = 256  # whole numbers that the categorical variant takes for categories
_COUNTING = ("multinomial", "complement", "bernoulli")
_PROSE = re.compile(
    r"(?i)(^|[^a-z])(text|body|subject|message|note|comment|review|description|content|summary|remark|headline)s?$"
    r"|(文本|正文|内容|标题|主题|备注|评论|描述|留言|摘要)$"
)
_CODE = re.compile(r"(?i)(^|[^a-z])(zip|(zip|post)?code)$|(邮编|代码|编码)$")
_PADDED = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
_UNCLEAR_DATE = re.compile(r"\d\d?[/.-](\d\d?|[A-Za-z]{3})[/.-](\d\d|\d{4})([ T]\d.*)?")


@dataclass(frozen=True)
class LeftOut:
    """A column that isn't learnt from: why not, and how to use it after all."""

    reason: str
    remedy: str


_ID = LeftOut("it is different in almost every row, like an id", "To learn from it anyway, give its kind")
_UNCLEAR = LeftOut("its dates could be day first or month first", "To learn from it, write them as 2024-03-15")


def sampled(values: Any) -> Any:
    """Rows from all over a list, a NumPy array or an Arrow array. The step is odd, in case the rows alternate."""
    return values if len(values) <= SAMPLE_ROWS else values[:: len(values) // SAMPLE_ROWS | 1]


def infer(name: str, values: Any, variant: str, is_alone: bool) -> Any:
    """The column's options, LeftOut, or None if it has only blanks to go by."""
    some = sampled(values)
    if _has_numeric_type(some):
        return _for_numbers(name, values, read_numbers(some, name), variant, is_alone)
    kinds, codes = encode(some)
    times = np.bincount(codes, minlength=len(kinds)).tolist()
    cells = [(cell, rows) for cell, rows in zip(kinds, times, strict=True) if rows and not _is_blank(cell)]
    met = [cell for cell, _ in cells]
    if not met:
        return Text() if _PROSE.search(name) or is_alone else None
    if all(isinstance(cell, list | tuple | np.ndarray) and all(isinstance(t, str) for t in cell) for cell in met):
        return Text()
    if all(isinstance(cell, date | np.datetime64) or (isinstance(cell, str) and parse_date(cell)) for cell in met):
        return _for_dates(read_dates(met, name))
    if strange := next((type(cell).__name__ for cell in met if not _is_plain(cell)), None):
        return LeftOut(f"it holds values of type {strange}", "To learn from it, turn it into numbers or strings")
    if all(isinstance(cell, bool | np.bool_) or name_of(cell, name) in ("true", "false") for cell in met):
        return Number() if variant in _COUNTING else Category()
    is_declared = str(getattr(values, "type", "")).startswith("dictionary")
    if not is_declared and _are_numbers(name, met):
        numbers = read_numbers([cell if _is_number(cell) else None for cell in kinds], name)[codes]
        return _for_numbers(name, values, numbers, variant, is_alone)
    counted: dict[str, int] = {}
    for cell, rows in cells:
        spelling = cell[:300] if isinstance(cell, str) else name_of(cell, name)
        counted[spelling] = counted.get(spelling, 0) + rows
    guess = _for_strings(name, counted, is_alone)
    return Category() if isinstance(guess, Text) and variant == "categorical" else guess


def _has_numeric_type(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iuf"
    return str(getattr(values, "type", "")).startswith(("int", "uint", "float", "double", "halffloat"))


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return len(cell) < 100 and cell.strip().lower() in BLANKS
    return is_missing(cell) or (isinstance(cell, float | np.floating | np.datetime64) and bool(cell != cell))


def _is_plain(cell: Any) -> bool:
    try:
        return name_of(cell, "") is not None and not isinstance(cell, time)
    except InputError:
        return False


def _is_number(cell: Any) -> bool:
    return parse(cell) is not None if isinstance(cell, str) else isinstance(cell, Real | Decimal | timedelta)


def _are_numbers(name: str, cells: list[Any]) -> bool:
    """A stray word among many numbers is a slip, which reading then names. Among a few it is one more category."""
    if _PROSE.search(name) and any(isinstance(cell, str) for cell in cells):
        return False
    distinct, strays = set(cells), 0
    for cell in distinct:
        strays += not _is_number(cell)
        if strays > len(distinct) // 20 or (isinstance(cell, str) and _PADDED.fullmatch(cell.strip())):
            return False
    return True


def _for_dates(seconds: np.ndarray) -> Date:
    return Date() if (seconds % DAY).any() else Date(parts=[part for part in PARTS if part != "hour"])


def _for_numbers(name: str, values: Any, numbers: np.ndarray, variant: str, is_alone: bool) -> Any:
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or (numbers != np.floor(numbers)).any():
        return Number()
    distinct = len(np.unique(numbers))
    if not is_alone and suspects.is_id_by_name(name, distinct, len(numbers)):
        return _ID
    if suspects.is_named_as_id(name) or _CODE.search(name) or (variant == "categorical" and distinct <= _MOST_CODES):
        return Category()
    if (
        variant == "auto"
        and not is_alone
        and distinct == len(numbers)
        and suspects.are_serial(read_numbers(values, name))
    ):
        return _ID
    return Number()


def _for_strings(name: str, counted: dict[str, int], is_alone: bool) -> Any:
    rows, distinct = sum(counted.values()), len(counted)
    words = sum(_words(text) * times for text, times in counted.items()) / rows
    if not is_alone and words < 3 and suspects.is_id_by_name(name, distinct, rows):
        return _ID
    if _PROSE.search(name) or words >= 6:
        return Text()
    if all(_UNCLEAR_DATE.fullmatch(text.strip()) for text in counted):
        return _UNCLEAR
    if distinct <= rows / 2:
        return Text() if (is_alone or words >= 3) and distinct > max(rows / 10, 50) else Category()
    if is_alone or words >= (1.5 if rows >= suspects.ENOUGH_ROWS else 4):
        return Text()
    if rows >= suspects.ENOUGH_ROWS and sum("@" in text or "://" in text for text in counted) > distinct / 2:
        return Text()  # addresses and links, whose domains repeat
    return _ID if suspects.are_all_different(distinct, rows) else Category()


def _words(text: str) -> float:
    """Two Chinese characters make about one word."""
    return len(text.split()) + (0 if text.isascii() else max(len(_UNSPACED.findall(text)) / 2 - 1, 0))
