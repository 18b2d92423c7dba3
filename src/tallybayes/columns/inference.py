"""Guessing a column's kind from its name and a sample of its cells."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, time, timedelta
from decimal import Decimal
from functools import partial
from itertools import filterfalse, islice
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.columns import suspects
from tallybayes.columns.category.names import name_of
from tallybayes.columns.category.options import Category
from tallybayes.columns.date.options import ORDERS, PARTS, Date
from tallybayes.columns.date.reading import DAY, parse_date, read_dates
from tallybayes.columns.levels.encoding import encode, is_missing
from tallybayes.columns.number.options import Number
from tallybayes.columns.number.reading import BLANKS, cast_numbers, has_decimal_comma, parse, read_numbers
from tallybayes.errors import InputError
from tallybayes.jit import Floats
from tallybayes.text.options import Text

SAMPLE_ROWS, _ID_ROWS = 2_000, 50_000
_MOST_CODES = 256  # whole numbers that the categorical variant takes for categories
_COUNTING = ("multinomial", "complement", "bernoulli")
_PROSE = re.compile(
    r"(?i)(^|[^a-z])(text|body|subject|sender|message|note|comment|review|description|content|summary|remark)s?$"
    r"|(文本|正文|内容|标题|主题|备注|评论|描述|留言|摘要)$"
)
_CODE = re.compile(r"(?i)(^|[^a-z])(zip|(zip|post)?code)$|(邮编|代码|编码)$")
_PADDED = re.compile(r"0\d+|\d{16,}")  # digits that a number would not keep
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


@dataclass(frozen=True)
class LeftOut:
    """A column that isn't learnt from: why not, and how to use it after all."""

    reason: str
    remedy: str


_ID = LeftOut("it is different in almost every row, like an id", "To learn from it anyway, give its kind")
_UNCLEAR = LeftOut("its dates could be day first or month first", "Write them as 2024-03-15, or give Date(order=...)")


