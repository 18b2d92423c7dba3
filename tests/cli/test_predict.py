import codecs
import json
import math
from pathlib import Path

import pytest

from tallybayes.model import Model
from tallybayes.readers import read

ESCAPE = "\x1b]0;owned\x07\x9b2J[red]"


def test_the_input_comes_back_with_the_librarys_predictions(run, model):
    rows, library = run.rows("predict", model, "messages.csv", "--proba"), Model.load(model)
    texts = [row["text"] for row in rows]
    assert list(rows[0])[:5] == ["text", "label", "prediction", "probability", "probability_account"]
    assert texts == [text for batch in read("messages.csv") for text in batch["text"].to_pylist()]
    assert [row["prediction"] for row in rows] == library.predict(texts).tolist()
    assert [float(row["probability_spam"]) for row in rows] == library.probabilities(texts)[:, 3].tolist()


def test_one_text_has_the_results_of_its_row_in_a_file(run, model):
    flags = "--top", 9, "--proba", "--reasons", 2, "--language", "zh"
    alone = run.json("predict", model, "--text", "我的快递呢", *flags)
    in_file = run.json("predict", model, run.save("a.txt", "我的快递呢\n"), *flags)
    assert in_file == pytest.approx({"text": "我的快递呢"} | alone)
    assert (alone["top1"], "top5" in alone) == ("delivery", False)
    assert "几率" in alone["reason1"]
    assert run("predict", model, "--text", "我的快递呢").stdout == f"delivery\t{alone['probability']:.6g}\n"


def test_a_row_as_json_has_the_results_of_its_row_in_a_file(run, loans):
    run("train", loans, "-t", "outcome", "-o", "m.tally", "--title", "months=Term")
    first = run.rows("predict", "m.tally", loans, "--reasons", 3)[0]
    row = json.dumps({"months": int(first["months"]), "home": first["home"], "note": first["note"]})
    alone = run.json("predict", "m.tally", "--row", row, "--reasons", 3)
    assert (alone["probability"], alone["reason1"]) == (pytest.approx(float(first["probability"])), first["reason1"])
    assert "Term = " in run("explain", "m.tally", "--row", row).stdout
    assert "no column 'home'" in run.refusal("predict", "m.tally", "--row", '{"months": 3}')


def test_a_text_is_refused_by_a_model_without_one(run, loans):
    run("train", loans, "-t", "outcome", "-o", "m.tally", "--use", "months,home")
    assert "Give --row with 'months', 'home'" in run.refusal("predict", "m.tally", "--text", "hi")


def test_bare_texts_fill_the_only_column_whatever_its_name(run):
    run.train("review,mood\ngreat food,good\ncold soup,bad\n", "-t", "mood")
    assert run.rows("predict", "m.tally", "-", stdin="cold again\n")[0]["prediction"] == "bad"
    assert "no column 'review'" in run.refusal(
        "predict", "m.tally", run.save("a.csv", "id,words\n1,cold\n2,a\n3,b\n"), "--header"
    )


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "xlsx", "jsonl", "parquet"])
def test_each_output_format_reads_back(run, model, suffix):
    run.save("a.csv", "id,text\n001,免费中奖\n002,=1+1\n")
    assert run("predict", model, "a.csv", "-o", f"out.{suffix}").stdout == ""
    rows = [row for batch in read(f"out.{suffix}") for row in batch.to_pylist()]
    assert (rows[0]["id"], rows[0]["text"], rows[0]["prediction"]) == ("001", "免费中奖", "spam")
    assert rows[1]["text"] == ("'=1+1" if "sv" in suffix else "=1+1")


def test_a_csv_file_has_a_bom_and_standard_output_has_none(run, model):
    run("predict", model, "messages.csv", "-o", "out.csv")
    assert Path("out.csv").read_bytes() == codecs.BOM_UTF8 + run("predict", model, "messages.csv").stdout_bytes


def test_earlier_results_and_empty_inputs_are_kept(run, model):
    row = run.rows("predict", model, run.save("a.csv", "text,prediction\nrefund,old\n"))[0]
    assert (row["prediction"], row["prediction_2"]) == ("old", "billing")
    empty = run("predict", model, run.save("b.csv", "id,text\n"), "--top", 1, "--reasons", 1).stdout
    assert empty == '"id","text","prediction","probability","top1","top1_probability","reason1"\n'


def test_priors_for_one_run_hold_in_predictions_and_explanations(run, model):
    priors = {"account": 0.97, "billing": 0.01, "delivery": 0.01, "spam": 0.01}
    flag = "--priors=" + ",".join(f"{label}={share}" for label, share in priors.items())
    expected = Model.load(model).probabilities(["where is it"], priors).max()
    for command in ("predict", "explain"):
        assert run.json(command, model, "--text", "where is it", flag)["probability"] == pytest.approx(expected)


def test_an_explanation_adds_up(run, model):
    why = run.json("explain", model, "--text", "refund my 快递", "--label", "spam", "--against", "billing")
    shares = run.json("predict", model, "--text", "refund my 快递", "--proba")
    total = why["baseline"] + sum(piece["weight"] for piece in why["evidence"])
    assert total == pytest.approx(math.log(shares["probability_spam"] / shares["probability_billing"]))
    assert "对数几率" in run("explain", model, "--text", "快递", "--language", "zh").stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("predict m.tally", "needs one input"),
        ("predict m.tally messages.csv --text hi", "needs one input"),
        ("predict m.tally --row [1]", "not a JSON object"),
        ("predict m.tally --text hi -o out.csv", "printed, not written"),
        ("predict m.tally messages.csv -o messages.csv", "overwrite the input"),
        ("predict m.tally messages.csv -o m.tally --output-format csv", "overwrite the input"),
        ("predict messages.csv m.tally", "isn't a tallybayes model"),
        ("predict none.tally --text hi", "Can't read the model"),
        ("predict m.tally none.csv", "no file or folder"),
        ("explain m.tally messages.csv", "exactly one row"),
        ("explain m.tally --text hi --label junk", "no class 'junk'"),
        ("terms m.tally junk", "no class 'junk'"),
    ],
)
def test_mistakes_get_a_sentence(run, model, arguments, said):
    assert said in run.refusal(*arguments.split())


def test_a_model_with_one_byte_changed_is_refused(run, model, trained):
    model.write_bytes(trained[:999] + bytes([trained[999] ^ 1]) + trained[1000:])
    assert "checksum" in run.refusal("predict", model, "--text", "hi")


def test_users_text_is_never_an_escape_or_markup(run):
    run.train(
        f"{ESCAPE} text,label\n" + f"win cash {ESCAPE},x{ESCAPE}\nlunch at noon,ham\n" * 9,
        "--threshold",
        f"x{ESCAPE}=0.4",
    )
    commands = (
        ["info", "m.tally"],
        ["terms", "m.tally"],
        ["evaluate", "m.tally", "data.csv"],
        ["demo", "data.csv"],
        ["decision", "m.tally"],
        ["predict", "m.tally", "--text", f"win {ESCAPE}", "--proba", "--reasons", "1"],
        ["explain", "m.tally", "--text", f"win {ESCAPE}"],
        ["info", "m.tally", "--json"],
    )
    for output in [run(*command).output for command in commands] + [run.refusal("info", ESCAPE)]:
        assert "owned" in output
        assert "2J[red]" in output
        assert not set(output) & set("\x1b\x07\x9b")
    assert f"x{ESCAPE}" in run.json("info", "m.tally")["classes"]
