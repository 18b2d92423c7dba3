import pyarrow as pa
import pytest
from pyspark.sql import functions as F
from spark_rows import content, fit_locally, mixed, tagged, texts

from tallybayes import InputError, NaiveBayes, Text
from tallybayes.errors import DataWarning
from tallybayes.spark import fit, predict
from tallybayes.spark.survey import typical_rows


@pytest.mark.parametrize("partitions", [1, 7, 64])
def test_any_partitioning_gives_the_local_model(spark, partitions):
    model = fit(spark.createDataFrame(texts()).repartition(partitions), partitions=partitions)

    assert type(model) is NaiveBayes
    assert model.estimated_accuracy_ > 0.6
    assert content(model) == content(fit_locally(texts()))


def test_a_mixed_table_in_empty_partitions_and_ones_of_one_class(spark):
    model = fit(spark.createDataFrame(mixed()).repartitionById(4, (F.col("label") == 3).cast("int")), partitions=4)

    assert {column["kind"] for column in model.info()["columns"]} == {"text", "category", "number", "date"}
    assert content(model) == content(fit_locally(mixed()))


def test_a_textbook_variant_on_numbers_alone(spark):
    table = mixed(100).select(["age", "ratio", "label"])
    frame = spark.createDataFrame(table)

    answers = predict(fit(frame, variant="gaussian"), frame).toArrow()

    local = fit_locally(table, variant="gaussian").decide(table)
    assert answers["probability"].to_pylist() == pytest.approx(local.probability, abs=1e-9)


def test_several_labels_a_row(spark):
    model = fit(spark.createDataFrame(tagged()), "tags")

    assert model.info()["multilabel"]
    assert content(model) == content(fit_locally(tagged(), "tags"))


def test_weights_groups_and_options_and_rows_without_a_label(spark):
    table = texts(100).append_column("w", [[0, 1, 2.5, 1] * 25]).append_column("author", [[*range(20)] * 5])
    blanks = table[:3].set_column(1, "label", [[None, "", " \u3000"]])
    options = {"columns": Text(stop_words="both"), "class_weight": "balanced", "refine": True}

    with pytest.warns(DataWarning, match="Skipped 3 of 103 rows"):
        model = fit(spark.createDataFrame(pa.concat_tables([table, blanks])), weights="w", groups="author", **options)

    local = NaiveBayes(**options).fit(table.select(["text"]), table["label"], table["w"], table["author"])
    assert content(model) == content(local)
    assert model.model_.metadata == {"target": "label", "weights": "w", "groups": "author"}


def test_an_executors_warning_reaches_the_user(spark):
    with pytest.warns(DataWarning, match="passed its budget of 100 terms"):
        model = fit(spark.createDataFrame(texts()), columns=Text(max_terms=100))

    assert not model.info()["exact"]


def test_an_executors_refusal_is_an_input_error(spark):
    rows = [("free prize", "spam", 1.0), ("lunch at noon", "ham", None)]

    with pytest.raises(InputError, match=r"^A sample weight is negative, NaN or infinite\. Give finite"):
        fit(spark.createDataFrame(rows, "text string, label string, w double"), weights="w")


def test_typical_rows_ignore_partitions_and_keep_the_shares_of_repeated_rows(spark):
    def sample(partitions):
        value = F.when(F.col("id") % 4 == 0, -1).otherwise(F.col("id") % 100)
        return typical_rows(spark.range(0, 40_000, 1, partitions).select(value.alias("x")), 40_000)["x"].to_pylist()

    values = sample(1)

    assert values == sample(3)
    assert len(set(values)) == 76
    assert values.count(-1) / len(values) == pytest.approx(0.25, abs=0.01)


def test_unusable_frames_are_refused(spark):
    frame = spark.createDataFrame([("hello", None)], "text string, label string")
    for refused, target, message in [
        (texts(), "label", "takes a Spark DataFrame, not a Table"),
        (frame, "class", "no column 'class' .* 'text', 'label'"),
        (frame.select("label"), "label", "no column to learn 'label' from"),
        (frame.select("text", "text", "label"), "label", "More than one column is called 'text'"),
        (frame, "Label", "No row has a label"),
        (spark.readStream.format("rate").load(), "value", "A stream has no end"),
    ]:
        with pytest.raises(InputError, match=message):
            fit(refused, target)