def sampled(values: Any) -> Any:
    """Rows from all over a list, a NumPy array or an Arrow array. The step is odd, in case the rows alternate."""
    return values if len(values) <= SAMPLE_ROWS else values[:: len(values) // SAMPLE_ROWS | 1]


def infer(name: str, values: Any, variant: str, is_alone: bool) -> Any:
    """The column's options, LeftOut, or None if it has only blanks to go by."""
    guess = _guess(name, values, sampled(values), variant, is_alone)
    if len(values) > SAMPLE_ROWS and guess is None:  # the sample may have missed a few cells
        return infer(name, [cell for cell in encode(values)[0] if not _is_blank(cell)], variant, is_alone)
    if len(values) > SAMPLE_ROWS and guess is _ID:  # or the repeats, in a column of very many categories
        kinds, codes = encode(values[:_ID_ROWS])
        times = np.bincount(codes, minlength=len(kinds))[[not _is_blank(cell) for cell in kinds]]
        return guess if np.count_nonzero(times) >= 0.9 * times.sum() else Category()
    return guess


def _guess(name: str, values: Any, some: Any, variant: str, is_alone: bool) -> Any:
    if _has_numeric_type(some):
        return _for_numbers(name, values, read_numbers(some, name), variant, is_alone)
    is_prose = variant != "categorical" and bool(_PROSE.search(name))
    if is_prose and any(isinstance(cell, str) for cell in encode(some[:8])[0]):
        return Text()
    if (numbers := _plain_numbers(some)) is not None and not np.isnan(numbers).all():
        return _for_numbers(name, values, numbers, variant, is_alone)
    kinds, codes = encode(some)
    times = np.bincount(codes, minlength=len(kinds)).tolist()
    cells = [(cell, rows) for cell, rows in zip(kinds, times, strict=True) if rows and not _is_blank(cell)]
    met = [cell for cell, _ in cells]
    if not met:
        return Text() if is_prose or is_alone else None
    if all(isinstance(cell, list | tuple | np.ndarray) and all(isinstance(t, str) for t in cell) for cell in met):
        return Text()
    if strange := next((type(cell).__name__ for cell in met if not _is_plain(cell)), None):
        return LeftOut(f"it holds values of type {strange}", "To learn from it, turn it into numbers or strings")
    if all(name_of(cell, name) in ("true", "false") for cell in met):
        return Number() if variant in _COUNTING else Category()
    if (dates := _for_dates(name, met)) is not None:
        return dates
    is_declared = str(getattr(values, "type", "")).startswith("dictionary")
    if not is_declared and _are_numbers(met):
        numbers = read_numbers([cell if _is_number(cell) else None for cell in kinds], name)[codes]
        return _for_numbers(name, values, numbers, variant, is_alone)
    counted: Counter[str] = Counter()
    for cell, rows in cells:
        counted[name_of(cell, name)] += rows
    guess = Text() if is_prose else _for_strings(name, counted, is_alone)
    may_be_text = variant != "categorical" and any(isinstance(cell, str) for cell in met)
    return Category() if isinstance(guess, Text) and not may_be_text else guess


def _has_numeric_type(values: Any) -> bool:
    if isinstance(values, np.ndarray):
        return values.dtype.kind in "iuf"
    return str(getattr(values, "type", "")).startswith(("int", "uint", "float", "double", "halffloat"))


def _plain_numbers(values: Any) -> Floats | None:
    """The quick way for a list or a file's column of numbers, with no look at each cell."""
    if isinstance(values, list | np.ndarray):
        return read_numbers(values, "") if set(map(type, values)) <= {float, int, type(None)} else None
    if str(getattr(values, "type", "")) not in ("string", "large_string"):
        return None
    import pyarrow.compute as pc

    is_padded = pc.any(pc.match_substring_regex(values, f"^({_PADDED.pattern})$")).as_py()
    return None if is_padded else cast_numbers(values)


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return len(cell) < 100 and cell.strip().lower() in BLANKS
    return is_missing(cell) or (isinstance(cell, float | np.floating | np.datetime64) and bool(cell != cell))


def _is_plain(cell: Any) -> bool:
    try:
        name_of(cell, "")
    except InputError:
        return False
    return not isinstance(cell, time)


def _is_number(cell: Any) -> bool:
    return parse(cell) is not None if isinstance(cell, str) else isinstance(cell, Real | Decimal | timedelta)


def _is_date(cell: Any, order: str | None) -> bool:
    return isinstance(cell, date | np.datetime64) or (isinstance(cell, str) and parse_date(cell, order) is not None)


def _nearly_all(cells: list[Any], passes: Callable[[Any], bool]) -> bool:
    """A stray among many values is a slip, which reading then names. Among a few it is one more category."""
    distinct = set(cells)
    allowed = len(distinct) // 20
    return len(list(islice(filterfalse(passes, distinct), allowed + 1))) <= allowed


def _are_numbers(cells: list[Any]) -> bool:
    are_many = len(set(cells)) > suspects.ENOUGH_ROWS  # a few like "1,2" are more likely lists of choices
    return _nearly_all(cells, lambda cell: _is_number(cell) or (are_many and has_decimal_comma(cell))) and not any(
        isinstance(cell, str) and _PADDED.fullmatch(cell.strip()) for cell in cells
    )


def _for_dates(name: str, cells: list[Any]) -> Date | LeftOut | None:
    orders = [order for order in (None, *ORDERS) if _nearly_all(cells, partial(_is_date, order=order))]
    if not orders:
        return None
    read = {order: [cell for cell in cells if _is_date(cell, order)] for order in orders}
    best = [order for order in orders if len(read[order]) == max(map(len, read.values()))]
    if best == list(ORDERS):
        return _UNCLEAR
    has_hours = (read_dates(read[best[0]], name, best[0]) % DAY).any()
    return Date(parts=[part for part in PARTS if has_hours or part != "hour"], order=best[0])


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
    is_short_list = not is_alone and distinct <= min(rows / 10, 20) and words < 10
    if words >= (1.5 if is_alone else 4) and not is_short_list:
        return Text()
    if distinct <= rows / 2:
        is_wording = words >= 3 or (is_alone and any(map(_UNSPACED.search, counted)))
        return Text() if is_wording and distinct > max(rows / 10, 50) else Category()
    if is_alone or (words >= 1.5 and rows >= suspects.ENOUGH_ROWS):
        return Text()
    if rows >= suspects.ENOUGH_ROWS and sum("@" in text or "://" in text for text in counted) > distinct / 2:
        return Text()  # addresses and links, whose domains repeat
    return _ID if suspects.are_all_different(distinct, rows) else Category()


def _words(text: str) -> float:
    """Two Chinese characters make about one word."""
    return len(text.split()) + (0 if text.isascii() else max(len(_UNSPACED.findall(text)) / 2 - 1, 0))
