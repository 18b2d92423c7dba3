"""`train`."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tallybayes.cli import console, deciding, files, options, settings, summary
from tallybayes.cli.waiting import progress
from tallybayes.errors import InputError

if TYPE_CHECKING:
    from tallybayes.labelled import Labelled
    from tallybayes.model import Model

USUAL_OUTPUT = "model.tally"


def fit(
    source: "Labelled", jobs: int | None = None, through: Callable[[Any], Any] = iter, **choices: dict[str, Any]
) -> "Model":
    """`through` may keep some of the examples back."""
    from tallybayes.model import Model

    choices = choices or {"method": {}, "columns": {}, "text": {}}
    with progress("Counting", source.sources, then="Tuning") as tracked:
        model = Model.fit(*settings.settle(through(tracked(source)), **choices), jobs)
    model.metadata.update(source.metadata)
    if len(model.classes) == 1 and not model.classes.multilabel:
        console.note(
            f"Every row is {model.classes.values[0]!r}, so there is nothing to tell apart. "
            "The model will predict it until it learns another class."
        )
    return model


@options.command()
@options.inputs
@click.option("-o", "--output", metavar="MODEL", help=f"The model file to write.  [default: {USUAL_OUTPUT}]")
@options.jobs
@options.roles
@settings.flags
@deciding.flags
@options.reading
def train(
    data: tuple[str, ...],
    output: str | None,
    jobs: int | None,
    roles: dict[str, Any],
    rules: dict[str, Any],
    reading: dict[str, Any],
    **choices: dict[str, Any],
) -> None:
    """Train a model on labelled files.

    DATA is any number of CSV, Excel, JSON Lines, Parquet or mail files, folders with a subfolder for each class, or -
    for standard input.
    """
    if output is None and Path(USUAL_OUTPUT).exists():
        raise InputError(f"{USUAL_OUTPUT} already exists. To replace it, or to choose another name, give -o.")
    output = output or USUAL_OUTPUT
    files.check_new_file(output, [*data, *filter(None, [choices["text"].get("stop_words")])], ".tally")
    decision, started = deciding.Rules(**rules), time.perf_counter()
    source = files.labelled(data, roles, reading)
    model = fit(source, jobs, iter, **choices)
    decision.apply(model, None if model.held_out else source)
    model.save(output)
    summary.show_model(model.info(), most_classes=12)
    size, seconds = console.file_size(Path(output).stat().st_size), time.perf_counter() - started
    console.say(f"Saved {output} ({size}) after {seconds:.1f} s.")
