"""Every feature through every interface, at 10, 10,000 and a million generated rows.

`--megabytes` below 1,000 lowers the largest size: 1 gives 10 and 1,000 rows.
"""

import json
import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import polars as pl
import pyarrow as pa
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from benchmarks import gaps, markdown
from benchmarks.formats import FORMATS
from benchmarks.gaps import SKIPPED, Timing, seconds
from benchmarks.markdown import at_most
from benchmarks.peers import scikit
from benchmarks.session import Session
from benchmarks.suites.service import serving
from benchmarks.suites.tables import mixed_frame, one_hot_nb, ordinal_nb
from benchmarks.synthetic import Language
from benchmarks.timing import command_line, process
from tallybayes import NaiveBayes, cross_validate, load, report
from tallybayes.service.options import ROWS

SHORT = Language(classes=5, words_a_row=8)
FOLDS = 5
TIMINGS: list[Timing] = []  # of every section so far, for the ranking
PEERS: dict[tuple[str, int], dict[str, float]] = {}  # so that sections share a peer's long runs

TEXT_FORMS: dict[str, Callable[[Any], Any]] = {
    "list": lambda column: column.to_pylist(),
    "NumPy": lambda column: column.to_numpy(),
    "pandas": lambda column: column.to_pandas(),
    "Polars": pl.Series,
    "Arrow": lambda column: column,
}
TABLE_FORMS: dict[str, Callable[[pa.Table], Any]] = {
    "list": pa.Table.to_pylist,
    "pandas": pa.Table.to_pandas,
    "Polars": pl.DataFrame,
    "Arrow": lambda table: table,
}


@dataclass(frozen=True)
class Job:
    """Rows as scikit-learn likes them best, its model for them, and our variant that does the same work."""

    rows: Any
    labels: Any
    peer: Any
    variant: str = "multinomial"


def row_counts(session: Session) -> list[int]:
    largest = min(1_000_000, 1000 * session.megabytes)
    return sorted({10, min(10_000, largest), largest})


def steps(session: Session, *sizes: int) -> list[int]:
    """Fewer of the sizes in a small run."""
    return list(sizes if session.megabytes >= 1000 else sizes[:2])


@cache
def short_texts(rows: int) -> pa.Table:
    return SHORT.table(rows)


def text_job(table: pa.Table) -> Job:
    return Job(table["text"].to_pylist(), table["label"].to_numpy(), scikit.counting_nb(chinese=False))


def short_job(rows: int) -> Job:
    return text_job(short_texts(rows))


def table_job(rows: int) -> Job:
    frame, labels = mixed_frame(rows)
    return Job(frame, labels, ordinal_nb(frame), "categorical")


def matrix_job(rows: int, columns: int = 12) -> Job:
    random = np.random.default_rng(0)
    labels = np.arange(rows) % 2
    return Job(random.normal(labels[:, None] / 4, size=(rows, columns)), labels, GaussianNB(), "gaussian")


def save_pickle(model: Any, path: Path) -> None:
    with path.open("wb") as file:
        pickle.dump(model, file)
        file.flush()
        os.fsync(file.fileno())


def time_scikit(make: Callable[[int], Job], size: int) -> dict[str, float]:
    job = make(size)
    found = {"fit": seconds(job.peer.fit, job.rows, job.labels), "predict": seconds(job.peer.predict, job.rows)}
    with TemporaryDirectory() as folder:
        path = Path(folder) / "m.pickle"
        found["save"] = seconds(save_pickle, job.peer, path)
        found["load"] = seconds(lambda: pickle.loads(path.read_bytes()))
    return found | {"one row": seconds(job.peer.predict_proba, job.rows[:1])}


def time_scikit_folds(make: Callable[[int], Job], size: int) -> dict[str, float]:
    job = make(size)
    peer = one_hot_nb(job.rows) if make is table_job else job.peer  # a fold may hold a category that the others lack
    run = partial(cross_val_predict, peer, job.rows, job.labels, cv=KFold(FOLDS), method="predict_proba")
    return {"fit": min(seconds(partial(run, n_jobs=jobs)) for jobs in ((1, -1) if size > 1000 else (1,)))}


def with_peer(
    session: Session, make: Callable[[int], Job], sizes: list[int], measure: Callable[..., Any] = time_scikit
) -> Iterator[tuple[int, Callable[[str], float | str]]]:
    """Each size, with a way to look up the peer's seconds for a step."""
    name, fits = f"{measure.__name__} {make.__name__}", {}
    for size in sizes:
        if gaps.is_too_slow(fits, size):
            yield size, lambda _: SKIPPED
            continue
        if (name, size) not in PEERS:
            with warnings.catch_warnings(action="ignore"):  # of bins that coincide, and classes that a fold lacks
                PEERS[name, size] = session.peer(f"{name} {size}", measure, make, size)
        fits[size] = PEERS[name, size]["fit"]
        yield size, PEERS[name, size].__getitem__


