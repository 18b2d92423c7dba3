"""Accuracy, calibration and decisions on text."""

from collections.abc import Iterator
from statistics import fmean

import numpy as np
from imblearn.over_sampling import RandomOverSampler
from imblearn.under_sampling import RandomUnderSampler
from scipy.stats import binomtest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import f1_score, log_loss, precision_recall_curve
from sklearn.model_selection import cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import distortions, markdown
from benchmarks.data import Corpus, Rows, bodies_only
from benchmarks.markdown import Results, at_least, at_most, mean_row, two_places
from benchmarks.metrics import accuracy, calibration_error, calibration_floor, macro_f1, top_label
from benchmarks.peers import native, scikit
from benchmarks.product import fit
from benchmarks.session import Session
from tallybayes import InputError, NaiveBayes

FEW_ROW_SETS = ("chnsenticorp", "enron_spam", "mr_polarity", "sms_spam", "thucnews_titles", "waimai")
SKEWED_SETS = ("enron_spam", "mr_polarity", "thucnews_titles", "waimai")
PRECISIONS = {"enron_spam": 0.99, "sms_spam": 0.95}
FRESH = "fresh fit"


def score_peers(corpus: Corpus, session: Session) -> Results:
    train, test = corpus.train, corpus.test
    pipelines = {"Tutorial NB": scikit.tutorial_nb(corpus.chinese), "Tuned NB": scikit.tuned_nb(corpus)}
    tops = {name: top_label(model.fit(train.texts, train.labels), test) for name, model in pipelines.items()}
    model = native.fit_fasttext(native.fasttext_file(train, session.scratch), lr=1.0, epoch=25, dim=50)
    tops["fastText"] = native.fasttext_top_label(model, test)
    svm = accuracy(scikit.svm(corpus.chinese).fit(train.texts, train.labels), test)
    return {
        "accuracy": {name: 100 * float(correct.mean()) for name, (_, correct) in tops.items()} | {"SVM": svm},
        "calibration": {name: calibration_error(*top) for name, top in tops.items()},
    }


def score_all(corpus: Corpus, session: Session) -> tuple[dict[str, float], dict[str, float]]:
    """Every side's accuracy, and its calibration error."""
    peers = session.peer(corpus.name, score_peers, corpus, session)
    accuracies, errors = {}, {}
    for setting in ("default", "refined"):
        model = fit(corpus.train, setting)
        confidence, correct = top_label(model, corpus.test)
        accuracies[setting] = accuracy(model, corpus.test)
        errors[setting] = calibration_error(confidence, correct)
        errors[f"{setting}'s floor"] = calibration_floor(confidence)
    return accuracies | peers["accuracy"], errors | peers["calibration"]


def text(session: Session) -> None:
    """Accuracy and calibration.

    Tutorial NB is `TfidfVectorizer()` with `MultinomialNB()`, on jieba's words for Chinese. Tuned NB is the best of 32
    settings by cross-validation. fastText has word pairs, 25 epochs, a rate of 1 and 50 dimensions. The SVM is
    `LinearSVC()` on sublinear TF-IDF of tokens and pairs. Calibration error is the top label's, in 15 bins; its floor
    is the error when labels are drawn from the model's own probabilities. The row below the mean is no part of it.
    """
    scores, errors, extra_scores, extra_errors = {}, {}, {}, {}
    for corpus in session.corpora():
        scores[corpus.name], errors[corpus.name] = score_all(corpus, session)
        if corpus.name == "20newsgroups":
            bodies = bodies_only(corpus)
            extra_scores[bodies.name], extra_errors[bodies.name] = score_all(bodies, session)
    if not scores:
        return
    markdown.results("Accuracy, %", scores | {"**mean**": mean_row(scores)} | extra_scores, two_places)
    markdown.results("Calibration error, %", errors | {"**mean**": mean_row(errors)} | extra_errors, two_places)

    def largest_gap(rows: Results, high: str, low: str) -> float:
        return max(row[high] - row[low] for row in rows.values())

    markdown.targets(
        at_least(f"Mean accuracy of {len(scores)} sets, default", mean_row(scores)["default"], 90.0),
        at_most("Points below tuned NB, default, worst set", largest_gap(scores, "Tuned NB", "default"), 0.3),
        at_least(f"Mean accuracy of {len(scores)} sets, refined", mean_row(scores)["refined"], 90.7),
        at_most("Points below the SVM, refined, worst set", largest_gap(scores, "SVM", "refined"), 0.5),
        at_most("Mean calibration error, default", mean_row(errors)["default"], 2.0),
        at_most("Points above its floor, worst set", largest_gap(errors, "default", "default's floor"), 1),
    )


