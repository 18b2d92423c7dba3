"""Tokens to terms and their ids: the vocabulary's hash table, and the views that a text is seen through."""

import numpy as np

from tallybayes.jit import (
    Ids,
    Ints,
    choose,
    high_bits,
    inlined,
    kernel,
    low_bytes,
    low_zeros,
    prefetch,
    step,
    wrapping_product,
)
from tallybayes.text import keys
from tallybayes.text.scanner import ASIDE, KEY, PLACE

# A vocabulary is four arrays. `known` holds each id's key, `spelt` its long words, `used` how much of those two is
# filled, and `slots` is a hash table whose entries are the high half of a hash beside an id, or 0.
TERMS_USED, SPELT_USED = 0, 1
_LOW_HALF = 0xFFFFFFFF
_AHEAD = 20  # loads in flight: enough to hide a trip to main memory
_BLOCK = 128  # keys that are looked up together

# Bits of `views`, above the shortest and the longest n-gram (four bits each).
RICH, LENGTH = 1 << 8, 1 << 9
SHORT_TEXT = 40  # tokens; longer texts have evidence enough without triples and gapped pairs
LEAD_TOKENS = 12
PREFIX_LETTERS = 5


@step
def terms_bound(tokens: int, rows: int, views: int) -> int:
    """The most terms that so many tokens can give."""
    longest = views >> 4 & 15
    if not views & RICH:
        return longest * tokens + 3 * rows
    return (longest + 1) * tokens + 2 * min(tokens, SHORT_TEXT * rows) + min(tokens, LEAD_TOKENS * rows) + 6 * rows


@inlined
def _same_spelling(spelt: Ints, at: int, spellings: Ints, other: int) -> bool:
    for word in range(keys.spelling_words(spellings, other)):
        if spelt[at + word] != spellings[other + word]:
            return False
    return True


@inlined
def _digest(key: int, spellings: Ints) -> int:
    """Fibonacci hashing: only the high bits are any good."""
    return wrapping_product(keys.identity(key, spellings), -0x61C8864680B583EB)


@inlined
def _probe(key: int, spellings: Ints, slots: Ints, known: Ints, spelt: Ints, used: Ints, learn: bool) -> int:
    digest, mask = _digest(key, spellings), len(slots) - 1
    at = high_bits(digest, 64 - low_zeros(len(slots)))
    while slots[np.uint64(at)] != 0:
        slot = slots[np.uint64(at)]
        if (slot ^ digest) >> 32 == 0:
            term = slot & _LOW_HALF
            other = known[np.uint64(term)]
            if keys.is_long(key):
                if keys.is_long(other) and _same_spelling(spelt, other & keys.PAYLOAD, spellings, key & keys.PAYLOAD):
                    return term
            elif other == key:
                return term
        at = (at + 1) & mask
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
    known[np.uint64(term)], slots[np.uint64(at)] = key, digest & ~_LOW_HALF | term
    return term


@kernel
def resolve(
    wanted: Ints, spellings: Ints, slots: Ints, known: Ints, spelt: Ints, used: Ints, learn: bool, ids: Ids
) -> None:
    """Find each wanted key's id. A new key gets the next id if `learn`, where the caller made room; otherwise 0.

    Most keys are settled by passes that have no branch to mispredict, so that many trips to memory overlap.
    The others are linked through `ids`, and probed one by one.
    """
    shift, mask, absent = 64 - low_zeros(len(slots)), len(slots) - 1, -1 if learn else 0
    for first in range(0, len(wanted), _BLOCK):
        end, unsettled = min(first + _BLOCK, len(wanted)), -1
        for index in range(first, end):
            digest = _digest(wanted[np.uint64(index)], spellings)
            ids[np.uint64(index)] = digest >> 32
            prefetch(slots, high_bits(digest, shift))
        for index in range(first, end):
            digest = ids[np.uint64(index)] << 32
            at = high_bits(digest, shift)
            slot, after = slots[np.uint64(at)], slots[np.uint64(at + 1 & mask)]
            guess = choose(((slot ^ digest) >> 32 == 0) | (slot == 0), slot, after) & _LOW_HALF
            ids[np.uint64(index)] = guess
            prefetch(known, guess)
        for index in range(end - 1, first - 1, -1):
            key, guess = wanted[np.uint64(index)], ids[np.uint64(index)] + 0
            is_settled = (known[np.uint64(guess)] == key) & (not keys.is_long(key)) | (guess == absent)
            ids[np.uint64(index)], unsettled = (
                choose(is_settled, guess, unsettled),
                choose(is_settled, unsettled, index),
            )
        while unsettled >= 0:
            at = np.uint64(unsettled)
            unsettled, ids[at] = ids[at] + 0, _probe(wanted[at], spellings, slots, known, spelt, used, learn)


@kernel
def rehash(old: Ints, slots: Ints) -> None:
    """Move a hash table's entries to a larger, empty one. An entry's high bits say where it goes."""
    shift, mask = 64 - low_zeros(len(slots)), len(slots) - 1
    filled = 0
    for slot in old:  # packing the entries first spares the second loop a branch that can't be predicted
        old[filled] = slot
        filled += slot != 0
    for slot in old[:filled]:
        at = high_bits(slot, shift)
        while slots[at] != 0:
            at = (at + 1) & mask
        slots[at] = slot