def fit_and_predict(
    what: str, size: int, variant: str, rows: Any, labels: Any, peer: Callable[[str], Any], reading: float | None = None
) -> Iterator[Timing]:
    for name, model in {variant: NaiveBayes(variant), "default": NaiveBayes()}.items():
        if not any(one.task == f"{what}: fit, {name}" for one in TIMINGS):
            model.fit(rows, labels).predict(rows)  # loads the kernels
        fitting, first = gaps.seconds_in_turn(partial(model.fit, rows, labels), partial(model.predict, rows))
        yield Timing(f"{what}: fit, {name}", size, fitting, peer("fit"), reading, is_held=name == variant)
        yield Timing(f"{what}: first predict, {name}", size, first, peer("predict"), reading, is_held=name == variant)
        yield Timing(f"{what}: predict, {name}", size, seconds(model.predict, rows), peer("predict"), reading)


def record(timings: Iterator[Timing], unit: str = "Rows", peer: str = "scikit-learn") -> None:
    first = len(TIMINGS)
    for timing in timings:
        TIMINGS.append(timing)
    gaps.show(TIMINGS[first:], unit, peer)


def read_through(convert: Callable[[], Any]) -> None:
    """Turn the input into Arrow, and look at each of its bytes."""
    for column in convert().columns:
        for buffer in filter(None, (buffer for chunk in column.chunks for buffer in chunk.buffers())):
            np.frombuffer(buffer, np.uint8).max(initial=0)


def texts(session: Session) -> None:
    """Short texts through each interface.

    Eight words a row, in five classes. Each time is the best of five runs, or of fewer once 0.2 s are spent.
    scikit-learn is `CountVectorizer` (tokens and pairs) with `MultinomialNB`, always on a list; it is skipped where its
    smaller runs point to a fit of over a minute. Reading is turning the input into Arrow and looking at each byte.
    The first predict after a fit derives the weights, which scikit-learn does in its fit. The default model also tunes
    itself, so neither its fit nor its first predict is held to scikit-learn's time.
    """

    def timings() -> Iterator[Timing]:
        for size, peer in with_peer(session, short_job, row_counts(session)):
            for name, form in TEXT_FORMS.items():
                rows, labels = map(form, short_texts(size).columns)
                reading = seconds(read_through, partial(pa.table, {"text": rows}))
                yield from fit_and_predict(f"Texts, {name}", size, "multinomial", rows, labels, peer, reading)

    record(timings())


def tables(session: Session) -> None:
    """A mixed table through each interface.

    Six numbers and six columns of strings, with blanks; as a list, each row is a dict. scikit-learn imputes, bins and
    encodes a pandas frame for `CategoricalNB`. The NumPy matrix has twelve numbers, beside `GaussianNB`.
    """

    def timings() -> Iterator[Timing]:
        for size, peer in with_peer(session, table_job, row_counts(session)):
            job = table_job(size)
            table = pa.Table.from_pandas(job.rows)
            for name, form in TABLE_FORMS.items():
                rows = form(table)
                reading = seconds(read_through, partial(pa.Table.from_pylist if name == "list" else pa.table, rows))
                yield from fit_and_predict(f"Table, {name}", size, job.variant, rows, job.labels, peer, reading)
        for size, peer in with_peer(session, matrix_job, row_counts(session)):
            job = matrix_job(size)
            yield from fit_and_predict("Matrix", size, job.variant, job.rows, job.labels, peer, seconds(job.rows.sum))

    record(timings())


def models(session: Session) -> None:
    """Explaining, saving, loading and merging.

    Default models, by the rows that they learnt. scikit-learn has no explanation, so `predict_proba` of one row stands
    beside it, and is no target; it saves by pickling, and both sides sync the file to disk; to merge, it would
    fit again. Loading is timed with one prediction, since weights are derived on first use.
    """
    path = session.scratch / "m.tally"

    def timings() -> Iterator[Timing]:
        for what, make in {"Texts": short_job, "Table": table_job}.items():
            for size, peer in with_peer(session, make, row_counts(session)):
                job, half = make(size), size // 2
                model = NaiveBayes().fit(job.rows[:half], job.labels[:half])
                other = NaiveBayes.wrapping(model.model_.copy()).partial_fit(job.rows[half:], job.labels[half:])
                other.forget(job.rows[:half], job.labels[:half])  # leaves the second half, with the same kinds
                row = job.rows[0] if what == "Texts" else job.rows.iloc[0].to_dict()
                yield Timing(f"{what}: merge two halves", size, seconds(model.merge, other), peer("fit"))
                model = model.merge(other)
                model.explain(row)
                yield Timing(f"{what}: explain a row", size, seconds(model.explain, row), peer("one row"), None, False)
                yield Timing(f"{what}: save", size, seconds(model.save, path), peer("save"))
                loading = seconds(lambda row: load(path).predict_one(row), row)
                both = SKIPPED if peer("load") == SKIPPED else float(peer("load")) + float(peer("one row"))
                yield Timing(f"{what}: load and predict a row", size, loading, both, seconds(path.read_bytes))

    record(timings())


