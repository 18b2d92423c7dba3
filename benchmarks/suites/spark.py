"""Spark in local mode, against MLlib and against one process on the same cores; and the figures to size a cluster."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.ml import Pipeline, classification, feature
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

import tallybayes.spark
from benchmarks import markdown
from benchmarks.data import Corpus
from benchmarks.markdown import at_least, at_most
from benchmarks.session import Session
from benchmarks.synthetic import BLOCK_ROWS, Language
from benchmarks.timing import best_of, timed
from tallybayes import NaiveBayes
from tallybayes.model import Examples, Model, Settings
from tallybayes.model.tally import Tally
from tallybayes.spark import pieces, tasks

CORES = 2
FIT, PREDICT, BOTH, ACCURACY = "Fit, s", "Predict, s", "Both, s", "Accuracy, %"
LOCAL_BATCH_ROWS = 80_000  # about 32 MB, as the command line reads
WARM_UP_ROWS = 20_000
HASHED_FEATURES = 1 << 18
MLLIB_SMOOTHING = 1.0
GROWTH_STEPS = (16, 8, 4, 2, 1)


def write_rows(path: Path, rows: int, seed: int, language: Language) -> Path:
    """Labels are numbers, as MLlib needs them."""
    with pq.ParquetWriter(path, pa.schema({"text": pa.string(), "label": pa.int32()})) as writer:
        for start in range(0, rows, BLOCK_ROWS):
            table = language.table(min(BLOCK_ROWS, rows - start), seed + start)
            writer.write(table.set_column(1, "label", pc.index_in(table["label"], pa.array(language.labels))))
    return path


def share_right(predicted: DataFrame) -> float:
    return predicted.agg(F.avg((F.col("prediction") == F.col("label")).cast("double"))).collect()[0][0]


def measured(fit: Callable[[Path], Any], score: Callable[[Any, Path], float], files: list[Path]) -> dict[str, float]:
    warm_up, train, test = files
    score(fit(warm_up), warm_up)
    fitting, model = timed(fit, train)
    predicting, accuracy = timed(score, model, test)
    return {FIT: fitting, PREDICT: predicting, BOTH: fitting + predicting, ACCURACY: 100 * accuracy}


def on_spark(spark: SparkSession, files: list[Path]) -> dict[str, float]:
    return measured(
        lambda path: tallybayes.spark.fit(spark.read.parquet(str(path))),
        lambda model, path: share_right(tallybayes.spark.predict(model, spark.read.parquet(str(path)))),
        files,
    )


def mllib(spark: SparkSession, files: list[Path]) -> dict[str, float]:
    pipeline = Pipeline(
        stages=[
            feature.RegexTokenizer(inputCol="text", outputCol="words"),
            feature.NGram(n=2, inputCol="words", outputCol="pairs"),
            feature.SQLTransformer(statement="SELECT label, concat(words, pairs) AS terms FROM __THIS__"),
            feature.HashingTF(inputCol="terms", outputCol="features", numFeatures=HASHED_FEATURES, binary=True),
            classification.NaiveBayes(smoothing=MLLIB_SMOOTHING),
        ]
    )
    return measured(
        lambda path: pipeline.fit(spark.read.parquet(str(path))),
        lambda model, path: share_right(model.transform(spark.read.parquet(str(path)))),
        files,
    )


def one_process(files: list[Path]) -> dict[str, float]:
    def examples(path: Path) -> Any:
        batches = pq.ParquetFile(path).iter_batches(LOCAL_BATCH_ROWS)
        return (Examples(batch.select(["text"]), batch["label"]) for batch in batches)

    def score(model: Model, path: Path) -> float:
        return np.concatenate([model.decide(some.rows).labels == some.labels for some in examples(path)]).mean()

    return measured(lambda path: Model.fit(Settings(), examples(path), CORES), score, files)


def started(session: Session) -> SparkSession:
    config = {"spark.driver.memory": "4g", "spark.ui.enabled": False, "spark.ui.showConsoleProgress": False}
    config |= {"spark.driver.host": "127.0.0.1", "spark.sql.warehouse.dir": str(session.scratch / "warehouse")}
    return tallybayes.spark.session(f"local[{CORES}]", config)


def against_mllib(session: Session) -> None:
    """Spark, on two cores.

    Generated text whose vocabulary keeps growing, in Parquet: one file to fit and another as large to predict, each
    timed once, after a small run that warms the JVM and the workers. Spark is `local[2]` with a 4 GB heap and its
    other defaults. MLlib is `RegexTokenizer`, `NGram`, binary `HashingTF` of tokens and pairs, and `NaiveBayes`.
    """
    rows = Language().rows_in(session.megabytes)
    sizes = {"warm-up": min(rows, WARM_UP_ROWS), "train": rows, "test": rows}
    files = [
        write_rows(session.scratch / name, size, n << 40, Language()) for n, (name, size) in enumerate(sizes.items())
    ]
    local = one_process(files)
    with started(session) as spark:
        theirs = session.peer(f"{rows} rows", mllib, spark, files)
        ours = on_spark(spark, files)
        corner = f"{session.megabytes:,} MB, {rows:,} rows, Spark {spark.version}"
    markdown.results(corner, {"tallybayes on Spark": ours, "MLlib": theirs, "tallybayes, one process": local})
    markdown.targets(
        at_least("Times as fast as MLlib", theirs[BOTH] / ours[BOTH], 5),
        at_least("Points of accuracy above MLlib", ours[ACCURACY] - theirs[ACCURACY], 0),
        at_most("Times as long as one process", ours[BOTH] / local[BOTH], 2),
    )


def growth_of(corpus: Corpus) -> dict[str, float]:
    order = np.random.default_rng(0).permutation(len(corpus.train))
    megabytes, terms = [], []
    for step in GROWTH_STEPS:
        rows = corpus.train.take(order[: len(order) // step])
        model = NaiveBayes(tune=False).fit(rows.texts, rows.labels)
        megabytes.append(sum(len(text.encode()) for text in rows.texts) / 1e6)
        terms.append(model.info()["columns"][0]["terms"])
    exponent, intercept = np.polyfit(np.log(megabytes), np.log(terms), 1)
    return {
        "MB": megabytes[-1],
        "Bytes a text": megabytes[-1] * 1e6 / len(order),
        "Terms": terms[-1],
        "K": np.exp(intercept),
        "β": exponent,
        "File bytes a term": len(model.model_.to_bytes()) / terms[-1],
    }


def vocabulary_growth(session: Session) -> None:
    """How a vocabulary grows.

    Heaps' law, terms = K × MB^β, fitted to default models of a random 1/16, 1/8, 1/4, 1/2 and all of the training rows.
    """
    markdown.results("Set", {corpus.name: growth_of(corpus) for corpus in session.corpora()})


def merging(session: Session) -> None:
    """Packing and merging tallies.

    Two tallies of generated text, each of a tenth of `--megabytes`, on one core and with no network between.
    """
    language, roles = Language(), tasks.Roles(("text",), "label")
    tables = [language.table(language.rows_in(session.megabytes / 10), seed) for seed in (1, 2)]
    blank, _ = Tally.suiting(roles.examples(tables[0][:1000]), "auto", None)
    parts = [tasks.counted(blank, roles, False, table.to_batches()) for table in tables]
    terms = sum(part.tally.columns["text"].summary()["terms"] for part in parts)
    seconds, _ = best_of(
        lambda: timed(tasks.merged, (row for n, part in enumerate(parts) for row in pieces.split(n, part.to_bytes())))
    )
    markdown.results("Terms", {f"{terms:,}": {"Seconds": seconds, "Terms a second": terms / seconds}})


SECTIONS = [against_mllib, vocabulary_growth, merging]
