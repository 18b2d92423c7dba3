"""`info`, `terms` and `scorecard`."""

import sys
from typing import TYPE_CHECKING

import click

from tallybayes.cli import console, files, options, summary
from tallybayes.cli.grids import show_grid
from tallybayes.errors import InputError

if TYPE_CHECKING:
    from tallybayes.model import Model


@options.command()
@options.model_file
@options.as_json
def info(model_path: str, as_json: bool) -> None:
    """Show a model's columns, classes and decision."""
    (console.show_json if as_json else summary.show_model)(files.load(model_path).info())


@options.command()
@options.model_file
@click.argument("labels", nargs=-1)
@click.option("--top", type=click.IntRange(1), default=15, metavar="N", help="Terms for each class.  [default: 15]")
@options.as_json
def terms(model_path: str, labels: tuple[str, ...], top: int, as_json: bool) -> None:
    """List the words and phrases that mark each class, or just LABELS."""
    model = files.load(model_path)
    if not len(model.classes):
        raise InputError("This model has forgotten all its rows, so it has no terms. Let it learn some first.")
    if not model.tally.text_columns():
        raise InputError("This model has no text column, so it has no terms. Look at its scorecard.")
    wanted = [model.classes.values[model.classes.slot(label)] for label in labels] or list(model.classes.values)
    if not as_json:
        show_terms(model, wanted, top)
        return
    console.show_json(
        [
            {"label": label, "column": term.column, "text": term.text, "weight": term.weight}
            for label, found in zip(wanted, model.top_terms(wanted, top), strict=True)
            for term in found
        ]
    )


def show_terms(model: "Model", labels: list[object], count: int) -> None:
    columns, rows = [column.name for column in model.tally.text_columns()], []
    for label, found in zip(labels, model.top_terms(labels, count), strict=True):
        for name in columns:
            listed = " · ".join(term.text for term in found if term.column == name)
            rows.append([(label, "bold"), *[(name, "dim")] * (len(columns) > 1), listed])
    show_grid([""] * (2 + (len(columns) > 1)), rows, "<")


@options.command()
@options.model_file
@click.option("-o", "--output", metavar="FILE", help="A .csv, .tsv, .xlsx, .jsonl or .parquet file.  [default: print]")
@click.option("--label", help="The class that the points are for.")
@click.option("--against", metavar="LABEL", help="The class that they are against.")
@click.option("--importance", is_flag=True, help="Only list how much each column moves the decision.")
def scorecard(model_path: str, output: str | None, label: str | None, against: str | None, importance: bool) -> None:
    """List the points for each column and value of a table.

    A row's points add up to its log odds. A terminal gets the main columns; a file or a pipe gets them all.
    """
    import pyarrow as pa

    from tallybayes.readers import write

    model = files.load(model_path)
    if importance:
        weights = model.importance()
        card = pa.table({"column": list(weights), "importance": list(weights.values())})
    else:
        card = model.scorecard(label, against)
        label, against = (card.schema.metadata.get(side, b"").decode() for side in (b"label", b"against"))
        console.say(f"Points are log odds of {label} against {against or 'its absence'}.")
    if output or not sys.stdout.isatty():
        write(output, card.to_batches(), inputs=[model_path])
    elif importance:
        show_grid(card.column_names, [(name, f"{weight:.3f}") for name, weight in weights.items()], "<>")
    else:
        rows = [
            (
                row["title"] or "",
                row["value"] or row["kind"],
                "" if row["rows"] is None else console.figure(row["rows"]),
                "" if row["points"] is None else f"{row['points']:+.3f}",
            )
            for row in card.to_pylist()
        ]
        show_grid(["column", "value", "rows", "points"], rows, "<<>")
