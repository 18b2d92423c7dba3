"""A column of categories: counts by the hash of each name."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np

from tallybayes.columns import suspects
from tallybayes.columns.base import ONE, Arrays, Features, Holdout, Targets
from tallybayes.columns.category.names import key_of, name_of, utf8
from tallybayes.columns.category.options import Category
from tallybayes.columns.levels import features
from tallybayes.columns.levels.column import BLANK_WORDS, LevelColumn, Line, add_scores, in_runs
from tallybayes.columns.levels.counts import BLANK, Counts, numbered
from tallybayes.columns.levels.encoding import encode
from tallybayes.jit import Flags, Floats, Ids, Ints

_REMEMBERED = 1 << 16  # scores that `score_one` keeps at hand
BELIEFS = {features.OWN: (0.4, 0.6, True), features.CAUTIOUS: (0.7, 1.0, True), features.BLANKS: (0.7, 0.5, True)}


@dataclass(slots=True)
class Named:
    """Row r has the category names[codes[r]]."""

    names: np.ndarray
    keys: Ints  # of the names
    codes: Ids

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Named":
        return Named(self.names, self.keys, np.ascontiguousarray(self.codes[rows]))

    def packed(self) -> "Named":
        """With each name that is used, once, and no other."""
        if len(self.names) == len(self.codes) == 1:
            return self
        used = np.flatnonzero(np.bincount(self.codes, minlength=len(self.keys)))
        numbers, firsts = numbered(self.keys[used])
        renumbered = np.zeros(len(self.keys), np.int32)
        renumbered[used] = numbers
        return Named(self.names[used[firsts]], self.keys[used[firsts]], renumbered.take(self.codes))


class CategoryColumn(LevelColumn):
    kind = "category"
    options: Category
    derived = (*LevelColumn.derived, "_remembered", "_is_id")

    def __init__(self, name: str, options: Category, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        self.counts = Counts(n_slots, options.max_levels)
        self.names: dict[int, str] = {}  # by key; empty once keys are shared

    def read(self, values: Any) -> Named:
        kinds, codes = encode(values)
        names = [name_of(value, self.name) for value in kinds]
        return Named(np.array(names, object), np.array([key_of(name) for name in names], np.int64), codes)

    def join(self, parts: Sequence[Named]) -> Named:
        parts = [part.packed() for part in parts]
        starts = np.cumsum([0, *(len(part.keys) for part in parts)]).tolist()
        codes = np.concatenate([part.codes + start for part, start in zip(parts, starts, strict=False)])
        names, keys = np.concatenate([part.names for part in parts]), np.concatenate([part.keys for part in parts])
        return Named(names, keys, codes).packed()

    def hash_rows(self, data: Named) -> Ints:
        return data.keys.take(data.codes)

    def count(self, data: Named, targets: Targets, threads: int) -> None:
        data = data.packed()
        self.counts.count(data.keys, data.codes, targets)
        self._note_names(zip(data.keys.tolist(), data.names.tolist(), strict=True))

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        super().add(other, slots, sign)
        self._note_names(other.names.items() if sign > 0 else ())
        if sign < 0:
            for key in other.counts.keys[self.counts.find(other.counts.keys) < 0].tolist():
                self.names.pop(key, None)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        super().move_slots(slots, n_slots)
        self._note_names(())

    def _note_names(self, names: Any) -> None:
        if self.counts.shift:
            self.names.clear()
        else:
            self.names.update(names)
            self.names.pop(BLANK, None)

    def advice(self) -> list[str]:
        if self.counts.shift:
            return [
                f"The column {self.name!r} has more categories than can be counted apart, so they share their counts. "
                "If it is an id, leave it out; if not, raise Category(max_levels=...)."
            ]
        return suspects.advice_on_levels(self.name, self.counts.table[:-1], self.variant == "auto")

    def beliefs(self) -> dict[int, tuple[float, float, bool]]:
        return BELIEFS

    @cached_property
    def _is_id(self) -> bool:
        """A value that no two rows share can only recall its own row's label."""
        rows = self.present[-1] if self.recipe.multilabel else self.present.sum()
        return self.variant == "auto" and suspects.are_all_different(len(self.counts.keys), rows / ONE)

    def _counts_of(self, keys: Ints) -> tuple[Ints, Ids]:
        """The counts that these keys have, each once, then the blanks'; and each key's row of them."""
        short = self.counts.shortened(keys)
        rows = self.counts.find(short)
        codes, firsts = numbered(rows)
        counts = self.counts.table[np.append(rows[firsts], -1)]
        counts[:-1][(rows[firsts] < 0) | self._is_id] = 0
        codes[short == BLANK] = len(firsts)
        return counts, codes

    def _scores_of(self, keys: Ints) -> tuple[Floats, Flags]:
        counts, codes = self._counts_of(keys)
        if self.variant == "auto":
            level_features, is_known = self.level_features(counts, features.NO_PLACES)
            table = self.mixed(level_features)
        else:
            table, is_known = self.textbook(counts, len(self.counts.keys))
        return np.where(is_known[:, None], table, 0.0)[codes], is_known[codes]

    def score(self, data: Named, scores: Floats, known: Floats, threads: int) -> None:
        data = data.packed() if len(data.keys) > len(data) else data
        table, is_known = self._scores_of(data.keys)
        in_runs(len(data), lambda run: add_scores(data.codes[run], table, is_known, scores[run], known[run]), threads)

    @cached_property
    def _remembered(self) -> dict[str, tuple[Floats, float]]:
        return {}

    def score_one(self, value: Any, scores: Floats) -> float:
        remembered = self._remembered
        found = remembered.get(value) if type(value) is str else None
        if found is None and (found := remembered.get(name := name_of(value, self.name))) is None:
            if len(remembered) * len(scores) > _REMEMBERED:
                remembered.clear()
            table, is_known = self._scores_of(np.array([key_of(name)]))
            found = remembered[name] = table[0], float(is_known[0])
        scores += found[0]
        return found[1]

    def describe(self, value: Any) -> tuple[str, str]:
        if not (name := name_of(value, self.name)):
            return BLANK_WORDS
        if self.counts.find(self.counts.shortened(np.array([key_of(name)])))[0] < 0:
            return f" = {name} (never seen)", f" = {name}（从未见过）"
        return f" = {name}", f" = {name}"

    def held_out(self, data: Named, holdout: Holdout, out: Features, first: int, known: Floats) -> None:
        data = data.packed()
        counts, codes = self._counts_of(data.keys)
        known += self.fill(codes[data.codes], counts, features.NO_PLACES, holdout, out, first)

    def lines(self) -> list[Line]:
        keys, rows = self.counts.keys, self.counts.table / ONE
        table, is_known = self._scores_of(np.append(keys << self.counts.shift, BLANK))
        names = [self.names.get(key) or f"(hash {key:x})" for key in keys.tolist()]
        sizes, nothing = rows.sum(axis=1).tolist(), np.zeros(table.shape[1])
        order = sorted(range(len(keys)), key=lambda level: (-sizes[level], names[level]))
        return [
            *(Line("category", names[level], rows[level], table[level], bool(is_known[level])) for level in order),
            Line("unseen", "(any other)", nothing, nothing, False),
            Line("blank", "(blank)", rows[-1], table[-1], bool(is_known[-1])),
        ]

    def summary(self) -> dict[str, Any]:
        return {"categories": len(self.counts.keys)}

    def arrays(self) -> Arrays:
        names = [utf8(self.names[key]) for key in sorted(self.names)]
        sizes = np.array([len(name) for name in names], np.int64)
        return {**super().arrays(), "names": np.frombuffer(b"".join(names), np.uint8), "sizes": sizes}

    def restore(self, arrays: Arrays) -> None:
        super().restore(arrays)
        spelt, ends = (
            arrays["names"].astype(np.uint8).tobytes(),
            np.cumsum([0, *arrays["sizes"].astype(np.int64)]).tolist(),
        )
        names = [spelt[start:end].decode("utf-8", "surrogatepass") for start, end in pairwise(ends)]
        self.names = dict(zip([] if self.counts.shift else self.counts.keys.tolist(), names, strict=True))
