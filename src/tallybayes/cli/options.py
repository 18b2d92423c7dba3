"""The arguments and options that commands share."""

import functools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

import click

from tallybayes.cli.waiting import compiling_all_at_once
from tallybayes.errors import InputError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_PAIR = re.compile(r"(.+?)=\s*([^,=]+?)\s*(?:,|$)")


class Option(click.Option):
    section = "Options"


class Command(click.Command):
    """A command that uses a model. Its help lists the options by section."""

    def invoke(self, ctx: click.Context) -> Any:
        with compiling_all_at_once():
            return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "section", "Options")].append(record)
        for title in sorted(sections, key=lambda title: title != "Options"):
            with formatter.section(title):
                formatter.write_dl(sections[title])


command = functools.partial(click.command, cls=Command)


def option(*names: str, **settings: Any) -> Callable[[], Option]:
    return lambda: Option(names, **settings)


def bundle(name: str, section: str, *options: Callable[[], Option]) -> Decorator:
    """Options that reach a command as one dict, called `name`, of those that were given."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        made = [make() for make in options]
        for one in made:
            one.section = section

        @functools.wraps(function)
        def bundled(**values: Any) -> Any:
            taken = {one.name: values.pop(str(one.name)) for one in made}
            return function(**values, **{name: {key: value for key, value in taken.items() if value not in (None, ())}})

        vars(bundled)["__click_params__"] = [*vars(function).get("__click_params__", []), *reversed(made)]
        return bundled

    return decorate


def number(text: str) -> float:
    """`0.95` or `95%`."""
    try:
        return float(text.removesuffix("%")) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"{text!r} isn't a number. Give one such as 0.95 or 95%.") from None


def numbers_by_name(flag: str, values: Iterable[str]) -> dict[str, float]:
    """From `spam=0.2,ham=0.8`, or the same over several flags."""
    pairs: dict[str, float] = {}
    for value in values:
        if not value or _PAIR.sub("", value):
            raise InputError(f"{flag} is {value!r}. Give a name, an equals sign and a number, as in spam=0.9.")
        pairs |= {name.strip(): number(amount) for name, amount in _PAIR.findall(value)}
    return pairs


def word_or_numbers(flag: str, values: tuple[str, ...]) -> str | dict[str, float] | None:
    return values[0] if len(values) == 1 and "=" not in values[0] else numbers_by_name(flag, values) or None


model_file = click.argument("model_path", metavar="MODEL")
inputs = click.argument("data", nargs=-1, required=True)
optional_inputs = click.argument("data", nargs=-1)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
jobs = click.option("-j", "--jobs", type=int, metavar="N", help="Threads to use.  [default: every core]")
language = click.option("--language", type=click.Choice(["en", "zh"]), default="en", help="English or Chinese wording.")
priors = click.option(
    "--priors",
    multiple=True,
    metavar="LABEL=SHARE,...",
    help="Each class's share of the rows to come; or learnt, smoothed or uniform.",
)
reading = bundle(
    "reading",
    "Reading (worked out from each input unless given)",
    option("--format", metavar="NAME", help="csv, tsv, lines, excel, jsonl, parquet, fasttext or mail."),
    option("--encoding", metavar="NAME", help="Such as utf-8, gb18030 or shift_jis."),
    option("--delimiter", metavar="TEXT", help="What separates cells, such as ';' or tab."),
    option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    option("--sheet", metavar="NAME", help="An Excel sheet's name, or its number from 1."),
)
_TARGET = option("-t", "--target", metavar="COLUMN", help="The column of labels.  [default: as in training, or label]")
_LABEL = option(
    "--label",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="The class of every row; or repeat it, once for each input.",
)
_SEPARATOR = option("--separator", metavar="TEXT", help="What separates several labels in one cell.")
_WEIGHTS = option("--weights", metavar="COLUMN", help="The column of the rows' weights.")
_GROUPS = option("--groups", metavar="COLUMN", help="A column, such as the author, whose rows are held out together.")
roles = bundle("roles", "Labels", _TARGET, _LABEL, _SEPARATOR, _WEIGHTS, _GROUPS)
ungrouped_roles = bundle("roles", "Labels", _TARGET, _LABEL, _SEPARATOR, _WEIGHTS)
