"""Cross-validation, sweeps and curves beside scikit-learn's, and the report's time and size."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics, model_selection
from sklearn.base import clone
from sklearn.utils.parallel import Parallel, delayed

from benchmarks import markdown
from benchmarks.data import Corpus
from benchmarks.markdown import Results, at_most
from benchmarks.peers import scikit
from benchmarks.product import SETTINGS
from benchmarks.session import Session
from benchmarks.timing import best_of, best_on, command_line, timed
from tallybayes import NaiveBayes, evaluation

SETS = ("banking77", "sms_spam", "thucnews_titles")
LARGE_SET = "20newsgroups"
FOLDS, ALPHAS, SHARES = 5, (0.01, 0.03, 0.1, 0.3, 1.0), (0.125, 0.25, 0.5, 1.0)
SCORES = 1_000_000

TASKS: dict[str, Callable[..., Any]] = {
    "cross-validation": evaluation.cross_validate,
    "five alphas": partial(evaluation.sweep_alpha, alphas=ALPHAS),
    "learning curve": partial(evaluation.learning_curve, shares=SHARES),
}


def sweep_by_hand(pipeline: Any, texts: list[str], labels: list[Any]) -> Any:
    """Unlike GridSearchCV, it counts a fold once for all the alphas."""
    rows, truth = np.array(texts, object), np.array(labels)

    def scores(kept: np.ndarray, held: np.ndarray) -> list[float]:
        vectorizer = clone(pipeline[0])
        train, test = vectorizer.fit_transform(rows[kept]), vectorizer.transform(rows[held])
        models = (clone(pipeline[1]).set_params(alpha=alpha) for alpha in ALPHAS)
        return [model.fit(train, truth[kept]).score(test, truth[held]) for model in models]

    return Parallel(-1)(delayed(scores)(*split) for split in model_selection.StratifiedKFold(FOLDS).split(rows, truth))


def time_scikit(corpus: Corpus, task: str) -> float:
    call = {
        "cross-validation": partial(model_selection.cross_val_predict, cv=FOLDS, method="predict_proba", n_jobs=-1),
        "five alphas": sweep_by_hand,
        "learning curve": partial(model_selection.learning_curve, cv=FOLDS, train_sizes=SHARES, n_jobs=-1),
    }[task]
    pipeline = scikit.counting_nb(corpus.chinese)
    return best_on(corpus.train.texts, lambda texts: call(pipeline, texts, corpus.train.labels))[0]


def time_tallybayes(corpus: Corpus, task: str, setting: str) -> float:
    model, train = NaiveBayes(**SETTINGS[setting]), corpus.train
    TASKS[task](model, train.texts[:200], train.labels[:200])  # loads the kernels
    return best_on(train.texts, lambda texts: TASKS[task](model, texts, train.labels))[0]


def folds(session: Session) -> None:
    """Cross-validation.

    Seconds for five folds of the training rows, from a list of strings. scikit-learn runs `CountVectorizer` (tokens and
    pairs) and `MultinomialNB` on every core; in the sweep, it counts each fold once for all the alphas.
    `multinomial` does the same work; `default` also tunes itself for each fold, alpha and size.
    """
    rows: Results = {}
    for corpus in session.corpora((*SETS, LARGE_SET)):
        for task in list(TASKS)[: 1 if corpus.name == LARGE_SET else None]:
            name = f"{corpus.name}, {task}"
            rows[name] = {setting: time_tallybayes(corpus, task, setting) for setting in ("multinomial", "default")}
            rows[name]["scikit-learn"] = session.peer(name, time_scikit, corpus, task)
    markdown.results("Seconds", rows)


def curves(session: Session) -> None:
    """Curves and log loss.

    Milliseconds for a million random probabilities of two classes.
    """
    random = np.random.default_rng(0)
    shares = random.random(SCORES)
    labels, both = (random.random(SCORES) < shares).astype(int), np.column_stack([1 - shares, shares])
    calls: dict[str, tuple[Callable[[], Any], ...]] = {
        "precision and recall": (
            lambda: ((curve := evaluation.precision_recall_curve(labels, shares, 1)).precision, curve.recall),
            lambda: metrics.precision_recall_curve(labels, shares),
        ),
        "ROC and its area": (
            lambda: evaluation.roc_curve(labels, shares, 1).auc,
            lambda: metrics.roc_auc_score(labels, shares),
        ),
        "log loss": (lambda: evaluation.log_loss(labels, both), lambda: metrics.log_loss(labels, both)),
    }
    rows = {
        name: {
            side: 1000 * best_of(partial(timed, call))[0]
            for side, call in zip(("tallybayes", "scikit-learn"), pair, strict=True)
        }
        for name, pair in calls.items()
    }
    markdown.results("Milliseconds", rows)


def report(session: Session) -> None:
    """The report.

    The whole command, with warm kernels: cross-validated on the training rows, and with a model on the test rows.
    """
    rows: Results = {}
    page, model = session.scratch / "report.html", session.scratch / "model.tally"
    for folder in session.available((LARGE_SET, "banking77", "adult")):
        train, test = folder / "train.parquet", folder / "test.parquet"
        command_line("train", train, "--target", "label", "-o", model)
        command_line("report", model, test, "-o", page)  # compiles what training didn't need
        for mode, inputs in {"cross-validated": (train, "--target", "label"), "with a model": (model, test)}.items():
            run = command_line("report", *inputs, "-o", page)
            size = page.stat().st_size / 1e6
            rows[f"{folder.name}, {mode}"] = {"Seconds": run.seconds, "Page, MB": size, "Peak memory, MB": run.peak_mb}
    markdown.results("Report", rows)
    if large := rows.get(f"{LARGE_SET}, cross-validated"):
        markdown.targets(
            at_most(f"Report on {LARGE_SET}, seconds", large["Seconds"], 10),
            at_most(f"Report on {LARGE_SET}, MB", large["Page, MB"], 5),
        )


SECTIONS = (folds, curves, report)
