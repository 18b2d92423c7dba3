"""What a model file says: the settings, tally, mix and decision, as JSON and arrays."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE, Recipe
from tallybayes.model import file
from tallybayes.model.decision import Decision, Threshold, checked_share
from tallybayes.model.mix import Mix, by_label
from tallybayes.model.settings import Settings
from tallybayes.model.tally import Tally


@dataclass
class State:
    """All that a model is."""

    settings: Settings
    tally: Tally
    mix: Mix = field(default_factory=Mix)
    decision: Decision = field(default_factory=Decision)
    metadata: dict[str, Any] = field(default_factory=dict)  # JSON that the model's users keep with it


def describe_settings(settings: Settings) -> dict[str, Any]:
    """A dict by label becomes {"by_label": pairs}, since JSON's keys lose their type. The tally has the columns."""
    values = {name: value for name, value in vars(settings).items() if name != "columns"}
    return {
        name: {"by_label": sorted(value.items(), key=repr)} if isinstance(value, Mapping) else value
        for name, value in values.items()
    }


def to_parts(state: State) -> file.Parts:
    tally, mix, classes = state.tally, state.mix, state.tally.classes
    described, arrays = tally.stored()
    arrays |= {f"mix/{number}": mix.columns[name] for number, name in enumerate(tally.columns) if name in mix.columns}
    arrays["mix/classes"] = mix.by_class(classes)
    description = {
        "settings": describe_settings(state.settings),
        "tally": described,
        "mix": {"prior_shift": mix.prior_shift, "rows": mix.rows, "accuracy": mix.accuracy, "bend": mix.bend},
        "decision": asdict(state.decision.within(classes)),
        "metadata": state.metadata,
    }
    return file.pack(description, arrays)


def from_bytes(content: bytes | memoryview, name: str) -> State:
    with file.unpacked(content, name) as (description, arrays):
        tally = Tally.restored(description["tally"], arrays)
        stored = description["settings"]
        values: dict[str, Any] = {
            key: dict(value["by_label"]) if isinstance(value, dict) else value for key, value in stored.items()
        }
        settings = Settings(**values, columns=tally.options)
        if settings.variant != tally.variant:
            raise ValueError("it names two variants")
        mix = _mix(description["mix"], arrays, tally)
        return State(settings, tally, mix, _decision(description["decision"]), dict(description["metadata"]))


def _mix(stored: Mapping[str, Any], arrays: Mapping[str, np.ndarray], tally: Tally) -> Mix:
    columns = {name: arrays[f"mix/{number}"] for number, name in enumerate(tally.columns) if f"mix/{number}" in arrays}
    recipe = Recipe(tally.variant, None, tally.rows / ONE, tally.classes.multilabel, len(tally.columns))
    by_class, numbers = arrays["mix/classes"], np.array([stored["prior_shift"], stored["rows"]], float)
    shapes = [(own, tally.columns[name].built_in(recipe).shape) for name, own in columns.items()]
    for array, shape in [*shapes, (by_class, (3, len(tally.classes))), (numbers, (2,))]:
        if array.shape != shape or array.dtype != float or not np.isfinite(array).all() or numbers[1] < 0:
            raise ValueError("its mix is out of shape")
    labels = by_label(tally.classes, by_class)
    accuracy = None if stored["accuracy"] is None else checked_share("its accuracy", stored["accuracy"])
    return Mix(columns, float(numbers[0]), labels, float(numbers[1]), accuracy, _bend(stored.get("bend")))


def _bend(stored: Any) -> tuple[float, float] | None:
    """Version 1 has none."""
    if stored is None:
        return None
    scale, power = map(float, stored)
    if not (abs(scale) < 100 and abs(power) <= 1):
        raise ValueError("its bend is out of range")
    return scale, power


def _decision(stored: Mapping[str, Any]) -> Decision:
    thresholds = tuple(Threshold(**rule | {"rows": float(rule["rows"])}) for rule in stored["thresholds"])
    costs = tuple((true, predicted, float(cost)) for true, predicted, cost in stored["costs"])
    for rule in thresholds:
        checked_share("a threshold", rule.probability)
    decision = Decision(thresholds, costs, checked_share("its least confidence", stored["abstain_below"]))
    hash(decision)  # labels are looked up in dicts
    return decision
