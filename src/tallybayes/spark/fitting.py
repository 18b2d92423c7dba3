"""`fit`: the driver's side of training."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from tallybayes.errors import DataWarning, InputError
from tallybayes.estimator import NaiveBayes
from tallybayes.model import Model, Settings
from tallybayes.model.tally import Tally
from tallybayes.spark import pieces, tasks
from tallybayes.spark.cluster import plain_errors
from tallybayes.spark.frames import check_frame, column, existing, inputs, numbered
from tallybayes.spark.survey import typical_rows
from tallybayes.spark.tasks import Part, Roles

_FAN_IN = 8  # tallies that one task merges
_LAST_FEW = 4  # tallies that the driver merges


def fit(
    frame: DataFrame,
    target: str = "label",
    *,
    weights: str | None = None,
    groups: str | None = None,
    partitions: int | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> NaiveBayes:
    """Learn `target`, a column of labels or of arrays of them, from the frame's other columns.

    weights, groups : columns that serve as `sample_weight` and `groups` do in `NaiveBayes.fit`
    partitions      : count in at most so many; by default the frame's own, but in local mode one for each core
    n_jobs          : the driver's threads; a task has spark.task.cpus
    options         : those of `NaiveBayes`
    """
    settings, roles = Settings(**options), _roles(frame, target, weights, groups)
    if partitions is not None and not (isinstance(partitions, int) and partitions > 0):
        raise InputError(f"partitions is {partitions!r}. Give a whole number above 0, or leave it out.")
    is_labelled = _is_labelled(roles.target, frame.schema[roles.target].dataType)
    labelled = frame.where(is_labelled)
    with plain_errors():
        ((rows, skipped),) = frame.agg(F.count_if(is_labelled), F.count_if(~is_labelled)).collect()
        if not rows:
            raise InputError(f"No row has a label in {roles.target!r}. Give some rows, with their labels.")
        typical = typical_rows(labelled.select(*map(column, roles.names)), rows)
        blank, _ = Tally.suiting(roles.examples(typical), settings.variant, settings.columns, refined=settings.refine)
        part = _counted(_coalesced(labelled, partitions), blank, roles, settings.is_tuned)
    if skipped:
        part.notes.append(f"Skipped {skipped:,} of {rows + skipped:,} rows, which have no label in {roles.target!r}.")
    for note in part.notes:
        warnings.warn(note, DataWarning, stacklevel=2)
    part.tally.advise(part.rows)
    settings.check_class_weight(part.tally.classes)
    model = Model.from_tally(settings, part.tally, part.sample, n_jobs)
    # As after training on a file, the command line then finds these columns in other files.
    model.metadata.update({role: name for role, name in vars(roles).items() if isinstance(name, str)})
    return NaiveBayes.wrapping(model, n_jobs)


def _roles(frame: DataFrame, target: str, weights: str | None, groups: str | None) -> Roles:
    check_frame(frame)
    if frame.isStreaming:
        raise InputError("A stream has no end to tune at. Fit on a table, then call partial_fit in foreachBatch.")
    target = existing(frame, target, "to take the labels from")
    weights = None if weights is None else existing(frame, weights, "to take the weights from")
    groups = None if groups is None else existing(frame, groups, "to take the groups from")
    features = [existing(frame, name, "") for name in frame.columns if name not in (target, weights, groups)]
    if not features:
        raise InputError(f"The frame has no column to learn {target!r} from. Select its texts or features too.")
    return Roles(tuple(features), target, weights, groups)


def _is_labelled(name: str, kind: T.DataType) -> Column:
    label = column(name)
    if isinstance(kind, T.StringType):
        return label.isNotNull() & label.rlike(r"(?U)\S")
    return label.isNotNull() & ~F.isnan(label) if isinstance(kind, T.FloatType | T.DoubleType) else label.isNotNull()


def _coalesced(frame: DataFrame, partitions: int | None) -> DataFrame:
    """Every partition's tally repeats the common terms. On a cluster that is the price of short tasks to retry."""
    context = frame.sparkSession.sparkContext
    if partitions is None and str(context.master).partition("[")[0] == "local":
        partitions = context.defaultParallelism
    return frame.coalesce(partitions) if partitions else frame


def _counted(labelled: DataFrame, blank: Tally, roles: Roles, is_tuned: bool) -> Part:
    roles = replace(roles, features=tuple(inputs(blank)))
    rows = numbered(labelled.select(*map(column, roles.names)))
    parts = rows.mapInArrow(partial(tasks.count, blank, roles, is_tuned), pieces.SCHEMA)
    width = rows.rdd.getNumPartitions()
    while width > _LAST_FEW:
        width = max(-(-width // _FAN_IN), 2)
        gathered = parts.repartitionById(width, "source").sortWithinPartitions(*pieces.ORDER)
        parts = gathered.mapInArrow(tasks.merge, pieces.SCHEMA)
    # Spread out and fetched a few at a time, the pieces stay within the driver's heap and spark.driver.maxResultSize.
    fetched = sorted(parts.repartition(*pieces.ORDER).toLocalIterator())
    return tasks.merged(fetched) or Part(blank)
