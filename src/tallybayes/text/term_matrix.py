"""Texts to a sparse matrix with a column for each term."""

import math
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.jit import Floats, Ids, Ints, kernel
from tallybayes.text import keys
from tallybayes.text.analyzer import RUN_BYTES, Analyzer, Workspace, workspace
from tallybayes.text.options import COUNTS, Text
from tallybayes.text.texts import Texts
from tallybayes.text.vocabulary import Vocabulary, is_character
from tallybayes.threads import share

NORMS = (None, "l1", "l2")
_BINARY, _RAW, _SUBLINEAR = range(len(COUNTS))
_NO_IDF = np.empty(0)


@dataclass(slots=True)
class Piece:
    """A run of rows: row r has the terms ids[bounds[r]:bounds[r + 1]], each so many `times`."""

    ids: Ids
    times: Ids
    bounds: Ints

    @classmethod
    def copied(cls, work: Workspace) -> "Piece":
        return cls(work.ids[: work.bounds[-1]].copy(), work.times[: work.bounds[-1]].copy(), work.bounds)


@kernel
def _to_columns(columns: Ids, ids: Ids, times: Ids, bounds: Ints) -> None:
    """Replace each id by its column, in place, and drop those that have none."""
    count = first = 0
    for row in range(len(bounds) - 1):
        own, repeats = ids[first : bounds[row + 1]], times[first : bounds[row + 1]]
        for index in range(len(own)):
            column = columns[np.uint32(own[index])]
            ids[np.uint64(count)], times[np.uint64(count)] = column, repeats[index]
            count += column >= 0
        bounds[row + 1], first = count, bounds[row + 1]


@kernel
def _weigh(columns: Ids, times: Ids, bounds: Ints, counting: int, idf: Floats, norm: int, values: Floats) -> None:
    """values = strength(times) * idf[column], with each row then scaled to a length of 1 if `norm` is 1 or 2."""
    for index in range(len(values)):
        values[index] = 1.0 if counting == _BINARY else float(times[index])
    for index in range(len(values) if counting == _SUBLINEAR else 0):
        if values[index] > 1:
            values[index] = 1.0 + math.log(values[index])
    for index in range(len(values) if len(idf) else 0):
        values[index] *= idf[np.uint32(columns[index])]
    for row in range(len(bounds) - 1 if norm else 0):
        own, length = values[bounds[row] : bounds[row + 1]], 0.0
        for value in own:
            length += value * value if norm == 2 else value
        scale = 1.0 / (math.sqrt(length) if norm == 2 else length)
        for index in range(len(own)):
            own[index] *= scale


@kernel
def _count_rows(ids: Ids, rows: Ids, order: Ids, met: int) -> int:
    """Count the rows that hold each term, and list the terms in `order` as they are first met. Returns how many."""
    for term in ids:
        order[np.uint64(met)] = term
        met += rows[np.uint32(term)] == 0
        rows[np.uint32(term)] += 1
    return met


def _each(count: int, job: Callable[[int], None], threads: int) -> None:
    def work(numbers: Iterator[int]) -> None:
        for number in numbers:
            job(number)

    share(range(count), work, threads)


