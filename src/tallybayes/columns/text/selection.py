"""Choices that need the whole corpus: which terms are in use, and the class totals over those."""

import math
from dataclasses import dataclass

import numpy as np

from tallybayes.columns.base import ONE, Recipe
from tallybayes.columns.text import weights
from tallybayes.columns.text.cell import COUNT, MASS, SLOT
from tallybayes.columns.text.cells import Cells
from tallybayes.jit import Flags, Floats, Ints, inlined, kernel, step
from tallybayes.text import keys
from tallybayes.text.options import SELECTIONS, Text
from tallybayes.text.vocabulary import Vocabulary

FREQUENCY, CHI2, MUTUAL_INFORMATION = range(len(SELECTIONS))
NO_FACTORS = np.empty(0)


@inlined
def _information(joint: float, expected: float) -> float:
    return joint * math.log(joint / expected) if joint > 0 and expected > 0 else 0.0


@step
def merit(own: Ints, rows: Floats, multilabel: bool, total_rows: float, measure: int) -> tuple[float, float]:
    """The rows that hold a term with these cells, and its merit: from the table of its presence by class."""
    labelled, count = len(own) - multilabel, 0.0
    for cell in range(labelled if multilabel else 0, len(own)):
        count += own[cell, COUNT] / ONE
    share = count / total_rows
    if measure == FREQUENCY or not 0 < share < 1:
        return count, count if measure == FREQUENCY else 0.0
    value, unmet = 0.0, total_rows
    for cell in range(labelled + (not multilabel)):  # last, the classes that never met the term, as one
        present, size = (own[cell, COUNT] / ONE, rows[own[cell, SLOT]]) if cell < labelled else (0.0, unmet)
        unmet -= size
        if measure == CHI2:
            value += (present - size * share) ** 2 / (size * share * (1 - share)) if size > 1e-9 else 0.0
        else:
            value += _information(present, size * share) + _information(size - present, size * (1 - share))
    return count, value


@kernel
def _rate(
    listed: Ints, ends: Ints, rows: Floats, multilabel: bool, total_rows: float, measure: int, rated: Floats
) -> None:
    for term in range(len(ends)):
        own = listed[ends[term - 1] if term else 0 : ends[term]]
        if len(own):
            rated[0, term], rated[1, term] = merit(own, rows, multilabel, total_rows, measure)


class Corpus:
    """A view of all of a column's cells at once. Making one costs a pass over them."""

    def __init__(self, vocabulary: Vocabulary, cells: Cells, recipe: Recipe) -> None:
        self.vocabulary, self.recipe = vocabulary, recipe
        self.sizes = cells.sizes(len(vocabulary))
        self.listed = cells.listed(np.arange(len(vocabulary)))
        self.total_rows = float(recipe.rows[-1] if recipe.multilabel else recipe.rows.sum())

    def rate(self, measure: str) -> Floats:
        """(2, terms): the rows that hold each term, and its merit."""
        rated, recipe = np.zeros((2, len(self.sizes))), self.recipe
        ends = np.cumsum(self.sizes, dtype=np.int64)
        _rate(self.listed, ends, recipe.rows, recipe.multilabel, self.total_rows, SELECTIONS.index(measure), rated)
        return rated

    def best(self, merits: Floats, allowed: Flags, most: int) -> tuple[Flags, float]:
        """The `most` allowed terms of the highest merit, and the least merit among them. Keywords always stay."""
        merits = np.where(allowed, merits, -1.0)
        chosen, cutoff = allowed, -1.0
        if np.count_nonzero(allowed) > most:
            cutoff = float(np.partition(merits, -most)[-most])
            chosen, tied = merits > cutoff, merits == cutoff
            in_order = self.vocabulary.canonical(tied)[0]  # ids are private, so they mustn't break ties
            chosen[in_order[tied[in_order]][: most - np.count_nonzero(chosen)]] = True
        return chosen | (self.vocabulary.views() == keys.KEYWORD) & (self.sizes > 0), cutoff


@dataclass(slots=True)
class Selection:
    factors: Floats  # what each term's evidence is multiplied by: 0 if it isn't in use; empty for all 1
    masses: Ints  # each slot's total mass
    terms: int
    rule: Floats  # (measure, fewest rows, most rows, least merit), for judging a term with some rows left out
    absent: Floats | None = None  # Bernoulli's score for a row with none of the terms


def needs_corpus(options: Text, variant: str) -> bool:
    filters = (options.min_df, options.max_df) != (1, 1.0) or type(options.min_df) is type(options.max_df)
    return bool(filters or options.max_features or options.keywords or options.idf or variant == "bernoulli")


def select(corpus: Corpus, masses: Ints, options: Text) -> Selection:
    recipe, vocabulary = corpus.recipe, corpus.vocabulary
    counts, merits = corpus.rate(options.select)
    fewest, most = (df if isinstance(df, int) else df * corpus.total_rows for df in (options.min_df, options.max_df))
    fewest = 0.0 if options.min_df == 1 and isinstance(options.min_df, int) else fewest  # a light row is a row too
    allowed = (counts > 0) & (counts >= fewest) & (counts <= most)
    chosen, cutoff = corpus.best(merits, allowed, options.max_features or len(allowed))
    factors = chosen.astype(float)
    for term in np.flatnonzero(vocabulary.views() == keys.KEYWORD):
        factors[term] *= list(options.keywords.values())[vocabulary.known[term] & keys.PAYLOAD]
    rule = np.array([SELECTIONS.index(options.select), fewest, most, cutoff], float)
    selection = Selection(factors, masses, int(np.count_nonzero(factors)), rule)
    if recipe.variant == "auto":
        return selection
    in_use = np.repeat(factors > 0, corpus.sizes)
    slots, cells = corpus.listed[in_use, SLOT], corpus.listed[in_use]
    if recipe.variant == "bernoulli":
        alpha, rows = recipe.textbook_alpha, recipe.rows
        lost = np.log(np.maximum(rows[slots] - cells[:, COUNT] / ONE, 0) + alpha) - np.log(rows + alpha)[slots]
        selection.absent = np.bincount(slots, lost, len(rows)) + selection.terms * np.log(
            (rows + alpha) / (rows + 2 * alpha)
        )
    else:
        idf = np.repeat(inverse_frequencies(counts, corpus.total_rows), corpus.sizes)[in_use] if options.idf else 1.0
        selection.masses = np.bincount(slots, cells[:, MASS] * idf, len(masses)).astype(np.int64)
    return selection


def inverse_frequencies(rows: Floats, total_rows: float) -> Floats:
    return weights.inverse_frequency(rows * ONE, total_rows)  # type: ignore[arg-type, return-value]
