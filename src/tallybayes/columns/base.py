"""What a model asks of a column, and what it tells one.

Counts and scores have a *slot* for each class. A multi-label model has one more, the last, which counts every row;
there a label's log odds are its own slot's score less the last slot's.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from tallybayes.jit import Flags, Floats, Ids, Ints

ONE = 1 << 24  # counts are in fixed point, so that they add up the same in any order
TINY_ALPHA = 1e-150  # stands in for alpha=0: the impossible is vanishingly unlikely, and never NaN

Features = NDArray[np.float32]
Arrays = dict[str, Any]  # NumPy arrays; whole numbers may be `Narrow`


@dataclass(slots=True)
class Targets:
    """The labels and weights of some rows."""

    slots: Ids  # (rows, most labels): the slots that each row counts in, padded with -1; one column unless multi-label
    weights: Floats  # (rows,), each a multiple of 1 / ONE

    def __len__(self) -> int:
        return len(self.weights)

    def __getitem__(self, rows: Any) -> "Targets":
        return Targets(self.slots[rows], self.weights[rows])

    def counts(self, n_slots: int) -> Ints:
        """The weight in each slot, in fixed point."""
        counts = np.zeros(n_slots + 1, np.int64)
        fixed = (self.weights * ONE).astype(np.int64)
        for slots in self.slots.T:
            np.add.at(counts, slots, fixed)
        return counts[:-1]


@dataclass(slots=True)
class Recipe:
    """All that a column's weights depend on, besides its own counts."""

    variant: str
    alpha: float | None  # None is the variant's own default
    rows: Floats  # (slots,): the weight of the rows in each
    multilabel: bool
    columns: int  # how many columns share the decision
    shared: dict[str, Any] = field(default_factory=dict)  # what columns pool in one weighing

    @property
    def textbook_alpha(self) -> float:
        return 1.0 if self.alpha is None else max(self.alpha, TINY_ALPHA)


@dataclass(slots=True)
class Prior:
    """What tuning believes of a column's part of the mix before it sees the rows. The mean is `Column.built_in`."""

    covariance: Floats  # (features, features)
    non_negative: Flags  # (features,)


@dataclass(slots=True)
class Holdout:
    """Rows to score as if they had never been learnt, each together with the rest of its group."""

    targets: Targets  # a weight is how much of the row the tally holds: 0 if it was never learnt
    groups: Ints  # (groups + 1,): group g is rows groups[g]:groups[g + 1]
    scored: Flags  # (rows,): the rows to give features for; the others are only left out


@dataclass(frozen=True, slots=True)
class Evidence:
    """One reason: `weight` is added to the log odds. `spans` are (start, end) in the column's text, if it has any."""

    column: str
    text: str
    weight: float
    spans: tuple[tuple[int, int], ...] = ()
    chinese: str | None = field(default=None, repr=False)  # `text` in Chinese, where it holds words of ours


@dataclass(slots=True)
class Findings:
    """A column's part of an explanation. `evidence` and `phrases` each add up to its part of the log odds."""

    evidence: list[Evidence]
    phrases: list[Evidence]  # the same, joined into pieces that people read
    unknown: list[Evidence] = field(default_factory=list)  # what was never seen, with no weight
    text: str | None = None  # what the spans point into


class Column(ABC):
    """One column's tally, and the weights derived from it.

    `Data` is the column's values in the form that its kernels read: `read` makes it, and it has a length and can
    be indexed by a slice or an array of rows. The model serialises calls, so a column needs no lock of its own.
    """

    kind: ClassVar[str]
    restores_narrow: ClassVar[bool] = False  # whether `restore` widens whole numbers itself, a piece at a time

    def __init__(self, name: str, options: Any, variant: str, n_slots: int) -> None:
        self.name, self.options, self.variant = name, options, variant
        self.exact = True  # False once anything was dropped from the tally

    # Reading

    @abstractmethod
    def read(self, values: Any) -> Any:
        """Data from a list or an Arrow array. All refusals happen here: counting and scoring never fail."""

    @abstractmethod
    def join(self, parts: Sequence[Any]) -> Any:
        """The parts' rows as one Data that can be pickled and keeps no larger buffer alive."""

    @abstractmethod
    def hash_rows(self, data: Any) -> Ints:
        """64 bits for each row, from its content alone. Stored models depend on them."""

    # Counting

    @abstractmethod
    def count(self, data: Any, targets: Targets, threads: int) -> None:
        """Add the rows to the tally. Every weight is above 0."""

    def can_count(self, data: Any, weights: Floats) -> bool:
        """Whether `count` is sure to leave every count within range."""
        return True

    @abstractmethod
    def add(self, other: Self, slots: Ids, sign: int) -> None:
        """Add (1) or subtract (-1) another tally, whose slot s is our slots[s]."""

    @abstractmethod
    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        """Whether `add` would leave every count at or above 0, and within range."""

    @abstractmethod
    def move_slots(self, slots: Ids, n_slots: int) -> None:
        """Slot s becomes slots[s], in the same order. A slot that moves to -1 is empty."""

    def advice(self) -> list[str]:
        """What a user should hear about this column after a fit."""
        return []

    # Weighing and scoring

    @abstractmethod
    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        """Take up a new tally or mix, deriving as little as possible now. The mix is empty unless "auto".

        Returns what every row scores whatever its value, (slots,), or None for nothing.
        """

    @abstractmethod
    def score(self, data: Any, scores: Floats, known: Floats, threads: int) -> None:
        """Add each row's evidence to scores, (rows, slots), and how much of the row is known (0 to 1) to `known`."""

    def score_one(self, value: Any, scores: Floats) -> float:
        """`score` for one Python value, into scores of (slots,). Returns how much of it is known."""
        known = np.zeros(1)
        self.score(self.read([value]), scores[None], known, 1)
        return float(known[0])

    @abstractmethod
    def explain(self, value: Any, slot: int, against: int) -> Findings:
        """One Python value's scores[slot] - scores[against], piece by piece."""

    # Tuning: with "auto", a column's score is a sum of features, each times its weight in the mix.

    @abstractmethod
    def built_in(self, recipe: Recipe) -> Floats:
        """The mix before any tuning, (features,). Its length depends only on the options and `recipe.multilabel`."""

    @abstractmethod
    def prior(self, recipe: Recipe) -> Prior: ...

    @abstractmethod
    def held_out(self, data: Any, holdout: Holdout, features: Features, first: int, known: Floats) -> None:
        """Fill features[:, :, first:first + len(mix)], (scored rows, slots, all features) of zeros, and add to `known`.

        Called after `weigh`, from several threads at once.
        """

    # Storing

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """A few figures for `info`."""

    @abstractmethod
    def arrays(self) -> Arrays:
        """The tally, in an order that depends on its content alone."""

    @abstractmethod
    def restore(self, arrays: Arrays) -> None:
        """Take over a stored tally. Raises ValueError or KeyError unless it is safe for kernels."""
