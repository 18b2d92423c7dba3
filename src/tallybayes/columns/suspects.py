"""Columns that would pass for skill: ids, and copies of the target."""

import re
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.columns.category.names import name_of
from tallybayes.columns.levels.encoding import encode
from tallybayes.jit import Floats, Ids, Ints

ENOUGH_ROWS = 20  # fewer rows can all differ, or all agree with their labels, by chance
PLENTY_OF_ROWS = 100
_ID = re.compile(
    r"(?i:(^|[^a-z])(id|uuid|guid)$|^id[^a-z]|^unnamed: 0$)|[a-z](Id|ID)$|(编|序|单|工|学|账|卡|证|流水)号$"
)
_BARE_ID = ("id", "uuid", "guid", "unnamed: 0", "序号")
_EXPECTED_REPEATS = 30


def is_named_as_id(name: str) -> bool:
    return bool(_ID.search(name.strip()))


def is_id_by_name(name: str, distinct: int, rows: int) -> bool:
    if rows < ENOUGH_ROWS:
        return distinct == rows and name.strip().lower() in _BARE_ID
    return distinct >= 0.9 * rows and is_named_as_id(name)


def are_all_different(distinct: int, rows: float) -> bool:
    return distinct == rows >= ENOUGH_ROWS


def are_serial(numbers: Floats) -> bool:
    """Whether whole numbers are all different, though so close together that measurements would often repeat."""
    if len(numbers) < PLENTY_OF_ROWS or not (np.abs(numbers) < 2.0**53).all() or (numbers != np.floor(numbers)).any():
        return False
    steps = np.diff(np.sort(numbers))
    return bool(steps.min() > 0 and len(numbers) / np.median(steps) / 2 > _EXPECTED_REPEATS)


def copies_target(values: Any, labels: list[Any], codes: Ids) -> bool:
    """Whether each value goes with one label and each label with one value, in more rows than chance explains."""
    if not 2 <= len(labels) <= len(codes) / 4 or len(codes) < ENOUGH_ROWS:
        return False
    if len({name_of(kind, "") for kind in encode(values[: 4 * len(labels) + 32])[0]}) > 4 * len(labels):
        return False  # far more values than labels
    kinds, own = encode(values)
    names = np.array([name_of(kind, "").casefold() for kind in kinds], object)[own].tolist()
    pairs = {(name, code) for name, code in zip(names, codes.tolist(), strict=True) if name}
    filled = len(names) - names.count("")
    if not len(pairs) == len(dict(pairs)) == len({code for _, code in pairs}) > 1 or filled < 0.9 * len(names):
        return False
    return filled >= PLENTY_OF_ROWS or all(name == name_of(labels[code], "").casefold() for name, code in pairs)


def advice_on_copy(name: str, table: Ints) -> list[str]:
    """From a column's counts, (values, slots)."""
    rows = table.sum(dtype=float) / ONE
    if table.shape[1] < 2 or rows < max(ENOUGH_ROWS, 10 * len(table)) or np.count_nonzero(table) > len(table):
        return []
    if np.count_nonzero(table.any(axis=0)) < 2 or (len(table) > table.shape[1] and rows < PLENTY_OF_ROWS):
        return []
    return [
        f"The column {name!r} alone gives away every label, like a copy of the target, so the model's accuracy shows "
        "no skill. Leave it out unless it is known before the label is."
    ]


def advice_on_levels(name: str, table: Ints, is_muted: bool) -> list[str]:
    if not are_all_different(len(table), float(table.max(axis=1, initial=0).sum()) / ONE):
        return advice_on_copy(name, table)
    effect = "carries no evidence" if is_muted else "only recalls the training rows"
    return [f"The column {name!r} is different in every row, like an id, so it {effect}. Leave it out."]