def fifties(rows: Rows) -> list[Rows]:
    return [rows[start : start + 50] for start in range(0, 250, 50)]


def fifty_row_peers(corpus: Corpus) -> dict[str, float]:
    terms = scikit.terms(corpus.chinese)
    pipelines = {
        "Counts, MultinomialNB": make_pipeline(CountVectorizer(**terms), MultinomialNB()),
        "TF-IDF, ComplementNB": make_pipeline(TfidfVectorizer(**terms, sublinear_tf=True), ComplementNB()),
        "SVM": scikit.svm(corpus.chinese),
    }
    return {
        name: fmean(macro_f1(model.fit(rows.texts, rows.labels), corpus.test[:1500]) for rows in fifties(corpus.train))
        for name, model in pipelines.items()
    }


def fifty_rows(session: Session) -> None:
    """Fifty training rows.

    The mean of five fits, on rows 0-49 to 200-249, each scored on the first 1,500 test rows.
    """
    scores = {}
    for corpus in session.corpora(FEW_ROW_SETS):
        ours = fmean(macro_f1(fit(rows), corpus.test[:1500]) for rows in fifties(corpus.train))
        scores[corpus.name] = {"default": ours} | session.peer(corpus.name, fifty_row_peers, corpus)
    if scores:
        markdown.results("Macro-F1, %", scores | {"**mean**": mean_row(scores)}, two_places)
        markdown.targets(at_least(f"Mean macro-F1 of {len(scores)} sets", mean_row(scores)["default"], 66))


def grown_models(train: Rows) -> Iterator[tuple[str, NaiveBayes]]:
    yield FRESH, fit(train)
    for start, name in ((1, "from one row"), (50, "from 50")):
        first, rest = train[:start], train[start:]
        model = fit(first) if start > 1 else NaiveBayes().learn_one(first.texts[0], first.labels[0])
        yield name, model.partial_fit(rest.texts, rest.labels)
        yield f"{name}, retuned", model.retune(train.texts, train.labels)


def growing(session: Session) -> None:
    """A model that grows.

    One model starts from a single row, with the built-in mix, and one is tuned on 50. `partial_fit` grows each to the
    first 5,000 training rows, or to all if there are fewer. Each is scored as it is and after `retune` on those rows,
    beside a fresh fit on them.
    """
    scores, errors = {}, {}
    for corpus in session.corpora():
        tops = {name: top_label(model, corpus.test) for name, model in grown_models(corpus.train[:5000])}
        scores[corpus.name] = {name: 100 * float(correct.mean()) for name, (_, correct) in tops.items()}
        errors[corpus.name] = {name: calibration_error(*top) for name, top in tops.items()}
    if not scores:
        return
    markdown.results("Accuracy, %", scores | {"**mean**": mean_row(scores)}, two_places)
    markdown.results("Calibration error, %", errors | {"**mean**": mean_row(errors)}, two_places)
    for name in ("from one row", "from 50"):
        lost = [row[FRESH] - row[name] for row in scores.values()]
        added = mean_row(errors)[name] - mean_row(errors)[FRESH]
        markdown.targets(
            at_most(f"Points below a fresh fit, {name}, mean", fmean(lost), 1),
            at_most(f"Points below a fresh fit, {name}, worst set", max(lost), 1),
            at_most(f"Calibration error above a fresh fit's, {name}, mean", added, 1),
        )


