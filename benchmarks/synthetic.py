"""Seeded, labelled pseudo-text of any size, whose vocabulary grows as real text's does.

A word's frequency falls as 1 / rank among the common words and as 1 / rank² beyond them, without end. So n words
hold a number of distinct ones that grows as √n, which is Heaps' law.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from benchmarks.data import Rows

COMMON_WORDS = 5000
TOPICAL_SHARE = 0.1
PHRASE_SHARE = 0.3
BLOCK_ROWS = 20_000
# Sixteen syllables make the mean word about as long as an English one.
SYLLABLES = pa.array(["ba", "ce", "di", "fo", "gu", "ha", "je", "ki", "lo", "mu", "na", "pe", "ri", "so", "tu", "va"])


def spell(ranks: np.ndarray) -> pa.Array:
    """A different word for each rank from 1, the common ones short: its digits in bijective base 16."""
    digits = []
    while ranks.any():
        digits.append(SYLLABLES.take(pa.array((ranks - 1) % 16, mask=ranks == 0)).fill_null(""))
        ranks = np.maximum(ranks - 1, 0) // 16
    return pc.binary_join_element_wise(*digits, "")


@dataclass(frozen=True)
class Language:
    classes: int = 10
    words_a_row: int = 80
    vocabulary: int | None = None  # closes the vocabulary at this many words

    @property
    def labels(self) -> list[str]:
        return [f"topic{number}" for number in range(self.classes)]

    def draw_ranks(self, topics: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One word's rank for each entry of `topics`."""
        head = np.log(COMMON_WORDS)
        draws = random.random(len(topics)) * (head + 1)
        tail = COMMON_WORDS / np.maximum(head + 1 - draws, 1e-12)
        ranks = np.where(draws < head, np.exp(draws), tail).astype(np.int64)
        role = random.random(len(topics))
        topical = np.flatnonzero(role < TOPICAL_SHARE)
        ranks[topical] = 100 + topics[topical] * 20 + ranks[topical] % 40
        # Some words follow from the one before. Independent words would make more distinct pairs than real text.
        follows = np.flatnonzero(role > 1 - PHRASE_SHARE)
        ranks[follows] = 1 + ranks[follows - 1] * 7 % 199
        return 1 + ranks % self.vocabulary if self.vocabulary else ranks

    def table(self, rows: int, seed: int = 0) -> pa.Table:
        random = np.random.default_rng(seed)
        topics = random.integers(self.classes, size=rows)
        lengths = random.integers(self.words_a_row // 2, self.words_a_row * 3 // 2 + 1, size=rows)
        ranks = pa.array(self.draw_ranks(np.repeat(topics, lengths), random)).dictionary_encode()
        words = spell(ranks.dictionary.to_numpy()).take(ranks.indices)
        texts = pc.binary_join(pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], words), " ")
        return pa.table({"text": texts, "label": pa.array(self.labels).take(topics)})

    def rows(self, count: int, seed: int = 0) -> Rows:
        return Rows(*self.table(count, seed).to_pydict().values())

    def rows_in(self, megabytes: float) -> int:
        """About how many rows make a CSV of that size."""
        return round(megabytes * 1e6 / (self.table(BLOCK_ROWS).nbytes / BLOCK_ROWS))

    def write_csv(self, path: Path, rows: int) -> None:
        with csv.CSVWriter(path, pa.schema({"text": pa.string(), "label": pa.string()})) as writer:
            for start in range(0, rows, BLOCK_ROWS):
                writer.write(self.table(min(BLOCK_ROWS, rows - start), seed=start))
