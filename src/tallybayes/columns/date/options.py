"""`Date`: which parts of a date or a moment are evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from tallybayes.columns.category.options import brief, check_title
from tallybayes.errors import InputError, listed

PARTS = ("date", "month", "weekday", "hour")


@dataclass(frozen=True, kw_only=True)
class Date:
    """A column of dates or moments. One with a time zone is read in UTC. See docs/tables.md.

    parts : any of "date" (earlier or later), "month", "weekday" and "hour"
    title : the column's name in explanations
    """

    parts: str | Iterable[str] = PARTS
    title: str | None = None

    def __post_init__(self) -> None:
        given = (
            [self.parts] if isinstance(self.parts, str) or not isinstance(self.parts, Iterable) else list(self.parts)
        )
        if not given or any(part not in PARTS for part in given):
            raise InputError(f"parts is {self.parts!r}. Choose some of: {listed(PARTS)}.")
        object.__setattr__(self, "parts", tuple(part for part in PARTS if part in given))
        check_title(self.title)

    def __repr__(self) -> str:
        return brief(self)
