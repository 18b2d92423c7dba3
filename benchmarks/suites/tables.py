"""Mixed tables: accuracy, rare positives and speed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.naive_bayes import CategoricalNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder, OrdinalEncoder, StandardScaler

from benchmarks import markdown
from benchmarks.markdown import at_least
from benchmarks.session import Session
from benchmarks.timing import best_of, microseconds_each, timed
from tallybayes import NaiveBayes

Rows = tuple[pd.DataFrame, np.ndarray]
OURS, LOGISTIC = "default", "logistic regression"
POSITIVES, RARE_ROWS, DRAWS = 47, 2_000, 20
LARGE_ROWS = 1_000_000


def read(folder: Path, part: str) -> Rows:
    frame = pd.read_parquet(folder / f"{part}.parquet")
    return frame.drop(columns="label"), frame["label"].to_numpy()


def prepared(frame: pd.DataFrame, for_numbers: Any, for_categories: Any, model: Any) -> Pipeline:
    numbers = list(frame.select_dtypes("number"))
    categories = [name for name in frame if name not in numbers]
    return make_pipeline(make_column_transformer((for_numbers, numbers), (for_categories, categories)), model)


def logistic(frame: pd.DataFrame) -> Pipeline:
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    return prepared(frame, scaled, OneHotEncoder(handle_unknown="ignore"), LogisticRegression(max_iter=1000))


def boosting(frame: pd.DataFrame) -> Pipeline:
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return prepared(frame, "passthrough", encoder, HistGradientBoostingClassifier(random_state=0))


def one_hot_nb(frame: pd.DataFrame) -> Pipeline:
    binned = make_pipeline(SimpleImputer(strategy="median"), KBinsDiscretizer(5, random_state=0))
    return prepared(frame, binned, OneHotEncoder(handle_unknown="ignore"), MultinomialNB())


def ordinal_nb(frame: pd.DataFrame) -> Pipeline:
    binned = make_pipeline(SimpleImputer(strategy="median"), KBinsDiscretizer(5, encode="ordinal", random_state=0))
    coded = make_pipeline(OrdinalEncoder(), SimpleImputer(strategy="most_frequent"))
    return prepared(frame, binned, coded, CategoricalNB())


MODELS: dict[str, Callable[[pd.DataFrame], Any]] = {
    OURS: lambda _: NaiveBayes(),
    "5 bins, MultinomialNB": one_hot_nb,
    LOGISTIC: logistic,
    "gradient boosting": boosting,
}


def scores(name: str, train: Rows, test: Rows) -> list[float]:
    """Accuracy in per cent, and log loss."""
    model = MODELS[name](train[0]).fit(*train)
    chances = model.predict_proba(test[0])
    accuracy = 100 * float(np.mean(model.classes_[chances.argmax(axis=1)] == test[1]))
    return [accuracy, float(log_loss(test[1], chances, labels=model.classes_))]


def cross_validated(name: str, rows: Rows, repeats: int) -> list[float]:
    frame, labels = rows
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(frame, labels)
    found = [scores(name, (frame.iloc[kept], labels[kept]), (frame.iloc[held], labels[held])) for kept, held in folds]
    return np.mean(found, axis=0).tolist()


def of_each(session: Session, key: str, measure: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    return {
        name: measure(name, *arguments) if name == OURS else session.peer(f"{key} {name}", measure, name, *arguments)
        for name in MODELS
    }


def show(found: dict[str, dict[str, list[float]]]) -> None:
    cells = ([name, *(f"{right:.1f} / {loss:.3f}" for right, loss in row.values())] for name, row in found.items())
    markdown.table(["Accuracy, % / log loss", *MODELS], cells)


def target(what: str, measured: float, bound: float, *, is_least: bool = False) -> list[str]:
    is_met = measured >= bound if is_least else measured <= bound
    return [what, f"{measured:.3f}", f"{'≥' if is_least else '≤'} {bound:.3f}", "met" if is_met else "**missed**"]


def accuracy(session: Session) -> None:
    """Accuracy on tables.

    `adult` and `credit_g` on their test rows; all of `penguins` in five-fold cross-validation, repeated five times.
    Every model has its default settings. The peers get imputed numbers and one-hot categories.
    """
    found, goals = {}, []
    for folder in session.available(("adult", "credit_g")):
        found[folder.name] = of_each(session, folder.name, scores, read(folder, "train"), read(folder, "test"))
        right, loss = found[folder.name][OURS]
        goals += [at_least("adult, accuracy", right, 87.0)] if folder.name == "adult" else []
        goals.append(target(f"{folder.name}, log loss", loss, 0.28 if folder.name == "adult" else 0.5))
    for folder in session.available(("penguins",)):
        frames, labels = zip(read(folder, "train"), read(folder, "test"), strict=True)
        row = found["penguins"] = of_each(
            session, "penguins", cross_validated, (pd.concat(frames), np.hstack(labels)), 5
        )
        goals.append(target("penguins, log loss", row[OURS][1], 1.5 * row[LOGISTIC][1]))
    show(found)
    markdown.targets(*goals)


def bundled(session: Session) -> None:
    """Tables of numbers that come with scikit-learn.

    Five-fold cross-validation. These sets were among those on which the method's constants were chosen.
    """
    found = {}
    for name in ("iris", "wine", "breast_cancer", "digits"):
        frame, labels = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        found[name] = of_each(session, name, cross_validated, (frame, labels.to_numpy()), 1)
    show(found)


def rare_auc(name: str, train: Rows, test: Rows) -> float:
    rare = min(set(train[1]), key=train[1].tolist().count)
    is_rare, found = train[1] == rare, []
    for random in map(np.random.default_rng, range(DRAWS)):
        sizes = {True: POSITIVES, False: RARE_ROWS - POSITIVES}
        drawn = np.hstack([random.choice(np.flatnonzero(is_rare == kind), n, False) for kind, n in sizes.items()])
        model = MODELS[name](train[0]).fit(train[0].iloc[drawn], is_rare[drawn])
        found.append(roc_auc_score(test[1] == rare, model.predict_proba(test[0])[:, 1]))
    return fmean(found)


def rare_positives(session: Session) -> None:
    """47 positives among 2,000 rows.

    Drawn 20 times from the training rows of `adult`; the mean AUC on its test rows.
    """
    for folder in session.available(("adult",)):
        found = of_each(session, "rare", rare_auc, read(folder, "train"), read(folder, "test"))
        markdown.results("", {"AUC": found}, "{:.3f}".format)
        markdown.targets(target("Mean AUC", found[OURS], found[LOGISTIC], is_least=True))


def mixed_frame(rows: int) -> Rows:
    """Six numbers of several shapes and six categories, with blanks in two of each."""
    random = np.random.default_rng(0)
    labels = random.random(rows) < 0.3
    frame = pd.DataFrame(
        {
            "normal": random.normal(labels),
            "skewed": random.lognormal(8 + labels / 2),
            "spiked": random.exponential(1 + labels) * (random.random(rows) < 0.4),
            "age": random.integers(18, 80, rows) + 3 * labels,
            "count": random.poisson(4 + labels),
            "noise": random.random(rows),
        }
    )
    for levels in (2, 5, 12, 30, 100, 1000):
        names = np.array([f"level {level}" for level in range(levels)], object)
        frame[f"one of {levels}"] = names[(levels * random.random(rows) ** (1 + labels / 2)).astype(int)]
    for name in ("normal", "skewed", "one of 5", "one of 30"):
        frame[name] = frame[name].mask(random.random(rows) < 0.05)
    return frame, labels


def costs(make: Callable[[pd.DataFrame], Any], frame: pd.DataFrame, labels: np.ndarray) -> dict[str, float]:
    make(frame).fit(frame[:5000], labels[:5000]).predict(frame[:100])  # compiles and imports
    fitting, model = best_of(lambda: timed(make(frame).fit, frame, labels))
    predicting, predicted = best_of(partial(timed, model.predict, frame))
    if isinstance(model, NaiveBayes):
        each = microseconds_each(model.predict_one, frame[:2000].to_dict("records"))
    else:
        each = microseconds_each(model.predict, [frame[row : row + 1] for row in range(50)])
    right = 100 * float(np.mean(predicted == labels))
    return {
        "Fit, s": fitting,
        "Predict, s": predicting,
        "One row, µs": median(each),
        "Accuracy on these rows, %": right,
    }


def speed(session: Session) -> None:
    """A mixed frame of a million rows.

    A generated pandas frame of six numbers and six columns of strings, with blanks. Our fit includes the tuning. The
    peers impute, bin and encode; each ratio is against the faster of the two.
    """
    rows = min(LARGE_ROWS, 1000 * session.megabytes)
    frame, labels = mixed_frame(rows)
    ours = costs(MODELS[OURS], frame, labels)
    peers = {
        name: session.peer(f"{rows} {name}", costs, make, frame, labels)
        for name, make in {"one-hot, MultinomialNB": one_hot_nb, "ordinal, CategoricalNB": ordinal_nb}.items()
    }
    markdown.results(f"{rows:,} rows", {OURS: ours, **peers})
    ratios = {
        step: min(peer[f"{step}, s"] for peer in peers.values()) / ours[f"{step}, s"] for step in ("Fit", "Predict")
    }
    markdown.targets(*(at_least(f"{step}, times as fast", ratio, 5) for step, ratio in ratios.items()))


SECTIONS = [accuracy, bundled, rare_positives, speed]
