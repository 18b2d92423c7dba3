"""The settings of tallybayes that are measured."""

from typing import Any

import tallybayes
from benchmarks.data import Rows

SETTINGS: dict[str, dict[str, Any]] = {
    "multinomial": {"variant": "multinomial", "alpha": 0.1},
    "default": {},
    "refined": {"refine": True},
    "balanced": {"class_weight": "balanced"},
}


def fit(rows: Rows, setting: str = "default") -> Any:
    return tallybayes.NaiveBayes(**SETTINGS[setting]).fit(rows.texts, rows.labels)
