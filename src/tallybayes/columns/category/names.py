"""A category's one spelling, whatever form it arrives in, and the key that it is counted under."""

import re
import unicodedata
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from numbers import Integral
from typing import Any
from uuid import UUID

import numpy as np
import xxhash

from tallybayes.columns.levels.counts import BLANK
from tallybayes.columns.levels.encoding import is_missing
from tallybayes.errors import InputError

LONGEST = 200  # characters; a longer name is cut, and ends in a hash of the whole
_WHOLE = re.compile(r"(-?(?:0|[1-9][0-9]*))\.0+")
_BOOLEANS = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}


def name_of(value: Any, column: str) -> str:
    """1, 1.0 and "1.0" are "1"; True and "TRUE" are "true"; a blank is ""."""
    if isinstance(value, Enum):
        value = value.value
    if isinstance(value, str):
        name = str.strip(value if value.isascii() else unicodedata.normalize("NFKC", value))
        if name.endswith("0") and (whole := _WHOLE.fullmatch(name)):
            name = whole[1]
        if len(name) > LONGEST:
            return f"{name[: LONGEST - 17]}…{xxhash.xxh3_64_hexdigest(utf8(name))}"
        return _BOOLEANS.get(name, name)
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, Decimal):
        return "" if value.is_nan() else str(int(value)) if float(value).is_integer() else str(float(value))
    if isinstance(value, float | np.floating):
        return "" if value != value else str(int(value)) if float(value).is_integer() else str(value)
    if is_missing(value):
        return ""
    if isinstance(value, np.datetime64 | np.timedelta64):
        return name_of(value.astype(f"{value.dtype.kind}8[us]").item(), column)
    if isinstance(value, date | time | timedelta | UUID) or type(value).__name__ in ("Interval", "Period"):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, Integral):
        return str(int(value))
    raise InputError(
        f"The column {column!r} holds {value!r:.60}, of type {type(value).__name__}, which isn't a category. "
        "Give a string, a number, a boolean or None."
    )


def utf8(name: str) -> bytes:
    return name.encode("utf-8", "surrogatepass")


def key_of(name: str) -> int:
    """Stored models depend on it."""
    return xxhash.xxh3_64_intdigest(utf8(name)) >> 1 if name else BLANK
