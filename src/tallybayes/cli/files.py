"""Opening the models and the labelled inputs that commands are given."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallybayes.cli.options import word_or_numbers
from tallybayes.errors import InputError
from tallybayes.outputs import check_output

if TYPE_CHECKING:
    from tallybayes.labelled import Labelled
    from tallybayes.model import Model

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".json", ".jsonl", ".parquet", ".gz", ".eml", ".mbox"}


def load(path: str, jobs: int | None = None, priors: tuple[str, ...] = ()) -> "Model":
    """`priors` replace the model's own and its class weights, for this run alone."""
    from tallybayes.model import Model

    model = Model.load(path, jobs)
    if not priors:
        return model
    settings = replace(model.settings, priors=word_or_numbers("--priors", priors), class_weight=None)
    return Model(replace(model.state, settings=settings), jobs)


def labelled(
    data: Sequence[str],
    roles: dict[str, Any],
    reading: dict[str, Any],
    model: "Model | None" = None,
    expect: Iterable[str] = (),
) -> "Labelled":
    from tallybayes.labelled import Labelled, Roles

    return Labelled(data, Roles(**roles), model, expect=expect, **reading)


def check_new_file(path: str, inputs: Iterable[str], suffix: str) -> None:
    """For a model or a page. `-o *.csv` would otherwise write it over the first of the files."""
    if path == "-":
        raise InputError(f"This can't go to standard output. Give a file's name, such as out{suffix}.")
    check_output(Path(path), inputs)
    if Path(path).suffix.lower() in _DATA_SUFFIXES:
        raise InputError(f"{path} is the name of a data file. Give the output a name that ends in {suffix}.")
