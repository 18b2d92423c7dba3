"""Finding a column by the name that a person typed."""

import unicodedata
from collections.abc import Sequence


def loosely(name: str) -> str:
    """A name without the differences that people don't mean: case, width, and outer or doubled spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def find_column(wanted: str, names: Sequence[str]) -> str | None:
    """The column called `wanted`, or the only one that differs from it just in case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if loosely(name) == loosely(wanted)]
    return alike[0] if len(alike) == 1 else None
