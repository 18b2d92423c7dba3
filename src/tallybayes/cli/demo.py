"""`demo`: train, evaluate and explain, and leave nothing behind."""

import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tallybayes.cli import files, options, summary, training
from tallybayes.cli.console import counted, show, styled
from tallybayes.cli.evaluating import show_text
from tallybayes.cli.inspecting import show_terms
from tallybayes.cli.predicting import show_explanation

if TYPE_CHECKING:
    from tallybayes.model import Examples, Model

SAMPLE = Path(__file__).with_name("demo.csv")
NEW_MESSAGES = ("快递显示已签收，可是我没收到包裹", "Claim your FREE prize now! 免费中奖啦")
_MOST_TEST_ROWS, _MOST_CLASSES = 10_000, 12


class Split:
    """Sets aside a fifth of the rows, drawn by lot, as they pass."""

    def __init__(self) -> None:
        self.test: list[Examples] = []
        self.test_rows = 0

    def training(self, stream: Iterable["Examples"]) -> Iterator["Examples"]:
        import numpy as np

        lots = np.random.default_rng(0)
        for examples in stream:
            order = lots.permutation(len(examples.rows))
            aside = min(len(order) // 5, _MOST_TEST_ROWS - self.test_rows)
            if aside:
                self.test.append(_taken(examples, np.sort(order[:aside])))
                self.test_rows += aside
            yield _taken(examples, np.sort(order[aside:])) if aside else examples


def _taken(examples: "Examples", rows: Any) -> "Examples":
    from tallybayes.model import Examples
    from tallybayes.readers.arrays import from_numpy

    places, labels = from_numpy(rows), examples.labels
    labels = [labels[row] for row in rows] if isinstance(labels, list) else labels.take(places)
    return Examples(examples.rows.take(places), labels, None if examples.weights is None else examples.weights[rows])


@options.command()
@options.optional_inputs
@options.language
@options.ungrouped_roles
@options.reading
def demo(data: tuple[str, ...], language: str, roles: dict[str, Any], reading: dict[str, Any]) -> None:
    """Train, test and explain, on sample messages or your file.

    It writes nothing.
    """
    from tallybayes.evaluation import evaluate

    source, split = files.labelled(data or [str(SAMPLE)], roles, reading), Split()
    model = training.fit(source, through=split.training)
    info = model.info()
    _heading("1. Train", f"on {counted(info['rows'], 'row')} of {', '.join(data) or 'Chinese and English messages'}")
    if data:
        summary.show_columns(info)
    else:
        show("  The messages are model-written and model-labelled: an example, not a benchmark.")
    if len(model.classes) > 1 and model.tally.text_columns():
        show(f"\n  {styled('What marks each class', dim=True)}")
        by_size = sorted(zip(info["classes"], info["class_rows"], strict=True), key=lambda pair: -pair[1])
        show_terms(model, [label for label, _ in by_size[:_MOST_CLASSES]], 7)
    if split.test:
        _heading("2. Test", f"on {counted(split.test_rows, 'row')} that it has never seen")
        show_text(evaluate(model, split.test).format(), "  ")
        _heading("3. Explain", "the evidence adds up to the log odds, exactly")
        for row in _two_rows(model, split.test[0]) if data else NEW_MESSAGES:
            show_explanation(model.explain(row), 5, language, with_texts=True, indent="  ")
            show()
    else:
        show("\n  There are too few rows to set some aside for a test.\n")
    show(styled("Next", bold=True, fg="cyan"))
    for line in _next_steps(data, source.metadata):
        show(styled(f"  tallybayes {line}"))


def _heading(title: str, remark: str) -> None:
    show(f"\n{styled(title, bold=True, fg='cyan')}  {styled(remark)}\n")


def _two_rows(model: "Model", test: "Examples") -> list[Any]:
    """With different predictions, if the first rows have such."""
    rows = test.rows.slice(0, 50).to_pylist()
    return list({str(model.predict_one(row)): row for row in reversed(rows)}.values())[:2]


def _next_steps(data: tuple[str, ...], roles: dict[str, str]) -> list[str]:
    flags = [word for role, name in roles.items() for word in (f"--{role}", name)]
    inputs = shlex.join([*(data or ["your.csv"]), *flags])
    last = f"report {inputs} -o report.html" if data else "lesson"
    return [f"train {inputs} -o m.tally", "predict m.tally new.csv --reasons 3 -o out.csv", last]
