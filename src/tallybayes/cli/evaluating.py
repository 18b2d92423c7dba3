"""`evaluate`, `cross-validate` and `report`."""

from pathlib import Path
from typing import Any

import click

from tallybayes.cli import console, files, options, settings
from tallybayes.cli.waiting import progress
from tallybayes.errors import InputError

_folds = click.option("--folds", type=int, default=5, metavar="N", help="Parts to hold out in turn.  [default: 5]")
_in_time_order = click.option("--in-time-order", is_flag=True, help="Test each part on a model of the rows before it.")


def show_text(text: str, indent: str = "") -> None:
    for line in text.split("\n"):
        console.show(console.styled(indent + line).rstrip())


def _show(result: Any, as_json: bool) -> None:
    if as_json:
        console.show_json(result.to_dict())
    else:
        show_text(result.format())


@options.command()
@options.model_file
@options.inputs
@click.option("--by", metavar="COLUMN", help="Also give the figures for each value of this column.")
@options.priors
@options.as_json
@options.jobs
@options.ungrouped_roles
@options.reading
def evaluate(
    model_path: str,
    data: tuple[str, ...],
    by: str | None,
    priors: tuple[str, ...],
    as_json: bool,
    jobs: int | None,
    roles: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Measure a model on labelled rows that it hasn't learnt."""
    from tallybayes import evaluation

    model = files.load(model_path, jobs, priors)
    source = files.labelled(data, {"weights": "", "groups": by or ""} | roles, reading, model)
    with progress("Scoring", source.sources) as tracked:
        result = evaluation.evaluate(model, tracked(source))
    _show(result, as_json)


@options.command()
@options.inputs
@_folds
@_in_time_order
@options.as_json
@options.roles
@settings.flags
@options.reading
def cross_validate(
    data: tuple[str, ...],
    folds: int,
    in_time_order: bool,
    as_json: bool,
    roles: dict[str, Any],
    reading: dict[str, Any],
    **choices: dict[str, Any],
) -> None:
    """Measure training options, with no test file.

    It holds the rows in memory.
    """
    from tallybayes import evaluation

    source = files.labelled(data, roles, reading)
    with progress("Reading", source.sources, then="Validating") as tracked:
        settled = settings.settle(tracked(source), **choices)
        result = evaluation.cross_validate(*settled, folds=folds, in_time_order=in_time_order)
    _show(result, as_json)


@options.command()
@click.argument("data", nargs=-1, required=True, metavar="[MODEL] DATA...")
@click.option("-o", "--output", default="report.html", show_default=True, metavar="FILE", help="The page to write.")
@click.option("--model", "model_path", metavar="MODEL", help="The model, if its name doesn't end in .tally.")
@_folds
@_in_time_order
@options.language
@options.as_json
@options.roles
@settings.flags
@options.reading
def report(
    data: tuple[str, ...],
    output: str,
    model_path: str | None,
    language: str,
    as_json: bool,
    roles: dict[str, Any],
    reading: dict[str, Any],
    folds: int,
    in_time_order: bool,
    **choices: dict[str, Any],
) -> None:
    """Write a page that diagnoses the data and the model.

    A MODEL is tested on DATA. Without one, DATA is cross-validated with the training options.
    """
    from tallybayes import evaluation

    if model_path is None and data[0].endswith(".tally"):
        model_path, data = data[0], data[1:]
    if model_path and any(choices.values()):
        raise InputError("A trained model keeps its own options. Leave out the training options, or the model.")
    files.check_new_file(output, [*data, *filter(None, [model_path])], ".html")
    model = files.load(model_path) if model_path else None
    source = files.labelled(data, {"weights": "", "groups": ""} | roles, reading, model)
    title = ", ".join(console.printable(Path(path).name) for path in data[:3]) + ", ..." * (len(data) > 3)
    with progress("Reading", source.sources, then="Measuring") as tracked:
        subject = (model, tracked(source)) if model else settings.settle(tracked(source), **choices)
        page = evaluation.report(*subject, title=title, folds=folds, in_time_order=in_time_order)
    page.save(output)
    if as_json:
        console.show_json(page.to_dict())
    else:
        show_text(page.format(language=language))
    console.say(f"Wrote {output}.")
