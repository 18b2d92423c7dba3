"""Seeded ways to make a clean corpus as awkward as real data."""

from collections import Counter
from dataclasses import replace

import numpy as np

from benchmarks.data import Corpus, Rows


def near_copies(rows: Rows, chinese: bool) -> Rows:
    """Each row 1 to 5 times, as from a template: a copy loses one word (or character) and gains a number."""
    random = np.random.default_rng(0)
    copies = rows.take(random.permutation(np.repeat(np.arange(len(rows)), random.integers(1, 6, len(rows)))))

    def changed(text: str) -> str:
        pieces = list(text) if chinese else text.split(" ")
        if len(pieces) > 3:
            del pieces[random.integers(len(pieces))]
        return f"{('' if chinese else ' ').join(pieces)} {random.integers(100_000)}"

    return Rows(list(map(changed, copies.texts)), copies.labels)


def shuffled_labels(rows: Rows) -> Rows:
    return Rows(rows.texts, rows.take(np.random.default_rng(0).permutation(len(rows))).labels)


def skewed(corpus: Corpus) -> Corpus:
    """The rarer half of the classes keeps one row in ten."""
    by_size = [label for label, _ in Counter(corpus.train.labels).most_common()]
    common = by_size[: len(by_size) // 2]

    def thinned(rows: Rows) -> Rows:
        return rows.take(np.flatnonzero(np.isin(rows.labels, common) | (np.arange(len(rows)) % 10 == 0)))

    return replace(corpus, train=thinned(corpus.train), test=thinned(corpus.test))
