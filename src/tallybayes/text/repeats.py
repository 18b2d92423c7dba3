"""Each row's distinct terms, found with a table that is small enough to stay in the processor's nearest cache."""

import numpy as np

from tallybayes.intrinsics import choose
from tallybayes.jit import Ids, Ints, kernel

_SPARSENESS = 8  # a row's table has so many places for each of its terms, so that few collide
_FEWEST_PLACES = 1 << 15


def places_for(distinct: int) -> int:
    """How long `drop_repeats` needs its table, if no row has more distinct terms than this."""
    return max(2 << distinct.bit_length(), _FEWEST_PLACES)


@kernel
def drop_repeats(ids: Ids, bounds: Ints, table: Ids, times: Ids) -> None:
    """Keep the first of each id in each row, in place, with how often it came in `times`. Updates `bounds`.

    table : a power of two long; scratch for where each id was kept
    """
    count = first = 0
    for row in range(len(bounds) - 1):
        end, bits = bounds[row + 1], 7
        while 1 << bits < min(_SPARSENESS * (end - first), len(table)):
            bits += 1
        for place in range(1 << bits):
            table[place] = -1
        for index in range(first, end):
            term = ids[np.uint64(index)]
            ids[np.uint64(count)], times[np.uint64(count)] = term, 0
            place = (term * 0x9E3779B1 & 0xFFFFFFFF) >> 32 - bits
            while True:
                kept = table[np.uint64(place)] + 0
                kept = choose(kept < 0, count, kept)
                if ids[np.uint64(kept)] == term:
                    break
                place = place + 1 & (1 << bits) - 1
            table[np.uint64(place)] = kept
            times[np.uint64(kept)] += 1
            count += kept == count
        bounds[row + 1], first = count, end
