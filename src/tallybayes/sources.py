"""Files, and iterators of batches, as the rows and examples that a model takes. Arrow loads only for a file."""

import os
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from tallybayes.columns.containers import as_table
from tallybayes.errors import InputError, listed
from tallybayes.model import Examples, Model
from tallybayes.names import find_column


def as_examples(
    X: Any, y: Any = None, weights: Any = None, groups: Any = None, model: Model | None = None
) -> Examples | Iterable[Examples]:
    """Whatever a Python user gives to learn from. In a file or a frame, `y`, `weights` and `groups` may name columns.

    X : rows; a path or a list of `Path`s; or an iterator of frames or of (X, y) pairs
    """
    if not (y is None or isinstance(y, str)):
        if _is_file(X):
            raise InputError("A file holds its own labels. Give the name of their column as y.")
        return Examples(X, y, weights, groups)
    is_file = isinstance(X, str) or _is_file(X)
    if not is_file and not _is_stream(X):
        is_table = y is not None and (_is_frame(X) or isinstance(X, Mapping))
        return _from_frame(X, y, weights, groups) if is_table else Examples(X, y, weights, groups)
    if not all(role is None or isinstance(role, str) for role in (weights, groups)):
        raise InputError("With a file or batches, the weights and the groups are columns. Give their names.")
    if is_file:
        from tallybayes.labelled import Labelled, Roles

        return Labelled(X, Roles(y, weights=weights, groups=groups), model)
    return (_from_batch(batch, y, weights, groups) for batch in X)


def recalled(examples: Examples | Iterable[Examples]) -> dict[str, str]:
    """For the metadata of a model that was fitted on a file: its target and the like, which later files may omit."""
    return getattr(examples, "metadata", {})


def row_batches(X: Any, model: Model) -> Iterable[Any]:
    """Rows to predict, in one batch or more. Here a string is never a file: it would be mistaken for a text."""
    if _is_file(X):
        from tallybayes.labelled import features, needed
        from tallybayes.readers import read

        return (features(batch, model) for batch in read(X, expect=needed(model)))
    if not _is_stream(X):
        return [X]
    rest = iter(X)
    for first in rest:
        return chain([first], rest) if _is_frame(first) else [[first, *rest]]
    return [[]]


def _is_file(X: Any) -> bool:
    return isinstance(X[0] if isinstance(X, list | tuple) and X else X, os.PathLike)


def _is_frame(X: Any) -> bool:
    return hasattr(X, "columns")


def _is_stream(X: Any) -> bool:
    return isinstance(X, Iterator) or hasattr(X, "read_next_batch")  # Arrow's reader of batches


def _from_batch(batch: Any, target: str | None, weights: str | None, groups: str | None) -> Examples:
    if target is not None and (_is_frame(batch) or isinstance(batch, Mapping)):
        return _from_frame(batch, target, weights, groups)
    if isinstance(batch, tuple) and len(batch) in (2, 3) and target is weights is groups is None:
        return Examples(*batch)
    raise InputError(
        f"A batch is of type {type(batch).__name__}. "
        "Give frames, with y as the name of their column of labels; or (X, y) pairs, and no y."
    )


def _from_frame(frame: Any, *roles: Any) -> Examples:
    columns = dict(as_table(frame).values)

    def taken(name: str) -> Any:
        found = find_column(name, list(columns))
        if found is None:
            raise InputError(f"There is no column {name!r}. Choose one of: {listed(columns)}.")
        return columns.pop(found)

    return Examples(columns, *(taken(role) if isinstance(role, str) else role for role in roles))
