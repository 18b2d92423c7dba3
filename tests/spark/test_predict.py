import numpy as np
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F
from spark_rows import fit_locally, mixed, tagged, texts

from tallybayes import InputError, NaiveBayes
from tallybayes.spark import predict


def test_a_mixed_table_gets_the_local_answers_and_keeps_its_columns(spark):
    table = mixed(120)
    model = fit_locally(table).abstain_below(0.95)
    frame = spark.createDataFrame(table).withColumn("extra", F.create_map(F.lit(1), "age"))

    answers = predict(model, frame, reasons=2, language="zh", probabilities=True).toArrow()

    local = model.decide(table)
    added = ["prediction", "probability", "abstained", "probabilities", "reasons"]
    assert answers.column_names == frame.columns + added
    assert answers["prediction"].to_pylist() == local.labels.tolist()
    assert answers["probability"].to_pylist() == pytest.approx(local.probability, abs=1e-12)
    assert answers["abstained"].to_pylist() == local.abstained.tolist()
    shares = [[dict(row)[3], dict(row)[7]] for row in answers["probabilities"].to_pylist()]
    assert np.array(shares) == pytest.approx(model.predict_proba(table), abs=1e-12)
    assert answers["reasons"].to_pylist() == [model.explain(row).reasons(2, "zh") for row in table.to_pylist()]


def test_several_labels_a_row(spark):
    model = fit_locally(tagged(), "tags")

    answers = predict(model, spark.createDataFrame(tagged()), prefix="tag.").toArrow()

    assert answers["tag.prediction"].to_pylist() == model.predict(tagged())


def test_a_frame_keeps_the_model_as_it_was_and_a_later_one_sees_changes(spark):
    model = NaiveBayes().fit(["free prize", "lunch today"], [True, False])
    frame = spark.createDataFrame([("tonight",)], "text string")

    before = predict(model.learn_one("tonight", True), frame, prefix="a_")
    between = predict(model.partial_fit(["tonight"] * 9, [False] * 9), before, prefix="b_")
    row = predict(model.set_threshold(True, 0.0), between, prefix="c_").first()

    assert (row.a_prediction, row.b_prediction, row.c_prediction) == (True, False, True)


def test_an_unchanged_model_is_broadcast_once(spark, monkeypatch):
    model, frame = fit_locally(texts(20)), spark.createDataFrame([], "text string")
    sent, broadcast = [], spark.sparkContext.broadcast
    monkeypatch.setattr(spark.sparkContext, "broadcast", lambda value: sent.append(value) or broadcast(value))

    predict(model, frame)
    predict(model, frame, reasons=1)

    assert sent == [model.model_]


def test_a_stream(spark, tmp_path):
    table, model = texts(60), fit_locally(texts())
    for start in (0, 30):
        pq.write_table(table[start : start + 30], tmp_path / f"{start}.parquet")
    stream = spark.readStream.schema("text string").option("maxFilesPerTrigger", 1).parquet(str(tmp_path))

    query = predict(model, stream).writeStream.format("memory").queryName("answers").trigger(availableNow=True).start()
    query.awaitTermination()

    answers = spark.table("answers").toArrow()
    assert sorted(answers["text"].to_pylist(), key=str) == sorted(table["text"].to_pylist(), key=str)
    assert answers["prediction"].to_pylist() == model.predict(answers.select(["text"])).tolist()


def test_bad_calls_are_refused_before_any_job(spark):
    model, frame = fit_locally(texts(20)), spark.createDataFrame([], "text string")
    for message, call in {
        "has learnt something": lambda: predict(NaiveBayes(), frame),
        "no column 'text' for the model": lambda: predict(model, frame.toDF("body")),
        "already has 'prediction'": lambda: predict(model, frame.withColumn("Prediction", F.lit(1))),
        "reasons is -1": lambda: predict(model, frame, reasons=-1),
        "no reasons in 'fr'": lambda: predict(model, frame, language="fr"),
    }.items():
        with pytest.raises(InputError, match=message):
            call()
