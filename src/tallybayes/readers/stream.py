"""One open input: its bytes, unzipped, and its text as UTF-8."""

import codecs
import gzip
import io
import math
import os
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.readers.arrays import one_string

BATCH_BYTES = 16 * limits.MB
HEAD_BYTES = limits.MB
ENCODINGS = ["utf_8", "gb18030", "big5", "cp1252"]


@dataclass(frozen=True)
class Options:
    """What the caller says about the inputs; None leaves it to the reader."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    sheet: str | int | None = None
    expect: tuple[str, ...] = ()


def encoding_of(data: bytes) -> str:
    """The encoding of whole lines of text that don't declare one."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if data.isascii():
        return "utf-8"
    from charset_normalizer import from_bytes

    telling = b"\n".join(islice((line for line in data.splitlines() if not line.isascii()), 30))
    # Spam is messy in its true encoding too, so none is ruled out for mess, and UTF-8 is seldom valid by chance.
    matches = from_bytes(telling, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    best = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset, default=None)
    return codecs.lookup(best.encoding).name if best else "utf-8"


def too_big(what: str, limit: int) -> InputError:
    return InputError(f"{what} is over the limit of {limit // limits.MB} MB. Shorten it or leave it out.")


def count_lines(text: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))) or text.count(b"\r")


def format_suffix(path: Path) -> str:
    """The suffix that names a file's format: `.csv` for `a.CSV.gz`."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))[1]  # noqa: PTH122  # a Path for each file is slow


class Stream:
    """An input whose `head` can be looked at before it is read, even from a pipe."""

    def __init__(self, path: Path | None, options: Options, closing: ExitStack) -> None:
        self.name = str(path or "standard input")
        self.suffix = format_suffix(path) if path else ""
        self.options = options
        self._closing = closing
        if path:
            self._raw = closing.enter_context(path.open("rb"))
        else:
            self._raw = io.BufferedReader(sys.stdin.buffer)  # type: ignore[arg-type]
            closing.callback(self._raw.detach)
        self._rewinds = path is not None and self._raw.seekable()
        self._file: Any = gzip.GzipFile(fileobj=self._raw) if self._raw.peek(2)[:2] == b"\x1f\x8b" else self._raw
        self.head: bytes = self._file.read(HEAD_BYTES)

    @property
    def position(self) -> int:
        return self._raw.tell() if self._raw.seekable() else 0

    def rewound(self) -> Any:
        """The file at its start, for formats that seek or read twice. A pipe is first copied to disk."""
        if not self._rewinds:
            copy = self._closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            copy.writelines(self.blocks())
            self._file, self._rewinds = copy, True
        self._file.seek(0)
        return self._file

    def blocks(self) -> Iterator[bytes]:
        if len(self.head) < min(HEAD_BYTES, BATCH_BYTES):  # the whole of a small file, as a folder has thousands
            yield self.head
            return
        block = self.rewound().read(BATCH_BYTES) if self._rewinds else self.head
        while block:
            yield block
            block = self._file.read(BATCH_BYTES)

    @cached_property
    def encoding(self) -> str:
        lines = self.head if len(self.head) < HEAD_BYTES else self.head[: self.head.rfind(b"\n") + 1] or self.head
        return codecs.lookup(self.options.encoding or encoding_of(lines)).name

    @cached_property
    def head_text(self) -> str:
        return self.head.decode(self.encoding, "replace").removeprefix("\ufeff")

    def text(self) -> Iterator[tuple[int, bytes]]:
        """Blocks of whole lines as valid UTF-8, each with the number of its first line."""
        line, rest = 1, b""
        blocks = self.blocks()
        if self.encoding != "utf-8":
            blocks = (text.encode() for text in codecs.iterdecode(blocks, self.encoding))
        try:
            for block in blocks:
                end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
                if end:
                    lines = b"".join((rest, memoryview(block)[:end]))
                    yield line, _validated(_unmarked(lines))
                    line, rest = line + count_lines(lines), b""
                rest += block[end:]
                if len(rest) > limits.ROW_BYTES:
                    raise too_big(f"{self.name}, line {line}", limits.ROW_BYTES)
            if rest:
                yield line, _validated(_unmarked(rest))
        except UnicodeDecodeError as error:
            line += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{self.name}, line {line}: this is not {self.encoding} text. "
                "Give the file's encoding, such as --encoding gb18030, or save it as UTF-8."
            ) from None


def lines_in(block: bytes, first: int) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank, with their numbers."""
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(block), "utf-8"), first):
        if text := line.strip():
            yield number, text


def _unmarked(lines: bytes) -> bytes:
    """Files that were joined end to end have a BOM where each began."""
    return lines.removeprefix(codecs.BOM_UTF8).replace(b"\n" + codecs.BOM_UTF8, b"\n") if b"\xef" in lines else lines


def _validated(text: bytes) -> bytes:
    if text.isascii():
        return text
    # Arrow checks UTF-8 without building a string or holding the GIL; Python then says where it fails.
    try:
        one_string(text).validate(full=True)
    except pa.ArrowInvalid:
        text.decode()
    return text


@contextmanager
def opened(path: Path | None, options: Options) -> Iterator[Stream]:
    """The file at `path`, or standard input for None."""
    name = path or "standard input"
    try:
        with ExitStack() as closing:
            yield Stream(path, options, closing)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy or download it again.") from None
    except OSError as error:
        raise InputError(f"Can't read {name}: {error.strerror or error}. Check the file and its permissions.") from None
