import pytest
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import SQLTransformer
from spark_rows import content, fit_locally, mixed

from tallybayes import Category, InputError, Text
from tallybayes.spark import NaiveBayesClassifier, pieces


def test_a_pipeline_is_saved_loaded_fitted_and_saved_again(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1500)
    table, path = mixed(100), str(tmp_path / "pipeline")
    columns = {"note": Text(keywords={"free prize": 2.0}), "age": Category}
    stage = NaiveBayesClassifier(
        inputCols=["note", "age"], columns=columns, classWeight={3: 2.0}, predictionCol="guess"
    )
    Pipeline(stages=[SQLTransformer(statement="SELECT * FROM __THIS__"), stage]).save(path)

    Pipeline.load(path).fit(spark.createDataFrame(table)).write().overwrite().save(path)
    loaded = PipelineModel.load(path)

    local = fit_locally(table.select(["note", "age", "label"]), columns=columns, class_weight={3: 2.0})
    assert content(loaded.stages[-1].model) == content(local)
    answers = loaded.transform(spark.createDataFrame(table), {loaded.stages[-1].reasons: 1}).toArrow()
    assert answers.column_names[-3:] == ["guess", "probability", "reasons"]
    assert answers["guess"].to_pylist() == local.predict(table).tolist()


def test_an_unknown_parameter_is_refused():
    with pytest.raises(InputError, match=r"no parameter 'featuresCol'.*'inputCols'"):
        NaiveBayesClassifier(featuresCol="features")
