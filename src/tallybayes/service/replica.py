"""One worker's copy of the model, kept equal to the model's file plus its journal."""

import logging
import os
import threading
from pathlib import Path
from typing import Any, BinaryIO

from tallybayes.errors import InputError
from tallybayes.model import file, storage
from tallybayes.model.journal import Backlog, Journal, JournalError, mark_of
from tallybayes.model.model import Model
from tallybayes.service.warming import warm

log = logging.getLogger("tallybayes")

Stamp = tuple[bytes, int, int] | None


def stamp_of(path: str) -> Stamp:
    """What tells one version of a model's file from another: its head holds a checksum."""
    try:
        with Path(path).open("rb", buffering=0) as opened:
            return stamp_of_open(opened, opened.read(64))
    except OSError:
        return None


def stamp_of_open(opened: BinaryIO, content: bytes) -> Stamp:
    status = os.fstat(opened.fileno())
    return content[:64], status.st_size, status.st_mtime_ns


class Replica:
    """Locks are taken in this order: the file's, `updating`, `busy`."""

    def __init__(self, path: str, news: Any, *, learns: bool) -> None:
        self.path, self.learns, self.journal = path, learns, Journal(path)
        self.news, self.news_seen = news, news.value  # a number that all workers share, and each change raises
        self.updating = threading.RLock()  # to use the journal, or to bring the model forward
        self.busy = threading.Lock()  # to use the model; the event loop never waits for it
        self.is_warm = False  # the first prediction after a change may derive weights at length
        self.backlog: Backlog | None = None
        self.file_fault: str | None = None
        self.journal_fault: str | None = None
        self.model, self.stamp = self._load()

    @property
    def is_behind(self) -> bool:
        """Whether another worker has acknowledged a change that this one hasn't looked for."""
        return self.news.value != self.news_seen

    def distrust(self) -> None:
        """The model has a change that wasn't saved, so the next refresh must load it again."""
        self.stamp = b"", -1, -1

    def refresh(self) -> None:
        """Take up what others have written. If that can't be read, keep what there is."""
        with self.updating:
            news = self.news.value
            self._read_journal(after=mark_of(self.model)[1])
            if (stamp := stamp_of(self.path)) != self.stamp:
                self._reload(stamp)
            elif self.backlog and self.backlog.changes:
                with self.busy:
                    self.is_warm = False
                    self.backlog.replay(self.model)
            self.news_seen = news

    def _reload(self, stamp: Stamp) -> None:
        try:
            model, self.stamp = self._load()
        except InputError as error:
            if self.file_fault is None:
                # The cause may quote the file, which holds words of its rows.
                log.warning("%s can't be read as a model, so the last good one stays in service.", self.path)
            self.stamp, self.file_fault = stamp, str(error)
            return
        with self.busy:
            self.model, self.file_fault = model, None

    def _load(self) -> tuple[Model, Stamp]:
        self._read_journal()  # first, so that a fold in between can only make the file newer
        stamp = stamp_of(self.path)
        model = Model(storage.from_bytes(file.read(self.path), self.path))
        if self.backlog:
            self.backlog.replay(model)
        warm(model, learns=self.learns)
        return model, stamp

    def _read_journal(self, after: int = 0) -> None:
        try:
            self.backlog, self.journal_fault = self.journal.backlog(after), None
        except JournalError as error:
            if self.journal_fault is None and not self.learns:
                log.warning("%s The model may lack another service's latest changes.", error)
            self.backlog, self.journal_fault = None, str(error)
