"""fastText and Vowpal Wabbit, which read files of text that is already split into tokens."""

import re
from pathlib import Path
from typing import Any

import fasttext
import numpy as np
import vowpalwabbit

from benchmarks.data import Rows
from benchmarks.markdown import cores

HAN = "\u3400-\u9fff"
TOKEN = re.compile(rf"[^\W{HAN}]+|[^\s\x00]")
LABEL = "__label__"


def spaced(texts: list[str]) -> list[str]:
    """Lower case, with spaces around punctuation and Han characters."""
    return [" ".join(TOKEN.findall(text.lower())) for text in texts]


def fasttext_file(rows: Rows, folder: Path) -> Path:
    path = folder / "train.fasttext"
    lines = (f"{LABEL}{label} {text}\n" for label, text in zip(rows.labels, spaced(rows.texts), strict=True))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def fit_fasttext(path: Path, **settings: float) -> Any:
    return fasttext.train_supervised(str(path), wordNgrams=2, thread=cores(), verbose=0, **settings)


def fasttext_one(model: Any, text: str) -> tuple[float, str]:
    # model.predict(str) fails under NumPy 2; the binding beneath it works, and is faster.
    return model.f.predict(text + "\n", 1, 0.0, "strict")[0]


def fasttext_top_label(model: Any, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the likeliest label's probability and whether that label is right."""
    confidence, labels = zip(*(fasttext_one(model, text) for text in spaced(rows.texts)), strict=True)
    return np.array(confidence), np.array(labels) == np.array([f"{LABEL}{label}" for label in rows.labels])


def vowpal_file(rows: Rows, folder: Path) -> Path:
    path = folder / "train.vw"
    numbers = np.unique(rows.labels, return_inverse=True)[1] + 1
    texts = (text.replace(":", "COLON").replace("|", "BAR") for text in spaced(rows.texts))  # both are syntax
    path.write_text("".join(f"{n} | {text}\n" for n, text in zip(numbers, texts, strict=True)), encoding="utf-8")
    return path


def fit_vowpal(path: Path, classes: int) -> None:
    """One pass through Vowpal Wabbit's own parser, which runs when a workspace is given a file."""
    options = ["--data", str(path), "--oaa", str(classes), "--ngram", "2", "-b", "22", "--quiet"]
    vowpalwabbit.Workspace(arg_list=options).finish()
