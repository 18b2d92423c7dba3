"""The commands that measure, show and offer a model."""

import csv
import json
import re
import signal
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import click
import pytest

from tallybayes.cli import demo
from tallybayes.cli.program import program


def test_evaluate_counts_what_predict_gets_right_also_by_a_column_that_the_model_uses(run, loans):
    run("train", loans, "-t", "outcome", "-o", "m.tally")
    rows = run.rows("predict", "m.tally", loans)
    result = run.json("evaluate", "m.tally", loans, "--by", "home")
    assert result["accuracy"] == pytest.approx(sum(row["outcome"] == row["prediction"] for row in rows) / 300)
    renting = sum(row["home"] == "rent" for row in rows)
    assert re.search(rf"^rent +{renting} ", run("evaluate", "m.tally", loans, "--by", "home").stdout, re.MULTILINE)
    assert not run.json("evaluate", "m.tally", loans)["groups"]


def test_cross_validation_follows_the_training_options(run, model):
    usual = run.json("cross-validate", "messages.csv", "--folds", 3)
    starved = run.json("cross-validate", "messages.csv", "--folds", 3, "--max-features", 2)
    assert usual["rows"] == 320
    assert starved["accuracy"] < 0.5 < usual["accuracy"] < 0.95


@pytest.mark.parametrize("inputs", [["messages.csv"], ["m.tally", "messages.csv"]])
def test_a_report_is_written_with_or_without_a_model(run, model, inputs):
    assert run("report", *inputs, "-o", "page.html").stdout.strip()
    assert "messages.csv" in Path("page.html").read_text()
    assert "overwrite the input" in run.refusal("report", *inputs, "-o", "messages.csv")


def test_terms_mark_their_class(run, model):
    found = run.json("terms", model, "billing", "--top", 8)
    assert ({term["label"] for term in found}, len(found)) == ({"billing"}, 8)
    assert "refund" in [term["text"] for term in found]
    assert len(run("terms", model).stdout.splitlines()) == 4


def test_a_scorecard_has_the_points_of_an_explanation(run, loans):
    run("train", loans, "-t", "outcome", "-o", "m.tally")
    card = run.rows("scorecard", "m.tally", "--label", "bad")
    why = run.json("explain", "m.tally", "--row", '{"months": 9, "home": "rent", "note": ""}', "--label", "bad")
    [points] = [float(row["points"]) for row in card if row["value"] == "rent"]
    assert [points] == pytest.approx([piece["weight"] for piece in why["evidence"] if piece["column"] == "home"])
    assert {row["column"] for row in run.rows("scorecard", "m.tally", "--importance")} == {"months", "home", "note"}


def test_the_demo_tests_on_other_rows_and_writes_nothing(run):
    shown = run("demo").stdout
    assert all(part in shown for part in ("on 256 rows", "on 64 rows", "model-written and model-labelled", "log odds"))
    assert 70 < float(re.search(r"accuracy +([\d.]+)%", shown)[1]) < 95
    assert not list(Path().iterdir())
    with demo.SAMPLE.open(encoding="utf-8") as file:
        assert not {row["text"] for row in csv.DictReader(file)} & set(demo.NEW_MESSAGES)


def test_the_demo_takes_the_users_file(run, loans):
    shown = run("demo", loans, "-t", "outcome").stdout
    assert all(part in shown for part in ("on 60 rows", "months = ", "train loans.csv --target outcome"))
    assert "model-written" not in shown
    assert "too few rows" in run("demo", run.save("a.csv", "text,label\nhi,ham\nwin,spam\n")).stdout


def test_the_lesson_is_opened_unless_it_is_only_to_be_written(run, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    run("lesson", "-o", "page.html"), run("lesson")
    assert opened == [Path("tallybayes-lesson.html").resolve().as_uri()]
    assert "Naive Bayes, by counting" in Path("page.html").read_text()


def test_serve_answers_with_the_models_info(run, model):
    command = [sys.executable, "-m", "tallybayes", "serve", model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr if (found := re.search(r"http://127.0.0.1:\d+", line)))
            with build_opener(ProxyHandler({})).open(f"{address}/info", timeout=200) as answer:
                assert json.load(answer)["classes"] == run.json("info", model)["classes"]
        finally:
            server.send_signal(signal.SIGINT)


@pytest.mark.parametrize("name", program.commands)
def test_every_command_and_option_has_help_and_is_in_the_manual(run, name):
    manual = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    options = [option for option in program.commands[name].params if isinstance(option, click.Option)]
    flags, shown = [flag for option in options for flag in option.opts + option.secondary_opts], run(name, "-h").stdout
    assert all(option.help for option in options)
    assert [word for word in [name, *flags] if not re.search(rf"`{word}[ `]", manual) or word not in shown] == []
