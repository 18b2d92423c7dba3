"""The textbook variants on matrices, and the Vectorizer, beside scikit-learn's."""

from collections.abc import Callable
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

import tallybayes
from benchmarks import markdown
from benchmarks.data import Corpus
from benchmarks.markdown import Results, at_least, at_most
from benchmarks.peers import scikit
from benchmarks.session import Session
from benchmarks.timing import best_of, best_on, fresh, microseconds_each, timed

SPARSE_VARIANTS = ("multinomial", "complement", "bernoulli")  # scikit-learn's others take only arrays
VARIANTS = (*SPARSE_VARIANTS, "gaussian", "categorical")
# Rows, columns, classes, and the cells in a row of a sparse matrix.
SHAPES = {
    "small dense": (150, 10, 3, None),
    "large dense": (200_000, 50, 2, None),
    "wide dense": (10_000, 800, 10, None),
    "small sparse": (200, 2_000, 3, 20),
    "large sparse": (100_000, 200_000, 20, 60),
}
SMALL_CELLS, SMALL_REPEATS = 10_000, 50
TASKS = ("fit", "predict", "predict_proba")


def made_up(rows: int, width: int, classes: int, cells: int | None) -> tuple[Any, np.ndarray]:
    """Small counts, as floats, that depend a little on the class. Sparse columns follow Zipf's law, as words do."""
    random = np.random.default_rng(0)
    labels = random.integers(classes, size=rows)
    if cells is None:
        return random.binomial(3, random.uniform(0.4, 0.6, (classes, width))[labels]).astype(float), labels
    columns = ((width ** random.random((rows, cells))).astype(np.int32) + labels[:, None]) % width
    places = np.repeat(np.arange(rows, dtype=np.int32), cells), columns.ravel().astype(np.int32)
    return sparse.csr_array((np.ones(rows * cells), places), shape=(rows, width)), labels


def time_model(make: Callable[[], Any], matrix: Any, labels: np.ndarray) -> tuple[dict[str, float], np.ndarray]:
    def seconds(call: Callable[[Any], Any]) -> float:
        if matrix.size < SMALL_CELLS:
            return float(np.median(microseconds_each(call, [matrix] * SMALL_REPEATS))) / 1e6
        return best_of(lambda: timed(call, matrix))[0]

    model = make().fit(matrix, labels)
    probabilities = model.predict_proba(matrix)
    calls = (lambda rows: make().fit(rows, labels), model.predict, model.predict_proba)
    return {task: seconds(call) for task, call in zip(TASKS, calls, strict=True)}, probabilities


def variants(session: Session) -> None:
    """The textbook variants on matrices.

    Generated counts, as float64 arrays or CSR. Small matrices give the median of 50 calls, large ones the best of
    three. Each ratio is scikit-learn's time over ours; the gap is the largest between the two sides' probabilities.
    """
    rows: Results = {}
    for name, shape in SHAPES.items():
        matrix, labels = made_up(*shape)
        for variant in SPARSE_VARIANTS if sparse.issparse(matrix) else VARIANTS:
            ours, found = time_model(partial(tallybayes.NaiveBayes, variant), matrix, labels)
            theirs, expected = time_model(getattr(naive_bayes, f"{variant.title()}NB"), matrix, labels)
            row = rows[f"{name}, {variant}"] = {f"{task}, ms": 1e3 * ours[task] for task in TASKS}
            row |= {f"{task}, ratio": theirs[task] / ours[task] for task in TASKS}
            row["gap"] = float(np.abs(found - expected).max())
    markdown.table(
        ["Matrix", "Rows", "Columns", "Classes"],
        ([name, *map("{:,}".format, shape[:3])] for name, shape in SHAPES.items()),
    )
    markdown.results("Matrix and variant", rows)
    markdown.targets(
        *(at_least(f"Least ratio, {task}", min(row[f"{task}, ratio"] for row in rows.values()), 1) for task in TASKS),
        at_most("Largest gap, millionths", 1e6 * max(row["gap"] for row in rows.values()), 1),
    )


def time_ours(corpus: Corpus, idf: bool) -> list[float]:
    vectorizer = tallybayes.Vectorizer(idf=idf)
    vectorizer.fit_transform(corpus.test.texts[:50])  # loads the kernels
    return [
        best_on(corpus.train.texts, vectorizer.fit_transform)[0],
        best_on(corpus.test.texts, vectorizer.transform)[0],
    ]


def time_scikit(corpus: Corpus) -> list[float]:
    counter, weigher = CountVectorizer(**scikit.terms(corpus.chinese)), TfidfTransformer()
    fitting, train = timed(counter.fit_transform, fresh(corpus.train.texts))
    applying, test = timed(counter.transform, fresh(corpus.test.texts))
    return [
        fitting,
        applying,
        fitting + timed(weigher.fit_transform, train)[0],
        applying + timed(weigher.transform, test)[0],
    ]


def vectorizer(session: Session) -> None:
    """The Vectorizer.

    Tokens and adjacent pairs on both sides (characters for Chinese), from a list of new strings: `fit_transform` on
    the training texts and `transform` on the test texts. Ours is the best of three runs. scikit-learn runs once, and
    its TF-IDF is its counting plus `TfidfTransformer`, which is what `TfidfVectorizer` does.
    """
    tasks = [f"{kind}, {call}" for kind in ("counts", "TF-IDF") for call in ("fit_transform", "transform")]
    times: Results = {}
    ratios: Results = {}
    for corpus in session.corpora():
        ours, theirs = (
            time_ours(corpus, False) + time_ours(corpus, True),
            session.peer(corpus.name, time_scikit, corpus),
        )
        times[corpus.name] = {task: 1e3 * seconds for task, seconds in zip(tasks, ours, strict=True)}
        ratios[corpus.name] = {task: peer / own for task, peer, own in zip(tasks, theirs, ours, strict=True)}
    markdown.results("Ours, ms", times)
    markdown.results("Times as fast as scikit-learn", ratios)
    means = {task: geometric_mean(row[task] for row in ratios.values()) for task in tasks if ratios}
    markdown.targets(*(at_least(f"{task}, geometric mean", mean, 15) for task, mean in means.items()))


SECTIONS = [variants, vectorizer]
