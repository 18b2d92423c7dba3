"""The model file's container: a mark, a version, a checksum, then JSON and arrays. See docs/model-file.md."""

import glob
import json
import os
import struct
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from tallybayes.atomic import replacing
from tallybayes.columns.base import Arrays
from tallybayes.columns.narrow import Narrow
from tallybayes.errors import InputError

PathLike = str | os.PathLike[str]
FORMAT_VERSION = 2
_MARK = b"\x89TALLY\r\n"
_HEAD = struct.Struct("<8sQQ")  # mark, version, XXH3 of the rest
Parts = list[bytes | memoryview]  # a file's content, in order
# The arrays are in the safetensors format. Its library would copy them twice on the way in, and twice on the way out.
_LENGTH = struct.Struct("<Q")
_TYPES = {
    f"{kind}{8 * size}".upper(): np.dtype(f"<{kind}{size}") for kind in "uif" for size in (1, 2, 4, 8)[kind == "f" :]
}
_TYPE_NAMES = {dtype: name for name, dtype in _TYPES.items()}


def pack(description: dict[str, Any], arrays: Arrays) -> Parts:
    """The parts share no memory with a model, so they can be written while it changes."""
    stored, shifts = {}, {}
    for name, array in arrays.items():
        if isinstance(array, Narrow) or array.dtype.kind in "iu":
            narrow = Narrow.of(array)
            stored[name], shifts[name] = narrow.values, narrow.shift
        else:
            stored[name] = np.array(array, order="C")
    text = json.dumps({**description, "shifts": shifts}, allow_nan=False, separators=(",", ":"))
    stored["json"] = np.frombuffer(text.encode(), np.uint8)
    index, body, end = {}, Parts(), 0
    for name in sorted(stored, key=lambda name: (-stored[name].itemsize, name)):  # so that each is aligned
        array = stored[name]
        offsets = [end, end := end + array.nbytes]
        index[name] = {"dtype": _TYPE_NAMES[array.dtype], "shape": array.shape, "data_offsets": offsets}
        body.append(array.reshape(-1).view(np.uint8).data)
    header = json.dumps(index, separators=(",", ":")).encode()
    header += b" " * (-len(header) % 8)
    body.insert(0, _LENGTH.pack(len(header)) + header)
    checksum = xxhash.xxh3_64()
    for part in body:
        checksum.update(part)
    return [_HEAD.pack(_MARK, FORMAT_VERSION, checksum.intdigest()), *body]


@contextmanager
def unpacked(content: bytes | memoryview, name: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """A file's description and arrays, with whole numbers as `Narrow`. What the block finds wrong is called damage."""
    _check_head(bytes(content[: _HEAD.size]), name)
    body = memoryview(content)[_HEAD.size :]
    if _HEAD.unpack_from(content)[2] != xxhash.xxh3_64_intdigest(body):
        raise InputError(f"{name} was cut short or altered: its checksum is wrong. Restore a copy, or train it again.")
    try:
        arrays = _arrays_in(body)
        description = json.loads(arrays.pop("json").tobytes())
        for key, array in arrays.items():
            arrays[key] = Narrow(array, description["shifts"][key]) if array.dtype.kind in "iu" else array.copy()
        yield description, arrays
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError, struct.error) as error:
        raise InputError(f"{name} is damaged ({error!s:.200}). Restore a copy, or train it again.") from error


def _arrays_in(body: memoryview) -> Arrays:
    start = _LENGTH.size + _LENGTH.unpack_from(body)[0]
    index, arrays = json.loads(bytes(body[_LENGTH.size : start])), {}
    for name, entry in sorted(index.items(), key=lambda item: item[1]["data_offsets"]):
        first, end = entry["data_offsets"]  # each array is taken from where the last ended, so none is there twice
        if end < first:
            raise ValueError("an array ends before it starts")
        own = body[start : (start := start + end - first)]
        arrays[name] = np.require(np.frombuffer(own, _TYPES[entry["dtype"]]).reshape(entry["shape"]), None, "A")
    return arrays


def _check_head(head: bytes, name: str) -> None:
    if not head.startswith(_MARK):
        raise InputError(f"{name} isn't a tallybayes model. Give a file that `train` or `save` wrote.")
    if len(head) < _HEAD.size:
        raise InputError(f"{name} was cut short. Restore a copy, or train it again.")
    if not 1 <= (version := _HEAD.unpack_from(head)[1]) <= FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this tallybayes reads up to {FORMAT_VERSION}. "
            "Upgrade tallybayes; if it is up to date, the file was altered."
        )


def read(path: PathLike) -> memoryview:
    try:
        with Path(path).open("rb", buffering=0) as file:
            _check_head(file.read(_HEAD.size), str(path))  # a foreign file may be huge
            file.seek(0)
            return np.fromfile(file, np.uint8).data  # NumPy asks for large pages, which are quicker to fill
    except OSError as error:
        raise InputError(f"Can't read the model {path}: {error.strerror}. Check its name, or train one.") from error


def write(path: PathLike, parts: Iterable[bytes | memoryview]) -> None:
    target = Path(path).resolve()
    with locked(path):
        # A writer that was killed left its draft, which may hold terms that have since been forgotten.
        for draft in (
            target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part") if target.is_file() else ()
        ):
            with suppress(OSError):
                draft.unlink()
        with replacing(path) as file:
            file.writelines(parts)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Keep other writers of an existing model file waiting. A thread that holds the lock may take it again."""
    target = Path(path).resolve()
    if not target.is_file():
        yield
        return
    from filelock import FileLock

    with FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True):
        yield
