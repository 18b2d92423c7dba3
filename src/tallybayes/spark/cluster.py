"""Starting Spark, and putting its failures in our words."""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from py4j.protocol import Py4JError
from pyspark import TaskContext
from pyspark.errors import PySparkException, PySparkRuntimeError
from pyspark.sql import SparkSession

from tallybayes.errors import InputError

# A task's exception reaches the driver only as the text of its traceback.
_REFUSAL = re.compile(r"tallybayes\.errors\.InputError: (.+)")
_NO_PACKAGE = "No module named 'tallybayes'"


def session(master: str | None = None, config: Mapping[str, Any] | None = None) -> SparkSession:
    """The running session, or a new one. With no master it is spark-submit's, or else this machine's cores."""
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)  # Spark's default, python3, may be another environment's
    builder = SparkSession.builder.config(map=dict(config or {}))
    try:
        return (builder.master(master) if master else builder).getOrCreate()
    except PySparkRuntimeError as error:
        if error.getCondition() != "JAVA_GATEWAY_EXITED":
            raise
        raise InputError(
            "Spark couldn't start Java. Install Java 17 or 21, and put `java` on the PATH or its folder in JAVA_HOME."
        ) from error


def task_threads() -> int:
    """The cores that Spark gave the running task: spark.task.cpus."""
    task = TaskContext.get()
    return task.cpus() if task else 1


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise a task's refusal of its input as the InputError that it was."""
    try:
        yield
    except (PySparkException, Py4JError) as error:
        if refusal := _REFUSAL.search(str(error)):
            raise InputError(refusal[1]) from error
        if _NO_PACKAGE in str(error):
            raise InputError(
                "The executors' Python has no tallybayes. Point PYSPARK_PYTHON at one that has, "
                "or send them an environment with --archives, as docs/spark.md shows."
            ) from error
        raise
