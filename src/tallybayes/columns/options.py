"""What the options of several kinds of column share."""

from typing import Any

from tallybayes.errors import InputError


def whole_number(name: str, value: object, least: int, most: int) -> int:
    if not hasattr(value, "__index__") or not least <= value.__index__() <= most:
        raise InputError(f"{name} is {value!r}. Give a whole number from {least} to {most:,}.")
    return value.__index__()


def check_title(title: object) -> None:
    if not isinstance(title, str | None):
        raise InputError(f"title is {title!r}. Give a string, or None for the column's own name.")


def changed(options: object) -> dict[str, Any]:
    """The options that differ from their defaults."""
    usual = vars(type(options)())
    return {name: value for name, value in vars(options).items() if value != usual[name]}


def brief(options: object) -> str:
    """A call that makes these options."""
    return f"{type(options).__name__}({', '.join(f'{name}={value!r}' for name, value in changed(options).items())})"
