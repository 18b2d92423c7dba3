"""One text's evidence: term by term, and joined into phrases that a person can read."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from tallybayes.columns.base import Evidence, Findings
from tallybayes.columns.text import cells
from tallybayes.columns.text.weights import shrinkage
from tallybayes.jit import Flags, Floats, Ids, Ints
from tallybayes.text import keys, scanner
from tallybayes.text.analyzer import workspace
from tallybayes.text.texts import TOKEN_SEPARATOR, Texts
from tallybayes.text.vocabulary import is_character, phrase, spell_out

if TYPE_CHECKING:
    from tallybayes.columns.text.column import TextColumn

_MOST_CHARACTERS, _MOST_WORDS = 4, 3  # in one phrase
_LEAST_COHESION = 0.015  # for a pair of characters
_LEAST_LOYALTY = 0.1  # for more: the share of its rarer character's rows that a pair is in


class _Reading:
    """A text's tokens, and each occurrence of a term in it, with its part of the evidence."""

    def __init__(self, column: "TextColumn", texts: Texts, slot: int, against: int) -> None:
        analyzer = column.analyzer
        with workspace() as work:
            analyzer.scan(texts, work)
            tokens = work.tokens[: work.bounds[1]].copy()
            sources = np.empty((analyzer.terms_bound(work), 2), np.int32)
            analyzer.find_terms(column.vocabulary, work, sources=sources)
            count = work.bounds[1]
            self.ids: Ids = work.ids[:count].copy()
            self.keys: Ints = work.wanted[:count].copy()
            self.first, self.last = sources[:count].T
            token_keys = tokens[:, scanner.KEY].tolist()
            spelt = {key: spell_out(key, work.spellings, analyzer.keywords)[0] for key in set(token_keys)}
        self.views = self.keys >> keys.VIEW_SHIFT
        self.words = [spelt[key] for key in token_keys]
        self.token_views = tokens[:, scanner.KEY] >> keys.VIEW_SHIFT
        self.is_aside: Flags = tokens[:, scanner.PLACE] & scanner.ASIDE != 0

        utf8 = np.frombuffer(texts.utf8(0), np.uint8)
        characters = np.append(0, np.cumsum(utf8 & 0xC0 != 0x80))  # those that start before each byte
        places = tokens[:, scanner.PLACE]
        self.starts = characters[scanner.start_of(places)].tolist()  # type: ignore[arg-type]
        self.ends = characters[places >> 32].tolist()

        distinct, which, times = np.unique(self.ids, return_inverse=True, return_counts=True)
        contrasts, is_known = column.contrasts(distinct, slot, against)
        strengths = np.array([cells.strength(time, column.counting) for time in times.tolist()])
        if column.counting & cells.NORMALISED:
            strengths *= shrinkage((strengths[is_known] ** 2).sum(), times[~is_known].sum())
        self.weights: Floats = (contrasts * strengths / times)[which]
        self.is_known: Flags = is_known[which]
        self.rows: Floats = column.rows_holding(distinct)[which]

    def wording(self, first: int, last: int, *, gapped: bool = False) -> str:
        if first == last:
            return self.words[first]
        if gapped:
            return f"{self.words[first]} … {self.words[last]}"
        return phrase([self.words[token] for token in range(first, last + 1) if not self.is_aside[token]])

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.starts[first], max(self.ends[first], self.ends[last])


def find_reasons(column: "TextColumn", texts: Texts, slot: int, against: int) -> Findings:
    reading = _Reading(column, texts, slot, against)
    placed = reading.is_known & (reading.first >= 0)
    whole = [
        Evidence(column.name, spell_out(int(reading.keys[term]), reading.keys, ())[0], float(reading.weights[term]))
        for term in np.flatnonzero(reading.is_known & ~placed)
    ]
    # A word's prefix, its place near the start and the like are the word's own evidence, to a reader.
    parts = (
        part[placed].tolist() for part in (reading.first, reading.last, reading.views == keys.GAP, reading.weights)
    )
    terms = (
        (reading.wording(first, last, gapped=gapped), weight, reading.span(first, last))
        for first, last, gapped, weight in zip(*parts, strict=True)
    )
    met = np.zeros(len(reading.words), bool)
    met[reading.first[placed]] = met[reading.last[placed]] = True
    unmet = np.flatnonzero(~met & (reading.token_views != keys.SHAPE)).tolist()
    unknown = ((reading.words[token], 0.0, reading.span(token, token)) for token in unmet)
    return Findings(
        evidence=whole + _grouped(column.name, terms),
        phrases=whole + _grouped(column.name, _phrases(reading, placed)),
        unknown=_grouped(column.name, unknown),
        text=texts.utf8(0).decode("utf-8", "surrogatepass").replace(TOKEN_SEPARATOR, " "),
    )


