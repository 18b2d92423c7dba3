"""A column of text: a vocabulary, and sparse counts over it."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from tallybayes.columns import hashing
from tallybayes.columns.base import ONE, Arrays, Column, Features, Findings, Holdout, Prior, Recipe, Targets
from tallybayes.columns.narrow import Narrow
from tallybayes.columns.text import cell, cells, features, weights
from tallybayes.columns.text.cells import Cells
from tallybayes.columns.text.scorer import Scorer
from tallybayes.columns.text.selection import Corpus
from tallybayes.columns.text.single import LONGEST_BYTES, SCORE, SingleScorer
from tallybayes.errors import DataWarning, InputError, listed
from tallybayes.jit import Flags, Floats, Ids, Ints
from tallybayes.text import keys
from tallybayes.text.analyzer import RUN_BYTES, Analyzer, workspace
from tallybayes.text.options import COUNTS, Text
from tallybayes.text.terms import terms_bound
from tallybayes.text.texts import Texts, join_texts
from tallybayes.text.vocabulary import Vocabulary, grown
from tallybayes.threads import share

_BYTES_A_TERM = 4  # of a text, roughly
_MOST_WORDS_A_CELL = 8  # only forgetting leaves more
_SPARE_TERMS = 1 << 14  # so that a small model which learns row by row seldom stops to grow
_MOST_COUNTERS = 4  # the two stages that write are each one thread's at a time, so more threads would only queue


class TextColumn(Column):
    kind = "text"
    restores_narrow = True
    options: Text

    def __init__(self, name: str, options: Text, variant: str, n_slots: int) -> None:
        super().__init__(name, options, variant, n_slots)
        if variant not in weights.FORMULAS:
            raise InputError(
                f"The variant {variant!r} can't read the text in {name!r}. Use one of: {listed(weights.FORMULAS)}."
            )
        if variant == "bernoulli" and (options.idf or options.counts not in (None, "binary")):
            raise InputError("The Bernoulli variant sees only whether a term is there. Leave out idf and counts.")
        counts = options.counts or ("binary" if variant in ("auto", "bernoulli") else "raw")
        self.counting = COUNTS.index(counts) | cells.NORMALISED * (variant == "auto")
        self.analyzer = Analyzer(options, rich=variant == "auto")
        self.vocabulary, self.cells = Vocabulary(), Cells(n_slots)
        self.correction = Cells(n_slots)  # empty unless the model is refined
        self.scorer = Scorer(options, variant, self.counting)
        self._single: SingleScorer | None = None
        self._is_bound = False

    def read(self, values: Any) -> Texts:
        return self.analyzer.read(values)

    def join(self, parts: Sequence[Texts]) -> Texts:
        return join_texts(parts)

    def hash_rows(self, data: Texts) -> Ints:
        return hashing.hash_texts(data)

    def count(self, data: Texts, targets: Targets, threads: int) -> None:
        """Threads tokenise freely, and take turns at the vocabulary and at the cells. Sums don't depend on order."""
        if len(data) > 1:
            by_class = np.argsort(targets.slots[:, 0].astype(np.int16), kind="stable")
            data, targets = data[by_class], targets[by_class]
            self._expect(int(data.sizes().sum()))
        naming, counting = threading.Lock(), threading.Lock()

        def count_runs(runs: Iterator[slice]) -> None:
            with workspace() as work:
                for run in runs:
                    self.analyzer.scan(data[run], work)
                    with naming:
                        self.analyzer.find_terms(self.vocabulary, work, learn=True)
                    work.drop_repeats(self.vocabulary)
                    with counting:
                        self.cells.count(work, targets[run], self.counting, len(self.vocabulary))

        share(data.runs(RUN_BYTES), count_runs, min(threads, _MOST_COUNTERS))
        self._keep_to_budget()

    def can_count(self, data: Texts, weights: Floats) -> bool:
        # A row's mass is at most its number of terms; once it is normalised, the root of that.
        terms = (data.sizes() + 1.0) * self.options.ngram_range[1]
        masses = np.sqrt(8 * terms) if self.counting & cells.NORMALISED else terms
        return float(self.cells.masses.sum(dtype=float) + ONE * (masses * weights).sum()) < 2.0**62

    def _expect(self, size: int) -> None:
        """Size the arrays for a first batch of so many bytes, by Heaps' law, to spare them most of their growing."""
        if len(self.vocabulary) == 1:
            likely = min(int((12 if self.variant == "auto" else 4) * size**0.72), size, self.options.max_terms)
            self.vocabulary.reserve(0, size // 16, likely)
            self.cells.hold(2 * likely, 6 * likely)

    def add(self, other: Self, slots: Ids, sign: int) -> None:
        self.exact &= other.exact
        if len(self.vocabulary) == 1:  # a copy needs no new ids
            n_slots = len(self.cells.masses)
            self.vocabulary, n_terms = other.vocabulary.copy(), len(other.vocabulary)
            self.cells, self.correction = other.cells.copy(n_terms), other.correction.copy(n_terms)
            self.move_slots(slots, n_slots)
            return
        for terms, parts in other.cells.translated(self.vocabulary.translate(other.vocabulary, learn=sign > 0), slots):
            parts[cell.COUNT :] *= sign
            self.cells.add(terms, parts, len(self.vocabulary))
        self.cells.masses[slots] += sign * other.cells.masses
        is_wasteful = self.cells.filled > _MOST_WORDS_A_CELL * len(self.cells)
        if sign < 0 and (is_wasteful or self.cells.live_terms < len(self.vocabulary) // 2):
            self.restore(self.arrays())
        self._keep_to_budget()

    def can_add(self, other: Self, slots: Ids, sign: int) -> bool:
        if sign > 0:
            return float(self.cells.masses.sum(dtype=float) + other.cells.masses.sum(dtype=float)) < 2.0**62
        theirs = other.cells.translated(self.vocabulary.translate(other.vocabulary, learn=False), slots)
        return all(self.cells.holds(terms, parts, len(self.vocabulary)) for terms, parts in theirs)

    def move_slots(self, slots: Ids, n_slots: int) -> None:
        self.cells.move_slots(slots, n_slots)
        self.correction.move_slots(slots, n_slots)

    def _keep_to_budget(self) -> None:
        budget = self.options.max_terms
        if self.cells.live_terms <= budget:
            return
        rows = np.ones(len(self.cells.masses))
        corpus = Corpus(self.vocabulary, self.cells, Recipe(self.variant, None, rows, False, 1))
        chosen = corpus.best(corpus.rate("frequency")[0], corpus.sizes > 0, budget // 2)[0]
        del corpus
        self.keep(chosen)
        message = (
            f"The vocabulary of {self.name!r} passed its budget of {budget:,} terms, so the rarer half "
            "were dropped, and the model can no longer forget. Raise Text(max_terms=...) to keep them."
        )
        warnings.warn(message, DataWarning, stacklevel=2)

    def keep(self, chosen: Flags) -> None:
        """Drop the other terms for good."""
        arrays = self._arrays(chosen & (self.cells.sizes(len(self.vocabulary)) > 0))
        if self.variant != "auto":  # a textbook likelihood is a share of the terms that there are
            totals = np.bincount(arrays["slots"][:], arrays["masses"][:], len(self.cells.masses))
            arrays["totals"] = Narrow(totals.astype(np.int64))
        self.restore(arrays)
        self.exact = False

    def advice(self) -> list[str]:
        if not self.options.keywords:
            return []
        wanted = keys.KEYWORD << keys.VIEW_SHIFT | np.arange(len(self.options.keywords))
        ids = self.vocabulary.resolve(wanted, np.zeros(0, np.int64), learn=False)
        unmet = [word for word, term in zip(self.options.keywords, ids, strict=True) if term == 0]
        return [f"No training text has the keywords {listed(unmet)}, so they carry no evidence."] if unmet else []

    def weigh(self, recipe: Recipe, mix: Floats) -> Floats | None:
        if recipe.multilabel and self.variant == "bernoulli":
            raise InputError("The Bernoulli variant takes one label a text. Use 'auto' or 'multinomial' for several.")
        self.scorer.refresh(self.vocabulary, self.cells, self.correction, recipe, mix)
        self._is_bound = False
        return self.scorer.selection.absent

    def score(self, data: Texts, scores: Floats, known: Floats, threads: int) -> None:
        def score_runs(runs: Iterator[slice]) -> None:
            with workspace() as work:
                for run in runs:
                    self.analyzer.look_up(data[run], self.vocabulary, work)
                    self.scorer.add_scores(work, scores[run], known[run])

        self.scorer.expect(int(data.sizes().sum()) // _BYTES_A_TERM)
        share(data.runs(RUN_BYTES, threads), score_runs, threads)

    def single(self) -> SingleScorer | None:
        """The quick way to score one string, if the options need no further stage."""
        analyzer = self.analyzer
        if analyzer.are_tokens or analyzer.removed or len(analyzer.phrases):
            return None
        self._single = self._single or SingleScorer(analyzer)
        if not self._is_bound:
            self._single.bind(self.scorer)
            self._is_bound = True
        return self._single

    def make_room(self, size: int) -> None:
        """Let `single` count a text of so many bytes in place, from the next weighing."""
        terms = terms_bound(2 * size, 1, self.analyzer.views)
        words, terms = terms * cell.most_words(len(self.cells.masses)) + _SPARE_TERMS, terms + _SPARE_TERMS
        self.vocabulary.reserve(terms, 3 * size + _SPARE_TERMS)
        self.cells.hold(len(self.vocabulary) + terms, self.cells.filled + words)

    def score_one(self, value: Any, scores: Floats) -> float:
        if type(value) is str and len(value) <= LONGEST_BYTES // 4 and (single := self.single()):
            single.read(value.encode("utf-8", "surrogatepass"), single.packed, SCORE)
            scores += single.scores[0]
            return float(single.share[0])
        return super().score_one(value, scores)

    def explain(self, value: Any, slot: int, against: int) -> Findings:
        from tallybayes.columns.text.reasons import find_reasons

        return find_reasons(self, self.read([value]), slot, against)

    def contrasts(self, ids: Ids, slot: int, against: int) -> tuple[Floats, Flags]:
        """For each term, its weight in `slot` less that in `against`, and whether it is known."""
        return self.scorer.contrasts(ids, slot, against)

    def rows_holding(self, ids: Ids) -> Floats:
        """For each term, the weight of the rows that hold it."""
        sizes, own = self.cells.blocks[ids, cell.SIZE], self.cells.listed(ids.astype(np.int64))
        counted = own[:, cell.SLOT] == len(self.cells.masses) - 1 if self.scorer.recipe.multilabel else True
        return np.bincount(np.repeat(np.arange(len(ids)), sizes), own[:, cell.COUNT] * counted, len(ids)) / ONE

    def built_in(self, recipe: Recipe) -> Floats:
        return features.built_in(recipe.multilabel)

    def prior(self, recipe: Recipe) -> Prior:
        return features.prior(recipe.multilabel)

    def held_out(self, data: Texts, holdout: Holdout, features_out: Features, first: int, known: Floats) -> None:
        from tallybayes.columns.text.holdout import held_out_features

        scorer, slots, targets = self.scorer, len(self.cells.masses), holdout.targets
        with workspace() as work:
            self.analyzer.look_up(data, self.vocabulary, work)
            work.heads = grown(work.heads, 0, len(self.vocabulary), zeros=True)
            added = np.empty(
                (2 + int(np.diff(work.bounds[holdout.groups]).max()) * targets.slots.shape[1], 4), np.int64
            )
            held_out_features(
                work.ids, work.times, work.bounds, targets.slots, targets.weights, holdout.groups, holdout.scored,
                self.vocabulary.known, self.cells.blocks, self.cells.cells, self.cells.masses, scorer.selection.factors,
                scorer.selection.rule, scorer.setup, scorer.by_slot, scorer.units[0], work.heads, added,
                np.empty((slots + 4, 3), np.int64), np.empty(slots, np.int64), np.empty(slots),
                np.empty(features.BANDS), features_out, first, known,
            )  # fmt: skip

    def summary(self) -> dict[str, Any]:
        return {"terms": self.cells.live_terms}

    def arrays(self) -> Arrays:
        return self._arrays(self.cells.sizes(len(self.vocabulary)) > 0)

    def _arrays(self, kept: Flags) -> Arrays:
        ids, ordered, spellings = self.vocabulary.canonical(kept)
        if np.count_nonzero(kept) < self.cells.live_terms:  # a term that stays only as a part loses its cells
            ids *= kept[ids]
        arrays = {"keys": Narrow(ordered.view(np.uint64)), "spellings": Narrow(spellings), **self.cells.arrays(ids)}
        if len(self.correction):
            self.correction.hold(len(kept))
            arrays |= {f"correction/{name}": part for name, part in self.correction.arrays(ids * kept[ids]).items()}
        return arrays

    def restore(self, arrays: Arrays) -> None:
        if any(not isinstance(array, Narrow) or array.values.ndim != 1 for array in arrays.values()):
            raise ValueError("its terms and cells aren't lists of whole numbers")
        ordered = arrays["keys"][:]
        self.vocabulary = Vocabulary.from_canonical(ordered, arrays["spellings"][:])
        unlisted = keys.KEYWORD << keys.VIEW_SHIFT | len(self.options.keywords), keys.KEYWORD + 1 << keys.VIEW_SHIFT
        if len(ordered) != len(arrays["sizes"]) or np.ptp(np.searchsorted(ordered, unlisted)):
            raise ValueError("its terms and cells don't match")
        self.cells.restore(arrays, least_mass=-ONE)
        self.correction = Cells(len(self.cells.masses))
        if own := {name.removeprefix("correction/"): arrays[name] for name in arrays if name.startswith("correction/")}:
            if self.variant != "auto":
                raise ValueError("it has a correction that its variant can't use")
            self.correction.restore(own, least_mass=-(1 << 62))
