"""What the parts of `Model` share: its state, its lock, and the weights derived from the state."""

import threading
from typing import Any

from tallybayes.errors import InputError, listed
from tallybayes.model.batch import Batch, Stream, each
from tallybayes.model.decision import Decision
from tallybayes.model.held_out import HeldOut
from tallybayes.model.labels import Classes
from tallybayes.model.quick import LONGEST, Quick
from tallybayes.model.sample import Sample
from tallybayes.model.settings import Settings
from tallybayes.model.storage import State
from tallybayes.model.tally import Tally
from tallybayes.model.weights import Weights
from tallybayes.threads import thread_count


class Core:
    def __init__(self, state: State, n_jobs: int | None = None) -> None:
        self.state, self.n_jobs, self.threads = state, n_jobs, thread_count(n_jobs)
        self.held_out: HeldOut | None = None  # the last tuning's scores, until the tally changes; never saved
        self._lock = threading.RLock()
        self._weights: Weights | None = None
        self._quick: Quick | None = None

    @property
    def settings(self) -> Settings:
        return self.state.settings

    @property
    def tally(self) -> Tally:
        return self.state.tally

    @property
    def classes(self) -> Classes:
        return self.state.tally.classes

    @property
    def decision(self) -> Decision:
        return self.state.decision

    @property
    def metadata(self) -> dict[str, Any]:
        return self.state.metadata

    @property
    def weights(self) -> Weights:
        """Good until the model next changes."""
        with self._lock:
            if self._weights is None:
                self._quick, self._weights = None, Weights(self.settings, self.tally, self.state.mix)
            return self._weights

    def _drop_weights(self) -> None:
        self._weights = self._quick = None

    def _quick_for(self, row: Any) -> Quick | None:
        if type(row) is not str or len(row) > LONGEST:
            return None
        self._quick = self._quick or Quick.of(self.weights, self.state.mix)
        return self._quick

    def _sample(self, examples: Stream) -> Batch:
        sample = Sample()
        for some in each(examples):
            sample.add(self.tally.read(some), self.tally.columns)
        if not sample.rows_seen:
            raise InputError("There are no labelled rows to score. Give some.")
        batch = sample.batch(self.tally.columns)
        if strangers := [label for label in batch.classes.values if label not in self.classes.index]:
            raise InputError(f"The model has no class {listed(strangers)}. Learn those rows first, or leave them out.")
        return batch.under(self.classes)
