"""Large files, many classes, and learning one row at a time."""

import json
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, geometric_mean, median

from river.feature_extraction import BagOfWords
from river.naive_bayes import MultinomialNB

import tallybayes
from benchmarks import jobs, markdown
from benchmarks.data import Corpus, Rows
from benchmarks.markdown import at_least, at_most
from benchmarks.product import fit
from benchmarks.session import Session
from benchmarks.synthetic import Language
from benchmarks.timing import Process, command_line, fresh, job, microseconds_each, timed

ONLINE_ROWS = 2000
SECONDS, PEAK = "Seconds", "Peak memory, MB"
EACH, RUNNING = "µs a row", "Running accuracy, %"


def cost(process: Process) -> dict[str, float]:
    return {SECONDS: process.seconds, PEAK: process.peak_mb}


def check_rows(learnt: float, written: int) -> None:
    if learnt != written:
        raise RuntimeError(f"The model learnt {learnt} rows of {written}, so its figures mean nothing.")


def train(language: Language, rows: int, data: Path, *options: str) -> dict[str, float]:
    """Write `data`, and train the model beside it from the command line."""
    model = data.with_suffix(".tally")
    for count in (min(rows, 50_000), rows):  # the first run compiles the kernels
        model.unlink(missing_ok=True)
        language.write_csv(data, count)
        process = command_line("train", data, "--target", "label", "-o", model, *options)
    check_rows(json.loads(command_line("info", model, "--json").output)["rows"], rows)
    return cost(process)


def train_scikit(language: Language, rows: int, data: Path) -> dict[str, float]:
    sample = data.with_name("sample.csv")
    language.write_csv(sample, 100)
    job(jobs.stream_scikit, sample, *language.labels)  # warms the imports
    process = job(jobs.stream_scikit, data, *language.labels)
    check_rows(int(process.output), rows)
    return cost(process)


def large_file(session: Session) -> None:
    """Training on a large CSV.

    Generated text whose vocabulary keeps growing; whole processes, run once. The peer is pandas in chunks,
    `HashingVectorizer` on tokens and pairs, and `MultinomialNB.partial_fit`; it saves nothing. `tallybayes train`
    counts the same terms with `--variant multinomial`, and more by default.
    """
    language, data = Language(), session.scratch / "large.csv"
    rows = language.rows_in(session.megabytes)
    ours = {
        "multinomial": train(language, rows, data, "--variant", "multinomial"),
        "default": train(language, rows, data),
    }
    theirs = session.peer(f"{rows} rows", train_scikit, language, rows, data)
    markdown.results(f"{data.stat().st_size / 1e6:,.0f} MB, {rows:,} rows", ours | {"scikit-learn": theirs})
    markdown.targets(
        *(at_least(f"Times as fast, {name}", theirs[SECONDS] / own[SECONDS], 20) for name, own in ours.items())
    )


def flat_memory(session: Session) -> None:
    """Ten times the rows, with the same vocabulary.

    `tallybayes train` on distinct rows made of 200 words, few enough that the smaller file already has their pairs.
    """
    language, data = Language(vocabulary=200), session.scratch / "closed.csv"
    rows = language.rows_in(session.megabytes / 10)
    small, large = train(language, rows, data), train(language, 10 * rows, data)
    markdown.results("Rows", {f"{rows:,}": small, f"{10 * rows:,}": large})
    markdown.targets(at_most("Growth in peak memory", large[PEAK] / small[PEAK], 1.25))


def run_online(rows: Rows, predict_then_learn: Callable[[str, str], str]) -> dict[str, float]:
    pairs = list(zip(fresh(rows.texts), rows.labels, strict=True))
    seconds, hits = timed(lambda: sum(predict_then_learn(text, label) == label for text, label in pairs))
    return {EACH: seconds * 1e6 / len(rows), RUNNING: 100 * int(hits) / len(rows)}


