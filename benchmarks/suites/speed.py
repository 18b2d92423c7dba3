"""Speed, memory and file size on text."""

import pickle
from statistics import geometric_mean, median
from typing import Any

import numba
import numpy as np
import pyarrow as pa

from benchmarks import jobs, markdown
from benchmarks.data import LARGE_SETS, Corpus, Rows
from benchmarks.markdown import Results, at_least, at_most
from benchmarks.peers import native, scikit
from benchmarks.product import fit
from benchmarks.session import Session
from benchmarks.timing import best_of, best_on, command_line, fresh, job, median_microseconds, timed

SETTINGS = ("multinomial", "default")
SINGLE_TEXTS = 300
FIT, BATCH, ONE = "Fit, s", "Predict a batch, s", "Predict one text, median µs"
FIRST = "First batch after a fit, s"


def time_tallybayes(corpus: Corpus, setting: str) -> dict[str, float]:
    train, texts = corpus.train, corpus.test.texts
    fit(train, setting).predict(texts)  # loads the kernels
    fitting, model = time_fit(train, setting)
    first, _ = best_of(lambda: timed(fit(train, setting).predict, fresh(texts)))
    model.predict(texts)
    model.predict_one(train.texts[0])
    return {
        FIT: fitting,
        BATCH: best_on(texts, model.predict)[0],
        FIRST: first,
        ONE: median_microseconds(model.predict_one, texts[:SINGLE_TEXTS]),
    }


def time_fit(rows: Rows, setting: str) -> tuple:
    return best_on(rows.texts, lambda texts: fit(Rows(texts, rows.labels), setting))


def time_scikit(corpus: Corpus) -> dict[str, float]:
    train, texts = corpus.train, corpus.test.texts
    fitting, model = best_on(train.texts, lambda rows: scikit.counting_nb(corpus.chinese).fit(rows, train.labels))
    batch, _ = best_on(texts, model.predict)
    one = median_microseconds(lambda text: model.predict([text]), texts[:SINGLE_TEXTS])
    return {FIT: fitting, BATCH: batch, FIRST: batch, ONE: one}


def time_fasttext(corpus: Corpus, session: Session) -> dict[str, float]:
    path, texts = native.fasttext_file(corpus.train, session.scratch), native.spaced(corpus.test.texts)
    fitting, model = best_of(lambda: timed(lambda: native.fit_fasttext(path, epoch=5, dim=16)))
    batch, _ = best_on(texts, model.predict)
    one = median_microseconds(lambda text: native.fasttext_one(model, text), texts[:SINGLE_TEXTS])
    return {FIT: fitting, BATCH: batch, FIRST: batch, ONE: one}


def time_vowpal(corpus: Corpus, session: Session) -> dict[str, float]:
    path = native.vowpal_file(corpus.train, session.scratch)
    return {FIT: best_of(lambda: timed(native.fit_vowpal, path, len(set(corpus.train.labels))))[0]}


