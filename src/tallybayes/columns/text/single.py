"""One short text through every stage in a single kernel call, since for such a text calls cost more than work."""

import numpy as np

from tallybayes.columns.text import weights
from tallybayes.columns.text.scorer import Scorer
from tallybayes.jit import BUNDLE_WORDS, Floats, Ints, as_array, bundle, kernel
from tallybayes.text import scanner, terms
from tallybayes.text.analyzer import NO_SOURCES, Analyzer, Workspace

LONGEST_BYTES = 1 << 15

_I, _H, _F = np.int64, np.int32, np.float64
_ARRAYS = {
    "table": (_I, 1), "spans": (_I, 2), "spellings": (_I, 1), "tokens": (_I, 2), "bounds": (_I, 1), "wanted": (_I, 1),
    "chain": (_H, 2), "ids": (_H, 1), "sources": (_H, 2), "seen": (_H, 1), "times": (_H, 1), "slots": (_I, 1),
    "spelt": (_I, 1), "used": (_I, 1), "known": (_I, 1), "blocks": (_H, 2), "cells": (_I, 2), "factors": (_F, 1),
    "setup": (_F, 1), "by_slot": (_F, 2), "units": (_F, 2), "scratch": (_F, 1), "places": (_I, 1), "cached": (_F, 1),
    "line": (_F, 2), "scores": (_F, 2), "share": (_F, 1),
}  # fmt: skip
_pack, _unpack = bundle(**_ARRAYS)
_STYLE, _VIEWS = -1, -2  # two numbers ride at the end of the bundle


@kernel
def _bind(packed: Ints, arrays: tuple[np.ndarray, ...]) -> None:
    _pack(packed, arrays)


@kernel
def _score(utf8: bytes, packed: Ints) -> int:
    (
        table, spans, spellings, tokens, bounds, wanted, chain, ids, sources, seen, times, slots, spelt, used, known,
        blocks, cells, factors, setup, by_slot, units, scratch, places, cached, line, scores, share,
    ) = _unpack(packed)  # fmt: skip
    spans[0, 1] = len(utf8)
    scanner.scan(as_array(utf8), spans, table, packed[_STYLE], spellings, tokens, bounds)
    views, learn = packed[_VIEWS], len(utf8) < 0  # a plain False would compile the callee again, for that constant
    terms.find_terms(tokens, spellings, bounds, views, slots, known, spelt, used, learn, wanted, chain, ids, sources)
    terms.drop_repeats(ids, bounds, seen, times)
    weights.derive(ids[: bounds[1]], known, blocks, cells, factors, setup, by_slot, units, scratch, places, cached)
    share[0], best = 0.0, 0
    for slot in range(len(scratch)):
        scores[0, slot] = 0.0
    weights.add_scores(ids, times, bounds, setup, by_slot, places, cached, scratch, scores, share)
    for slot in range(len(scratch)):
        line[2, slot] = line[0, slot] + share[0] * line[1, slot] + scores[0, slot]
        best = slot if line[2, slot] > line[2, best] else best
    return best


class SingleScorer:
    """`best(utf8, packed)` leaves a text's evidence in `scores` and its known share in `share`.

    It also sets line[2] = line[0] + share * line[1] + scores, and returns the slot where that is highest: with a
    model's baseline and bias in `line`, that is the prediction.
    """

    best = staticmethod(_score)

    def __init__(self, analyzer: Analyzer) -> None:
        self.table, self.work, self.spans = analyzer.table, Workspace(), np.zeros((1, 2), np.int64)
        self.work.bounds = np.zeros(2, np.int64)
        self.work.hold_bytes(LONGEST_BYTES)
        self.work.hold_terms(terms.terms_bound(scanner.TOKENS_PER_BYTE * LONGEST_BYTES, 1, analyzer.views))
        self.packed = np.zeros(BUNDLE_WORDS * len(_ARRAYS) + 2, np.int64)
        self.packed[[_STYLE, _VIEWS]] = analyzer.style, analyzer.views
        self.line: Floats = np.zeros((3, 0))
        self.share = np.zeros(1)
        self._bound: tuple[np.ndarray, ...] = ()

    def bind(self, scorer: Scorer) -> None:
        work, vocabulary = self.work, scorer.vocabulary
        work.hold_vocabulary(len(vocabulary))
        if self.line.shape[1] != len(scorer.scratch):
            self.line, self.scores = np.zeros((3, len(scorer.scratch))), np.zeros((1, len(scorer.scratch)))
        self._bound = (  # kept, because the bundle holds only their addresses
            self.table, self.spans, work.spellings, work.tokens, work.bounds, work.wanted, work.chain, work.ids,
            NO_SOURCES, work.seen, work.times, vocabulary.slots, vocabulary.spelt, vocabulary.used, *scorer.arrays,
            self.line, self.scores, self.share,
        )  # fmt: skip
        _bind(self.packed, self._bound)
