"""Write a model file of each kind in the current format, with what it should predict, to tests/fixtures.

Later releases must open these and predict the same. Never rewrite those of a format that was released.
"""

import csv
import json
from importlib.resources import files
from pathlib import Path

from tallybayes import NaiveBayes, Text
from tallybayes.model.file import FORMAT_VERSION

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / f"format-{FORMAT_VERSION}"
ODD_TEXTS = ["", "ＦＲＥＥ iPhone-14 👍🏽 884213907!!!!", '<p>發*票&amp;<a href="http://win.example">café</a>']


def table_row(number, text):
    return {
        "body": text,
        "city": None if number % 7 == 0 else "京沪深"[len(text) % 3],
        "size": None if number % 5 == 0 else len(text.encode()) / 4,
        "sent": f"2024-{1 + number % 12:02}-{1 + len(text) % 28:02}",
    }


def write(name, model, rows, learnt=None):
    """`learnt` is a row and its label, which the model must be able to forget."""
    model.save(FOLDER / f"{name}.tally")
    verdicts = model.decide(rows)
    expected = {
        "classes": model.classes_.tolist(),
        "learnt": learnt,
        "rows": rows,
        "labels": verdicts.labels if isinstance(verdicts.labels, list) else verdicts.labels.tolist(),
        "abstained": verdicts.abstained.tolist(),
        "log_probabilities": model.predict_log_proba(rows).round(9).tolist(),
    }
    lines = ",\n".join(f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in expected.items())
    (FOLDER / f"{name}.json").write_text(f"{{\n{lines}\n}}\n", "utf-8")


def main():
    FOLDER.mkdir(parents=True, exist_ok=True)
    for old in FOLDER.iterdir():
        old.unlink()
    with (files("tallybayes.cli") / "demo.csv").open(encoding="utf-8-sig") as demo:
        messages = list(csv.DictReader(demo))
    texts, labels = ([message[key] for message in messages[::8]] for key in ("text", "label"))
    texts, labels = [ODD_TEXTS[1] + ODD_TEXTS[2], *texts], [labels[0], *labels]
    probes, first = [message["text"] for message in messages[1::40]] + ODD_TEXTS, [texts[0], labels[0]]

    write("tuned", NaiveBayes().fit(texts, labels), probes, first)
    weights = [(1, 0.3, 40_000)[number % 3] for number in range(len(texts))]
    write("weighted", NaiveBayes(tune=False).fit(texts, labels, weights), probes, first)
    write("refined", NaiveBayes(refine=True).fit(texts, labels), probes)
    options = Text(stop_words="both", idf=True, max_features=500, keywords={"发票": 2})
    write("textbook", NaiveBayes("complement", columns=options).fit(texts, labels), probes, first)
    lists = [[label, "english"][: 1 + text.isascii()] for text, label in zip(texts, labels, strict=True)]
    write("multi-label", NaiveBayes().fit(texts, lists), probes, [texts[0], lists[0]])
    rows, numbers = [table_row(*pair) for pair in enumerate(texts)], [sorted(set(labels)).index(y) for y in labels]
    model = NaiveBayes(columns={"body": "text", "city": "category", "size": "number", "sent": "date"}).fit(
        rows, numbers
    )
    model.set_threshold(0, 0.2).abstain_below(0.6)
    write("table", model, [table_row(*pair) for pair in enumerate(probes)], [rows[1], numbers[1]])


if __name__ == "__main__":
    main()