def calls(session: Session) -> None:
    """Fitting and predicting.

    From a list of new strings, with warm kernels; the best of three runs, or of fewer once ten seconds are spent.
    `multinomial` (alpha 0.1) and the peers count tokens and adjacent pairs; `default` includes its tuning.
    fastText (5 epochs, 16 dimensions) and Vowpal Wabbit (one pass, 22 bits) get text that is already tokenised,
    and train from a file. tallybayes derives its weights on first use, so the first batch is shown apart.
    """
    tables: dict[str, Results] = {FIT: {}, BATCH: {}, FIRST: {}, ONE: {}}
    for corpus in session.corpora():
        sides = {setting: time_tallybayes(corpus, setting) for setting in SETTINGS} | {
            "scikit-learn": session.peer(corpus.name, time_scikit, corpus),
            "fastText": session.peer(corpus.name, time_fasttext, corpus, session),
            "Vowpal Wabbit": session.peer(corpus.name, time_vowpal, corpus, session),
        }
        for task, rows in tables.items():
            rows[corpus.name] = {side: times[task] for side, times in sides.items() if task in times}
    if not tables[FIT]:
        return
    both = "Fit and first batch together, s"
    tables[both] = {
        name: {side: seconds + tables[FIT][name][side] for side, seconds in row.items()}
        for name, row in tables[FIRST].items()
    }
    for task, rows in tables.items():
        markdown.results(task, rows)

    def ratios(task: str, setting: str, peer: str, names: tuple[str, ...] = ()) -> list[float]:
        return [row[peer] / row[setting] for name, row in tables[task].items() if not names or name in names]

    def faster(task: str, setting: str, peer: str, target: float, worst: bool = False) -> list[str]:
        what = f"{task.partition(',')[0]}, {setting}, against {peer}{', worst set' if worst else ''}"
        return at_least(what, (min if worst else geometric_mean)(ratios(task, setting, peer)), target)

    rows = [
        faster(FIT, "multinomial", "scikit-learn", 40),
        faster(FIT, "multinomial", "scikit-learn", 15, worst=True),
        faster(FIT, "multinomial", "Vowpal Wabbit", 4),
        faster(BATCH, "multinomial", "scikit-learn", 30),
        faster(BATCH, "multinomial", "scikit-learn", 15, worst=True),
        faster(BATCH, "multinomial", "fastText", 4),
        faster(ONE, "multinomial", "scikit-learn", 200),
        faster(ONE, "multinomial", "fastText", 2),
        faster(FIT, "default", "scikit-learn", 4),
        faster(BATCH, "default", "scikit-learn", 15),
    ]
    if large := ratios(FIT, "default", "scikit-learn", LARGE_SETS):
        rows.append(at_least(f"Fit, default, against scikit-learn, {len(large)} large sets", geometric_mean(large), 10))
    markdown.paragraph(f"Times as fast, as geometric means over {len(tables[FIT])} sets:")
    markdown.targets(*rows)
    markdown.results(
        "Times as fast as scikit-learn",
        {
            task.partition(",")[0]: {side: geometric_mean(ratios(task, side, "scikit-learn")) for side in SETTINGS}
            for task in (FIRST, both)
        },
    )


@numba.njit(nogil=True)
def sum_bytes(data: np.ndarray) -> int:
    total = 0
    for byte in data:
        total += byte
    return total


def time_reading(texts: list[str]) -> dict[str, float]:
    encoding, array = best_on(texts, lambda rows: pa.array(rows, pa.large_string()))
    data = np.frombuffer(array.buffers()[2], np.uint8)
    sum_bytes(data)
    reading, _ = best_of(lambda: timed(sum_bytes, data))
    return {"MB": len(data) / 1e6, "List to UTF-8, ms": encoding * 1e3, "Read the bytes, ms": reading * 1e3}


def floor(session: Session) -> None:
    """The cost of only reading.

    What no classifier can avoid: turning the list into UTF-8, and a kernel that adds up the bytes on one core.
    """
    markdown.results("Training texts", {corpus.name: time_reading(corpus.train.texts) for corpus in session.corpora()})


