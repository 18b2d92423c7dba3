"""Where a result may be written: never over an input."""

from collections.abc import Iterable
from pathlib import Path

from tallybayes.errors import InputError


def check_output(target: Path, inputs: Iterable[str]) -> None:
    """Refuse an output before the work that makes it, not after."""
    if not target.exists():
        if not (folder := target.resolve().parent).is_dir():
            raise InputError(f"Can't write {target}: the folder {folder} doesn't exist. Create it first.")
        return
    if not target.is_file():
        kind = "a folder" if target.is_dir() else "a device or a pipe"
        raise InputError(f"Can't write {target}: it is {kind}. Give the name of a file.")
    for name in inputs:
        source = Path("/dev/stdin" if name == "-" else name)  # standard input may be this very file
        if source.exists() and any(map(source.samefile, [target, *target.resolve().parents])):
            raise InputError(f"Writing {target} would overwrite the input {name}. Give the output another name.")
