"""Changes that a service has acknowledged and a model's file doesn't hold yet. docs/service.md has the format.

A model's metadata carries a *mark*: the name of a journal, and the number of the last of its changes that the model
holds. So whoever reads both counts each change once, whenever either was last written.
"""

import json
import secrets
import sqlite3
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallybayes.errors import DataWarning, InputError
from tallybayes.model.batch import Examples
from tallybayes.model.file import PathLike

if TYPE_CHECKING:
    from tallybayes.model.model import Model
    from tallybayes.model.tally import Tally

FORMAT_VERSION = 1
MARK = "journal"
_APPLICATION_ID = int.from_bytes(b"TALY")
_SCHEMA = (
    "CREATE TABLE state (name TEXT NOT NULL, folded INTEGER NOT NULL, last INTEGER NOT NULL)",
    "CREATE TABLE changes (number INTEGER PRIMARY KEY, change TEXT NOT NULL)",
    "CREATE TABLE ids (id BLOB PRIMARY KEY, content BLOB NOT NULL, number INTEGER NOT NULL) WITHOUT ROWID",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class JournalError(InputError):
    """The journal can't be read or written."""


@dataclass(frozen=True)
class Change:
    """Rows, with the labels to learn them under, or to forget them under, or both as one step."""

    rows: list[Any]
    learn: list[Any] | None = None
    forget: list[Any] | None = None

    def only(self, kept: Sequence[int]) -> "Change":
        parts: list[Any] = [part and [part[at] for at in kept] for part in vars(self).values()]
        return Change(*parts)

    def counted(self, model: "Model") -> dict[str, "Tally"]:
        """The arguments of `model.change`."""
        sides = {"learn": self.learn, "forget": self.forget}
        return {side: model.count(Examples(self.rows, labels)) for side, labels in sides.items() if labels is not None}


@dataclass(frozen=True)
class Backlog:
    """The journal at one moment. Changes up to `folded` are erased, and those from there to `last` are waiting."""

    name: str
    folded: int
    last: int
    changes: list[tuple[int, str]]

    def position(self, model: "Model") -> int:
        """The last of this journal's changes that the model holds: 0 unless it bears this journal's mark."""
        name, number = mark_of(model)
        return number if name == self.name else 0

    def continues(self, model: "Model") -> bool:
        """Whether the waiting changes were made to this model, and not to a newer one or another."""
        return self.folded <= self.position(model) <= self.last

    def replay(self, model: "Model") -> None:
        for number, change in self.changes if self.continues(model) else ():
            if number > self.position(model):
                try:
                    model.change(**Change(**json.loads(change)).counted(model))
                except InputError:  # its message may quote the rows
                    message = f"Change {number} of the journal no longer fits the model, and was left out."
                    warnings.warn(message, DataWarning, stacklevel=2)
                set_mark(model, self.name, number)


def mark_of(model: "Model") -> tuple[str | None, int]:
    match model.metadata.get(MARK):
        case [str(name), int(number)]:
            return name, number
    return None, 0


def set_mark(model: "Model", name: str, number: int) -> None:
    model.metadata[MARK] = [name, number]


def journal_path(model_path: PathLike) -> Path:
    target = Path(model_path).resolve()
    return target.with_name(f"{target.name}.journal")


def read_backlog(model_path: PathLike) -> Backlog | None:
    """Call this *before* reading the model's file: then a fold in between can only make the file newer."""
    try:
        with closing(Journal(model_path)) as journal:
            return journal.backlog()
    except JournalError as error:
        warnings.warn(f"{error} The model may lack a service's latest changes.", DataWarning, stacklevel=3)
        return None


class Journal:
    """One thread at a time may use it. Whoever writes must hold the model file's lock."""

    def __init__(self, model_path: PathLike) -> None:
        self._model_path = model_path
        self._connection: sqlite3.Connection | None = None
        self._opened: tuple[Path, int] | None = None

    def create(self) -> None:
        """Make the journal if there is none, and get it ready for quick writes."""
        path = journal_path(self._model_path)
        with self._explained():
            with suppress(FileExistsError):
                path.touch(0o600, exist_ok=False)  # SQLite's side files copy this mode
            with self._transaction("IMMEDIATE") as database:
                if self._is_blank(database):
                    for statement in _SCHEMA:
                        database.execute(statement)
                    database.execute("INSERT INTO state VALUES (?, 1, 1)", [secrets.token_hex(8)])
            database.execute("PRAGMA journal_mode = WAL")

    def backlog(self, after: int = 0) -> Backlog | None:
        """With the changes past a number. None if there is no journal."""
        with self._explained():
            if not journal_path(self._model_path).exists():
                return None
        with self._transaction() as database:
            if self._is_blank(database):
                return None
            name, folded, last = database.execute("SELECT name, folded, last FROM state").fetchone()
            changes = database.execute("SELECT number, change FROM changes WHERE number > ? ORDER BY number", [after])
            return Backlog(name, folded, last, changes.fetchall())

    def contents_of(self, ids: Iterable[bytes]) -> dict[bytes, bytes]:
        """For those ids that were counted, the hash of what they stood for."""
        with self._transaction() as database:
            found = (database.execute("SELECT id, content FROM ids WHERE id = ?", [key]).fetchone() for key in ids)
            return dict(filter(None, found))

    def append(self, number: int, change: Change, ids: Mapping[bytes, bytes]) -> None:
        """The change is on the disk when this returns."""
        with self._transaction("IMMEDIATE") as database:
            if not database.execute("UPDATE state SET last = ?1 WHERE last = ?1 - 1", [number]).rowcount:
                raise sqlite3.IntegrityError("another program wrote to it without the lock")
            database.execute("INSERT INTO changes VALUES (?, ?)", [number, json.dumps(vars(change))])
            database.executemany("INSERT INTO ids VALUES (?, ?, ?)", [(*pair, number) for pair in ids.items()])

    def erase(self) -> bool:
        """Drop all changes, now that the model's file holds them. False if a reader kept their text on the disk."""
        with self._transaction("IMMEDIATE") as database:
            database.execute("DELETE FROM changes")
            database.execute("UPDATE state SET folded = last")
        with self._explained():
            is_busy, _, _ = database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_busy

    def start_over(self, position: int) -> int:
        """Go on from a model that holds the changes up to `position` alone. Returns the number to mark it with."""
        with self._transaction("IMMEDIATE") as database:
            database.execute("DELETE FROM changes")
            database.execute("DELETE FROM ids WHERE number > ?", [position])
            # Skipping a number puts every copy of the former model behind the journal.
            database.execute("UPDATE state SET folded = max(last, ?1) + 1, last = max(last, ?1) + 1", [position])
            return database.execute("SELECT last FROM state").fetchone()[0]

    def put_away(self) -> None:
        """Close it as one file that a read-only folder can serve, unless another program still has it open."""
        with suppress(sqlite3.Error, OSError):
            self._connected().execute("PRAGMA busy_timeout = 0")
            self._connected().execute("PRAGMA journal_mode = DELETE")
        self.close()

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _connected(self) -> sqlite3.Connection:
        path = journal_path(self._model_path)
        opened = path, path.stat().st_ino  # a link to the model may now lead elsewhere
        if self._connection is None or opened != self._opened:
            self.close()
            address = f"{path.as_uri()}?mode=rw"
            database = sqlite3.connect(address, uri=True, isolation_level=None, check_same_thread=False)
            database.executescript("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON")
            self._connection, self._opened = database, opened
        return self._connection

    @contextmanager
    def _transaction(self, kind: str = "DEFERRED") -> Iterator[sqlite3.Connection]:
        with self._explained(), self._connected() as database:
            database.execute(f"BEGIN {kind}")
            yield database

    def _is_blank(self, database: sqlite3.Connection) -> bool:
        """Refuses anything but a journal of this version, or an empty file."""
        names = ("application_id", "user_version", "schema_version")
        application, version, edits = (database.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        if edits and application != _APPLICATION_ID:
            raise sqlite3.DatabaseError("it is another program's database")
        if edits and version != FORMAT_VERSION:
            raise JournalError(
                f"{journal_path(self._model_path)} has format version {version}, and this tallybayes reads version "
                f"{FORMAT_VERSION}. Upgrade tallybayes."
            )
        return not edits

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise JournalError(
                f"Can't use the journal {journal_path(self._model_path)}: {getattr(error, 'strerror', error)}. "
                "Check its owner, its folder's permissions and the free space; if it is damaged, move it away."
            ) from error