def growth(corpus: Corpus, setting: str) -> dict[str, float]:
    train, texts = corpus.train, corpus.test.texts
    tenth, (whole, model) = time_fit(train[: len(train) // 10], setting)[0], time_fit(train, setting)
    model.predict(texts)
    return {
        "Fit, from a tenth to all": whole / tenth,
        "Fit, from all to ten copies": time_fit(Rows(train.texts * 10, train.labels * 10), setting)[0] / whole,
        "Predict, from all to ten copies": best_on(texts * 10, model.predict)[0] / best_on(texts, model.predict)[0],
    }


def scaling(session: Session) -> None:
    """Ten times the rows.

    How many times as long `multinomial` takes. From a tenth to all, the vocabulary grows too.
    """
    rows = {}
    for corpus in session.corpora():
        fit(corpus.train, "multinomial")  # loads the kernels
        rows[corpus.name] = growth(corpus, "multinomial")
    if rows:
        markdown.results("Set", rows)
        markdown.targets(at_most("Largest growth in time", max(max(row.values()) for row in rows.values()), 11))


def warm_peak(*arguments: Any) -> float:
    job(*arguments)  # a first run may compile, which takes memory
    return job(*arguments).peak_mb


def scikit_footprint(corpus: Corpus) -> dict[str, float]:
    model = scikit.counting_nb(corpus.chinese).fit(corpus.train.texts, corpus.train.labels)
    return {"Peak memory": warm_peak(jobs.fit_scikit, corpus.folder), "File": len(pickle.dumps(model)) / 1e6}


def footprint(session: Session) -> None:
    """Memory and file size.

    The peak resident memory of a whole process that reads the corpus and fits, and the size of the saved model.
    """
    path = session.scratch / "m.tally"
    for corpus in session.corpora(["20newsgroups"]):
        rows = {}
        for setting in SETTINGS:
            fit(corpus.train, setting).save(path)
            peak = warm_peak(jobs.fit_tallybayes, corpus.folder, setting)
            rows[setting] = {"Peak memory": peak, "File": path.stat().st_size / 1e6}
        ours, theirs = rows["multinomial"], session.peer(corpus.name, scikit_footprint, corpus)
        markdown.results(f"{corpus.name}, MB", rows | {"scikit-learn": theirs})
        reading, idle = (warm_peak(work, corpus.folder) for work in (jobs.read_only, jobs.fit_ten_rows))
        markdown.paragraph(f"Reading the corpus alone peaks at {reading:.0f} MB; with a fit of 10 rows, {idle:.0f} MB.")
        markdown.targets(
            at_most("Peak memory, share of scikit-learn's", ours["Peak memory"] / theirs["Peak memory"], 0.25),
            at_most("File, share of scikit-learn's pickle", ours["File"] / theirs["File"], 0.1),
        )


def scikit_script_seconds(corpus: Corpus, session: Session) -> float:
    path = session.scratch / "m.pickle"
    path.write_bytes(pickle.dumps(scikit.counting_nb(corpus.chinese).fit(corpus.train.texts, corpus.train.labels)))
    return median([job(jobs.predict_scikit, path, corpus.test.texts[0]).seconds for _ in range(6)][1:])


def whole_process(session: Session) -> None:
    """One prediction from the shell.

    `tallybayes predict m.tally --text` against a script that unpickles a scikit-learn pipeline and predicts:
    the median of five runs, after one that warms the caches.
    """
    path, rows = session.scratch / "m.tally", {}
    for corpus in session.corpora(["sms_spam", "20newsgroups"]):
        row = rows[corpus.name] = {}
        for setting in SETTINGS:
            fit(corpus.train, setting).save(path)
            runs = [command_line("predict", path, f"--text={corpus.test.texts[0]}").seconds for _ in range(6)]
            row[setting] = median(runs[1:])
        row["scikit-learn"] = session.peer(corpus.name, scikit_script_seconds, corpus, session)
    markdown.results("Seconds", rows)
    markdown.targets(
        *(
            at_most(f"{name}, {setting}, share of scikit-learn's time", row[setting] / row["scikit-learn"], 0.7)
            for name, row in rows.items()
            for setting in SETTINGS
        )
    )


def first_call(session: Session) -> None:
    """The first call.

    Whole processes. Kernels compile once, when `NUMBA_CACHE_DIR` is empty, and load from it afterwards.
    """
    path = session.scratch / "m.tally"
    for corpus in session.corpora(["sms_spam"]):
        fit(corpus.train).save(path)
        tasks = {
            "Import, fit and predict, multinomial": (job, jobs.fit_and_predict, corpus.folder, "multinomial"),
            "Import, fit and predict, default": (job, jobs.fit_and_predict, corpus.folder, "default"),
            "`tallybayes predict --text`": (command_line, "predict", path, f"--text={corpus.test.texts[0]}"),
        }
        rows = {}
        for number, (task, (launch, *arguments)) in enumerate(tasks.items()):
            launch(*arguments)  # warms all but the kernel cache below
            cache = str(session.scratch / f"kernels-{number}")
            rows[task] = {
                state: launch(*arguments, NUMBA_CACHE_DIR=cache).seconds for state in ("Empty cache", "Filled cache")
            }
        markdown.results(f"{corpus.name}, seconds", rows)


SECTIONS = [calls, floor, scaling, footprint, whole_process, first_call]
