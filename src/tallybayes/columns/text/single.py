"""One short text through every stage in a single kernel call, since for such a text calls cost more than work."""

import numpy as np

from tallybayes.columns import hashing, totals
from tallybayes.columns.text import cell, weights
from tallybayes.columns.text import cells as counts
from tallybayes.columns.text.scorer import Scorer
from tallybayes.intrinsics import BUNDLE_WORDS, as_array, bundle
from tallybayes.jit import Floats, Ints, glue
from tallybayes.text import lookup, repeats, scanner, terms
from tallybayes.text.analyzer import NO_SOURCES, Analyzer, Workspace

LONGEST_BYTES = 1 << 15
SCORE = NO_ROOM = -1
BASELINE, BIAS, TOTAL = range(3)  # the rows of `line`

_I, _H, _F = np.int64, np.int32, np.float64
_ARRAYS = {
    "table": (_I, 1), "spans": (_I, 2), "spellings": (_I, 1), "tokens": (_I, 2), "bounds": (_I, 1), "wanted": (_I, 1),
    "chain": (_H, 2), "marks": (_I, 2), "ids": (_H, 1), "sources": (_H, 2), "seen": (_H, 1), "times": (_H, 1),
    "slots": (np.uint32, 1), "spelt": (_I, 1), "used": (_I, 1), "known": (_I, 1), "blocks": (_H, 2), "cells": (_I, 1),
    "fix_blocks": (_H, 2), "fixes": (_I, 1), "factors": (_F, 1), "setup": (_F, 1), "by_slot": (_F, 2), "units": (_F, 2),
    "scratch": (_F, 1), "unpacked": (_I, 2), "twins": (_I, 2), "places": (_I, 1), "cached": (_F, 1), "filled": (_I, 1),
    "masses": (_I, 1), "label": (_H, 2), "one": (_F, 1), "digest": (_I, 1), "line": (_F, 2), "scores": (_F, 2),
    "share": (_F, 1), "bend": (_F, 1),
}  # fmt: skip
_pack, _unpack = bundle(**_ARRAYS)
_STYLE, _VIEWS, _MOST_TERMS, _MOST_SPELT = -1, -2, -3, -4  # numbers that ride at the end of the bundle


@glue
def _bind(packed: Ints, arrays: tuple[np.ndarray, ...]) -> None:
    _pack(packed, arrays)


@glue
def _read(utf8: bytes, packed: Ints, slot: int) -> int:
    (
        table, spans, spellings, tokens, bounds, wanted, chain, marks, ids, sources, seen, times, slots, spelt, used,
        known, blocks, cells, fix_blocks, fixes, factors, setup, by_slot, units, scratch, unpacked, twins, places,
        cached, filled, masses, label, one, digest, line, scores, share, bend,
    ) = _unpack(packed)  # fmt: skip
    data, views, learn = as_array(utf8), packed[_VIEWS], slot != SCORE
    spans[0, 1] = len(utf8)
    scanner.scan(data, spans, table, packed[_STYLE], spellings, tokens, bounds)
    if learn and (
        used[lookup.TERMS_USED] + terms.terms_bound(bounds[1], 1, views) > packed[_MOST_TERMS]
        or used[lookup.SPELT_USED] + spellings[scanner.DRAFT_WORDS] > packed[_MOST_SPELT]
    ):
        return NO_ROOM
    terms.find_terms(
        tokens, spellings, bounds, views, slots, known, spelt, used, learn, wanted, times, chain, marks, ids, sources
    )
    repeats.drop_repeats(ids, bounds, seen, times)
    own = ids[: bounds[1]]
    if learn:
        needed = filled[cell.FILLED]
        for term in own:
            needed += cell.most_words(blocks[term, cell.SIZE] + 0)
        if needed > len(cells):
            return NO_ROOM
        label[0, 0] = slot
        counting, start = int(setup[weights.COUNTING]), bounds[0]  # a plain 0 would compile the callee again
        counts.count_rows(ids, times, bounds, label, one, counting, start, blocks, cells, filled, masses)
        hashing.hash_bytes(data, spans, digest)
        return slot
    weights.derive(
        own, known, blocks, cells, fix_blocks, fixes, factors, setup, by_slot, units, scratch, unpacked, twins, places,
        cached,
    )  # fmt: skip
    share[0], best = 0.0, 0
    for slot in range(len(scratch)):
        scores[0, slot] = 0.0
    weights.add_scores(ids, times, bounds, setup, by_slot, places, cached, scratch, scores, share)
    for slot in range(len(scratch)):
        line[TOTAL, slot] = scores[0, slot]
    totals.add_up(line[TOTAL:], share, line[BASELINE], line[BIAS], bend)
    for slot in range(len(scratch)):
        best = slot if line[TOTAL, slot] > line[TOTAL, best] else best
    return best


class SingleScorer:
    """`read(utf8, packed, SCORE)` leaves a text's evidence in `scores` and its known share in `share`.

    It also adds them up with a model's `line` and `bend`, and returns the slot whose total is highest.
    `read(utf8, packed, slot)` counts the text once instead, and leaves its hash in `digest`; or returns NO_ROOM,
    having counted nothing.
    """

    read = staticmethod(_read)

    def __init__(self, analyzer: Analyzer) -> None:
        self.table, self.work, self.spans = analyzer.table, Workspace(), np.zeros((1, 2), np.int64)
        self.work.bounds = np.zeros(2, np.int64)
        self.work.hold_bytes(LONGEST_BYTES)
        self.work.hold_terms(terms.terms_bound(scanner.TOKENS_PER_BYTE * LONGEST_BYTES, 1, analyzer.views))
        self.work.hold_distinct(len(self.work.ids))
        self.packed = np.zeros(BUNDLE_WORDS * len(_ARRAYS) + 4, np.int64)
        self.packed[[_STYLE, _VIEWS]] = analyzer.style, analyzer.views
        self.line: Floats = np.zeros((3, 0))
        self.share, self.bend, self.digest = np.zeros(1), np.zeros(2), np.zeros(1, np.int64)
        self._bound: tuple[np.ndarray, ...] = ()

    def bind(self, scorer: Scorer) -> None:
        work, vocabulary, cells = self.work, scorer.vocabulary, scorer.cells
        if self.line.shape[1] != len(scorer.scratch):
            self.line, self.scores = np.zeros((3, len(scorer.scratch))), np.zeros((1, len(scorer.scratch)))
        self.packed[_MOST_TERMS] = min(vocabulary.capacity, len(cells.blocks), scorer.options.max_terms)
        self.packed[_MOST_SPELT] = len(vocabulary.spelt)
        self._bound = (  # kept, because the bundle holds only their addresses
            self.table, self.spans, work.spellings, work.tokens, work.bounds, work.wanted, work.chain, work.marks,
            work.ids, NO_SOURCES, work.seen, work.times, vocabulary.slots, vocabulary.spelt, vocabulary.used,
            *scorer.arrays, cells.used, cells.masses, np.zeros((1, 1), np.int32), np.ones(1), self.digest, self.line,
            self.scores, self.share, self.bend,
        )  # fmt: skip
        _bind(self.packed, self._bound)
