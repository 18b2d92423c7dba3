"""The options of a new model, as flags."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Any

from tallybayes.cli.options import bundle, number, numbers_by_name, option, word_or_numbers
from tallybayes.errors import InputError, listed
from tallybayes.names import find_column

if TYPE_CHECKING:
    from tallybayes.model import Examples, Settings

_REPEATED: dict[str, Any] = {"multiple": True}
_FLAG: dict[str, Any] = {"is_flag": True, "default": None}

method = bundle(
    "method",
    "Method",
    option("--variant", metavar="NAME", help="auto, multinomial, complement, bernoulli, gaussian or categorical."),
    option("--alpha", type=float, metavar="NUMBER", help="The smoothing; 1 for the textbook variants."),
    option("--tune/--no-tune", default=None, help="Tune and calibrate, or keep the built-in mix."),
    option("--refine", **_FLAG, help="A little more accurate, but it can't forget or merge."),
    option("--priors", **_REPEATED, metavar="LABEL=SHARE,...", help="Or learnt, smoothed or uniform."),
    option("--class-weight", **_REPEATED, metavar="LABEL=WEIGHT,...", help="Or balanced."),
)
columns = bundle(
    "columns",
    "Columns (each may be repeated)",
    option("--use", **_REPEATED, metavar="COLUMN,...", help="Learn from these columns only."),
    option("--ignore", **_REPEATED, metavar="COLUMN,...", help="Leave these columns out."),
    option("--kind", **_REPEATED, metavar="COLUMN=KIND", help="text, category, number or date."),
    option("--title", **_REPEATED, metavar="COLUMN=NAME", help="A column's name in explanations."),
    option("--edges", **_REPEATED, metavar="COLUMN=N,N,...", help="The edges of a number's intervals."),
    option("--monotone", **_REPEATED, metavar="COLUMN=WAY", help="rising or falling: the evidence for the last class."),
    option("--set", **_REPEATED, metavar="COLUMN.OPTION=VALUE", help="Any option of one column, as in age.bins=5."),
)
text = bundle(
    "text",
    "Text (for every text column)",
    option("--ngrams", "ngram_range", type=(int, int), metavar="MIN MAX", help="Tokens in a term.  [default: 1 2]"),
    option("--stop-words", metavar="LIST", help="english, chinese, both, or a file with one on each line."),
    option("--min-df", metavar="N", help="Use a term only if it is in so many rows, or such a share (0.01), or more."),
    option("--max-df", metavar="N", help="Use a term only if it is in so many rows, or such a share (0.9), or fewer."),
    option("--max-features", type=int, metavar="N", help="Use only the best N terms."),
    option("--select", metavar="MEASURE", help="What best means: frequency, chi2 or mutual_information."),
    option("--counts", metavar="WAY", help="How repeats count: binary, raw or sublinear."),
    option("--idf", **_FLAG, help="Scale each term by its inverse document frequency."),
    option("--keyword", "keywords", **_REPEATED, metavar="PHRASE=FACTOR", help="Multiply a phrase's evidence."),
    option("--length", **_FLAG, help="Count the text's length as evidence."),
    option("--remove", **_REPEATED, metavar="PART,...", help="Any of headers, quotes and signatures."),
    option("--html/--no-html", default=None, help="Drop tags and decode entities.  [default: html]"),
    option(
        "--simplify/--no-simplify", default=None, help="Read traditional Chinese as simplified.  [default: simplify]"
    ),
    option("--max-terms", type=int, metavar="N", help="The vocabulary budget, past which the rarest terms go."),
)


def flags(function: Any) -> Any:
    return method(columns(text(function)))


def settle(
    examples: Iterable["Examples"], method: dict[str, Any], columns: dict[str, Any], text: dict[str, Any]
) -> tuple["Settings", Iterator["Examples"]]:
    """The settings that the flags ask for, given the first rows; and all the rows, with the chosen columns."""
    from tallybayes.model import Settings

    by_label: dict[str, Any] = {
        name: word_or_numbers(f"--{name.replace('_', '-')}", method.get(name, ()))
        for name in ("priors", "class_weight")
    }
    settings, text = Settings(**method | by_label), _text_options(text)
    stream = iter(examples)
    first = next(stream)
    names = first.rows.schema.names
    used, ignored = (_named(columns.get(flag, ()), names, f"to {flag}") for flag in ("use", "ignore"))
    kept = [name for name in names if name not in ignored and (name in used or not used)]
    if not kept:
        raise InputError(f"No column is left to learn from. Keep one of: {listed(names)}.")
    stream = chain([first], stream)
    if kept != names:
        stream = (replace(some, rows=_only(some.rows, kept)) for some in stream)
    return replace(settings, columns=_column_options(first, kept, settings.variant, columns, text)), stream


def _only(rows: Any, names: list[str]) -> Any:
    from tallybayes.labelled import existing

    return rows.select([existing(name, rows.schema.names, "as in the first input") for name in names])


def _named(values: Iterable[str], names: Sequence[str], purpose: str) -> set[str]:
    from tallybayes.labelled import existing

    parts = [part for value in values for part in ([value] if find_column(value, names) else value.split(","))]
    return {existing(part, names, purpose) for part in parts}


def _text_options(given: dict[str, Any]) -> dict[str, Any]:
    from tallybayes.text.options import STOP_LISTS, Text

    options = dict(given)
    for name in given.keys() & {"min_df", "max_df"}:
        options[name] = int(given[name]) if given[name].isdecimal() else number(given[name])
    if "keywords" in given:
        options["keywords"] = numbers_by_name("--keyword", given["keywords"])
    if "remove" in given:
        options["remove"] = [part.strip() for value in given["remove"] for part in value.split(",")]
    if given.get("stop_words") not in (None, *STOP_LISTS):
        from tallybayes.readers import read

        batches = read(given["stop_words"], format="lines")
        options["stop_words"] = [word for batch in batches for word in batch.column(0).to_pylist()]
    Text(**options)  # refuses bad ones before any rows are read
    return options


def _column_options(
    first: "Examples", names: list[str], variant: str, flags: dict[str, Any], text: dict[str, Any]
) -> dict[str, Any] | None:
    from tallybayes.columns import kinds
    from tallybayes.columns.containers import as_table
    from tallybayes.model.labels import read_labels

    requested: dict[str, Any] = dict(_assigned("--kind", flags.get("kind", ()), names))
    changes = _changes(flags, names)
    if not (changes or text):
        return requested or None
    for name, change in changes.items():
        if change.keys() & {"edges", "monotone", "bins"}:
            requested.setdefault(name, "number")
    # The options belong to kinds, so those are inferred here, as the model would.
    labels = read_labels(first.labels)
    settled = kinds.settle(as_table(first.rows.select(names)), requested, variant, labels.values, labels.codes)
    texts = [name for name, options in settled.items() if kinds.kind_of(options) == "text"]
    if text and not texts:
        raise InputError("There are options for text, but no column is of that kind. Name one: --kind COLUMN=text.")
    for name in texts:
        changes[name] = text | changes.get(name, {})
    for name, change in changes.items():
        if name not in settled:
            raise InputError(f"The column {name!r} is left out, so it takes no options. To use it, give its --kind.")
        known = [field.name for field in fields(settled[name])]
        if strangers := [key for key in change if key not in known]:
            kind = kinds.kind_of(settled[name])
            raise InputError(
                f"The {kind} column {name!r} has no option {listed(strangers)}. It has: {listed(known, 20)}."
            )
        settled[name] = replace(settled[name], **change)
    return dict.fromkeys(names, "ignore") | settled


def _changes(flags: dict[str, Any], names: list[str]) -> dict[str, dict[str, Any]]:
    """The options that the flags give to single columns."""
    from tallybayes.labelled import existing

    changes: dict[str, dict[str, Any]] = {}
    for key in ("title", "edges", "monotone"):
        for name, value in _assigned(f"--{key}", flags.get(key, ()), names):
            changes.setdefault(name, {})[key] = [*map(number, value.split(","))] if key == "edges" else value
    for assignment in flags.get("set", ()):
        path, equals, value = assignment.partition("=")
        name, _, key = path.rpartition(".")
        if not (name and equals):
            raise InputError(f"--set is {assignment!r}. Give a column, an option and a value, as in age.bins=5.")
        changes.setdefault(existing(name, names, "for --set"), {})[key.replace("-", "_")] = _json_or_text(value)
    return changes


def _assigned(flag: str, values: Iterable[str], names: list[str]) -> Iterator[tuple[str, str]]:
    from tallybayes.labelled import existing

    for assignment in values:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"{flag} is {assignment!r}. Give a column, an equals sign and a value.")
        yield existing(name, names, f"for {flag}"), value


def _json_or_text(value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError:
        return value
