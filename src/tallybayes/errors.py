"""The one error that bad input raises, and the one warning that carries advice."""

from collections.abc import Iterable
from itertools import islice


class InputError(ValueError):
    """Input that can't be used. The message names the cause, then the remedy."""


class DataWarning(UserWarning):
    """Something in the data that its owner should know. The command line prints it as a note."""


def listed(values: Iterable[object], most: int = 12) -> str:
    """The values, quoted and cut short, for a message."""
    shown = [repr(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")
