"""`Category`: a column whose values are names."""

from dataclasses import dataclass

from tallybayes.columns.options import brief, check_title, whole_number


@dataclass(frozen=True, kw_only=True)
class Category:
    """A column of categories, such as a region, a code or a boolean. docs/tables.md explains each option.

    max_levels : how many categories are counted apart; past it they share counts by a hash, and lose their names
    title      : the column's name in explanations
    """

    max_levels: int = 200_000
    title: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "max_levels", whole_number("max_levels", self.max_levels, 2, 1 << 23))
        check_title(self.title)

    def __repr__(self) -> str:
        return brief(self)
