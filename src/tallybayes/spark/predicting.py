"""`predict`: a model's decisions as new columns of a frame, batch or streaming."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from pyspark import Broadcast, SparkContext
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import to_arrow_type

from tallybayes.errors import InputError, listed
from tallybayes.model import Model
from tallybayes.model.weights import Weights
from tallybayes.spark.cluster import task_threads
from tallybayes.spark.frames import check_frame, column, existing, inputs

if TYPE_CHECKING:
    from tallybayes.estimator import NaiveBayes

_LABEL_TYPES = {"str": T.StringType(), "int": T.LongType(), "float": T.DoubleType(), "bool": T.BooleanType()}
_LANGUAGES = ("en", "zh")
# A model has new weights whenever it changes, and its entry then goes.
_broadcasts: WeakKeyDictionary[Weights, tuple[Any, Broadcast]] = WeakKeyDictionary()


def predict(
    model: "NaiveBayes",
    frame: DataFrame,
    *,
    reasons: int = 0,
    language: str = "en",
    probabilities: bool = False,
    prefix: str = "",
) -> DataFrame:
    """The frame with `prediction` and `probability`, and `abstained` if the model may abstain.

    reasons       : add `reasons`, with up to so many sentences in `language`, "en" or "zh"
    probabilities : add `probabilities`, a map from each label to its own
    prefix        : starts the name of each new column
    """
    return with_answers(model, frame, lambda name: prefix + name, reasons, language, probabilities)


def with_answers(
    model: Any, frame: DataFrame, renamed: Callable[[str], str], reasons: int, language: str, probabilities: bool
) -> DataFrame:
    check_frame(frame)
    if not hasattr(model, "model_"):
        raise InputError("This takes a NaiveBayes that has learnt something. Get one from fit or tallybayes.load.")
    if not isinstance(reasons, int) or reasons < 0:
        raise InputError(f"reasons is {reasons!r}. Give how many to list for each row.")
    if language not in _LANGUAGES:
        raise InputError(f"There are no reasons in {language!r}. Choose from: {listed(_LANGUAGES)}.")
    core = model.model_
    read = [column(existing(frame, name, "for the model")).alias(name) for name in inputs(core.tally)]
    outputs = _outputs(core, reasons, probabilities)
    taken = {name.lower() for name in frame.columns}
    if clashes := [name for name in map(renamed, outputs.names) if name.lower() in taken]:
        raise InputError(
            f"The frame already has {listed(clashes)}. Rename or drop it, or give the new columns other names."
        )
    shared = _broadcast(core, frame.sparkSession.sparkContext)
    decide = partial(_decide, shared, to_arrow_type(outputs), reasons, language)
    # Unlike mapInArrow, a scalar function sends only the model's columns to Python, and only the answers back.
    answer = F.arrow_udf(lambda rows: decide(rows), outputs)(F.struct(*read))  # type: ignore[call-overload]
    return frame.withColumns({renamed(name): answer[name] for name in outputs.names})


def _outputs(model: Model, reasons: int, probabilities: bool) -> T.StructType:
    label = _LABEL_TYPES[model.classes.type or "str"]
    outputs = T.StructType().add("prediction", T.ArrayType(label) if model.classes.multilabel else label)
    outputs.add("probability", T.DoubleType())
    if model.decision.abstain_below:
        outputs.add("abstained", T.BooleanType())
    if probabilities:
        outputs.add("probabilities", T.MapType(label, T.DoubleType()))
    if reasons:
        outputs.add("reasons", T.ArrayType(T.StringType()))
    return outputs


def _broadcast(model: Model, context: SparkContext) -> Broadcast:
    """The model as it is now. A Python worker unpacks a broadcast once, and keeps it from task to task."""
    weights, version = model.weights, (model.decision, context)
    if weights not in _broadcasts or _broadcasts[weights][0] != version:
        _broadcasts[weights] = version, context.broadcast(model)
    return _broadcasts[weights][1]


def _decide(shared: Broadcast, outputs: pa.StructType, reasons: int, language: str, rows: pa.StructArray) -> pa.Array:
    model: Model = shared.value
    model.threads = task_threads()
    table = pa.Table.from_struct_array(rows)
    verdicts = model.decide(table, probabilities="probabilities" in outputs.names)
    answers = {
        "prediction": list(verdicts.labels) if model.classes.multilabel else verdicts.labels,
        "probability": verdicts.probability,
        "abstained": verdicts.abstained,
    }
    if (shares := verdicts.probabilities) is not None:
        labels = pa.array(model.output_labels).take(np.tile(np.arange(shares.shape[1]), len(shares)))
        offsets = np.arange(len(shares) + 1) * shares.shape[1]
        answers["probabilities"] = pa.MapArray.from_arrays(offsets, labels, shares.ravel())
    if reasons:
        answers["reasons"] = [model.explain(row).reasons(reasons, language) for row in table.to_pylist()]
    return pa.StructArray.from_arrays([pa.array(answers[own.name], own.type) for own in outputs], fields=list(outputs))
