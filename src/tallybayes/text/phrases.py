"""Stop words and keywords, matched as whole runs of tokens."""

from collections.abc import Iterable, Sequence

import numpy as np

from tallybayes.jit import Ints, kernel, step
from tallybayes.text import keys, scanner
from tallybayes.text.scanner import ASIDE, KEY, PLACE

DROP = -1
_ACTION, _LENGTH, _FIRST = 0, 1, 2


def phrase_table(phrases: Iterable[tuple[Sequence[int], int]]) -> Ints:
    """A row for each (token identities, DROP or keyword number): by first token, then keywords first, then longest."""
    ordered = sorted((tokens[0], action == DROP, -len(tokens), action, tuple(tokens)) for tokens, action in phrases)
    table = np.zeros((len(ordered), _FIRST + max((len(row[-1]) for row in ordered), default=0)), np.int64)
    for row, (*_, action, tokens) in zip(table, ordered, strict=True):
        row[: _FIRST + len(tokens)] = action, len(tokens), *tokens
    return table


@step
def _match(phrases: Ints, tokens: Ints, at: int, end: int, spellings: Ints) -> tuple[int, int]:
    """The first phrase that starts at this token, and where it ends; or (-1, at)."""
    first = keys.identity(tokens[at, KEY], spellings)
    low, high = 0, len(phrases)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if phrases[middle, _FIRST] < first else (low, middle)
    while low < len(phrases) and phrases[low, _FIRST] == first:
        matched, cursor = 1, at + 1
        while matched < phrases[low, _LENGTH] and cursor < end:
            if not tokens[cursor, PLACE] & ASIDE:
                if keys.identity(tokens[cursor, KEY], spellings) != phrases[low, _FIRST + matched]:
                    break
                matched += 1
            cursor += 1
        if matched == phrases[low, _LENGTH]:
            return low, cursor
        low += 1
    return -1, at


@kernel
def apply_phrases(phrases: Ints, spellings: Ints, tokens: Ints, bounds: Ints, kept: Ints) -> None:
    """Copy the tokens to `kept`, which is twice as long, without stop words and with keywords. Updates `bounds`.

    A keyword of one token replaces it. A longer one is a term beside its tokens, which no stop word then removes.
    """
    count = at = 0
    for row in range(len(bounds) - 1):
        end, keyword_end = bounds[row + 1], 0
        while at < end:
            phrase, stop = _match(phrases, tokens, at, end, spellings)
            key, where = tokens[at, KEY], tokens[at, PLACE]
            if phrase >= 0 and phrases[phrase, _ACTION] != DROP:
                keyword = keys.KEYWORD << keys.VIEW_SHIFT | phrases[phrase, _ACTION]
                keyword_end = max(keyword_end, stop)
                if stop == at + 1:
                    key = keyword
                else:
                    kept[count, KEY] = keyword
                    kept[count, PLACE] = scanner.place(scanner.start_of(where), tokens[stop - 1, PLACE] >> 32, ASIDE)
                    count += 1
            elif phrase >= 0 and at >= keyword_end:
                at = stop
                continue
            kept[count, KEY], kept[count, PLACE] = key, where
            count, at = count + 1, at + 1
        bounds[row + 1] = count
