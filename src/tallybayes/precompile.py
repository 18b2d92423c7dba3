"""`python -m tallybayes.precompile` fills the kernel cache, by using each feature once on a few rows."""

import gc
import warnings

import numpy as np

from tallybayes import Category, Date, Matrix, Number, Text
from tallybayes.columns.hashing import least_shingles
from tallybayes.model import Examples, Model, Settings
from tallybayes.text.term_matrix import TermColumns
from tallybayes.text.texts import as_texts

_ROWS = range(1, 29)
_LABELS = ["a", "b"] * (len(_ROWS) // 2)


def precompile() -> None:
    """A first `train` that starts this beside itself begins with the tokenizer, so that comes last here.

    A sparse matrix comes first, since it needs all the other kernels of text.
    """
    _use(Settings(columns=Matrix(form="sparse")), np.eye(len(_ROWS)))
    table = [{"kind": f"k{row % 3}", "size": row / 3, "day": f"2020-01-{row:02}"} for row in _ROWS]
    kinds = {"kind": Category(), "size": Number(), "day": Date()}
    _use(Settings(columns=kinds), table)
    _use(Settings(columns={"size": Number(monotone="rising")}), table)
    for variant in ("multinomial", "gaussian", "categorical"):
        _use(Settings(variant), np.arange(3.0 * len(_ROWS)).reshape(-1, 3))
    texts = [f"{'word' * row} 字 {'ab'[row % 2]}" for row in _ROWS]
    _use(Settings(), texts)
    _use_the_rest(texts)
    _use(Settings(refine=True, columns=Text(stop_words="both", remove="quotes", min_df=2)), texts)


def _use(settings: Settings, rows: list | np.ndarray) -> None:
    examples = Examples(rows, _LABELS)
    model = Model.from_bytes(Model.fit(settings, examples, 1).to_bytes())
    model.predict(rows)
    model.explain(rows[0])
    for label in (*_LABELS[:4], "0"):  # the quick way once there is room, and then a class that moves the others
        model.learn_one(rows[0], label)
    model.learn(examples)
    model.top_terms(_LABELS[:1])
    if not settings.refine:
        model.forget(examples)


def _use_the_rest(texts: list[str]) -> None:
    """The vectorizer's kernels, and one that only a tuning sample past its bound needs."""
    read, columns = as_texts(texts), TermColumns(Text())
    columns.matrix(columns.learn(read, 1), "l2", float, 1)
    least_shingles(read.data, read.spans, np.zeros(len(read), np.int64))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    gc.set_threshold(200_000)  # collecting would take a tenth of the time
    precompile()
