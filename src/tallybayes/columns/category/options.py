"""`Category`: a column whose values are names."""

from dataclasses import dataclass

from tallybayes.errors import InputError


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


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if not hasattr(value, "__index__") or not least <= value.__index__() <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
    return value.__index__()


def check_title(title: object) -> None:
    if not isinstance(title, str | None):
        raise InputError(f"title is {title!r}. Give a string, or None for the column's own name.")


def brief(options: object) -> str:
    """A call that makes these options, naming only those that were changed."""
    usual = vars(type(options)())
    changed = [f"{name}={value!r}" for name, value in vars(options).items() if value != usual[name]]
    return f"{type(options).__name__}({', '.join(changed)})"
