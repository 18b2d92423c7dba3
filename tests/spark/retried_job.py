"""Fit and predict on two executor processes. A task of each stage fails once, after it has sent all its output."""

import json
import sys
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql.classic.dataframe import DataFrame
from spark_rows import content, fit_locally, mixed

from tallybayes.spark import fit, predict, session
from tallybayes.spark.cluster import task_threads

folder, map_in_arrow = Path(sys.argv[1]), DataFrame.mapInArrow


def map_failing_once(frame, work, schema):
    def run(batches):
        yield from work(batches)
        task = TaskContext.get()
        seen = {"attempt": task.attemptNumber(), "threads": task_threads(), "sklearn": "sklearn" in sys.modules}
        (folder / f"{task.taskAttemptId()}.json").write_text(json.dumps(seen))
        if (task.partitionId(), task.attemptNumber()) == (1, 0):
            raise OSError("The task is lost.")

    return map_in_arrow(frame, run, schema)


DataFrame.mapInArrow = map_failing_once
config = {"spark.ui.enabled": False, "spark.task.cpus": 2, "spark.executor.memory": "600m"}
with session("local-cluster[2,2,600]", config) as spark:
    frame, local = spark.createDataFrame(mixed()), fit_locally(mixed())
    model = fit(frame.repartition(6))
    assert content(model) == content(local)
    assert predict(model, frame).toArrow()["prediction"].to_pylist() == local.predict(mixed()).tolist()