def evaluation(session: Session) -> None:
    """Cross-validation and the report.

    Five folds, beside `cross_val_predict` on one core or on all, whichever is quicker. The report cross-validates the
    default model and writes its page; past about 100,000 rows, a sample stands for them.
    """

    def timings() -> Iterator[Timing]:
        for what, make in {"Texts": short_job, "Table": table_job}.items():
            warm = make(200)
            report(None, warm.rows, warm.labels).save(session.scratch / "report.html")  # loads the kernels
            for size, peer in with_peer(session, make, row_counts(session), time_scikit_folds):
                job = make(size)
                for name, model in {job.variant: NaiveBayes(job.variant), "default": NaiveBayes()}.items():
                    taken = seconds(partial(cross_validate, model, job.rows, job.labels, folds=FOLDS))
                    yield Timing(f"{what}: cross-validate, {name}", size, taken, peer("fit"), None, name != "default")
                yield Timing(f"{what}: report", size, seconds(lambda job: report(None, job.rows, job.labels).html, job))

    record(timings())


def files(session: Session) -> None:
    """Each file format through the command line.

    Whole processes, run once each, on the short texts: `train --variant multinomial`, and `predict` to a CSV file.
    scikit-learn's time is a sum of parts measured apart: starting Python with its imports and pandas, reading the file
    with the usual library (which is also the cost of reading), and fitting, or unpickling and predicting. It writes
    nothing. Excel, folders and mail stop at 100,000 rows, as a million take minutes to generate.
    """
    model, output = session.scratch / "m.tally", session.scratch / "out.csv"
    imports = "import pandas, sklearn.feature_extraction.text, sklearn.naive_bayes, sklearn.pipeline"
    start = min(process(sys.executable, "-c", imports).seconds for _ in range(2))

    def timings() -> Iterator[Timing]:
        sizes = {True: row_counts(session), False: [min(size, 100_000) for size in row_counts(session)]}
        for size, peer in with_peer(session, short_job, sorted({*sizes[True], *sizes[False]})):
            for name, form in FORMATS.items():
                if size not in sizes[form.is_for_large]:
                    continue
                path = session.scratch / f"{size}{form.suffix}"
                form.write(short_texts(size), path)
                reading = seconds(form.read, path)
                train = ("train", path, "-o", model)
                tasks = {"train, default": (train, ["fit"])} if name == "CSV" else {}
                tasks["train"] = (*train, "--variant", "multinomial"), ["fit"]
                tasks["predict"] = ("predict", model, path, "-o", output), ["load", "predict"]
                for task, (command, parts) in tasks.items():
                    if not model.exists() or (task == "predict" and not output.exists()):
                        command_line(*command)  # fills the caches
                    theirs = SKIPPED if peer("fit") == SKIPPED else start + reading + sum(map(float, map(peer, parts)))
                    ours = command_line(*command).seconds
                    yield Timing(f"{name}: {task}", size, ours, theirs, reading, is_held="default" not in task)

    record(timings())


def http(session: Session) -> None:
    """Batches over HTTP.

    One client sends the short texts to `/predict`, in requests of at most 100,000 rows, and receives the answers. Both
    models learnt 10,000 rows. scikit-learn is behind an `async` FastAPI route, on the same server.
    """
    job, model, pipeline = short_job(10_000), session.scratch / "m.tally", session.scratch / "pipeline.pickle"
    NaiveBayes().fit(job.rows, job.labels).save(model)
    save_pickle(job.peer.fit(job.rows, job.labels), pipeline)

    def ask(url: str, bodies: list[str]) -> None:
        for body in bodies:
            client.post(f"{url}/predict", content=body).raise_for_status()

    def timings() -> Iterator[Timing]:
        for size in row_counts(session):
            rows = SHORT.table(size, seed=1)["text"].to_pylist()
            bodies = [json.dumps({"rows": rows[start : start + ROWS]}) for start in range(0, size, ROWS)]
            reading = seconds(lambda bodies: [json.loads(body) for body in bodies], bodies)
            yield Timing("HTTP: predict", size, seconds(ask, ours, bodies), seconds(ask, theirs, bodies), reading)

    with (
        serving("tallybayes", "serve", model, "--port", 0) as (ours, _),
        serving("benchmarks.peers.web", pipeline) as (theirs, _),
        httpx.Client(headers={"Content-Type": "application/json"}, timeout=None, trust_env=False) as client,
    ):
        record(timings())