def claim_and_truth(trainings: list[Rows], test: Rows) -> dict[str, float]:
    models = [fit(rows) for rows in trainings]
    claimed = fmean(100 * model.estimated_accuracy_ for model in models)
    truth = fmean(accuracy(model, test) for model in models)
    return {"Claimed, %": claimed, "On the test rows, %": truth, "Gap": abs(claimed - truth)}


def estimate(session: Session) -> None:
    """The model's estimate of its own accuracy.

    `estimated_accuracy_` after training on the first 1,000 rows: as they are; each copied 1 to 5 times, with a word
    dropped and a number added; and with the labels of both parts shuffled. The last is also the mean of five fits
    on fifty rows.
    """
    tables: dict[str, Results] = {}
    for corpus in session.corpora():
        train, test = corpus.train[:1000], corpus.test
        random_train, random_test = distortions.shuffled_labels(train), distortions.shuffled_labels(test)
        cases = {
            "Rows as they are": ([train], test),
            "Near-copies": ([distortions.near_copies(train, corpus.chinese)], test),
            "Random labels": ([random_train], random_test),
            "Random labels, fifty rows": (fifties(random_train), random_test),
        }
        for case, parts in cases.items():
            tables.setdefault(case, {})[corpus.name] = claim_and_truth(*parts)
    for case, rows in tables.items():
        markdown.results(case, rows, two_places)
    markdown.targets(*(at_most(f"{case}: mean gap", mean_row(rows)["Gap"], 3) for case, rows in tables.items()))


