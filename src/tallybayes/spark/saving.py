"""Saving a pipeline's stage to any file system that Spark reads: its parameters as JSON, its model as Parquet."""

from collections.abc import Iterable, Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from pyspark.ml.util import DefaultParamsReader, DefaultParamsWriter, MLReadable, MLWritable

from tallybayes.columns import kinds
from tallybayes.estimator import NaiveBayes
from tallybayes.model import Model
from tallybayes.spark import pieces

_PIECES_A_FILE = 16


class Saved(MLReadable, MLWritable):
    def write(self) -> "_Writer":
        return _Writer(self)  # type: ignore[arg-type]

    @classmethod
    def read(cls) -> "_Reader":
        return _Reader(cls)  # type: ignore[arg-type]


class _Writer(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        stage, spark = self.instance, self.sparkSession
        params = {param.name: _to_json(stage.getOrDefault(param)) for param in stage.params if stage.isSet(param)}
        self.saveMetadata(stage, path, spark, paramMap=params)
        if hasattr(stage, "model"):
            rows = list(pieces.split(0, stage.model.model_.to_bytes()))
            spread = spark.sparkContext.parallelize(rows, -(-len(rows) // _PIECES_A_FILE))
            spark.createDataFrame(spread, pieces.SCHEMA).write.parquet(f"{path}/data")


class _Reader(DefaultParamsReader):
    def load(self, path: str) -> Any:
        stage = super().load(path)
        stage.setParams(**{p.name: _from_json(stage.getOrDefault(p)) for p in stage.params if stage.isSet(p)})
        if hasattr(stage, "model"):
            rows = self.sparkSession.read.parquet(f"{path}/data").toLocalIterator()
            stage.model = NaiveBayes.wrapping(Model.from_bytes(b"".join(pieces.joined(sorted(rows)))))
        return stage


def _to_json(value: Any) -> Any:
    if is_dataclass(value):
        return {"options": kinds.options_to_json(value() if isinstance(value, type) else value)}
    if isinstance(value, Mapping):  # JSON's keys would lose a label's type
        return {"pairs": _to_json(value.items())}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_to_json(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def _from_json(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    if "options" in stored:
        return kinds.options_from_json(stored["options"])
    return {key: _from_json(value) for key, value in stored["pairs"]}
