"""Tokens to terms and their ids: the views that a text is seen through."""

import numpy as np

from tallybayes.intrinsics import choose, low_bytes
from tallybayes.jit import Ids, Ints, inlined, kernel, step
from tallybayes.text import keys
from tallybayes.text.lookup import Slots, resolve
from tallybayes.text.options import LONGEST_NGRAM
from tallybayes.text.scanner import ASIDE, KEY, PLACE

# Short rows are looked up in groups, since each lookup waits on memory and many can wait together.
_GROUP_ROWS, _GROUP_TOKENS = 64, 512
MARKS_SHAPE = LONGEST_NGRAM + 2, _GROUP_ROWS + 1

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


@inlined
def _want_tokens(
    tokens: Ints, first: int, end: int, spellings: Ints, rich: bool, wanted: Ints, sources: Ids, count: int
) -> int:
    for token in range(first, end):
        count = _want(wanted, sources, count, tokens[np.uint64(token), KEY], token, token)
    for token in range(first, end if rich else first):
        prefix = _prefix(tokens[np.uint64(token), KEY], spellings)
        count = _want(wanted, sources, count, prefix, token, token) - (prefix == 0)
    return count


@inlined
def _link_tokens(tokens: Ints, first: int, end: int, found: Ids, own: int, rich: bool, chain: Ids, links: int) -> int:
    """Add the id and the index of each token that forms pairs to the chain. The ids start at found[own]."""
    chain[np.uint64(links), 0], chain[np.uint64(links), 1] = found[0], first
    links += rich
    for token in range(first, end):
        chain[np.uint64(links), 0], chain[np.uint64(links), 1] = found[np.uint64(own + token - first)], token
        links += tokens[np.uint64(token), PLACE] & ASIDE == 0
    if rich:
        chain[np.uint64(links), 0], chain[np.uint64(links), 1] = found[1], end - 1
    return links + rich


@inlined
def _want_joined(size: int, chain: Ids, shorter: Ids, views: int, wanted: Ints, sources: Ids, count: int) -> int:
    """A row's n-grams of this size, each of which extends one of the `shorter`; with pairs, its gaps and leads."""
    links, rich = len(chain), views & RICH != 0
    is_short = rich and links - 2 <= SHORT_TEXT
    for link in range(links - size + 1 if is_short or size <= views >> 4 & 15 else 0):
        left, right = np.uint64(link), np.uint64(link + size - 1)
        key = keys.joined(keys.PAIR + size - 2, chain[left, 0] if size == 2 else shorter[left], chain[right, 0])
        count = _want(wanted, sources, count, key, chain[left, 1], chain[right, 1])
    if size == 2 and rich:
        for link in range(1, links - 3 if is_short else 0):
            left, right = np.uint64(link), np.uint64(link + 2)
            key = keys.joined(keys.GAP, chain[left, 0], chain[right, 0])
            count = _want(wanted, sources, count, key, chain[left, 1], chain[right, 1])
        for link in range(1, min(links - 1, LEAD_TOKENS + 1)):
            right = np.uint64(link)
            key = keys.joined(keys.LEAD, chain[0, 0], chain[right, 0])
            count = _want(wanted, sources, count, key, chain[right, 1], chain[right, 1])
    return count


@kernel
def find_terms(
    tokens: Ints, spellings: Ints, bounds: Ints, views: int, slots: Slots, known: Ints, spelt: Ints, used: Ints,
    learn: bool, wanted: Ints, found: Ids, chain: Ids, marks: Ints, ids: Ids, sources: Ids,
) -> None:  # fmt: skip
    """Replace each row's tokens by its terms: afterwards they are ids[bounds[row]:bounds[row + 1]], repeats included.

    A group of rows goes through stages: its tokens, its n-grams of each size, and its lengths.
    wanted, found, chain : each as long as the terms_bound; scratch for a group's keys, their ids and its chains
    marks   : MARKS_SHAPE; scratch for where each row starts in each stage, and at stage 0 in the chain
    sources : (0, 2); or like `wanted`, to get the first and last token of each term of a single row, where -1 is none,
              and their keys in `wanted`
    """
    shortest, longest, rich = views & 15, views >> 4 & 15, views & RICH != 0
    sizes = max(longest, 3 if rich and longest > 1 else 1)
    stages = sizes + (views & LENGTH != 0)
    total = first = done = 0
    while done < len(bounds) - 1:
        ends, rows = bounds[done + 1 : done + 1 + _GROUP_ROWS], 1
        while rows < len(ends) and ends[rows - 1] - first < _GROUP_TOKENS:
            rows += 1
        begin = count = links = 0
        if rich and ends[rows - 1] > first:  # the edges take part in pairs, but aren't counted themselves
            count = _want(wanted, sources, _want(wanted, sources, count, keys.START, -1, -1), keys.END, -1, -1)
        for stage in range(1, stages + 1):
            for row in range(rows):
                start, end, marks[stage, row] = ends[row - 1] if row else first, ends[row], count
                if stage == 1:
                    count = _want_tokens(tokens, start, end, spellings, rich, wanted, sources, count)
                elif stage <= sizes:
                    own, shorter = chain[marks[0, row] : marks[0, row + 1]], found[marks[stage - 1, row] :]
                    count = _want_joined(stage, own, shorter, views, wanted, sources, count)
                elif end > start:
                    length = _length_class(marks[0, row + 1] - marks[0, row] - 2 * rich)
                    count = _want(wanted, sources, count, length, -1, -1)
            resolve(wanted[begin:count], spellings, slots, known, spelt, used, learn, found[begin:])
            begin = marks[stage, rows] = count
            for row in range(rows if stage == 1 else 0):
                start, end, marks[0, row] = ends[row - 1] if row else first, ends[row], links
                if end > start:
                    links = _link_tokens(tokens, start, end, found, marks[1, row], rich, chain, links)
            marks[0, rows] = links

        first, done = ends[rows - 1], done + rows
        for row in range(rows):
            for stage in range(shortest, stages + 1):  # earlier stages only served to build these
                source, size = marks[stage, row], marks[stage, row + 1] - marks[stage, row]
                for term in range(size):
                    ids[np.uint64(total + term)] = found[np.uint64(source + term)]
                total += size
            ends[row] = total
    for term in range(total if len(sources) else 0):
        moved = term + marks[shortest, 0]
        _want(wanted, sources, term, wanted[moved], sources[moved, 0], sources[moved, 1])
