"""A folder of texts or of mail: one subfolder per class, or no labels at all."""

import os
import warnings
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from tallybayes import limits
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.readers.formats import TABLE_SUFFIXES, is_mail
from tallybayes.readers.rows import batched, well_formed
from tallybayes.readers.stream import Options, Stream, format_suffix, opened, too_big
from tallybayes.readers.values import ORIGIN

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}


def _is_maildir(path: Path) -> bool:
    return (path / "cur").is_dir() and (path / "new").is_dir()


def _entries(path: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(path))  # noqa: PTH208  # names sort far quicker than paths
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the folder's permissions.") from None
    return [path / name for name in names if name[0] != "." and name.lower() not in _CLUTTER]


def _files(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:  # a link may lead back up
        above |= {real}
        for entry in [path / "cur", path / "new"] if _is_maildir(path) else _entries(path):
            yield from _files(entry, above)


class Folder:
    def __init__(self, path: Path, options: Options) -> None:
        self.options = options
        self.position = 0
        entries = [] if _is_maildir(path) else _entries(path)
        self.classes = [entry for entry in entries if entry.is_dir()]
        self.files = [(file, top.name) for top in self.classes or [path] for file in _files(top)]
        self.has_maildir = any(map(_is_maildir, [path, *self.classes]))
        if not self.files:
            raise InputError(f"The folder {path} is empty. Give a folder of texts or mail, with a subfolder per class.")
        if table := next((file for file, _ in self.files if format_suffix(file) in TABLE_SUFFIXES), None):
            raise InputError(
                f"The folder {path} holds a table, {table.name}, where each file should be one text or mail. "
                f"To read tables, name them: {table.parent / ('*' + table.suffix)}."
            )
        if self.classes and (loose := [entry.name for entry in entries if entry.is_file()]):
            warnings.warn(f"{path}: skipped {listed(loose)}, outside the class folders.", DataWarning, stacklevel=2)
        self.size = sum(file.stat().st_size for file, _ in self.files)

    def _holds_mail(self) -> bool:
        if self.options.format:
            return self.options.format == "mail"
        votes = []
        for file, _ in self.files[:: len(self.files) // 20 + 1]:
            with opened(file, self.options) as stream:
                votes.append(is_mail(stream))
        return self.has_maildir or 2 * sum(votes) > len(votes)

    def batches(self) -> Iterator[pa.RecordBatch]:
        names: tuple[str, ...] = ("text",)
        read_rows = _text_rows
        if self._holds_mail():
            from tallybayes.readers import mail

            names, read_rows = mail.COLUMNS, mail.read_rows

        def rows() -> Iterator[tuple[tuple[str, ...], int]]:
            self.position = 0
            for file, label in self.files:
                with opened(file, self.options) as stream:
                    for row in read_rows(stream):
                        yield (*row, well_formed(label)) if self.classes else row, sum(map(len, row))
                    self.position += stream.position

        fields = [(name, pa.string()) for name in ((*names, "label") if self.classes else names)]
        return batched(rows(), pa.schema([pa.field("file", pa.string(), metadata=ORIGIN), *fields]))


def _text_rows(stream: Stream) -> Iterator[tuple[str, ...]]:
    text = b""
    for _, block in stream.text():
        text += block
        if len(text) > limits.TEXT_BYTES:
            raise too_big(stream.name, limits.TEXT_BYTES)
    yield well_formed(stream.name), text.decode()
