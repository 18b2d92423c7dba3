"""`Matrix`: how a matrix of numbers is read, and the choice of how to model one."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from tallybayes.columns.options import brief, changed
from tallybayes.columns.table import MATRIX, RESHAPE, Table
from tallybayes.errors import InputError, listed

FORMS = ("sparse", "dense")
_VARIANT_OF = {
    "binarize": "bernoulli",
    "norm": "complement",
    "var_smoothing": "gaussian",
    "shared_floor": "gaussian",
    "form": "auto",
}
_NARROW = 100  # up to so many columns, the tuning can afford to weigh each one
_NARROW_NAMED = 500  # named columns are worth a slower fit, for their reasons and scorecard
_MOSTLY_ZERO = 0.3  # the share of cells that aren't 0, below which their presence says more than their spread


@dataclass(frozen=True, kw_only=True)
class Matrix:
    """All the columns of a matrix, read together. docs/scikit-learn.md explains each option.

    binarize      : for "bernoulli", a cell is present if it is above this
    norm          : for "complement", scale each class's weights to a sum of 1
    var_smoothing : for "gaussian", the share of each column's variance that is added to its variance in each class
    shared_floor  : for "gaussian", add that share of the largest column's variance instead, as scikit-learn does
    form          : for "auto", "sparse" reads the cells that aren't 0 as a text's words, and "dense" fits a bell
                    curve to each column; by default it depends on the training rows
    names, width  : the columns' names, if they have any, and their number; by default those of the training rows
    """

    binarize: float = 0.0
    norm: bool = False
    var_smoothing: float = 1e-9
    shared_floor: bool = False
    form: str | None = None
    names: Sequence[str] | None = None
    width: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.binarize, Real) or not math.isfinite(self.binarize):
            raise InputError(f"binarize is {self.binarize!r}. Give the number that a cell must be above, such as 0.")
        if not isinstance(self.var_smoothing, Real) or not 0 <= self.var_smoothing < math.inf:
            raise InputError(f"var_smoothing is {self.var_smoothing!r}. Give a number, 0 or more.")
        if self.form not in (None, *FORMS):
            raise InputError(f"form can't be {self.form!r}. Choose from: {listed(FORMS)}.")
        names = None if self.names is None else tuple(map(str, self.names))
        width = self.width if names is None else len(names)
        if width is not None and not (isinstance(width, Integral) and 0 < width < 1 << 31):
            raise InputError(f"A matrix can't have {width!r} columns. Give it at least one, and fewer than 2**31.")
        # Each value takes one plain form, so that options compare equal and survive JSON.
        for name, value in {
            "binarize": float(self.binarize),
            "norm": bool(self.norm),
            "var_smoothing": float(self.var_smoothing),
            "shared_floor": bool(self.shared_floor),
            "names": names,
            "width": width and int(width),
        }.items():
            object.__setattr__(self, name, value)

    def __repr__(self) -> str:
        return brief(self)

    def name_of(self, column: int) -> str:
        return self.names[column] if self.names else f"x{column}"


def settle_matrix(table: Table, requested: Any, variant: str) -> dict[str, Matrix] | None:
    """The one column that reads all of a table's numbers, or None if its columns are better taken one by one."""
    if isinstance(requested, Matrix):
        _check_suits(requested, variant)
    elif isinstance(requested, Mapping) and list(requested) == [MATRIX]:  # as a loaded model has its columns
        requested = requested[MATRIX]
    if table.is_plain and (isinstance(requested, Matrix) or (requested is None and table.holds_numbers())):
        raise InputError(f"The rows are single values, where a matrix has two dimensions. {RESHAPE}")
    if not isinstance(requested, Matrix):
        if requested is not None or table.width <= _most_singly(table, variant) or not table.is_numeric():
            return None
        requested = Matrix()
    if not table.is_numbered and requested.names is None:
        requested = replace(requested, names=tuple(table.values))
    form = requested.form
    if variant == "auto" and form is None:
        form = "sparse" if _share_filled(table.as_matrix(requested.names, None)) < _MOSTLY_ZERO else "dense"
    return {MATRIX: replace(requested, form=form, width=requested.width or table.width)}


def _check_suits(options: Matrix, variant: str) -> None:
    for name in changed(options):
        if _VARIANT_OF.get(name, variant) != variant:
            raise InputError(
                f"The variant {variant!r} has no use for {name}. Leave it out, or use {_VARIANT_OF[name]!r}."
            )


def _most_singly(table: Table, variant: str) -> int:
    """Arrays and frames get scikit-learn's attributes and speed; files and dicts keep their columns, as CSV does."""
    if variant != "auto" and (table.is_numbered or table.frame is not None):
        return 0
    return _NARROW if table.is_numbered else _NARROW_NAMED


def _share_filled(matrix: Any) -> float:
    filled = np.count_nonzero(matrix) if isinstance(matrix, np.ndarray) else np.count_nonzero(matrix.tocsr().data)
    return filled / max(math.prod(matrix.shape), 1)