def micro_and_macro(truth: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    return {kind: 100 * float(f1_score(truth, predicted, average=kind, zero_division=0)) for kind in ("micro", "macro")}


def multi_label_peers(corpus: Corpus, binarizer: MultiLabelBinarizer) -> Results:
    recipes = {
        "Tutorial NB": (TfidfVectorizer(), MultinomialNB()),
        "Tuned NB": (TfidfVectorizer(min_df=3, stop_words="english"), MultinomialNB(alpha=0.01)),
        "SVM": (TfidfVectorizer(sublinear_tf=True), LinearSVC(random_state=0)),
    }
    scores = {}
    for name, (vectorizer, classifier) in recipes.items():
        model = make_pipeline(vectorizer, OneVsRestClassifier(classifier))
        model.fit(corpus.train.texts, binarizer.transform(corpus.train.labels))
        scores[name] = micro_and_macro(binarizer.transform(corpus.test.labels), model.predict(corpus.test.texts))
    return scores


def multi_label(session: Session) -> None:
    """Several labels a row.

    The peers fit one model per label, on TF-IDF of words. Tuned NB has alpha 0.01, `min_df=3` and stop words.
    """
    for corpus in session.corpora(["reuters"]):
        binarizer = MultiLabelBinarizer().fit(corpus.train.labels + corpus.test.labels)
        truth, scores = binarizer.transform(corpus.test.labels), {}
        for setting in ("default", "refined"):
            predicted = fit(corpus.train, setting).predict(corpus.test.texts)
            scores[setting] = micro_and_macro(truth, binarizer.transform(predicted))
        scores |= session.peer(corpus.name, multi_label_peers, corpus, binarizer)
        markdown.results(f"{corpus.name}, F1, %", scores, two_places)
        goals = {("default", "micro"): 84, ("default", "macro"): 50, ("refined", "micro"): 87, ("refined", "macro"): 55}
        markdown.targets(
            *(at_least(f"{kind}-F1, {side}", scores[side][kind], at) for (side, kind), at in goals.items())
        )


def score_flags(flagged: np.ndarray, test: Rows) -> dict[str, float]:
    spam = np.asarray(test.labels) == "spam"
    caught, flags = int((flagged & spam).sum()), int(flagged.sum())
    upper = binomtest(caught, flags).proportion_ci().high if flags else np.nan
    return {
        "Precision": 100 * caught / flags if flags else np.nan,
        "Top of its 95% interval": 100 * float(upper),
        "Recall": 100 * caught / int(spam.sum()),
    }


def svm_at_precision(corpus: Corpus, wanted: float) -> dict[str, float]:
    model, spam = scikit.svm(corpus.chinese), np.asarray(corpus.train.labels) == "spam"
    held_out = cross_val_predict(model, corpus.train.texts, spam, cv=5, method="decision_function")
    precision, _, cuts = precision_recall_curve(spam, held_out)
    cut = cuts[precision[:-1] >= wanted].min(initial=np.inf)
    return score_flags(model.fit(corpus.train.texts, spam).decision_function(corpus.test.texts) >= cut, corpus.test)


def thresholds(session: Session) -> None:
    """A threshold for a stated precision.

    Chosen on training rows, scored on test rows. The SVM takes the lowest threshold that reaches the precision on
    its scores from 5-fold cross-validation.
    """
    for corpus in session.corpora(PRECISIONS):
        wanted, model = PRECISIONS[corpus.name], fit(corpus.train)
        try:
            model.choose_threshold("spam", precision=wanted)
        except InputError as refusal:
            markdown.paragraph(f"**missed**: {wanted:.0%} precision on `{corpus.name}` was refused. {refusal}")
            continue
        ours = score_flags(np.asarray(model.predict(corpus.test.texts)) == "spam", corpus.test)
        svm = session.peer(f"{corpus.name} {wanted}", svm_at_precision, corpus, wanted)
        markdown.results(f"{corpus.name} at {wanted:.0%}, %", {"default": ours, "SVM": svm}, two_places)
        markdown.targets(
            at_least("Precision, top of its interval", ours["Top of its 95% interval"], 100 * wanted),
            at_most("Points of recall below the SVM", svm["Recall"] - ours["Recall"], 2),
        )


def pruning(session: Session) -> None:
    """A pruned model.

    `prune(max_bytes=4_000_000)` on the default model.
    """
    path = session.scratch / "m.tally"
    for corpus in session.corpora(["20newsgroups"]):
        whole, rows = fit(corpus.train), {}
        for name, model in {"whole": whole, "pruned": whole.prune(max_bytes=4_000_000)}.items():
            model.save(path)
            rows[name] = {"File, MB": path.stat().st_size / 1e6, "Accuracy, %": accuracy(model, corpus.test)}
            rows[name]["Calibration error, %"] = calibration_error(*top_label(model, corpus.test))
        markdown.results(corpus.name, rows, two_places)
        markdown.targets(
            at_most("File, MB", rows["pruned"]["File, MB"], 4),
            at_most("Points lost", rows["whole"]["Accuracy, %"] - rows["pruned"]["Accuracy, %"], 1),
        )


def samplers(session: Session) -> None:
    """Skewed classes.

    In both parts of each set, the rarer half of the classes keeps one row in ten. The default model is fitted on
    those rows, with `class_weight="balanced"`, and after imbalanced-learn's random samplers.
    """
    f1, loss = {}, {}
    for corpus in map(distortions.skewed, session.corpora(SKEWED_SETS)):
        train, test = corpus.train, corpus.test
        models = {"none": fit(train), "balanced": fit(train, "balanced")}
        for name, sampler in {"over-sampled": RandomOverSampler, "under-sampled": RandomUnderSampler}.items():
            indices, _ = sampler(random_state=0).fit_resample(np.arange(len(train))[:, None], train.labels)
            models[name] = fit(train.take(indices[:, 0]))
        f1[corpus.name] = {name: macro_f1(model, test) for name, model in models.items()}
        loss[corpus.name] = {
            name: log_loss(test.labels, model.predict_proba(test.texts), labels=model.classes_)
            for name, model in models.items()
        }
    if f1:
        markdown.results("Macro-F1, %", f1 | {"**mean**": mean_row(f1)}, two_places)
        markdown.results("Log loss", loss | {"**mean**": mean_row(loss)})


SECTIONS = [text, fifty_rows, growing, estimate, multi_label, thresholds, pruning, samplers]
