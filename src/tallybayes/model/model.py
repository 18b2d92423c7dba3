"""`Model`: the one owner of a classifier's state. Every face of the product calls it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE, Evidence
from tallybayes.errors import InputError
from tallybayes.model import file, storage
from tallybayes.model.deciding import Deciding
from tallybayes.model.explanation import Explanation, explain
from tallybayes.model.journal import read_backlog
from tallybayes.model.labels import INDICATOR
from tallybayes.model.learning import Learning
from tallybayes.model.predicting import Predicting


class Model(Learning, Deciding, Predicting):
    """Threads may share a model. A call that fails leaves it as it was."""

    # Explaining

    def explain(self, row: Any, label: Any = None, against: Any = None) -> Explanation:
        with self._lock:
            return explain(self.weights, self.decision, self._values(row), label, against)

    def top_terms(self, labels: Iterable[Any], count: int = 20) -> list[list[Evidence]]:
        """For each label, the words and phrases that mark it; with several text columns, each column's in turn."""
        from tallybayes.columns.text.markers import top_terms

        if not isinstance(count, int | np.integer) or count < 0:
            raise InputError(f"count is {count!r}. Give how many terms to list.")
        with self._lock:
            slots = [self.weights.classes.slot(label) for label in labels]
            found = [top_terms(column, slots, count) for column in self.tally.text_columns()]
            return [[term for by_slot in found for term in by_slot[at]] for at in range(len(slots))]

    def importance(self) -> dict[str, float]:
        from tallybayes.model.scorecard import importance

        with self._lock:
            return importance(self)

    def scorecard(self, label: Any = None, against: Any = None) -> Any:
        from tallybayes.model.scorecard import scorecard

        with self._lock:
            return scorecard(self, label, against)

    @property
    def output_labels(self) -> np.ndarray:
        """The label of each column of `probabilities`."""
        return np.arange(self.classes.width) if self.classes.form == INDICATOR else self.classes.array

    def info(self) -> dict[str, Any]:
        """A summary, for JSON."""
        with self._lock:
            tally, mix, decision = self.tally, self.state.mix, self.decision.within(self.classes)
            return {
                "rows": _count(tally.total),
                "classes": list(tally.classes.values),
                "class_rows": [_count(rows / ONE) for rows in tally.rows[: len(tally.classes)].tolist()],
                "multilabel": tally.classes.multilabel,
                **storage.describe_settings(self.settings),
                "columns": [{"name": name, "kind": c.kind, **c.summary()} for name, c in tally.columns.items()],
                "estimated_accuracy": mix.accuracy,
                "rows_since_tuning": _count(tally.total - mix.rows) if mix.rows else None,
                "thresholds": [asdict(t) | {"rows_since": _count(tally.total - t.rows)} for t in decision.thresholds],
                "costs": [dict(zip(("true", "predicted", "cost"), rule, strict=True)) for rule in decision.costs],
                "abstain_below": decision.abstain_below,
                "exact": tally.exact,
            }

    # Storing

    def _to_parts(self) -> file.Parts:
        with self._lock:
            return storage.to_parts(self.state)

    def to_bytes(self) -> bytes:
        return b"".join(self._to_parts())

    @classmethod
    def from_bytes(cls, content: bytes, n_jobs: int | None = None) -> "Model":
        return cls(storage.from_bytes(content, "The model"), n_jobs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.from_bytes, (self.to_bytes(), self.n_jobs)

    def save(self, path: file.PathLike) -> None:
        file.write(path, self._to_parts())

    @classmethod
    def load(cls, path: file.PathLike, n_jobs: int | None = None) -> "Model":
        """The file's model, with the changes that a service has made to it since."""
        backlog = read_backlog(path)  # first: a service may fold its journal into the file at any moment
        model = cls(storage.from_bytes(file.read(path), str(path)), n_jobs)
        if backlog:
            backlog.replay(model)
        return model

    @classmethod
    @contextmanager
    def updating(cls, path: file.PathLike, n_jobs: int | None = None) -> Iterator["Model"]:
        """The file's model, saved again if the block ends without an error. Other writers wait their turn."""
        with file.locked(path):
            model = cls.load(path, n_jobs)
            yield model
            model.save(path)


def _count(rows: float) -> float:
    """For people to read. Forgetting may leave fewer rows than there were, which is none since then."""
    return rows if rows > 0 and not rows.is_integer() else max(int(rows), 0)