def online_tallybayes(corpus: Corpus) -> dict[str, float]:
    model = tallybayes.NaiveBayes()
    model.learn_one(corpus.train.texts[0], corpus.train.labels[0])

    def step(text: str, label: str) -> str:
        predicted = model.predict_one(text)
        model.learn_one(text, label)
        return predicted

    return run_online(corpus.train[1:ONLINE_ROWS], step)


def online_river(corpus: Corpus) -> dict[str, float]:
    bag = BagOfWords(tokenizer=list, strip_accents=False) if corpus.chinese else BagOfWords()
    model = MultinomialNB()
    model.learn_one(bag.transform_one(corpus.train.texts[0]), corpus.train.labels[0])

    def step(text: str, label: str) -> str:
        counts = bag.transform_one(text)  # a pipeline would tokenise twice
        predicted = model.predict_one(counts)
        model.learn_one(counts, label)
        return predicted

    return run_online(corpus.train[1:ONLINE_ROWS], step)


def online(session: Session) -> None:
    """Predict, then learn, one text at a time.

    From an empty model, over the first 2,000 training rows. The peer is River's `BagOfWords` (words, or characters
    for Chinese) with `MultinomialNB`.
    """
    times, scores = {}, {}
    for corpus in session.corpora():
        online_tallybayes(corpus)  # loads the kernels
        sides = {"default": online_tallybayes(corpus), "River": session.peer(corpus.name, online_river, corpus)}
        times[corpus.name] = {side: result[EACH] for side, result in sides.items()}
        scores[corpus.name] = {side: result[RUNNING] for side, result in sides.items()}
    if not times:
        return
    markdown.results(EACH, times)
    markdown.results(RUNNING, scores | {"**mean**": markdown.mean_row(scores)}, markdown.two_places)
    speed = geometric_mean(row["River"] / row["default"] for row in times.values())
    markdown.targets(
        at_least(f"Times as fast, geometric mean of {len(times)} sets", speed, 10),
        at_least("Points above River, worst set", min(row["default"] - row["River"] for row in scores.values()), 0),
    )


def time_updates(language: Language, size: int) -> dict[str, float]:
    model, new = fit(language.rows(size)), language.rows(4001, seed=1)
    pairs = list(zip(new.texts, new.labels, strict=True))

    def learn_and_predict(pair: tuple[str, str]) -> None:
        model.learn_one(*pair)
        model.predict_one(pair[0])

    first = microseconds_each(learn_and_predict, pairs[:1])
    learning = microseconds_each(lambda pair: model.learn_one(*pair), pairs[1:2001])
    both = microseconds_each(learn_and_predict, pairs[2001:])
    return {
        "First update and prediction": first[0],
        "Learn, median": median(learning),
        "Learn, mean": fmean(learning),
        "Learn and predict, median": median(both),
        "Learn and predict, mean": fmean(both),
    }


def update_cost(session: Session) -> None:
    """The cost of learning one row.

    Generated rows, 2,000 a column. The target is no growth; half as much again allows for the processor's caches.
    """
    language = Language()
    time_updates(language, 1000)  # loads the kernels
    rows = {f"Fitted on {size:,} rows": time_updates(language, size) for size in (2000, 20_000, 200_000)}
    markdown.results("µs", rows)
    small, *_, large = rows.values()
    markdown.targets(
        *(
            at_most(f"{column}, largest model over smallest", large[column] / small[column], 1.5)
            for column in ("Learn, median", "Learn and predict, median")
        )
    )


def many_classes(session: Session) -> None:
    """A thousand classes.

    200,000 generated texts of about 12 words, from the command line.
    """
    data = session.scratch / "classes.csv"
    rows = {"train": train(Language(classes=1000, words_a_row=12), 200_000, data)}
    for output in ("warm-up.csv", "predictions.csv"):
        rows["predict"] = cost(
            command_line("predict", data.with_suffix(".tally"), data, "-o", session.scratch / output)
        )
    markdown.results("Command", rows)
    markdown.targets(*(at_most(f"Peak memory of {name}, MB", row[PEAK], 2000) for name, row in rows.items()))


SECTIONS = [large_file, flat_memory, online, update_cost, many_classes]