def spark(session: Session) -> None:
    """Short texts on Spark.

    From Parquet, in `local[2]`, run once after a small run. Here the peer is MLlib, set up as in the suite `spark`, and
    reading is Spark's sum of the texts' lengths.
    """
    from benchmarks.suites import spark as suite

    def timings() -> Iterator[Timing]:
        warm_up = suite.write_rows(session.scratch / "warm-up", 1000, 1, SHORT)
        for size in row_counts(session):
            path = suite.write_rows(session.scratch / str(size), size, 0, SHORT)
            ours, theirs = (side(running, [warm_up, path, path]) for side in (suite.on_spark, suite.mllib))
            reading = seconds(running.read.parquet(str(path)).selectExpr("sum(length(text))").collect)
            for task, key in {"fit, default": suite.FIT, "predict, default": suite.PREDICT}.items():
                yield Timing(f"Spark: {task}", size, ours[key], theirs[key], reading, is_held=False)

    with suite.started(session) as running:
        record(timings(), peer="MLlib")


def classes_job(classes: int) -> Job:
    return text_job(Language(classes, words_a_row=8).table(10_000))


def wide_matrix_job(columns: int) -> Job:
    return matrix_job(1000, columns)


def wide_frame_job(columns: int) -> Job:
    job = wide_matrix_job(columns)
    frame = pa.table({f"c{at}": column for at, column in enumerate(job.rows.T)}).to_pandas()
    return Job(frame, job.labels, job.peer, job.variant)


def huge_text_job(words: int) -> Job:
    huge = Language(words_a_row=2).table(words // 2)["text"].to_pylist()
    return text_job(pa.table({"text": [" ".join(huge), "a short one"], "label": ["long", "short"]}))


def shapes(session: Session) -> None:
    """Many classes, many columns and one huge text.

    10,000 short texts in more and more classes; 1,000 rows of more and more numbers, as a matrix and as a pandas frame;
    and two texts, one of them of more and more words.
    """
    cases = {
        "Classes": (classes_job, steps(session, 2, 10, 100, 1000)),
        "Columns, matrix": (wide_matrix_job, steps(session, 10, 100, 1000, 10_000)),
        "Columns, frame": (wide_frame_job, steps(session, 10, 30, 100, 1000)),
        "Words of one text": (huge_text_job, steps(session, 1000, 10_000, 1_000_000)),
    }

    def timings() -> Iterator[Timing]:
        for what, (make, sizes) in cases.items():
            for size, peer in with_peer(session, make, sizes):
                job = make(size)
                yield from fit_and_predict(what, size, job.variant, job.rows, job.labels, peer)

    record(timings(), "How many")


def first_run(session: Session) -> None:
    """The first run after an install.

    Whole processes, in this order, sharing a kernel cache that starts empty. The rows are 1,000 short texts, and 1,000
    of the mixed table.
    """
    kernels, model = session.scratch / "kernels", session.scratch / "m.tally"
    texts, table, page = (session.scratch / name for name in ("texts.csv", "table.csv", "report.html"))
    SHORT.write_csv(texts, 1000)
    frame, labels = mixed_frame(1000)
    frame.assign(label=labels).to_csv(table, index=False)
    commands = {
        "train on texts": ("train", texts, "-o", model),
        "predict": ("predict", model, texts, "--reasons", 3),
        "explain": ("explain", model, "--text", "ba ce di"),
        "learn": ("learn", model, texts),
        "forget": ("forget", model, texts),
        "report on texts": ("report", texts, "-o", page),
        "train on a table": ("train", table, "-o", model),
        "predict a table": ("predict", model, table, "--reasons", 3),
        "train on texts again": ("train", texts, "-o", model),
    }
    rows, compiled = {}, 0
    for name, command in commands.items():
        taken = command_line(*command, NUMBA_CACHE_DIR=str(kernels)).seconds
        rows[name] = {"Seconds": taken, "Kernels compiled": len(list(kernels.rglob("*.nbc"))) - compiled}
        compiled += int(rows[name]["Kernels compiled"])
    markdown.results("Command", rows)
    first, *later = rows.values()
    markdown.targets(
        at_most("The first train, s", first["Seconds"], 20),
        at_most("Kernels compiled by later commands", sum(row["Kernels compiled"] for row in later), 0),
    )


def ranking(_: Session) -> None:
    """The largest gaps.

    Over the sections that ran before this one.
    """
    gaps.rank(TIMINGS)


SECTIONS = [texts, tables, models, evaluation, files, http, spark, shapes, first_run, ranking]
