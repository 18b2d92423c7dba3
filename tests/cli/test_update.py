from pathlib import Path

import numpy as np
import pytest

from tallybayes.model import Model

MORE = "text,label\n周末去爬山吗,chat\nzebra crossing refund,billing\n"


def counts(path):
    model = Model.load(path)
    return model.classes.values, {name: np.asarray(array).tolist() for name, array in model.tally.stored()[1].items()}


def test_learning_and_forgetting_restore_the_file(run, model, trained):
    result = run("learn", model, run.save("more.csv", MORE))
    assert "New to the model: 'chat'" in result.stderr
    assert "Learnt 2 rows" in result.stderr
    assert run("predict", model, "--text", "周末去爬山吗").stdout.startswith("chat\t")
    assert "2 rows more since" in run("info", model).stdout
    run("forget", model, "more.csv")
    assert model.read_bytes() == trained


def test_a_model_that_forgot_everything_says_so(run, model):
    run("forget", model, "messages.csv")
    assert run("info", model).stdout.startswith("0 rows, 0 classes")
    assert "learn some first" in run.refusal("terms", model)
    assert "learn some first" in run.refusal("predict", model, "--text", "hi")


def test_later_files_need_not_repeat_the_target_or_the_weights(run):
    before = run.train("review,mood,w\ngreat food,good,2\ncold soup,bad,1\n", "-t", "mood", "--weights", "w")
    run("learn", "m.tally", "data.csv")
    assert run.json("info", "m.tally")["class_rows"] == [2, 4]
    run("forget", "m.tally", "data.csv")
    assert Path("m.tally").read_bytes() == before
    assert "each row weighs 1" in run("learn", "m.tally", run.save("more/bad/1.txt", "slow").split("/")[0]).stderr
    assert run.json("info", "m.tally")["class_rows"] == [2, 2]


@pytest.mark.parametrize(
    ("command", "rows", "said"),
    [
        ("forget", "never learnt,spam", "never learnt"),
        ("forget", "Does someone have to sign for the parcel?,spam", "never learnt"),
        ("relabel --to spam", "never learnt,account", "never learnt"),
        ("relabel --to Spam", "Does someone have to sign for the parcel?,delivery", "'spam' and 'Spam'"),
        ("relabel", "hello,spam", "needs the new labels"),
        ("learn", "hello,Spam", "'spam' and 'Spam'"),
        ("retune", "hello,chat", "no class 'chat'"),
    ],
)
def test_a_refused_change_leaves_the_file(run, model, trained, command, rows, said):
    assert said in run.refusal(*command.split(), model, run.save("a.csv", f"text,label\n{rows}\n"))
    assert model.read_bytes() == trained


def test_a_label_with_a_stray_space_is_the_same_class(run, model):
    run("learn", model, run.save("a.csv", "text,label\nhello,spam \n"))
    assert run.json("info", model)["class_rows"] == [80, 80, 80, 81]


def test_relabelling_equals_training_on_the_right_labels(run):
    run.train("text,label\nwin cash,spam\nlunch,ham\nprize,spam\n", model="right.tally")
    run.train("text,label\nwin cash,ham\nlunch,ham\nprize,ham\n")
    run("relabel", "m.tally", "-", "--to-column", "new", stdin="text,label,new\nwin cash,ham,spam\nlunch,ham,\n")
    run("relabel", "m.tally", run.save("a.txt", "prize\n"), "--label", "ham", "--to", "spam", "--format", "lines")
    assert counts("m.tally") == counts("right.tally")


def test_merging_equals_training_on_both(run, model):
    run.train(MORE, model="more.tally")
    run("merge", model, "more.tally", "-o", "merged.tally")
    run("train", "messages.csv", "data.csv", "-o", "both.tally")
    assert counts("merged.tally") == counts("both.tally")
    assert "overwrite the input" in run.refusal("merge", model, "more.tally", "-o", model)
    run.train(MORE, "--idf", model="more.tally")
    assert "differ in idf" in run.refusal("merge", model, "more.tally", "-o", "merged.tally")


