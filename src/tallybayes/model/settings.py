"""A model's options, and the priors that they put in force."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from tallybayes.errors import InputError, listed
from tallybayes.jit import Floats
from tallybayes.model.labels import Classes, plain_label
from tallybayes.text.options import checked_flag

VARIANTS = ("auto", "multinomial", "complement", "bernoulli", "gaussian", "categorical")
PRIORS = ("learnt", "smoothed", "uniform")
_NEVER = 1e-300  # stands in for a prior of 0, so that scores stay finite
_MOST = 1e100  # of alpha or a class weight, so that sums stay finite


@dataclass(frozen=True)
class Settings:
    variant: str = "auto"
    alpha: float | None = None
    tune: bool = True
    refine: bool = False
    columns: Any = None  # as the user gave them; the tally holds the settled kinds
    priors: Any = None
    class_weight: Any = None

    def __post_init__(self) -> None:
        if not isinstance(self.variant, str) or self.variant not in VARIANTS:
            raise InputError(f"There is no variant {self.variant!r}. Choose from: {listed(VARIANTS)}.")
        if self.alpha is not None and not (isinstance(self.alpha, Real) and 0 <= float(self.alpha) < _MOST):
            raise InputError(f"alpha is {self.alpha!r}. Give a number, 0 or more, or None for the default.")
        if self.variant == "auto" and self.alpha is not None and self.alpha < 1e-6:
            raise InputError("The 'auto' variant needs some smoothing. Leave alpha out, or use a textbook variant.")
        for name in ("tune", "refine"):
            object.__setattr__(self, name, checked_flag(name, getattr(self, name)))
        if self.refine and not (self.variant == "auto" and self.tune):
            raise InputError("refine=True builds on the tuned model. Use it with variant='auto' and tune=True.")
        weight = self.class_weight
        if not (weight is None or isinstance(weight, Mapping) or (isinstance(weight, str) and weight == "balanced")):
            raise InputError(f"class_weight is {weight!r}. Give 'balanced', or a dict from label to weight.")
        object.__setattr__(self, "alpha", None if self.alpha is None else float(self.alpha))
        object.__setattr__(self, "priors", checked_priors(self.priors))
        if isinstance(weight, Mapping):
            object.__setattr__(self, "class_weight", _numbers("class_weight", weight))
        elif weight == "balanced" and isinstance(self.priors, list | dict):
            raise InputError("class_weight='balanced' makes the priors equal, and priors gives others. Leave one out.")

    @property
    def is_tuned(self) -> bool:
        return self.variant == "auto" and self.tune

    def for_part_of(self, classes: Classes) -> "Settings":
        """With priors given as a list named by these classes, so that they hold when some of the classes are absent."""
        if not isinstance(self.priors, list) or len(self.priors) != len(classes):
            return self
        return replace(self, priors=dict(zip(classes.values, self.priors, strict=True)))

    def check_class_weight(self, classes: Classes) -> None:
        """When these are all the classes, a weight for some other label beside a class with none is a slip."""
        if isinstance(self.class_weight, dict):
            named = set(classes.match(list(self.class_weight)))
            if not _by_class("class_weight", self.class_weight, classes, 1.0).any():
                raise InputError("class_weight gives every class a weight of 0. Give some class more.")
            missing, strangers = sorted(set(classes.values) - named), sorted(named - set(classes.values))
            if missing and strangers:
                raise InputError(
                    f"class_weight names {listed(strangers)}, which no row has, and not {listed(missing)}. "
                    "Spell the labels as the rows do."
                )

    def log_priors(self, classes: Classes, rows: Floats, priors: Any = None) -> Floats:
        """The priors in force, (classes,): logarithms, or log odds for each label of a multi-label model.

        rows   : (slots,); the weight of the rows in each
        priors : checked priors that replace the settings' own, and their class weights
        """
        weights = self.class_weight if priors is None else None
        priors = self.priors if priors is None else priors
        if priors is None:  # the complement variant leaves priors out unless they are asked for
            priors = "uniform" if self.variant == "complement" and not classes.multilabel else "learnt"
        if weights == "balanced":
            priors, weights = "uniform", None
        factors = 1.0 if weights is None else _by_class("class_weight", weights, classes, 1.0)
        if classes.multilabel:
            return np.log(np.maximum(_odds(priors, classes, rows) * factors, _NEVER))
        if isinstance(priors, str):
            shares = np.ones(len(rows)) if priors == "uniform" else rows + (priors == "smoothed")
        else:
            shares = _by_class("priors", priors, classes, None)
            total = math.fsum(priors.values() if isinstance(priors, Mapping) else priors)
            if abs(total - 1) > 1e-6:
                raise InputError(f"The priors add up to {total:g}. Give shares that add up to 1.")
        shares = np.maximum(shares * factors, _NEVER)
        return np.log(shares / shares.sum())


def _odds(priors: Any, classes: Classes, rows: Floats) -> Floats:
    if isinstance(priors, str):
        extra = 1.0 if priors == "smoothed" else 1e-3  # a label on every row still has finite odds
        return np.ones(len(rows) - 1) if priors == "uniform" else (rows[:-1] + extra) / (rows[-1] - rows[:-1] + extra)
    shares = _by_class("priors", priors, classes, None)
    if (shares >= 1).any():
        raise InputError("A label's prior is 1 or more. Give each label's share of the rows, below 1.")
    return shares / (1 - shares)


def checked_priors(priors: Any) -> Any:
    """None, one of PRIORS, a list of floats, or a dict of them."""
    if priors is None or (isinstance(priors, str) and priors in PRIORS):
        return priors
    if hasattr(priors, "items"):  # a pandas Series too, as value_counts gives
        return _numbers("priors", dict(priors.items()))
    if isinstance(priors, str) or not (isinstance(priors, Sequence) or np.ndim(priors) == 1):
        raise InputError(f"priors is {priors!r}. Give a share for each class, or one of: {listed(PRIORS)}.")
    return list(_numbers("priors", dict(enumerate(priors))).values())


def _numbers(name: str, values: Mapping[Any, Any]) -> dict[Any, float]:
    for value in values.values():
        if not (isinstance(value, Real) and 0 <= float(value) < _MOST):
            raise InputError(f"{name} holds {value!r}. Give numbers, 0 or more.")
    return {plain_label(key): float(value) for key, value in values.items()}


def _by_class(name: str, values: Any, classes: Classes, default: float | None) -> Floats:
    if not isinstance(values, Mapping):
        if len(values) != len(classes):
            raise InputError(
                f"There are {len(values)} {name} for {len(classes)} classes ({listed(classes.values)}). "
                "Give one for each in that order, or a dict from label to share."
            )
        return np.array(values)
    by_label = dict(zip(classes.match(list(values)), values.values(), strict=True))
    missing = [label for label in classes.values if label not in by_label]
    if missing and default is None:
        strangers = [label for label in by_label if label not in classes.index]
        named = f", but for {listed(strangers)}" if strangers else ""
        raise InputError(f"{name} has no number for the classes {listed(missing)}{named}. Give one for each.")
    return np.array([by_label.get(label, default) for label in classes.values])
