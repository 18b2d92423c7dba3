"""What one process does for each route, from the bytes of a request to those of its answer."""

import multiprocessing
import signal
import threading
import traceback
from typing import Any

from tallybayes.errors import InputError
from tallybayes.model.decision import Verdicts
from tallybayes.model.journal import Change
from tallybayes.model.labels import LISTS
from tallybayes.service import bodies
from tallybayes.service.metrics import Metrics
from tallybayes.service.options import Options
from tallybayes.service.replica import Replica, log
from tallybayes.service.writer import Writer

_QUICK_BYTES = 16_384  # one row of this size is scored in less time than handing it to a thread takes
_LOOK_SECONDS = 0.1


class Worker:
    """Every method may take long, and so belongs on a thread, but for `predict_quickly`."""

    def __init__(self, options: Options, news: Any) -> None:
        self.options = options
        self.replica = Replica(options.path, news, learns=bool(options.token))
        self.writer, self.metrics = Writer(self.replica), Metrics(self.replica)
        if options.token:
            self.writer.open()
        self._stopping = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="tallybayes-watcher", daemon=True)

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._watcher.is_alive():
            self._watcher.join()
        if self.options.token:
            self.writer.fold()
            self.replica.journal.put_away()
        self.replica.journal.close()

    def _watch(self) -> None:
        parent = multiprocessing.parent_process()
        while not self._stopping.wait(_LOOK_SECONDS):
            if parent is not None and not parent.is_alive():
                signal.raise_signal(signal.SIGTERM)  # an orphan would keep the port
                return
            try:
                self.replica.refresh()
                if self.options.token:
                    self.writer.fold_if_due()
            except Exception as error:
                log_fault(error)
                self._stopping.wait(5)

    def predict_quickly(self, body: bytes) -> bytes | None:
        """The answer for one short row, or None if it would mean waiting for anything."""
        replica = self.replica
        if len(body) > _QUICK_BYTES or replica.is_behind:
            return None
        request = bodies.read(bodies.PredictRequest, body)
        if len(request.rows) != 1 or not replica.busy.acquire(blocking=False):
            return None
        try:
            verdicts = replica.model.decide_one(request.rows[0], top=request.top) if replica.is_warm else None
        finally:
            replica.busy.release()
        return None if verdicts is None else self._predictions(verdicts)

    def predict(self, body: bytes) -> bytes:
        request, replica = bodies.read(bodies.PredictRequest, body), self.replica
        if not request.rows:
            return bodies.write({"predictions": []})
        if replica.is_behind:
            replica.refresh()
        with replica.busy:
            model = replica.model
            listed = len(model.classes) if model.classes.multilabel else min(request.top, len(model.classes))
            bodies.check_cells(len(request.rows), listed, "labels")
            if len(request.rows) == 1:
                verdicts = model.decide_one(request.rows[0], top=request.top)
            else:
                verdicts = model.decide(request.rows, top=request.top)
            replica.is_warm = True
        return self._predictions(verdicts)

    def _predictions(self, verdicts: Verdicts) -> bytes:
        labels = verdicts.labels if isinstance(verdicts.labels, list) else verdicts.labels.tolist()
        abstained = verdicts.abstained.tolist()
        predictions = [
            {"label": label, "probability": probability, "abstained": is_unsure}
            for label, probability, is_unsure in zip(labels, verdicts.probability.tolist(), abstained, strict=True)
        ]
        if verdicts.top:
            for prediction, top in zip(predictions, verdicts.top, strict=True):
                prediction["top"] = [{"label": label, "probability": probability} for label, probability in top]
        self.metrics.rows("predict").inc(len(predictions))
        if any(abstained):
            self.metrics.rows("abstain").inc(sum(abstained))
        return bodies.write({"predictions": predictions})

    def explain(self, body: bytes) -> bytes:
        request, replica, explanations = bodies.read(bodies.ExplainRequest, body), self.replica, []
        if replica.is_behind:
            replica.refresh()
        for row in request.rows:
            with replica.busy:
                why = replica.model.explain(row, request.label, request.against)
            extras = {"reasons": why.reasons(language=request.language), "texts": why.texts, "titles": why.titles}
            explanations.append(why.to_dict() | extras)
        self.metrics.rows("explain").inc(len(explanations))
        return bodies.write({"explanations": explanations})

    def learn(self, body: bytes) -> bytes:
        request = bodies.read(bodies.LearnRequest, body)
        return self._change("learn", request, request.labels, request.previous_labels)

    def forget(self, body: bytes) -> bytes:
        request = bodies.read(bodies.ForgetRequest, body)
        return self._change("forget", request, None, request.labels)

    def _change(self, route: str, request: bodies.ForgetRequest, learn: Any, forget: Any) -> bytes:
        for name, values in request:
            if values is not None and len(values) != len(request.rows):
                raise InputError(
                    f"`rows` has {len(request.rows):,} items and `{name}` has {len(values):,}. Give one for each row."
                )
        lists = (labels for side in (learn, forget) for labels in side or () if isinstance(labels, list))
        bodies.check_cells(len(request.rows), max(map(len, lists), default=0), "labels")
        receipt = self.writer.apply(route, Change(request.rows, self._plain(learn), self._plain(forget)), request.ids)
        self.metrics.rows(route).inc(receipt["counted"])
        return bodies.write(receipt)

    def _plain(self, labels: list[Any] | None) -> list[Any] | None:
        """With a model whose labels come in lists, [0, 1] is two labels, and never a row of an indicator matrix."""
        if labels is None or self.replica.model.classes.form != LISTS:
            return labels
        return [[str(label) for label in some] if isinstance(some, list) else some for some in labels]

    def info(self) -> bytes:
        self.replica.refresh()
        with self.replica.busy:
            return bodies.write(self.replica.model.info())


def log_fault(error: BaseException) -> None:
    """Log where a bug struck, without its message, which may quote a row."""
    log.error("%s at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
