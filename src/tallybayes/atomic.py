"""Replacing a file so that a crash or a full disk leaves the old one or the new one."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tallybayes.errors import InputError


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only when the block ends without an error."""
    target = Path(path).resolve()  # a link keeps pointing at the file
    if not target.parent.is_dir():
        raise InputError(f"Can't write {path}: the folder {target.parent} doesn't exist. Create it first.")
    if target.is_dir():
        raise InputError(f"Can't write {path}: it is a folder. Give the name of a file.")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # a private file stays private
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    if os.name == "posix":  # the new name is durable only once its folder is
        folder = os.open(target.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