class TermColumns:
    """A fitted vocabulary, and the column of each term in use. Columns are in the order that terms first come."""

    def __init__(self, options: Text) -> None:
        self.options, self.analyzer = options, Analyzer(options)
        self.vocabulary = Vocabulary()
        self.columns: Ids = np.full(1, -1, np.int32)  # by id; -1 for a term that isn't in use
        self.idf: Floats = _NO_IDF
        self.width = 0

    def learn(self, texts: Texts, threads: int) -> list[Piece]:
        """Choose the terms. Returns the texts' pieces, for `matrix`."""
        vocabulary, naming, runs = self.vocabulary, threading.Lock(), texts.runs(RUN_BYTES // 2)
        size = int(texts.sizes().sum())
        vocabulary.reserve(0, size // 16, min(int(4 * size**0.72), size))  # by Heaps' law
        found: dict[int, Piece] = {}

        def read_run(number: int) -> None:
            with workspace() as work:
                self.analyzer.scan(texts[runs[number]], work)
                with naming:
                    self.analyzer.find_terms(vocabulary, work, learn=True)
                work.drop_repeats(vocabulary)
                found[number] = Piece.copied(work)

        _each(len(runs), read_run, threads)
        pieces = [found[number] for number in range(len(runs))]
        columns = self._choose(pieces, len(texts))
        _each(len(runs), lambda at: _to_columns(columns, pieces[at].ids, pieces[at].times, pieces[at].bounds), threads)
        return pieces

    def _choose(self, pieces: list[Piece], n_rows: int) -> Ids:
        """Settle the columns. Returns them by the ids that the pieces have."""
        options, (rows, order), met = self.options, np.zeros((2, len(self.vocabulary)), np.int32), 0
        for piece in pieces:
            met = _count_rows(piece.ids, rows, order, met)  # ids depend on how threads took turns, and this doesn't
        fewest, most = (df if isinstance(df, int) else df * n_rows for df in (options.min_df, options.max_df))
        chosen = order[:met].astype(np.intp)
        if fewest > 1 or most < n_rows:
            chosen = chosen[(rows[chosen] >= fewest) & (rows[chosen] <= most)]
        if options.max_features:
            chosen = chosen[np.sort(np.argsort(-rows[chosen], kind="stable")[: options.max_features])]
        if not len(chosen):
            cause = (
                "min_df and max_df leave no term. Widen them" if rows.any() else "the texts hold none. Give some words"
            )
            raise InputError(f"There are no terms to make columns of: {cause}.")
        columns = np.full(len(rows), -1, np.int32)
        columns[chosen] = np.arange(len(chosen), dtype=np.int32)
        self.columns, self.width = columns, len(chosen)
        if options.idf:
            self.idf = (1 + np.log((1 + n_rows) / np.arange(1.0, n_rows + 2)))[rows[chosen]]
        if len(chosen) < len(rows) // 2:  # a smaller table is quicker to look in
            self.__setstate__(self.__getstate__())
        return columns

    def look_up(self, texts: Texts, threads: int) -> list[Piece]:
        runs = texts.runs(RUN_BYTES // 2)
        found: dict[int, Piece] = {}

        def read_run(number: int) -> None:
            with workspace() as work:
                self.analyzer.look_up(texts[runs[number]], self.vocabulary, work)
                _to_columns(self.columns, work.ids, work.times, work.bounds)
                found[number] = Piece.copied(work)

        _each(len(runs), read_run, threads)
        return [found[number] for number in range(len(runs))]

    def matrix(self, pieces: list[Piece], norm: str | None, dtype: Any, threads: int) -> tuple[np.ndarray, Ids, Ints]:
        """A CSR matrix's values, columns and row bounds. A row's terms come in the order that its text has them."""
        starts = np.cumsum([0, *(piece.bounds[-1] for piece in pieces)]).tolist()
        values, columns = np.empty(starts[-1], dtype), np.empty(starts[-1], np.int32)
        counting = COUNTS.index(self.options.counts or "raw")

        def fill(number: int) -> None:
            piece, place = pieces[number], slice(starts[number], starts[number + 1])
            columns[place] = piece.ids[: piece.bounds[-1]]
            if counting == _RAW and not norm and not len(self.idf):
                values[place] = piece.times[: piece.bounds[-1]]
                return
            weighed = values[place] if values.dtype == float else np.empty(piece.bounds[-1])
            _weigh(piece.ids, piece.times, piece.bounds, counting, self.idf, NORMS.index(norm), weighed)
            values[place] = weighed  # NumPy skips a copy onto itself

        _each(len(pieces), fill, threads if starts[-1] > 1 << 17 else 1)
        bounds = [piece.bounds[1:] + start for piece, start in zip(pieces, starts, strict=False)]
        return values, columns, np.concatenate([[0], *bounds])

    def names(self) -> np.ndarray:
        """Each column's term as people write it: with spaces, except between two characters."""
        vocabulary = self.vocabulary
        views, names = vocabulary.views(), np.empty(len(vocabulary), object)
        ends_unspaced = np.zeros(len(vocabulary), bool)
        tokens = np.flatnonzero(views < keys.LEAD)
        names[tokens] = [vocabulary.tokens(term, ())[0] for term in tokens.tolist()]
        if not self.options.tokens:  # a ready-made token may itself be two characters
            ends_unspaced[tokens] = [is_character(token) for token in names[tokens]]
        for view in range(keys.PAIR, int(views.max()) + 1):
            terms = np.flatnonzero(views == view)
            head, last = vocabulary.known[terms] >> keys.ID_BITS & keys.ID_MASK, vocabulary.known[terms] & keys.ID_MASK
            gaps = np.array([" ", ""], object)[(ends_unspaced[head] & ends_unspaced[last]).astype(int)]
            names[terms], ends_unspaced[terms] = names[head] + gaps + names[last], ends_unspaced[last]
        by_column = np.empty(self.width, object)
        by_column[self.columns[self.columns >= 0]] = names[self.columns >= 0]
        return by_column

    def __getstate__(self) -> tuple[Text, Ints, Ints, Ids, Floats]:
        ids, ordered, spellings = self.vocabulary.canonical(self.columns >= 0)
        return self.options, ordered, spellings, np.append(np.int32(-1), self.columns[ids]), self.idf

    def __setstate__(self, state: tuple[Text, Ints, Ints, Ids, Floats]) -> None:
        self.options, ordered, spellings, self.columns, self.idf = state
        self.analyzer, self.vocabulary = Analyzer(self.options), Vocabulary.from_canonical(ordered, spellings)
        self.width = int(self.columns.max()) + 1
