"""Work that is measured as a whole process. Each job imports for itself, so none pays for another's libraries."""

import pickle
import sys
from pathlib import Path


def read_only(folder: str) -> None:
    from benchmarks.data import read_corpus

    read_corpus(Path(folder))


def fit_tallybayes(folder: str, variant: str) -> None:
    from benchmarks.data import read_corpus
    from benchmarks.product import fit

    fit(read_corpus(Path(folder)).train, variant)


def fit_ten_rows(folder: str) -> None:
    """What the corpus, the libraries and the kernels take."""
    from benchmarks.data import read_corpus
    from benchmarks.product import fit

    corpus = read_corpus(Path(folder))
    fit(corpus.train[:10], "multinomial")


def fit_scikit(folder: str) -> None:
    from benchmarks.data import read_corpus
    from benchmarks.peers.scikit import counting_nb

    corpus = read_corpus(Path(folder))
    counting_nb(corpus.chinese).fit(corpus.train.texts, corpus.train.labels)


def predict_scikit(model: str, text: str) -> None:
    with Path(model).open("rb") as file:
        print(pickle.load(file).predict([text])[0])


def fit_and_predict(folder: str, variant: str) -> None:
    from benchmarks.data import read_corpus
    from benchmarks.product import fit

    corpus = read_corpus(Path(folder))
    model = fit(corpus.train, variant)
    model.predict(corpus.test.texts)
    model.predict_one(corpus.test.texts[0])


def stream_scikit(csv: str, *classes: str) -> None:
    """Train in chunks, and print the number of rows learnt."""
    import pandas as pd
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    vectorizer = HashingVectorizer(ngram_range=(1, 2), alternate_sign=False, norm=None)
    model = MultinomialNB(alpha=0.1)
    for chunk in pd.read_csv(csv, chunksize=50_000, dtype=str):
        model.partial_fit(vectorizer.transform(chunk["text"]), chunk["label"], classes=classes)
    print(int(model.class_count_.sum()))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
