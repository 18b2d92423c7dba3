"""Running each kernel once, so that no request waits for the compiler or for an import."""

from contextlib import suppress
from typing import Any, cast

import numpy as np

from tallybayes.columns.table import MATRIX
from tallybayes.errors import InputError
from tallybayes.model.batch import Examples
from tallybayes.model.model import Model

_VALUES: dict[str, Any] = {"text": "Warm up 预热 1", "category": "a", "number": 1, "date": "2020-01-01"}
_ROWS, _CELLS = 100, 100_000  # enough rows to take the path of a batch, unless they are very wide


def warm(model: Model, *, learns: bool) -> None:
    """Leaves the model as it is."""
    row = _row(model)
    with suppress(InputError):  # a model that has forgotten every row can't predict
        model.decide_one(row)
        model.decide([row] * min(_ROWS, 1 + _CELLS // len(row)))
        if model.tally.plain_name:
            model.decide_one(row[model.tally.plain_name])
        model.explain(row).reasons()
        if learns:
            label = model.classes.values[0]
            counted = model.count(Examples([row], [[str(label)] if model.classes.multilabel else label]))
            scratch = counted.copy()
            scratch.add(counted)
            scratch.subtract(counted)
            scratch.stored()
            for column in counted.columns.values():  # as when a new class comes first
                column.move_slots(np.arange(1, len(counted.rows) + 1, dtype=np.int32), len(counted.rows) + 1)


def _row(model: Model) -> Any:
    if matrix := model.tally.columns.get(MATRIX):
        return [1] * cast(Any, matrix).width
    row = {}
    for name, column in model.tally.columns.items():
        value = _VALUES.get(column.kind)
        row[name] = [value] if getattr(column.options, "tokens", False) else value
    return row
