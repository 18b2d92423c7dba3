"""The vocabulary's hash table, from a term's key to its id.

A vocabulary is four arrays. `known` holds each id's key, `spelt` its long words, and `used` how much of those two is
filled. `slots` is a power of two of 32-bit entries, in buckets of LANES that fill from the front. An entry is 0, or an
id with a tag, which is more of the key's hash, in the bits that no id needs.
"""

import numpy as np
from numpy.typing import NDArray

from tallybayes.intrinsics import LANES, choose, fibonacci_hash, lanes_under, low_zeros, prefetch
from tallybayes.jit import Ids, Ints, inlined, kernel
from tallybayes.text import keys

Slots = NDArray[np.uint32]
TERMS_USED, SPELT_USED = 0, 1
_LOW_HALF = 0xFFFFFFFF
_BLOCK = 128  # keys that are looked up together
_AHEAD = 24  # loads in flight: enough to hide a trip to main memory


def empty_slots(least: int) -> Slots:
    """At least so many, placed so that no bucket straddles two cache lines."""
    size = 1 << (max(least, 2 * LANES) - 1).bit_length()
    slots = np.zeros(size + LANES, np.uint32)
    return slots[-slots.ctypes.data // slots.itemsize % LANES :][:size]


@inlined
def _digest(key: int, spellings: Ints) -> int:
    return fibonacci_hash(keys.identity(key, spellings), 32)


@inlined
def _bucket_and_tag(digest: int, size: int) -> tuple[int, int]:
    spread = digest << low_zeros(size // LANES)
    return (spread >> 32) * LANES, spread & _LOW_HALF & -size


@inlined
def _same_spelling(spelt: Ints, at: int, spellings: Ints, other: int) -> bool:
    for word in range(keys.spelling_words(spellings, other)):
        if spelt[at + word] != spellings[other + word]:
            return False
    return True


@inlined
def _probe(key: int, spellings: Ints, slots: Slots, known: Ints, spelt: Ints, used: Ints, learn: bool) -> int:
    (at, tag), empty = _bucket_and_tag(_digest(key, spellings), len(slots)), 0
    while not empty:
        empty = lanes_under(slots, at, 0, 1)
        tagged = lanes_under(slots, at, tag, len(slots)) & ~empty
        while tagged:
            term = slots[np.uint64(at + low_zeros(tagged))] ^ tag
            other, tagged = known[np.uint64(term)], tagged & (tagged - 1)
            if keys.is_long(key):
                if keys.is_long(other) and _same_spelling(spelt, other & keys.PAYLOAD, spellings, key & keys.PAYLOAD):
                    return term
            elif other == key:
                return term
        at = at + low_zeros(empty | 1 << LANES) & len(slots) - 1
    if not learn:
        return 0
    term = used[TERMS_USED]
    used[TERMS_USED] += 1
    if keys.is_long(key):
        source, free = key & keys.PAYLOAD, used[SPELT_USED]
        used[SPELT_USED] += keys.spelling_words(spellings, source)
        for word in range(used[SPELT_USED] - free):
            spelt[free + word] = spellings[source + word]
        key = keys.LONG_WORD << keys.VIEW_SHIFT | free
    known[np.uint64(term)], slots[np.uint64(at)] = key, tag | term
    return term


@kernel
def resolve(
    wanted: Ints, spellings: Ints, slots: Slots, known: Ints, spelt: Ints, used: Ints, learn: bool, ids: Ids
) -> None:
    """Find each wanted key's id. A new key gets the next id if `learn`, where the caller made room; otherwise 0.

    Most keys are settled by passes that have no branch to mispredict, so that many trips to memory overlap.
    The others are linked through `ids`, and probed one by one.
    """
    size, absent = len(slots), -1 if learn else 0
    for first in range(0, len(wanted), _BLOCK):
        end, unsettled = min(first + _BLOCK, len(wanted)), -1
        for index in range(first, end):
            digest = _digest(wanted[np.uint64(index)], spellings)
            ids[np.uint64(index)] = digest
            prefetch(slots, _bucket_and_tag(digest, size)[0])
        for index in range(first, end):
            at, tag = _bucket_and_tag(ids[np.uint64(index)] & _LOW_HALF, size)
            # The first entry with the tag, or else the bucket's last, which is 0 unless the key may be further on.
            lane = low_zeros(lanes_under(slots, at, tag, size) | 1 << LANES - 1)
            guess = slots[np.uint64(at + lane)] & size - 1
            ids[np.uint64(index)] = guess
            prefetch(known, guess)
        for index in range(end - 1, first - 1, -1):
            key, guess = wanted[np.uint64(index)], ids[np.uint64(index)] + 0
            other = known[np.uint64(guess)]
            prefetch(spelt, choose(keys.is_long(other), (other & keys.PAYLOAD) + 1, 0))
            is_settled = (other == key) & (not keys.is_long(key)) | (guess == absent)
            ids[np.uint64(index)], unsettled = (
                choose(is_settled, guess, unsettled),
                choose(is_settled, unsettled, index),
            )
        while unsettled >= 0:
            place = np.uint64(unsettled)
            unsettled, ids[place] = ids[place] + 0, _probe(wanted[place], spellings, slots, known, spelt, used, learn)


@kernel
def enter_all(known: Ints, spelt: Ints, slots: Slots) -> None:
    """Fill an empty table with these distinct keys, from id 1."""
    for term in range(1, len(known)):
        later = known[np.uint64(min(term + _AHEAD, len(known) - 1))]
        prefetch(slots, _bucket_and_tag(_digest(later, spelt), len(slots))[0])
        (at, tag), empty = _bucket_and_tag(_digest(known[np.uint64(term)], spelt), len(slots)), 0
        while not empty:
            empty = lanes_under(slots, at, 0, 1)
            at = at + low_zeros(empty | 1 << LANES) & len(slots) - 1
        slots[np.uint64(at)] = tag | term
