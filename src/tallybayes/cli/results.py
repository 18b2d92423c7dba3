"""The columns that `predict` adds to its input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tallybayes.cli import console

if TYPE_CHECKING:
    from tallybayes.model import Model
    from tallybayes.model.decision import Verdicts

_CELLS_AT_ONCE = 1 << 22
_EXPLAINED_AT_ONCE = 1 << 12


@dataclass
class Results:
    model: "Model"
    proba: bool
    top: int
    reasons: int
    language: str

    def __post_init__(self) -> None:
        self.top = min(self.top, len(self.model.classes))

    def of_row(self, row: Any) -> dict[str, Any]:
        verdicts = self.model.decide_one(row, top=self.top, probabilities=self.proba)
        columns = self._columns(verdicts, [row])
        return {name: (cells if isinstance(cells, list) else cells.tolist())[0] for name, cells in columns.items()}

    def beside(self, batches: Iterable[Any]) -> Iterator[Any]:
        """Arrow batches, with their results."""
        import pyarrow as pa

        from tallybayes.labelled import features

        width = len(self.model.classes) * self.proba + 16 * self.top + 1
        step, names = _EXPLAINED_AT_ONCE if self.reasons else _CELLS_AT_ONCE // width + 1, None
        for whole in batches:
            for start in range(0, max(whole.num_rows, 1), step):
                batch = whole.slice(start, step)
                rows = features(batch, self.model)
                verdicts = self.model.decide(rows, top=self.top, probabilities=self.proba)
                columns = self._columns(verdicts, rows.to_pylist() if self.reasons else [])
                names = names or _free_names(list(columns), batch.schema.names)
                yield pa.RecordBatch.from_arrays([*batch.columns, *map(self._to_arrow, columns.values())], names)

    def _columns(self, verdicts: "Verdicts", rows: list[Any]) -> dict[str, Any]:
        """Each is a NumPy array, a list of sentences or a list of lists of labels."""
        import numpy as np

        model, labels = self.model, verdicts.labels
        if model.classes.multilabel:
            labels = labels if isinstance(labels, list) else [marks.nonzero()[0].tolist() for marks in labels]
            labels = np.fromiter(labels, object, len(labels))
        columns = {"prediction": labels, "probability": verdicts.probability}
        if model.decision.abstain_below:
            columns["abstained"] = verdicts.abstained
        for rank in range(self.top):
            ranked = [likeliest[rank] for likeliest in verdicts.top or ()]
            columns[f"top{rank + 1}"] = np.array([label for label, _ in ranked], model.classes.array.dtype)
            columns[f"top{rank + 1}_probability"] = np.array([share for _, share in ranked], float)
        if verdicts.probabilities is not None:
            by_class = zip(model.output_labels.tolist(), verdicts.probabilities.T, strict=True)
            columns |= {f"probability_{label}": shares for label, shares in by_class}
        reasons = [model.explain(row).reasons(self.reasons, self.language) for row in rows if self.reasons]
        for rank in range(self.reasons):
            columns[f"reason{rank + 1}"] = [own[rank] if rank < len(own) else "" for own in reasons]
        return columns

    def _to_arrow(self, cells: Any) -> Any:
        import pyarrow as pa

        from tallybayes.readers.arrays import from_numpy, strings

        if isinstance(cells, list):
            return strings(cells)
        if cells.dtype == object:
            return pa.array(cells.tolist(), pa.list_(from_numpy(self.model.classes.array).type))
        return from_numpy(cells)


def _free_names(ours: list[str], theirs: list[str]) -> list[str]:
    """The input's names, then ours, numbered where the input has them already."""
    suffix, attempt = "", 1
    while set(theirs).intersection(name + suffix for name in ours):
        attempt += 1
        suffix = f"_{attempt}"
    if suffix:
        console.note(f"The input has columns named like the results, so the new ones end in {suffix}.")
    return [*theirs, *(name + suffix for name in ours)]
