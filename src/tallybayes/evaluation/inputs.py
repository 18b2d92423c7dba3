"""The forms in which users pass models and labelled rows."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from tallybayes.columns.containers import as_table, column_values
from tallybayes.errors import InputError
from tallybayes.model import Examples, Model, Settings
from tallybayes.model.batch import Batch, join_batches, read_weights
from tallybayes.model.decision import Decision
from tallybayes.model.tally import Tally
from tallybayes.sources import as_examples
from tallybayes.threads import thread_count

NO_ROWS = "There are no labelled rows to score. Give some."


def fitted_model(model: Any) -> Model | None:
    return model if isinstance(model, Model) else getattr(model, "model_", None)


def required_model(model: Any) -> Model:
    if (found := fitted_model(model)) is None:
        raise InputError("This needs a model that has learnt some rows. Call fit first, or use cross_validate.")
    return found


def settings_of(model: Any) -> Settings:
    """The options of a model, of an estimator, or of None for the defaults."""
    if model is None or isinstance(model, Settings):
        return model or Settings()
    if isinstance(model, Model):
        return model.settings
    params = model.get_params() if hasattr(model, "get_params") else {}
    if "variant" not in params:
        raise InputError(f"A {type(model).__name__} isn't a tallybayes model. Give a NaiveBayes first, then the rows.")
    return Settings(**{field.name: params[field.name] for field in fields(Settings)})


def decision_of(model: Any) -> Decision:
    return fitted.decision if (fitted := fitted_model(model)) else Decision()


def threads_of(model: Any) -> int:
    return model.threads if isinstance(model, Model) else thread_count(getattr(model, "n_jobs", None))


def stream_of(model: Any, rows: Any, labels: Any, weights: Any, groups: Any) -> Iterator[Examples]:
    """From rows with their labels; from a file or frames, with the names of columns; or from `Examples`."""
    is_file = isinstance(rows, str | os.PathLike)
    if is_file:  # the weights and groups that a model recalls from its training file don't apply
        weights, groups = ("" if role is None else role for role in (weights, groups))
    if is_file or isinstance(labels, str):
        found = as_examples(rows, labels, weights, groups, fitted_model(model))
        yield from [found] if isinstance(found, Examples) else found
        return
    if labels is not None:
        yield Examples(rows, labels, weights, groups)
        return
    if weights is not None or groups is not None:
        raise InputError("Weights and groups need the labels beside them. Put all three in each Examples.")
    for examples in rows if isinstance(rows, Iterable) and not hasattr(rows, "columns") else [rows]:
        if not isinstance(examples, Examples):
            raise InputError("The rows have no labels. Give the labels too, or batches of Examples.")
        yield examples


def read_batches(model: Any, stream: Iterable[Examples]) -> Iterator[tuple[Tally, Examples, Batch]]:
    """An empty tally, of a `Model`'s columns or else the first rows'; each batch as a `Table`, and as that reads it."""
    settings, tally = settings_of(model), model.tally.empty() if isinstance(model, Model) else None
    for given in stream:
        examples = replace(given, rows=as_table(given.rows))
        if tally is None:
            tally, batch = Tally.suiting(examples, settings.variant, settings.columns, refined=settings.refine)
        else:
            batch = (model.tally if isinstance(model, Model) else tally).read(examples)
        yield tally, examples, batch


def one_batch(parts: list[Batch], tally: Tally) -> Batch:
    if not any(map(len, parts)):
        raise InputError(NO_ROWS)
    batch = parts[0] if len(parts) == 1 else join_batches(parts, tally.columns)
    batch.classes.having(()).match(batch.classes.values)  # refuses two spellings of a label in different batches
    return batch


def group_names(examples: Examples, rows: int) -> list[Any]:
    """The group of each row that has any weight. A missing one is None."""
    values = column_values(examples.groups)
    values = values if isinstance(values, list) else values.to_pylist()
    if len(values) != rows:
        raise InputError(f"There are {rows:,} rows and {len(values):,} groups. Give one group for each row.")
    names = [values[row] for row in np.flatnonzero(read_weights(examples.weights, rows)).tolist()]
    return [None if type(name).__name__ == "NAType" or name != name or name == "" else name for name in names]
