"""Moments from cells, as whole seconds since 1970. A blank is NaN."""

import math
import re
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np

from tallybayes.columns.levels.encoding import as_numpy, encode, is_missing
from tallybayes.columns.number.reading import BLANKS
from tallybayes.errors import InputError
from tallybayes.jit import Floats

DAY = 86_400
_EPOCH, _SECOND = datetime(1970, 1, 1), timedelta(seconds=1)
_FIRST, _LAST = (datetime.min - _EPOCH) // _SECOND, (datetime.max - _EPOCH) // _SECOND
MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
)  # fmt: skip
_BY_NAME = {spelling.lower(): number for number, name in enumerate(MONTHS, 1) for spelling in (name, name[:3])}
_TIME = r"(?:[ T]+(?P<hour>\d\d?)(?P<rest>:\d\d[\d:.+Z-]{0,24}) ?(?P<half>[AP]M|UTC)?)?"
_CLEAR = (
    r"(?P<year>\d{4})[-/.年](?P<month>\d\d?)[-/.月](?P<day>\d\d?)日?",
    r"(?P<day>\d\d?)[- ](?P<month>[A-Z]{3,9})[- ](?P<year>\d{4}|\d\d)",
    r"(?P<month>[A-Z]{3,9}) (?P<day>\d\d?),? (?P<year>\d{4})",
)
_YEAR_LAST = r"(?P<{}>\d\d?)[-/.](?P<{}>\d\d?)[-/.](?P<year>\d{{4}}|(?<!\.)\d\d)"  # 1.2.10 is a version
_FORMS = {
    order: [re.compile(form + _TIME, re.IGNORECASE) for form in (*_CLEAR, *own)]
    for order, own in {
        None: (),
        "dmy": (_YEAR_LAST.format("day", "month"),),
        "mdy": (_YEAR_LAST.format("month", "day"),),
    }.items()
}


def parse_date(text: str, order: str | None) -> datetime | None:
    """As in "2024-03-15T09:30Z", "2024年3月15日" or "15 Mar 2024"; and with an order, "3/15/24 9:30 PM"."""
    found = next(filter(None, (form.fullmatch(text.strip()) for form in _FORMS[order])), None)
    if not found:
        return None
    year, hour, half = int(found["year"]), int(found["hour"] or 0), (found["half"] or "").upper()
    year += 0 if len(found["year"]) == 4 else 2000 if year < 69 else 1900  # as POSIX has it
    hour = hour % 12 + 12 * (half == "PM") if half.endswith("M") else hour
    month = _BY_NAME.get(found["month"].lower(), found["month"])
    try:
        return datetime.fromisoformat(f"{year:04}-{month:0>2}-{found['day']:0>2}T{hour:02}{found['rest'] or ''}")
    except ValueError:
        return None


def seconds_of(value: Any, column: str, order: str | None = None) -> float:
    if is_missing(value) or (isinstance(value, float) and value != value):
        return math.nan
    if isinstance(value, np.datetime64):
        return float(read_dates(np.array([value]), column)[0])
    if isinstance(value, str) and value.strip().lower() in BLANKS:
        return math.nan
    moment = parse_date(value, order) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise InputError(
            f"The column {column!r} holds dates, but {value!r:.60} isn't one. "
            "Write it with the year first, as in 2024-03-15 or 2024-03-15 09:30, or leave it blank."
        )
    if not isinstance(moment, datetime):
        return float((moment - _EPOCH.date()).days * DAY)
    epoch = _EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
    return float(min(max(datetime.__sub__(moment, epoch) // _SECOND, _FIRST), _LAST))


def read_dates(values: Any, column: str, order: str | None = None) -> Floats:
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return np.where(np.isnat(values), np.nan, np.clip(values.astype("M8[s]").astype(np.int64), _FIRST, _LAST))
    if not isinstance(values, list | np.ndarray) and (moments := _from_arrow(values)) is not None:
        return read_dates(moments, column)
    kinds, codes = encode(values)
    return np.array([seconds_of(value, column, order) for value in kinds], np.float64)[codes]


def _from_arrow(array: Any) -> np.ndarray | None:
    import pyarrow as pa

    if not pa.types.is_timestamp(array.type):
        if not (pa.types.is_date(array.type) or "string" in str(array.type)):
            return None
        try:
            array.slice(0, 100).cast(pa.timestamp("us"))
            array = array.cast(pa.timestamp("us"))
        except pa.ArrowException:
            return None
    array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    return as_numpy(array, np.int64, np.iinfo(np.int64).min).view(f"M8[{array.type.unit}]")


def moment_at(seconds: float) -> datetime:
    return _EPOCH + timedelta(seconds=min(max(seconds, _FIRST), _LAST))
