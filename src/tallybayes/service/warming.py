"""Running each kernel once, so that no request waits for the compiler or for an import."""

from contextlib import suppress
from typing import Any

from tallybayes.errors import InputError
from tallybayes.model.batch import Examples
from tallybayes.model.model import Model

_VALUES: dict[str, Any] = {"text": "Warm up 预热 1", "category": "a", "number": 1, "date": "2020-01-01"}
_ROWS = 100  # enough to take the path of a batch


def warm(model: Model, *, learns: bool) -> None:
    """Leaves the model as it is."""
    row = {name: _value(column) for name, column in model.tally.columns.items()}
    with suppress(InputError):  # a model that has forgotten every row can't predict
        model.decide_one(row)
        model.decide([row] * _ROWS)
        model.explain(row).reasons()
        if learns:
            label = model.classes.values[0]
            counted = model.count(Examples([row], [[str(label)] if model.classes.multilabel else label]))
            scratch = counted.copy()
            scratch.add(counted)
            scratch.subtract(counted)
            scratch.stored()


def _value(column: Any) -> Any:
    value = _VALUES.get(column.kind)
    return [value] if getattr(column.options, "tokens", False) else value