@inlined
def _prefix(key: int, spellings: Ints) -> int:
    """The key of a word's first letters, or 0 if it is short or not plain ASCII."""
    head = spellings[(key & keys.PAYLOAD) + keys.SPELLING_HEAD] if keys.is_long(key) else key
    head = low_bytes(head, PREFIX_LETTERS)
    is_letters = (head & 0xC0C0C0C0C0 == 0x4040404040) & (key >> keys.VIEW_SHIFT <= keys.LONG_WORD)
    return choose(is_letters, keys.PREFIX << keys.VIEW_SHIFT | head, 0)


@step
def _length_class(tokens: int) -> int:
    """Lengths fall in classes that double: 1, 2-3, 4-7 and so on."""
    bits = 0
    while tokens >> bits:
        bits += 1
    return keys.LENGTH << keys.VIEW_SHIFT | bits


@inlined
def _want(wanted: Ints, sources: Ids, count: int, key: int, first: int, last: int) -> int:
    wanted[np.uint64(count)] = key
    if len(sources):
        sources[count, 0], sources[count, 1] = first, last
    return count + 1


@kernel
def find_terms(
    tokens: Ints, spellings: Ints, bounds: Ints, views: int, slots: Ints, known: Ints, spelt: Ints, used: Ints,
    learn: bool, wanted: Ints, chain: Ids, ids: Ids, sources: Ids,
) -> None:  # fmt: skip
    """Replace each row's tokens by its terms: afterwards they are ids[bounds[row]:bounds[row + 1]], repeats included.

    wanted  : (terms_bound of the longest row,); scratch, left holding the last row's keys
    chain   : (tokens of the longest row + 2, 2); scratch for the id and the index of each token that forms pairs
    sources : (0, 2), or like `wanted` to get the first and last token of each term of a single row; -1 is none
    """
    shortest, longest, rich = views & 15, views >> 4 & 15, views & RICH != 0
    total = first = 0
    for row in range(len(bounds) - 1):
        end, out = bounds[row + 1], ids[total:]
        count, links = 0, 0
        if end > first:
            if rich:  # the edges take part in pairs, but aren't counted themselves
                count = _want(wanted, sources, _want(wanted, sources, count, keys.START, -1, -1), keys.END, -1, -1)
            edges = count
            for token in range(first, end):
                count = _want(wanted, sources, count, tokens[np.uint64(token), KEY], token, token)
            for token in range(first, end if rich else first):
                prefix = _prefix(tokens[token, KEY], spellings)
                count = _want(wanted, sources, count, prefix, token, token) - (prefix == 0)
            resolve(wanted[:count], spellings, slots, known, spelt, used, learn, out)

            chain[0, 0], chain[0, 1] = out[0], first
            links = edges >> 1
            for token in range(first, end):
                chain[np.uint64(links), 0], chain[np.uint64(links), 1] = out[np.uint64(edges + token - first)], token
                links += tokens[np.uint64(token), PLACE] & ASIDE == 0
            if rich:
                chain[links, 0], chain[links, 1] = out[1], end - 1
                links += 1
            skipped, is_short = edges, rich and links - edges <= SHORT_TEXT

            shorter = 0  # where the n-grams that the next ones extend begin
            for size in range(2, max(longest, 3 if is_short and longest > 1 else 0) + 1):
                begin = count
                for link in range(links - size + 1):
                    left, right = np.uint64(link), np.uint64(link + size - 1)
                    head = chain[left, 0] if size == 2 else out[np.uint64(shorter + link)]
                    key = keys.joined(keys.PAIR + size - 2, head, chain[right, 0])
                    count = _want(wanted, sources, count, key, chain[left, 1], chain[right, 1])
                if size == 2 and rich:
                    for link in range(1, links - 3 if is_short else 0):
                        key = keys.joined(keys.GAP, chain[link, 0], chain[link + 2, 0])
                        count = _want(wanted, sources, count, key, chain[link, 1], chain[link + 2, 1])
                    for link in range(1, min(links - 1, LEAD_TOKENS + 1)):
                        key = keys.joined(keys.LEAD, chain[0, 0], chain[link, 0])
                        count = _want(wanted, sources, count, key, chain[link, 1], chain[link, 1])
                resolve(wanted[begin:count], spellings, slots, known, spelt, used, learn, out[begin:])
                shorter = begin
                skipped = begin if size <= shortest else skipped
            if views & LENGTH:
                count = _want(wanted, sources, count, _length_class(links - edges), -1, -1)
                resolve(wanted[count - 1 : count], spellings, slots, known, spelt, used, learn, out[count - 1 :])

            if skipped:  # terms that only served to build others
                count -= skipped
                for term in range(count):
                    out[term] = out[term + skipped]
                for term in range(count if len(sources) else 0):
                    moved = term + skipped
                    _want(wanted, sources, term, wanted[moved], sources[moved, 0], sources[moved, 1])
        total += count
        bounds[row + 1], first = total, end


@kernel
def drop_repeats(ids: Ids, bounds: Ints, seen: Ids, times: Ids) -> None:
    """Keep the first of each id in each row, in place, with how often it came in `times`. Updates `bounds`.

    seen : (n_terms,) zeros; scratch, left as it was
    """
    count, first, last = 0, 0, bounds[len(bounds) - 1] - 1
    for row in range(len(bounds) - 1):
        begin, end = count, bounds[row + 1]
        for index in range(first, end):
            prefetch(seen, ids[np.uint64(min(index + _AHEAD, last))])
            term = np.uint32(ids[np.uint64(index)])
            before = seen[term]
            seen[term] = before + 1
            ids[np.uint64(count)] = term
            count += before == 0
        for index in range(begin, count):
            term = np.uint32(ids[np.uint64(index)])
            times[np.uint64(index)], seen[term] = seen[term], 0
        bounds[row + 1], first = count, end
