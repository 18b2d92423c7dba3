"""Where the quoted cells of CSV text lie.

Arrow accepts a quote that never closes, or that closes at the start of a later row's cell, and
takes the rows between for one cell. These checks find both, with no Python per quote.
"""

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.intp]
QUOTE = ord('"')


def find_quotes(text: bytes, separator: str) -> tuple[Positions, int | None]:
    """The quotes that open and close cells, in turn, and the first opening one that is closed mid-cell.

    `text` starts at the start of a row.
    """
    if b'"' not in text:
        return np.empty(0, np.intp), None
    data = np.frombuffer(text, np.uint8)
    is_edge = np.zeros(256, bool)
    is_edge[[ord(separator), ord("\n"), ord("\r"), QUOTE]] = True
    quotes = np.flatnonzero(data == QUOTE)

    def at_edge(positions: Positions) -> NDArray[np.bool_]:
        return is_edge.take(data.take(positions, mode="clip"))  # past either end, a quote finds itself

    # In tidy text the quotes simply alternate: a doubled one closes and reopens.
    if at_edge(quotes[::2] - 1).all() and at_edge(quotes[1::2] + 1).all():
        return quotes, None

    # A run of an even number of quotes changes nothing. An odd run at the start of a cell opens or
    # closes; anywhere else it closes, or is plain text (5" disk), and either way leaves us outside.
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    lengths = np.diff(firsts, append=len(quotes))
    odd = lengths % 2 == 1
    starts, lengths = quotes[firsts[odd]], lengths[odd]
    turn = np.arange(len(starts))
    last_outside = np.maximum.accumulate(np.where(at_edge(starts - 1), -1, turn))
    inside = (turn - last_outside) % 2 == 1
    changes = np.diff(inside, prepend=False)
    edges = np.where(inside, starts, starts + lengths - 1)[changes]
    faults = np.flatnonzero(~at_edge(edges[1::2] + 1))
    return edges, int(edges[2 * faults[0]]) if len(faults) else None


def is_quoted(positions: Positions | int, edges: Positions) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(edges, positions) % 2 == 1)


def end_of_rows(text: bytes, edges: Positions) -> int:
    """Where the last whole row ends, in text that stops at the end of a line."""
    end = len(text)
    while (before := int(np.searchsorted(edges, end))) % 2:
        opening = int(edges[before - 1])
        end = text.rfind(b"\n", 0, opening) + 1 or text.rfind(b"\r", 0, opening) + 1
    return end


def hides_rows(text: bytes, edges: Positions, separator: str, width: int) -> bool:
    """Whether quotes join lines although each line is a whole row by itself."""
    if not len(edges) or width == 1:
        return False
    data = np.frombuffer(text, np.uint8)
    ends = np.flatnonzero(data[:-1] == ord("\n"))
    joins = np.flatnonzero(is_quoted(ends, edges))
    if not len(joins) or np.isin(data[ends[joins] + 1], (ord(separator), ord(" "))).any():  # an indented line is no row
        return False
    start = ends[joins[0] - 1] + 1 if joins[0] else 0
    if start in edges and np.count_nonzero((edges >= start) & (edges < ends[joins[0]])) > 1:
        return False  # the row's first cell is quoted too, so its writer knew about quotes
    separators = np.flatnonzero(data == ord(separator))
    per_line = np.diff(np.searchsorted(separators, ends), prepend=0, append=len(separators))
    return bool((per_line[joins] == width - 1).all() and (per_line[joins + 1] == width - 1).all())
