"""One sentence of the diagnosis, with its remedy."""

from dataclasses import dataclass, field
from typing import Any

Words = tuple[str, str]  # in English and in Chinese
LEVELS = PROBLEM, NOTE, FINE = "problem", "note", "fine"


@dataclass(frozen=True)
class Finding:
    check: str
    level: str
    text: Words
    remedy: Words = ("", "")
    rows: list[int] = field(default_factory=list)  # some that show it, counted from 1

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


def cut(value: Any, most: int = 60) -> str:
    text = str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def quoted(value: Any) -> str:
    return f"“{cut(value)}”"


def rows_of(count: float) -> str:
    return "1 row" if round(count) == 1 else f"{count:,.0f} rows"
