"""The model file's container: a mark, a version, a checksum, then JSON and arrays. See docs/model-file.md."""

import glob
import json
import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import xxhash

from tallybayes.atomic import replacing
from tallybayes.columns.base import Arrays
from tallybayes.errors import InputError

PathLike = str | os.PathLike[str]
FORMAT_VERSION = 1
_MARK = b"\x89TALLY\r\n"
_HEAD = struct.Struct("<8sQQ")  # mark, version, XXH3 of the rest


def pack(description: dict[str, Any], arrays: Arrays) -> bytes:
    narrowed, shifts = {}, {}
    for name, array in arrays.items():
        if array.dtype.kind in "iu":
            array, shifts[name] = _narrowed(array)
        narrowed[name] = np.ascontiguousarray(array)
    text = json.dumps({**description, "shifts": shifts}, allow_nan=False, separators=(",", ":"))
    body = safetensors.numpy.save(narrowed | {"json": np.frombuffer(text.encode(), np.uint8)})
    return _HEAD.pack(_MARK, FORMAT_VERSION, xxhash.xxh3_64_intdigest(body)) + body


def _narrowed(array: np.ndarray) -> tuple[np.ndarray, int]:
    """Whole numbers without the low zero bits that they all have, in the least type that holds them."""
    bits = int(np.bitwise_or.reduce(array, axis=None))
    if bits < 0:
        return array.astype(np.int64, copy=False), 0
    shift = (bits & -bits).bit_length() - 1 if bits else 0
    narrow = np.empty(array.shape, np.min_scalar_type(bits >> shift))
    return np.right_shift(array, shift, out=narrow, casting="unsafe"), shift


@contextmanager
def unpacked(content: bytes, name: str) -> Iterator[tuple[dict[str, Any], Arrays]]:
    """A file's description and arrays, with whole numbers as int64. What the block finds wrong is called damage."""
    _check_head(content, name)
    body = content[_HEAD.size :]
    if _HEAD.unpack_from(content)[2] != xxhash.xxh3_64_intdigest(body):
        raise InputError(f"{name} was cut short or altered: its checksum is wrong. Restore a copy, or train it again.")
    try:
        arrays = safetensors.numpy.load(body)
        description = json.loads(arrays.pop("json").tobytes())
        for key, array in arrays.items():
            if array.dtype.kind in "iu":
                arrays[key] = np.left_shift(array, description["shifts"][key], dtype=np.int64, casting="unsafe")
        yield description, arrays
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
        safetensors.SafetensorError,
    ) as error:
        raise InputError(f"{name} is damaged ({error!s:.200}). Restore a copy, or train it again.") from error


def _check_head(head: bytes, name: str) -> None:
    if not head.startswith(_MARK):
        raise InputError(f"{name} isn't a tallybayes model. Give a file that `train` or `save` wrote.")
    if len(head) < _HEAD.size:
        raise InputError(f"{name} was cut short. Restore a copy, or train it again.")
    if (version := _HEAD.unpack_from(head)[1]) != FORMAT_VERSION:
        raise InputError(
            f"{name} has format version {version}, and this tallybayes reads version {FORMAT_VERSION}. "
            "Upgrade tallybayes; if it is up to date, the file was altered."
        )


def read(path: PathLike) -> bytes:
    try:
        with Path(path).open("rb", buffering=0) as file:
            _check_head(file.read(_HEAD.size), str(path))  # a foreign file may be huge
            file.seek(0)
            return file.readall()
    except OSError as error:
        raise InputError(f"Can't read the model {path}: {error.strerror}. Check its name, or train one.") from error


def write(path: PathLike, content: bytes) -> None:
    target = Path(path).resolve()
    with locked(path):
        # A writer that was killed left its draft, which may hold terms that have since been forgotten.
        for draft in (
            target.parent.glob(f".{glob.escape(target.name)}.{'[0-9a-f]' * 8}.part") if target.is_file() else ()
        ):
            with suppress(OSError):
                draft.unlink()
        with replacing(path) as file:
            file.write(content)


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
