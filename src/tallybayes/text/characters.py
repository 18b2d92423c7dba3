"""The table of character kinds and foldings. It ships as data, so tokens don't vary with Python's version.

An entry is the folded character's UTF-8 (seven bytes at most, the first one lowest) shifted left by eight
bits, then its length shifted by four, then its kind. scripts/build_characters.py writes the table.
"""

from functools import cache
from pathlib import Path

import numpy as np

from tallybayes.jit import Ints

SPACE, LETTER, DIGIT, MARK, INVISIBLE, UNSPACED, SYMBOL, FILLER, LINK = range(9)

# The table holds an entry for each code point below CODE_POINTS, then two sorted lists of NAMES packed names,
# each followed by its entries: HTML's entities, and its tags.
CODE_POINTS = 0x33500
NAMES = 256
ENTITIES = CODE_POINTS
TAGS = ENTITIES + 2 * NAMES

FILE = Path(__file__).with_name("characters.npz")


@cache
def character_table(simplified: bool) -> Ints:
    with np.load(FILE) as stored:
        table = np.cumsum(stored["steps"])
        if simplified:
            table[stored["traditional"]] = table[stored["simplified"]]
    return table
