"""The commands that change a model, or make a new one from others."""

import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tallybayes.cli import console, files, options
from tallybayes.cli.console import counted
from tallybayes.cli.waiting import progress
from tallybayes.errors import InputError, listed

if TYPE_CHECKING:
    from tallybayes.model import Model
    from tallybayes.model.tally import Tally

_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_new_model = click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")


def _count(
    path: str, data: tuple[str, ...], jobs: int | None, roles: dict[str, Any], reading: dict[str, Any]
) -> "Tally":
    """Other writers needn't wait for this, the slow part."""
    model = files.load(path, jobs)
    source = files.labelled(data, roles, reading, model)
    with progress("Counting", source.sources) as tracked:
        return model.count(tracked(source))


def _change(path: str, jobs: int | None, verb: str, **tallies: "Tally") -> None:
    from tallybayes.model import Model

    with Model.updating(path, jobs) as model:
        if any(tally.options != model.tally.options for tally in tallies.values()):
            raise InputError(f"{path} was replaced by a model of other columns in the meantime. Run this again.")
        before = model.classes
        model.change(**tallies)
    if new := [label for label in model.classes.values if label not in before.index]:
        console.note(f"New to the model: {listed(new)}.")
    console.say(f"{verb} {counted(max(tally.total for tally in tallies.values()), 'row')}. {_holding(path, model)}")


def _holding(path: str, model: "Model") -> str:
    return f"{path} holds {counted(model.tally.total, 'row')} of {counted(len(model.classes), 'class')}."


@options.command()
@options.model_file
@options.inputs
@options.jobs
@options.ungrouped_roles
@options.reading
def learn(model_path: str, jobs: int | None, **inputs: Any) -> None:
    """Add labelled rows to a model."""
    _change(model_path, jobs, "Learnt", learn=_count(model_path, jobs=jobs, **inputs))


@options.command()
@options.model_file
@options.inputs
@options.jobs
@options.ungrouped_roles
@options.reading
def forget(model_path: str, jobs: int | None, **inputs: Any) -> None:
    """Take rows out of a model, as if it had never learnt them.

    Give each with the label and weight that it was learnt with. If any was never learnt, nothing changes.
    """
    _change(model_path, jobs, "Forgot", forget=_count(model_path, jobs=jobs, **inputs))


@options.command()
@options.model_file
@options.inputs
@click.option("--to", metavar="LABEL", help="The new label of every row.")
@click.option("--to-column", metavar="COLUMN", help="The column of new labels. A blank leaves its row as it is.")
@options.jobs
@options.ungrouped_roles
@options.reading
def relabel(
    model_path: str,
    data: tuple[str, ...],
    to: str | None,
    to_column: str | None,
    jobs: int | None,
    roles: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Correct the labels of rows that were learnt, in one step.

    --target or --label gives the old labels, and --to or --to-column the new.
    """
    from tallybayes.labelled import Labeller, Roles

    if bool(to and to.strip()) == bool(to_column):
        raise InputError("Relabelling needs the new labels. Give either --to LABEL or --to-column COLUMN.")
    model = files.load(model_path, jobs)
    source = files.labelled(data, roles, reading, model, expect=filter(None, [to_column]))
    newly = Labeller(replace(source.labeller.roles, target=to_column), model)
    old, new = model.tally.empty(), model.tally.empty()
    with progress("Counting", source.sources) as tracked:
        for batch, _ in tracked(source.parts()):
            changed, examples = newly(batch, to)
            if changed.num_rows:
                new.count(new.read(examples), model.threads)
                old.count(old.read(Labeller(Roles(**roles), model)(changed, source.label)[1]), model.threads)
    _change(model_path, jobs, "Relabelled", forget=old, learn=new)


@options.command()
@options.model_file
@options.inputs
@options.jobs
@options.roles
@options.reading
def retune(
    model_path: str, data: tuple[str, ...], jobs: int | None, roles: dict[str, Any], reading: dict[str, Any]
) -> None:
    """Tune and calibrate a model again, on rows that it learnt or on others.

    Nothing is counted. A stored threshold stays, so choose it again afterwards.
    """
    from tallybayes.model import Model

    with Model.updating(model_path, jobs) as model:
        source = files.labelled(data, roles, reading, model)
        was_measured = any(rule.precision is not None for rule in model.decision.thresholds)
        with progress("Sampling", source.sources, then="Tuning") as tracked:
            model.retune(tracked(source))
    accuracy = model.state.mix.accuracy
    console.say(f"Retuned {model_path}." + ("" if accuracy is None else f" Estimated accuracy: {accuracy:.1%}."))
    if was_measured:
        console.note("The threshold was chosen for the old probabilities. Choose it again with `tallybayes decision`.")


@options.command()
@click.argument("models", nargs=-1, required=True)
@_new_model
def merge(models: tuple[str, ...], output: str) -> None:
    """Add up models that were trained with the same options.

    The result has the first one's tuning and decision.
    """
    if len(models) < 2:
        raise InputError("Merging needs at least two models. Give another.")
    files.check_new_file(output, models, ".tally")
    merged = files.load(models[0])
    for path in models[1:]:
        merged = merged.merge(files.load(path))
    merged.save(output)
    console.say(_holding(output, merged))


@options.command()
@options.model_file
@_new_model
@click.option("--max-terms", type=int, metavar="N", help="Keep at most so many terms in each text column.")
@click.option("--max-size", metavar="SIZE", help="Fit the file in this size, such as 4MB or 500kB.")
@click.option(
    "--select", default="mutual_information", metavar="MEASURE", help="mutual_information, chi2 or frequency."
)
def prune(model_path: str, output: str, max_terms: int | None, max_size: str | None, select: str) -> None:
    """Make a small model for deployment, with only the best terms."""
    if max_terms is None and max_size is None:
        raise InputError("Pruning needs a size. Give --max-terms or --max-size.")
    files.check_new_file(output, [model_path], ".tally")
    max_bytes = None if max_size is None else _bytes(max_size)
    whole = files.load(model_path)
    slim = whole.prune(max_terms=max_terms, max_bytes=max_bytes, by=select)
    slim.save(output)
    before, after = (console.file_size(Path(path).stat().st_size) for path in (model_path, output))
    kept, of = (sum(column.cells.live_terms for column in model.tally.text_columns()) for model in (slim, whole))
    console.say(f"Saved {output} ({after}, from {before}), with {kept:,} of {of:,} terms.")


def _bytes(size: str) -> int:
    if not (found := re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([kmg]?)b?", size.lower())):
        raise InputError(f"--max-size is {size!r}. Give a size such as 4MB or 500kB.")
    return int(float(found[1]) * _UNITS[found[2]])
