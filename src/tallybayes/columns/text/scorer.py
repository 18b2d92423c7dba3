"""A text column's weights at one moment: the cache of them, and the ways to score with it."""

import threading

import numpy as np

from tallybayes.columns.base import Recipe
from tallybayes.columns.text import features, selection, weights
from tallybayes.columns.text.cells import Cells
from tallybayes.columns.text.selection import Corpus, Selection
from tallybayes.jit import Flags, Floats, Ids
from tallybayes.text.analyzer import Workspace
from tallybayes.text.options import Text
from tallybayes.text.vocabulary import Vocabulary, grown, pieces

_ALL_TERMS = np.array([0, 0, np.inf, -1.0])


class Scorer:
    def __init__(self, options: Text, variant: str, counting: int) -> None:
        self.options = options
        self.needs_corpus = selection.needs_corpus(options, variant)
        self.setup = np.zeros(weights.SETUP_SIZE)
        self.setup[[weights.FORMULA, weights.COUNTING, weights.IDF]] = weights.FORMULAS[variant], counting, options.idf
        self.by_slot, self.units, self.scratch = np.zeros((3, 0)), np.zeros((2, 0)), np.zeros(0)
        self.places, self.cached = np.zeros(0, np.int64), np.empty(0)
        self.twins = np.zeros((1 << weights.TWIN_BITS, 3), np.int64)
        self._lock = threading.Lock()

    def refresh(self, vocabulary: Vocabulary, cells: Cells, correction: Cells, recipe: Recipe, mix: Floats) -> None:
        """Takes time in proportion to the classes, unless the options need a pass over the corpus."""
        self.vocabulary, self.cells, self.correction, self.recipe = vocabulary, cells, correction, recipe
        n_terms, setup = len(vocabulary), self.setup
        if self.needs_corpus:
            self.selection = selection.select(Corpus(vocabulary, cells, recipe), cells.masses, self.options)
        else:
            self.selection = Selection(selection.NO_FACTORS, cells.masses, cells.live_terms, _ALL_TERMS)
        if len(self.scratch) != len(recipe.rows) or self.units.shape[1] != len(mix):
            self.scratch, self.unpacked = np.zeros(len(recipe.rows)), np.zeros((len(recipe.rows), 3), np.int64)
            self.by_slot, self.units = np.zeros((3, len(recipe.rows))), np.zeros((2, len(mix)))
        setup[weights.MULTILABEL], setup[weights.COLUMNS] = recipe.multilabel, recipe.columns
        setup[weights.ALPHA] = (
            features.ALPHA if recipe.variant == "auto" and recipe.alpha is None else recipe.textbook_alpha
        )
        weights.prepare(recipe.rows, self.selection.masses, self.selection.terms, mix, setup, self.by_slot, self.units)
        cells.hold(n_terms)
        # Sized for all that the tally has room for, so that learning a row seldom outgrows them.
        room = weights.WORDS_PER_TERM * len(cells.blocks) + weights.WORDS_PER_CELL * (
            len(cells.cells) + len(correction)
        )
        room = min(room, len(recipe.rows) * len(cells.blocks))  # no term takes more than a word for each slot
        self.places, self.cached = grown(self.places, 0, len(cells.blocks), zeros=True), grown(self.cached, 0, room)
        self._until_complete = 2 * n_terms

    @property
    def arrays(self) -> tuple[np.ndarray, ...]:
        """`weights.derive`'s arguments, after the ids."""
        return (
            self.vocabulary.known, self.cells.blocks, self.cells.cells, self.correction.blocks, self.correction.cells,
            self.selection.factors, self.setup, self.by_slot, self.units, self.scratch, self.unpacked, self.twins,
            self.places, self.cached,
        )  # fmt: skip

    def add_scores(self, work: Workspace, scores: Floats, known: Floats) -> None:
        """Score the rows whose distinct terms are in the workspace. Threads may do so together."""
        self._derive(work.ids[: work.bounds[-1]])
        sums = np.empty(len(self.scratch) + 16)[8:-8]  # a cache line to itself, since threads write to theirs often
        weights.add_scores(
            work.ids, work.times, work.bounds, self.setup, self.by_slot, self.places, self.cached, sums, scores, known
        )

    def contrasts(self, ids: Ids, slot: int, against: int) -> tuple[Floats, Flags]:
        self._derive(ids)
        return weights.term_contrasts(ids, slot, against, self.setup, self.by_slot, self.places, self.cached)

    def expect(self, lookups: int) -> None:
        """Derive every weight, in one sweep, once that costs less than deriving them as texts ask for them."""
        if self._until_complete < 0:  # all are derived, so threads need not queue for the lock
            return
        with self._lock:
            if 0 <= self._until_complete < lookups:
                for piece in pieces(len(self.vocabulary)):
                    weights.derive(np.arange(piece.start, piece.stop, dtype=np.int32), *self.arrays)
                self._until_complete = -1

    def _derive(self, ids: Ids) -> None:
        self.expect(len(ids))
        if self._until_complete >= 0:
            with self._lock:
                weights.derive(ids, *self.arrays)
                self._until_complete -= min(len(ids), max(self._until_complete, 0))