def test_retuning_gives_an_untuned_model_an_estimate(run, model):
    tuned = run.json("info", model)["estimated_accuracy"]
    run("train", "messages.csv", "-o", model, "--no-tune")
    assert run.json("info", model)["estimated_accuracy"] is None
    run("retune", model, "messages.csv")
    assert run.json("info", model)["estimated_accuracy"] == pytest.approx(tuned, abs=0.02)


def test_a_pruned_model_fits_its_size_and_says_what_it_lost(run, model):
    assert "can't forget" in run("prune", model, "--max-size", "30kB", "-o", "slim.tally").stderr
    assert Path("slim.tally").stat().st_size <= 30_000
    assert run("predict", "slim.tally", "--text", "refund").stdout.startswith("billing\t")
    assert "such as 4MB" in run.refusal("prune", model, "--max-size", "small", "-o", "slim.tally")


def test_a_stored_decision_holds_in_every_command(run, model):
    run("decision", model, "--threshold", "spam=1%", "--abstain-below", "0.6")
    text = "where is it"
    row = run.rows("predict", model, run.save("a.csv", f"text,label\n{text},spam\n"))[0]
    assert (row["prediction"], row["abstained"]) == ("spam", "true")
    assert run("predict", model, "--text", text).stdout.split()[::2] == ["spam", "abstained"]
    assert run.json("explain", model, "--text", text)["label"] == "spam"
    assert run.json("evaluate", model, "a.csv")["accuracy"] == 1
    assert "Threshold: spam from a probability of 0.01" in run("decision", model).stdout


def test_costs_decide_and_clearing_restores_the_file(run, model, trained):
    run("decision", model, "--cost", "spam", "delivery", 1000, "--cost", "spam", "billing", 1000)
    assert run.json("predict", model, "--text", "where is it")["prediction"] in ("spam", "account")
    assert "likeliest class" in run("decision", model, "--clear").stdout
    assert model.read_bytes() == trained


@pytest.mark.parametrize("aim", ["precision", "recall"])
def test_a_threshold_is_chosen_in_training_or_later(run, model, aim):
    run("decision", model, "messages.csv", f"--{aim}", "spam=90%")
    run("train", "messages.csv", "-o", "a.tally", f"--{aim}", "spam=90%")
    run("train", "messages.csv", "-o", "b.tally", f"--{aim}", "spam=90%", "--variant", "multinomial")
    for path in (model, "a.tally", "b.tally"):
        assert 0.9 <= run.json("info", path)["thresholds"][0][aim] <= 1


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("--precision spam=0.9", "need labelled rows"),
        ("--threshold spam=95", "from 0 to 1"),
        ("--threshold spam=0.5 --threshold billing=0.5", "Give only one"),
        ("--threshold spam=0.5 --cost spam billing 2", "Give only one"),
        ("--abstain-below 0.5 --cost spam junk 2", "no class 'junk'"),
    ],
)
def test_a_bad_decision_is_refused(run, model, trained, flags, said):
    assert said in run.refusal("decision", model, *flags.split())
    assert model.read_bytes() == trained


def test_inputs_may_differ_only_in_columns_that_the_model_doesnt_read(run):
    run.train("text,team,times\nwin cash,spam,1\nlunch,ham,2\n", "--target", "team", "--weights", "times")
    plain = run.save("plain.csv", "text,team,times\nfree prize,spam,1\n")
    wide = run.save("wide.csv", "note,Text,team,times\nseen,meeting,ham,3\n")
    run("learn", "m.tally", plain, wide)
    assert run.json("info", "m.tally")["rows"] == 7
    run("forget", "m.tally", wide, plain)
    assert run.json("info", "m.tally")["rows"] == 3

    unweighed = run.save("unweighed.csv", "text,team\nhello,ham\n")
    assert "adds 'times'" in run.refusal("learn", "m.tally", unweighed, plain)
    assert "adds 'note'" in run.refusal("train", plain, wide, "--target", "team", "-o", "new.tally")
