"""`predict` and `explain`."""

import json
import re
import sys
from typing import TYPE_CHECKING, Any

import click

from tallybayes.cli import console, files, options
from tallybayes.cli.console import show, styled
from tallybayes.cli.results import Results
from tallybayes.cli.waiting import progress
from tallybayes.errors import InputError, listed

if TYPE_CHECKING:
    from tallybayes.model import Model
    from tallybayes.model.explanation import Explanation

_COLOURS = {"█": 208, "░": 33}  # orange for and blue against, as on the pages
_SHOWN_CHARACTERS = 600

_text = click.option("--text", help="One text, for the model's only text column or a mail's body.")
_row = click.option("--row", metavar="JSON", help='One row of a table, as in \'{"age": 41, "note": "late"}\'.')


def _one_row(model: "Model", text: str | None, row: str | None) -> Any:
    if row is None:
        if model.tally.plain_name is None:
            raise InputError(f"This model has no one column for a text. Give --row with {listed(model.tally.columns)}.")
        return text
    try:
        values = json.loads(row)
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InputError(f"""--row is {row!r:.80}, not a JSON object. Give one such as '{{"age": 41}}'.""")
    return values


def _check_one_input(*inputs: Any) -> None:
    if sum(given not in (None, ()) for given in inputs) != 1:
        raise InputError("This needs one input. Give a file, or --text, or --row.")


@options.command()
@options.model_file
@options.optional_inputs
@_text
@_row
@click.option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.  [default: print]")
@click.option("--output-format", metavar="NAME", help="csv, tsv, excel, jsonl or parquet, whatever the name says.")
@click.option("--proba", is_flag=True, help="Add each class's probability.")
@click.option("--top", type=click.IntRange(0), default=0, metavar="N", help="Add the N likeliest labels.")
@click.option("--reasons", type=click.IntRange(0, 100), default=0, metavar="N", help="Add the N strongest reasons.")
@options.language
@options.priors
@options.as_json
@options.jobs
@options.reading
def predict(
    model_path: str,
    data: tuple[str, ...],
    text: str | None,
    row: str | None,
    output: str | None,
    output_format: str | None,
    priors: tuple[str, ...],
    as_json: bool,
    jobs: int | None,
    reading: dict[str, Any],
    **extras: Any,
) -> None:
    """Label the rows of files, or one text.

    It writes the input's columns, then the prediction and its probability.
    """
    _check_one_input(data, text, row)
    if not data and (output or output_format):
        raise InputError(
            "The result for one row is printed, not written. Leave the output out, or give a file of rows."
        )
    results = Results(files.load(model_path, jobs, priors), **extras)
    if not data:
        (console.show_json if as_json else _show_result)(results.of_row(_one_row(results.model, text, row)))
        return
    from tallybayes.labelled import needed
    from tallybayes.readers import read, write

    target = results.model.metadata.get("target")
    source = read(data, expect=[*needed(results.model), *filter(None, [target])], **reading)
    is_printed = output in (None, "-")
    with progress("Predicting", [source], quiet=is_printed and sys.stdout.isatty()) as tracked:
        batches = results.beside(tracked(source))
        write(output, batches, format="jsonl" if as_json else output_format, inputs=[model_path, *data])
    if not is_printed:
        console.say(f"Wrote {output}.")


def _show_result(result: dict[str, Any]) -> None:
    def cell(value: Any) -> str:
        if isinstance(value, list):
            return "|".join(map(styled, value))
        return f"{value:.6g}" if isinstance(value, float) else styled(value)

    label, probability = result.pop("prediction"), result.pop("probability")
    show(f"{cell(label)}\t{cell(probability)}" + "\tabstained" * result.pop("abstained", False))
    for name, value in result.items():
        if value != "":
            show(f"{styled(name)}\t{cell(value)}")


@options.command()
@options.model_file
@options.optional_inputs
@_text
@_row
@click.option("--label", help="The class to explain.  [default: the prediction]")
@click.option("--against", metavar="LABEL", help="The class to weigh it against.  [default: the likeliest other]")
@click.option(
    "--top", type=click.IntRange(0), default=10, metavar="N", help="Pieces of evidence to list.  [default: 10]"
)
@options.language
@options.priors
@options.as_json
@options.reading
def explain(
    model_path: str,
    data: tuple[str, ...],
    text: str | None,
    row: str | None,
    label: str | None,
    against: str | None,
    top: int,
    language: str,
    priors: tuple[str, ...],
    as_json: bool,
    reading: dict[str, Any],
) -> None:
    """Show the evidence behind one prediction.

    The baseline and the evidence add up to the log odds. DATA is a file of one row, such as a mail.
    """
    _check_one_input(data, text, row)
    model = files.load(model_path, priors=priors)
    if data:
        from tallybayes.labelled import features, needed
        from tallybayes.readers import read

        rows: list[Any] = []
        for batch in read(data, expect=needed(model), **reading):
            rows += features(batch.slice(0, 2), model).to_pylist()
            if len(rows) > 1:
                break
        if len(rows) != 1:
            raise InputError(f"{data[0]} doesn't hold exactly one row. For a file of many, use predict --reasons 3.")
    why = model.explain(rows[0] if data else _one_row(model, text, row), label, against)
    if as_json:
        console.show_json(why.to_dict())
    else:
        show_explanation(why, top, language, with_texts=sys.stdout.isatty())


def show_explanation(why: "Explanation", count: int, language: str, *, with_texts: bool, indent: str = "") -> None:
    for column in why.texts if with_texts else ():
        if why.texts[column].strip():
            show(indent + _highlighted(why, column, count))
    head, *lines = map(styled, why.format(count, language).split("\n"))
    show(indent + styled(head, bold=True))
    for line in lines:
        show(indent + re.sub("█+|░+", lambda bar: styled(bar[0], fg=_COLOURS[bar[0][0]]), line, count=1))


def _highlighted(why: "Explanation", column: str, count: int) -> str:
    """The start of a text, with the listed phrases in the colours of their bars."""
    text, parts, at = why.texts[column][:_SHOWN_CHARACTERS], [], 0
    places = [(span, piece.weight) for piece in why.phrases[:count] if piece.column == column for span in piece.spans]
    for (start, end), weight in sorted(places):
        if at <= start < len(text):
            parts += [styled(text[at:start]), styled(text[start:end], fg=_COLOURS["█" if weight > 0 else "░"])]
            at = end
    return "".join(parts) + styled(text[at:]) + "..." * (len(why.texts[column]) > len(text))