def _grouped(column: str, pieces: Iterable[tuple[str, float, tuple[int, int]]]) -> list[Evidence]:
    weights: dict[str, float] = defaultdict(float)
    spans: dict[str, set[tuple[int, int]]] = defaultdict(set)
    for text, weight, span in pieces:
        weights[text] += weight
        spans[text].add(span)
    return [Evidence(column, text, weight, tuple(sorted(spans[text]))) for text, weight in weights.items()]


def _phrases(reading: _Reading, placed: Flags) -> Iterable[tuple[str, float, tuple[int, int]]]:
    """Each term's weight is split between its two ends, and tokens that belong together are then joined."""
    count = len(reading.words)
    ends = np.concatenate([reading.first[placed], reading.last[placed]])
    shares = np.bincount(ends, np.tile(reading.weights[placed] / 2, 2), count)
    is_used = np.bincount(ends, minlength=count) > 0
    heads = _join_neighbours(reading, placed)

    # What overlaps is one phrase: a compound and its parts, a keyword and its characters, a number and its shape.
    members: dict[int, list[int]] = defaultdict(list)
    for token in np.flatnonzero(is_used).tolist():
        members[heads[token]].append(token)
    merged: list[tuple[int, int, list[int]]] = []
    for start, end, tokens in sorted((*reading.span(tokens[0], tokens[-1]), tokens) for tokens in members.values()):
        if merged and start < merged[-1][1]:
            merged[-1][2].extend(tokens)
            merged[-1] = merged[-1][0], max(merged[-1][1], end), merged[-1][2]
        else:
            merged.append((start, end, tokens))
    for start, end, tokens in merged:
        named = [token for token in tokens if reading.token_views[token] != keys.SHAPE] or tokens
        covering = [token for token in named if reading.span(token, token) == (start, end)]
        inner = sorted(token for token in named if not reading.is_aside[token]) or named
        text = reading.words[covering[0]] if covering else reading.wording(inner[0], inner[-1])
        yield text, sum(shares[tokens].tolist()), (start, end)


def _join_neighbours(reading: _Reading, placed: Flags) -> list[int]:
    """The first token of each token's phrase. The pairs that hold together best are joined first.

    Characters join if the training rows often have them together; words, if their pair says more than they do.
    """
    count = len(reading.words)
    singles = placed & (reading.views <= keys.LONG_WORD)
    rows, weights = np.zeros(count), np.zeros(count)
    rows[reading.first[singles]], weights[reading.first[singles]] = reading.rows[singles], reading.weights[singles]
    pairs = np.flatnonzero(placed & (reading.views == keys.PAIR) & (reading.first != reading.last))
    left, right, together = reading.first[pairs], reading.last[pairs], reading.rows[pairs]
    cohesion = together / np.sqrt(np.maximum(rows[left], together) * np.maximum(rows[right], together))
    cohesion *= together / (together + 1)
    loyalty = (together - 1) / np.maximum(np.minimum(rows[left], rows[right]), together)
    pair_weights = reading.weights[pairs]
    is_telling = (np.abs(pair_weights) > np.abs(weights[left] + weights[right])) & (together > 1)
    are_characters = {word: is_character(word) for word in set(reading.words)}
    heads, joined = list(range(count)), {token: [token] for token in range(count)}
    for pair in np.argsort(-cohesion, kind="stable").tolist():
        first, second = int(left[pair]), int(right[pair])
        one, other = reading.words[first], reading.words[second]
        if are_characters[one] and are_characters[other]:
            most = _MOST_CHARACTERS if loyalty[pair] >= _LEAST_LOYALTY else 2 * (cohesion[pair] >= _LEAST_COHESION)
        else:
            most = _MOST_WORDS * (is_telling[pair] and one[0].isalnum() and other[0].isalnum())
        if len(joined[heads[first]]) + len(joined[second]) <= most:
            for token in joined.pop(second):
                heads[token] = heads[first]
                joined[heads[first]].append(token)
    return heads
