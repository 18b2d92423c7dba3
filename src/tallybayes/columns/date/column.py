"""A column of dates: a number for how late each is, and categories for its month, weekday and hour."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.linalg import block_diag

from tallybayes.columns.base import Arrays, Column, Evidence, Features, Findings, Holdout, Prior, Recipe, Targets
from tallybayes.columns.category.column import CategoryColumn
from tallybayes.columns.category.options import Category
from tallybayes.columns.date.options import Date
from tallybayes.columns.date.reading import DAY, MONTHS, moment_at, read_dates, seconds_of
from tallybayes.columns.levels.column import BLANK_WORDS, LevelColumn, Line
from tallybayes.columns.number.column import NumberColumn
from tallybayes.columns.number.intervals import between
from tallybayes.columns.number.keys import keys_of, tops
from tallybayes.columns.number.options import Number
from tallybayes.jit import Floats, Ids, Ints

_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
# Each part's categories in order, in English and in Chinese. Stored models depend on the English.
_NAMES = {
    "month": [(name, f"{number} 月") for number, name in enumerate(MONTHS, 1)],
    "weekday": [(name, f"星期{number}") for name, number in zip(_WEEKDAYS.split(), "一二三四五六日", strict=True)],
    "hour": [(f"{hour:02}:00 to {hour:02}:59", f"{hour} 点") for hour in range(24)],
}


def _codes(part: str, seconds: Floats) -> Ids:
    """Each moment's place in _NAMES[part]. A blank's is one past the end."""
    whole = np.nan_to_num(seconds).astype(np.int64)
    if part == "month":
        steps = whole.view("M8[s]").astype("M8[M]").view(np.int64)
    else:
        steps = whole // DAY + 3 if part == "weekday" else whole // 3600  # 1970 began on a Thursday
    return np.where(np.isnan(seconds), len(_NAMES[part]), steps % len(_NAMES[part])).astype(np.int32)


def _place(part: str, seconds: float) -> int:
    moment = moment_at(seconds)
    return moment.month - 1 if part == "month" else moment.weekday() if part == "weekday" else moment.hour


class DateColumn(Column):
    kind = "date"
    options: Date

    def __init__(self, name: str, options: Date, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.parts: dict[str, LevelColumn] = {
            part: NumberColumn(name, Number(method="bins"), variant, n_slots)
            if part == "date"
            else CategoryColumn(name, Category(), variant, n_slots)
            for part in options.parts
        }
        for column in list(self.parts.values())[1:]:
            column.heeds_blanks = False  # a blank date is one fact, not four
        self._named = {
            part: column.read([*(english for english, _ in _NAMES[part]), None])
            for part, column in self.parts.items()
            if part != "date"
        }

    def _each(self, data: Floats) -> Iterator[tuple[LevelColumn, Any]]:
        for part, column in self.parts.items():
            yield column, data / DAY if part == "date" else replace(self._named[part], codes=_codes(part, data))

    def _each_of_one(self, seconds: float) -> Iterator[tuple[str, LevelColumn, Any]]:
        for part, column in self.parts.items():
            is_named = part != "date" and not math.isnan(seconds)
            yield part, column, _NAMES[part][_place(part, seconds)][0] if is_named else seconds / DAY

    def _seconds(self, value: Any) -> float:
        return seconds_of(value, self.name, self.options.order)

    def read(self, values: Any) -> Floats:
        return read_dates(values, self.name, self.options.order)

    def join(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts)

    def hash_rows(self, data: Floats) -> Ints:
        return keys_of(data)

    def count(self, data: Floats, targets: Targets, threads: int) -> None:
        for column, own in self._each(data):
            column.count(own, targets, threads)

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        for part, column in self.parts.items():
            column.add(other.parts[part], slots, sign)

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        return all(column.can_add(other.parts[part], slots, sign) for part, column in self.parts.items())

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        for column in self.parts.values():
            column.move_slots(slots, n_slots)

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        at = 0
        for column in self.parts.values():
            column.weigh(recipe, mix[at : (at := at + len(column.built_in(recipe)))])
        return None

    def score(self, data: Floats, scores: Floats, known: Floats, threads: int) -> None:
        for column, own in self._each(data):
            column.score(own, scores, known, threads)

    def score_one(self, value: Any, scores: Floats) -> float:
        return max(column.score_one(own, scores) for _, column, own in self._each_of_one(self._seconds(value)))

    def explain(self, value: Any, slot: int, against: int) -> Findings:
        seconds, title, findings = self._seconds(value), self.options.title or self.name, Findings([], [])
        for part, column, own in self._each_of_one(seconds):
            english, chinese = BLANK_WORDS if math.isnan(seconds) else self._describe(part, column, seconds)
            if found := column.explain(own, slot, against).evidence:
                findings.evidence.append(replace(found[0], text=title + english, chinese=title + chinese))
        findings.phrases = list(findings.evidence)
        if not findings.evidence:
            findings.unknown.append(Evidence(self.name, title + english, 0.0, (), title + chinese))
        return findings

    def _describe(self, part: str, column: LevelColumn, seconds: float) -> tuple[str, str]:
        if isinstance(column, NumberColumn):
            english, chinese = _period(column, int(np.searchsorted(column.intervals.edges, seconds / DAY)))
        else:
            english, chinese = _NAMES[part][_place(part, seconds)]
        return f" = {_shown(seconds)} ({english})", f" = {_shown(seconds)}（{chinese}）"

    def built_in(self, recipe: Recipe) -> Floats:
        return np.concatenate([column.built_in(recipe) for column in self.parts.values()])

    def prior(self, recipe: Recipe) -> Prior:
        priors = [column.prior(recipe) for column in self.parts.values()]
        return Prior(
            block_diag(*(own.covariance for own in priors)), np.concatenate([own.non_negative for own in priors])
        )

    def held_out(self, data: Floats, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        for column, own in self._each(data):
            column.held_out(own, holdout, features, first, known)
            first += len(column.mix)

    def lines(self) -> list[Line]:
        lines = []
        for part, column in self.parts.items():
            for at, line in enumerate(column.lines()):
                is_period = isinstance(column, NumberColumn) and line.kind == "interval"
                lines.append(replace(line, part=part, value=_period(column, at)[0] if is_period else line.value))
        return lines

    def summary(self) -> dict[str, Any]:
        return {"parts": list(self.parts)}

    def arrays(self) -> Arrays:
        return {f"{part}.{key}": array for part, column in self.parts.items() for key, array in column.arrays().items()}

    def restore(self, arrays: Arrays) -> None:
        for part, column in self.parts.items():
            column.restore(
                {key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{part}.")}
            )


def _shown(seconds: float) -> str:
    return str(moment_at(math.floor(seconds))).removesuffix(" 00:00:00")


def _period(column: Any, interval: int) -> tuple[str, str]:
    edges, days = column.intervals.edges, tops(column.counts.keys, column.counts.shift)
    edges = edges if (days % 1).any() else np.floor(edges)  # plain dates need no time of day
    low = _shown(edges[interval - 1] * DAY) if interval else None
    high = _shown(edges[interval] * DAY) if interval < len(edges) else None
    return (f"after {low}", f"晚于 {low}") if low and not high else between(low, high, "不晚于")
