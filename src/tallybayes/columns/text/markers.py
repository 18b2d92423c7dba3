"""The terms that mark a class, as whole phrases and not as a row of their fragments."""

from collections import defaultdict
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.columns.base import ONE, Evidence
from tallybayes.columns.text.cell import COUNT, SLOT
from tallybayes.columns.text.selection import Corpus
from tallybayes.jit import Floats, Ints
from tallybayes.text import keys
from tallybayes.text.vocabulary import is_character, phrase

if TYPE_CHECKING:
    from tallybayes.columns.text.column import TextColumn

Chain = tuple[int, ...]  # the ids of some tokens in a row
_READABLE = (keys.WORD, keys.LONG_WORD, keys.KEYWORD, keys.PAIR)
_MOSTLY = 0.7  # a term gives way to a longer one that is in this share of its rows
_USUALLY = 0.6  # the same, where the longer one was counted
_SURE_RATIO = 3.0  # past this log ratio, only being commoner makes a better marker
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
        terms, inside, size = owners[own], corpus.listed[own, COUNT] / ONE, scorer.recipe.rows[slot]
        elsewhere = (rows[terms] - inside + 0.5) / (corpus.total_rows - size + 1)
        ratios = np.log((inside + 0.5) / (size + 1) / elsewhere)
        merits = np.maximum(inside / size - elsewhere, 0) * np.clip(ratios, 0, _SURE_RATIO) ** 2
        best = np.argsort(-merits)[: 40 * count + 200]
        best = best[merits[best] > 0]
        found.append(_Markers(column, terms, inside, best).phrases(merits[best], ratios[best], count))
    return found


class _Markers:
    def __init__(self, column: "TextColumn", terms: Ints, inside: Floats, best: Ints) -> None:
        """`terms`, in order, are the class's, and `inside` their rows in it; `best` index the candidates."""
        self.column, self.terms, self.inside = column, terms, inside
        self.held: dict[Chain, float] = {}
        self.pairs_with: dict[int, list[Chain]] = defaultdict(list)
        self.words: dict[int, str] = {}
        for term, rows in zip(terms[best].tolist(), inside[best].tolist(), strict=True):
            key = int(column.vocabulary.known[term])
            is_pair = key >> keys.VIEW_SHIFT == keys.PAIR
            chain: Chain = (key >> keys.ID_BITS & keys.ID_MASK, key & keys.ID_MASK) if is_pair else (term,)
            self.held[chain] = rows
            for token in chain:
                self.words[token] = (
                    self.words.get(token) or column.vocabulary.tokens(token, column.analyzer.keywords)[0]
                )
        for chain in sorted(self.held, key=lambda chain: (-self.held[chain], self._spelt(chain))):
            for token in set(chain) if len(chain) == 2 and self._is_wording(chain) else ():
                self.pairs_with[token].append(chain)

    def phrases(self, merits: Floats, ratios: Floats, count: int) -> list[Evidence]:
        ratio_of = dict(zip(self.held, ratios.tolist(), strict=True))
        ranked = sorted(zip((-merits).tolist(), map(self._spelt, self.held), self.held, strict=True))
        chosen: dict[tuple[str, ...], float] = {}
        for _, _, seed in ranked:
            if len(chosen) == count:
                break
            if len(seed) == 1 and is_character(self.words[seed[0]]):
                # A lone character is seldom a word: its commonest pair stands for it, if that is in many of its rows.
                seed = next((pair for pair in self.pairs_with[seed[0]] if self.held[pair] >= self.held[seed] / 4), seed)
            words = self._spelt(self._extended(seed))
            if self._is_wording(seed) and not any(_overlaps(words, taken) for taken in chosen):
                chosen[words] = ratio_of[seed]
        return [Evidence(self.column.name, phrase(words), ratio) for words, ratio in chosen.items()]

    def _spelt(self, chain: Chain) -> tuple[str, ...]:
        return tuple(self.words[token] for token in chain)

    def _is_wording(self, chain: Chain) -> bool:
        """Not an edge of the text, nor a word with the punctuation beside it."""
        return len(chain) == 1 or all(self.words[token][0].isalnum() for token in chain)

    def _extended(self, chain: Chain) -> Chain:
        """Grow a term by the pairs at its ends that its rows must mostly hold too."""
        least = max(_MOSTLY * self.held[chain], 1.5)
        for end in (-1, 0):
            while len(chain) < _LONGEST:
                token, inner = chain[end], chain[-2:] if end else chain[:2]
                # The rows with the token, but not as part of this term, could account for that many of a pair's.
                astray = self._rows(token) - self.held[inner]
                pairs = [pair for pair in self.pairs_with[token] if pair[end + 1] == token and pair[-end] not in chain]
                for pair in pairs[:3]:
                    triple = (*inner, pair[1]) if end else (pair[0], *inner)
                    if self.held[pair] - astray >= least or self._is_usual(triple, inner):
                        chain = (*chain, pair[1]) if end else (pair[0], *chain)
                        break
                else:
                    break
        return chain

    def _is_usual(self, triple: Chain, pair: Chain) -> bool:
        """Whether a pair mostly comes as this triple. Only short texts have their triples counted."""
        if len(pair) < 2:
            return False
        ids = np.array(
            [self._joined(keys.TRIPLE, self._joined(keys.PAIR, *triple[:2]), triple[2]), self._joined(keys.PAIR, *pair)]
        )
        together, rows = self.column.rows_holding(ids)
        return bool(together >= max(_USUALLY * rows, 1.5))

    def _joined(self, view: int, first: int, second: int) -> int:
        wanted = np.array([keys.joined(view, first, second)])
        return int(self.column.vocabulary.resolve(wanted, wanted, learn=False)[0])

    def _rows(self, token: int) -> float:
        at = min(int(np.searchsorted(self.terms, token)), len(self.terms) - 1)
        return float(self.inside[at]) if self.terms[at] == token else np.inf


def _overlaps(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Whether one holds the other, also as a part of a compound, or they share a pair."""
    one, other = (tuple(".".join(words).replace("-", ".").replace("_", ".").split(".")) for words in (one, other))
    if min(len(one), len(other)) == 1:
        return not set(one).isdisjoint(other)
    return not set(pairwise(one)).isdisjoint(pairwise(other))
