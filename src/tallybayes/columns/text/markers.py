"""The terms that mark a class, as whole phrases and not as a row of their fragments."""

import itertools
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.columns.base import ONE, Evidence
from tallybayes.columns.text.cells import COUNT, SLOT
from tallybayes.columns.text.selection import Corpus
from tallybayes.text import keys
from tallybayes.text.vocabulary import is_character, phrase

if TYPE_CHECKING:
    from tallybayes.columns.text.column import TextColumn

Tokens = tuple[str, ...]
_READABLE = (keys.WORD, keys.LONG_WORD, keys.KEYWORD, keys.PAIR, *range(keys.TRIPLE, keys.VIEWS))
_MOSTLY = 0.6  # a term gives way to a longer one that is in this share of its rows
_LONGEST = 8


def top_terms(column: "TextColumn", slots: list[int], count: int) -> list[list[Evidence]]:
    """For each slot, its markers by how much they tell. A weight is the log ratio of a term's share of rows there."""
    scorer = column.scorer
    corpus = Corpus(column.vocabulary, column.cells, scorer.recipe)
    rows = corpus.rate("frequency")[0]
    usable = np.isin(column.vocabulary.views(), _READABLE)
    if len(scorer.selection.factors):
        usable &= scorer.selection.factors > 0
    owners = np.repeat(np.arange(len(rows)), corpus.sizes)
    found = []
    for slot in slots:
        own = np.flatnonzero(corpus.listed[:, SLOT] == slot)
        own = own[usable[owners[own]]]
        terms, inside = owners[own], corpus.listed[own, COUNT] / ONE
        size = scorer.recipe.rows[slot]
        elsewhere = (rows[terms] - inside + rows[terms] / corpus.total_rows) / (corpus.total_rows - size + 1)
        ratios = np.log(inside / size / elsewhere)
        merits = (inside / size - elsewhere) * np.maximum(ratios, 0) ** 2
        best = np.argsort(-merits)[: 40 * count + 200]
        candidates = [
            (-merits[at], tokens, inside[at], ratios[at])
            for at in best[merits[best] > 0]
            if _is_wording(tokens := column.vocabulary.tokens(terms[at], column.analyzer.keywords))
        ]
        ranked = {tokens: (float(held), float(ratio)) for _, tokens, held, ratio in sorted(candidates)}
        found.append([Evidence(column.name, phrase(tokens), ratio) for tokens, ratio in _whole_phrases(ranked, count)])
    return found


def _is_wording(tokens: Tokens) -> bool:
    """Not an edge of the text, nor a word with the punctuation beside it."""
    return len(tokens) == 1 or all(token[0].isalnum() for token in tokens)


def _whole_phrases(ranked: dict[Tokens, tuple[float, float]], count: int) -> list[tuple[Tokens, float]]:
    chosen: list[tuple[Tokens, float]] = []
    pairs: dict[Tokens, float] = {tokens: held for tokens, (held, _) in ranked.items() if len(tokens) == 2}
    for seed, (held, ratio) in ranked.items():
        if len(chosen) == count:
            break
        if any(_overlaps(seed, taken) for taken, _ in chosen):
            continue
        tokens = _extended(seed, held, pairs)
        if len(seed) == 1 and len(tokens) == 1 and is_character(seed[0]):
            # A lone character is seldom a word: its best pair stands for it, if that takes a fair part of its rows.
            tokens = next((pair for pair in pairs if seed[0] in pair and pairs[pair] >= held / 4), seed)
            tokens = _extended(tokens, ranked[tokens][0], pairs)
        if not any(_overlaps(tokens, taken) for taken, _ in chosen):
            chosen.append((tokens, ranked.get(tokens, (held, ratio))[1]))
    return chosen


def _extended(tokens: Tokens, held: float, pairs: dict[Tokens, float]) -> Tokens:
    """Grow a term by the pairs at its ends that are in about the same rows."""
    near = [pair for pair, rows in pairs.items() if _MOSTLY * held <= rows <= held / _MOSTLY and rows > 1]
    while len(tokens) < _LONGEST:
        longer = [(*tokens, pair[1]) for pair in near if pair[0] == tokens[-1] and pair[1] not in tokens]
        longer += [(pair[0], *tokens) for pair in near if pair[1] == tokens[0] and pair[0] not in tokens]
        if not longer:
            break
        tokens = longer[0]
    return tokens


def _overlaps(one: Tokens, other: Tokens) -> bool:
    """Whether one holds the other, or they share a pair."""
    if min(len(one), len(other)) == 1:
        return not set(one).isdisjoint(other)
    return not set(itertools.pairwise(one)).isdisjoint(itertools.pairwise(other))
