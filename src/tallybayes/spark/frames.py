"""Checking a Spark frame, and naming its columns."""

from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.classic.dataframe import DataFrame as ClassicFrame

from tallybayes.columns.table import MATRIX
from tallybayes.errors import InputError, listed
from tallybayes.model.tally import Tally
from tallybayes.names import find_column


def check_frame(frame: Any) -> None:
    if not isinstance(frame, DataFrame):
        raise InputError(f"This takes a Spark DataFrame, not a {type(frame).__name__}. For local data, use NaiveBayes.")
    if not isinstance(frame, ClassicFrame):
        raise InputError("Spark Connect can't broadcast a model. Run in a classic session, as spark-submit starts.")


def existing(frame: DataFrame, wanted: str, purpose: str) -> str:
    found = find_column(str(wanted), frame.columns)
    if found is None:
        raise InputError(f"The frame has no column {wanted!r} {purpose}. It has: {listed(frame.columns)}.")
    if frame.columns.count(found) > 1:
        raise InputError(f"More than one column is called {found!r}. Give each its own name.")
    return found


def column(name: str) -> Column:
    """The column of exactly this name, in which Spark would otherwise read dots as fields."""
    return F.col("`" + name.replace("`", "``") + "`")


def numbered(frame: DataFrame) -> DataFrame:
    """With plain names, in order. `mapInArrow` fails on a name that has a dot."""
    return frame.toDF(*(f"_{number}" for number in range(len(frame.columns))))


def inputs(tally: Tally) -> list[str]:
    """The names of the columns that a tally reads."""
    options = tally.options
    return [options[MATRIX].name_of(n) for n in range(options[MATRIX].width)] if MATRIX in options else list(options)
