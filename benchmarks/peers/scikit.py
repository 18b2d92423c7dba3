"""scikit-learn's pipelines."""

import logging
from collections import defaultdict
from itertools import product
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import Binarizer
from sklearn.svm import LinearSVC

from benchmarks.data import Corpus


def terms(chinese: bool, longest: int = 2) -> dict[str, Any]:
    return {"analyzer": "char" if chinese else "word", "ngram_range": (1, longest)}


def counting_nb(chinese: bool) -> Pipeline:
    return make_pipeline(CountVectorizer(**terms(chinese)), MultinomialNB(alpha=0.1))


def svm(chinese: bool) -> Pipeline:
    return make_pipeline(TfidfVectorizer(**terms(chinese), sublinear_tf=True), LinearSVC(random_state=0))


def tutorial_nb(chinese: bool) -> Pipeline:
    if not chinese:
        return make_pipeline(TfidfVectorizer(), MultinomialNB())
    import jieba

    jieba.setLogLevel(logging.WARNING)
    return make_pipeline(TfidfVectorizer(preprocessor=lambda text: " ".join(jieba.cut(text.lower()))), MultinomialNB())


def tuned_nb(corpus: Corpus) -> Pipeline:
    """The best of 32 settings by 3-fold cross-validation. Unlike GridSearchCV, it counts a fold once for 16 of them."""
    vectorizers = [CountVectorizer(**terms(corpus.chinese, longest)) for longest in (1, 2)]
    weightings = [Binarizer(), TfidfTransformer(sublinear_tf=True)]
    models = [kind(alpha=alpha) for kind in (MultinomialNB, ComplementNB) for alpha in (0.01, 0.1, 0.3, 1.0)]
    folds = StratifiedKFold(3).split(corpus.train.texts, corpus.train.labels)
    scores = defaultdict(list)
    for (kept, held), vectorizer in product(folds, vectorizers):
        train, test = corpus.train.take(kept), corpus.train.take(held)
        train_counts, test_counts = vectorizer.fit_transform(train.texts), vectorizer.transform(test.texts)
        for weighting in weightings:
            train_matrix, test_matrix = weighting.fit_transform(train_counts), weighting.transform(test_counts)
            for model in models:
                score = clone(model).fit(train_matrix, train.labels).score(test_matrix, test.labels)
                scores[vectorizer, weighting, model].append(score)
    return make_pipeline(*map(clone, max(scores, key=lambda steps: np.mean(scores[steps]))))
