"""`Date`: which parts of a date or a moment are evidence."""

from collections.abc import Iterable
from dataclasses import dataclass

from tallybayes.columns.options import brief, check_title
from tallybayes.errors import InputError, listed

PARTS = ("date", "month", "weekday", "hour")
ORDERS = ("dmy", "mdy")


@dataclass(frozen=True, kw_only=True)
class Date:
    """A column of dates or moments. One with a time zone is read in UTC. See docs/tables.md.

    parts : any of "date" (earlier or later), "month", "weekday" and "hour"
    order : "dmy" or "mdy", for strings such as 05/03/2024
    title : the column's name in explanations
    """

    parts: str | Iterable[str] = PARTS
    order: str | None = None
    title: str | None = None

    def __post_init__(self) -> None:
        given = (
            [self.parts] if isinstance(self.parts, str) or not isinstance(self.parts, Iterable) else list(self.parts)
        )
        if not given or any(part not in PARTS for part in given):
            raise InputError(f"parts is {self.parts!r}. Choose some of: {listed(PARTS)}.")
        object.__setattr__(self, "parts", tuple(part for part in PARTS if part in given))
        if self.order not in (None, *ORDERS):
            raise InputError(f"order can't be {self.order!r}. Choose from: {listed(ORDERS)}.")
        check_title(self.title)

    def __repr__(self) -> str:
        return brief(self)
