"""Changing the model: each change goes to the journal before it is acknowledged, and to the model's file later."""

import glob
import hashlib
import json
import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tallybayes.atomic import replacing
from tallybayes.errors import InputError
from tallybayes.model import file
from tallybayes.model.journal import Backlog, Change, JournalError, mark_of, set_mark
from tallybayes.service.refusal import Refusal
from tallybayes.service.replica import Replica, log, stamp_of, stamp_of_open

_LEAST_FOLD_SECONDS = 1.0
_FOLD_REST = 20  # times as long as the last fold took, so that a large model spends little of its time on them
_PATIENCE_SECONDS = 3.0  # for a file that is being copied over the model's


class _Unsettled(Exception):
    """The model's file is unreadable, or was replaced by a program that takes no lock."""


class Writer:
    def __init__(self, replica: Replica) -> None:
        self.replica, self.journal = replica, replica.journal
        self._turn = threading.Lock()
        self._rest = _LEAST_FOLD_SECONDS
        self._waiting: tuple[int, float] | None = None  # the last fold's number, and since when changes have waited
        self._is_erased = False  # a crash may have come between dropping the changes and erasing them
        self._is_failing = False

    def open(self) -> None:
        """Refuse to start without a journal that works."""
        try:
            with file.locked(self.replica.path):
                self.journal.create()
                target = Path(self.replica.path).resolve()
                for draft in target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part"):
                    draft.unlink()  # of a save that was killed; it may hold words that are since forgotten
        except OSError as error:
            raise InputError(
                f"Can't write beside {self.replica.path}: {error.strerror}. "
                "Make its folder writable, or unset TALLYBAYES_TOKEN to serve it without learning."
            ) from error

    def apply(self, route: str, change: Change, ids: Sequence[Any] | None) -> dict[str, Any]:
        """Count the rows whose ids are new, all or none, and say how many they were."""
        keys = None if ids is None else [_digest([route, str(name)]) for name in ids]
        contents = [] if ids is None else [_digest(vars(change.only([at]))) for at in range(len(ids))]
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                with self._writing() as backlog:
                    return self._apply(backlog, change, keys, contents)
            except _Unsettled as error:
                if time.monotonic() > deadline:
                    raise Refusal(503, f"Nothing was changed, since it couldn't be saved. {error}") from None
                time.sleep(0.05)
            except (JournalError, OSError) as error:
                raise Refusal(503, f"The change couldn't be saved. Retry it, with the same ids. {error}") from None

    def _apply(self, backlog: Backlog, change: Change, keys: list[bytes] | None, contents: list[bytes]) -> Any:
        replica, model = self.replica, self.replica.model
        if not backlog.continues(model):
            self._adopt(backlog)
        fresh = {} if keys is None else self._fresh(keys, contents)
        kept = change if keys is None else change.only(list(fresh.values()))
        if kept.rows:
            counted, number = kept.counted(model), mark_of(model)[1] + 1
            with replica.busy:  # the model judges the change first, so that the journal holds none that it refuses
                replica.is_warm = False
                model.change(**counted)
            try:
                self.journal.append(number, kept, {key: contents[at] for key, at in fresh.items()})
            except BaseException:
                replica.distrust()
                raise
            set_mark(model, backlog.name, number)
            replica.news.value = replica.news_seen = replica.news.value + 1
        total = model.tally.total
        rows = int(total) if total.is_integer() else total
        return {"counted": len(kept.rows), "repeated": len(change.rows) - len(kept.rows), "rows": rows}

    def _fresh(self, keys: list[bytes], contents: list[bytes]) -> dict[bytes, int]:
        """The row of each id that wasn't counted before."""
        known, fresh = self.journal.contents_of(keys), {}
        for at, (key, content) in enumerate(zip(keys, contents, strict=True)):
            if key not in known:
                known[key], fresh[key] = content, at
            elif known[key] != content:
                raise Refusal(
                    409, f"`ids[{at}]` was used before for another row or label, so nothing was changed. Give a new id."
                )
        return fresh

    def fold_if_due(self) -> None:
        backlog, now = self.replica.backlog, time.monotonic()
        if backlog is None or (backlog.folded == backlog.last and self._is_erased):
            self._waiting = None
        elif self._waiting is None or self._waiting[0] != backlog.folded:
            self._waiting = backlog.folded, now
        elif now - self._waiting[1] >= self._rest:
            self._waiting = None
            self.fold()

    def fold(self) -> None:
        """Write the waiting changes into the model's file, then erase them. After a failure they keep waiting."""
        try:
            with self._writing() as backlog:
                start, model = time.monotonic(), self.replica.model
                if backlog.last > backlog.folded:
                    if backlog.continues(model):
                        self._save()
                    else:
                        self._start_over(backlog)
                    self._rest = max(_LEAST_FOLD_SECONDS, _FOLD_REST * (time.monotonic() - start))
                self._is_erased, self._is_failing = self.journal.erase(), False
        except (_Unsettled, InputError, OSError) as error:
            if not self._is_failing and not isinstance(error, _Unsettled):
                log.warning("Changes stay in the journal, since they can't be folded into the model: %s", error)
            self._is_failing = True

    @contextmanager
    def _writing(self) -> Iterator[Backlog]:
        """Hold the locks, with the replica up to date."""
        replica = self.replica
        with self._turn, file.locked(replica.path), replica.updating:
            replica.refresh()
            if replica.file_fault:
                raise _Unsettled(replica.file_fault)
            if replica.backlog is None:
                self.journal.create()
                replica.refresh()
            if replica.backlog is None:
                raise JournalError(replica.journal_fault)
            yield replica.backlog

    def _adopt(self, backlog: Backlog) -> None:
        """Mark a model's file as the one that the journal's next changes belong to."""
        set_mark(self.replica.model, backlog.name, self._start_over(backlog))
        try:
            self._save()
        except BaseException:
            self.replica.distrust()
            raise

    def _start_over(self, backlog: Backlog) -> int:
        if waiting := backlog.last - backlog.folded:
            log.warning(
                "%s was replaced, and %d changes made to the former model go with it.", self.replica.path, waiting
            )
        self._is_erased = False
        return self.journal.start_over(backlog.position(self.replica.model))

    def _save(self) -> None:
        replica = self.replica
        with replica.busy:
            twin = replica.model.copy()  # much quicker than writing it out, and predictions wait only for this
        content = twin.to_bytes()
        with replacing(replica.path) as draft:
            draft.write(content)
            draft.flush()
            os.fsync(draft.fileno())
            stamp = stamp_of_open(draft, content)
            if stamp_of(replica.path) != replica.stamp:  # as late as can be: `cp` and `mv` take no lock
                raise _Unsettled(f"{replica.path} keeps being replaced. Try again.")
        replica.stamp = stamp


def _digest(value: Any) -> bytes:
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=16).digest()
