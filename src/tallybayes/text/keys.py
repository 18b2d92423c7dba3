"""A term as one int64: its view in the high bits, and what it is in the rest.

A token of up to seven bytes is its own key. A longer one points at its entry in an array of spellings: a hash,
the length in bytes, then the bytes, padded with zeros to whole words. A joined term holds the ids of its two
parts. So two different terms never share a key.
"""

from tallybayes.intrinsics import load8, low_bytes, scramble
from tallybayes.jit import Bytes, Ints, inlined, step
from tallybayes.text.options import LONGEST_NGRAM

VIEW_SHIFT = 58
ID_BITS = 29
ID_MASK = (1 << ID_BITS) - 1
PAYLOAD = (1 << VIEW_SHIFT) - 1

# Views that stand alone.
WORD, LONG_WORD, PREFIX, SHAPE, LENGTH, KEYWORD, EDGE = range(7)
# Views that join earlier terms. LEAD joins the start to an early token; from PAIR on, each extends the one before.
LEAD, GAP, PAIR, TRIPLE = range(7, 11)
VIEWS = PAIR + LONGEST_NGRAM - 1

START = EDGE << VIEW_SHIFT | 1
END = EDGE << VIEW_SHIFT | 2
UNKNOWN = EDGE << VIEW_SHIFT  # the key of id 0, which stands for any term that a vocabulary lacks

SPELLING_HEAD = 2


@inlined
def is_long(key: int) -> bool:
    return key >> VIEW_SHIFT == LONG_WORD


@inlined
def joined(view: int, first: int, second: int) -> int:
    return view << VIEW_SHIFT | first << ID_BITS | second


@inlined
def spelling_words(spellings: Ints, at: int) -> int:
    return SPELLING_HEAD + (spellings[at + 1] + 7 >> 3)


@inlined
def identity(key: int, spellings: Ints) -> int:
    """What a key stands for, wherever its spelling is stored. Long words may, very rarely, share one."""
    return spellings[key & PAYLOAD] if is_long(key) else key


@step
def spell(source: Ints | Bytes, start: int, size: int, spellings: Ints, at: int) -> int:
    """Write the entry of a long word, source's bytes start:start+size, at spellings[at]. Returns its key."""
    digest = size
    for word in range(size + 7 >> 3):
        left = size - 8 * word
        # The last word is read backwards from the end, so that nothing past the end is touched.
        part = load8(source, start + 8 * word) if left >= 8 else load8(source, start + size - 8) >> 8 * (8 - left)
        part = part if left >= 8 else low_bytes(part, left)
        spellings[at + SPELLING_HEAD + word] = part
        digest = scramble(digest ^ part)
    spellings[at] = LONG_WORD << VIEW_SHIFT | (digest >> 6) & PAYLOAD
    spellings[at + 1] = size
    return LONG_WORD << VIEW_SHIFT | at


def short_key(word: str) -> int:
    return int.from_bytes(word.encode(), "little")
