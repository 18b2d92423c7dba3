"""Terms and their private ids."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.intrinsics import choose
from tallybayes.jit import Bytes, Flags, Ids, Ints, inlined, kernel
from tallybayes.text import characters, keys, lookup
from tallybayes.text.lookup import SPELT_USED, TERMS_USED, Slots

_PIECE = 1 << 15


def pieces(end: int, start: int = 0) -> Iterator[slice]:
    """Slices of a long array that are short enough for NumPy's temporaries to stay in the cache."""
    return (slice(at, min(at + _PIECE, end)) for at in range(start, end, _PIECE))


def grown(array: np.ndarray, used: int, needed: int, *, zeros: bool = False) -> np.ndarray:
    """The array if it has `needed` rows; otherwise a roomier one that starts with its `used` rows."""
    if needed <= len(array):
        return array
    roomier = (np.zeros if zeros else np.empty)((max(needed, 2 * len(array)), *array.shape[1:]), array.dtype)
    roomier[:used] = array[:used]
    return roomier


class Vocabulary:
    """Id 0 is the unknown term. A joined term's parts have smaller ids than it has."""

    def __init__(self) -> None:
        self.slots = lookup.empty_slots(0)
        self.known = np.full(1, keys.UNKNOWN, np.int64)
        self.spelt = np.zeros(1, np.int64)
        self.used = np.array([1, 0], np.int64)

    def __len__(self) -> int:
        return int(self.used[TERMS_USED])

    @property
    def arrays(self) -> tuple[Slots, Ints, Ints, Ints]:
        return self.slots, self.known, self.spelt, self.used

    @property
    def capacity(self) -> int:
        """The terms that it can hold before `reserve` is needed."""
        return min(len(self.known), (len(self.slots) - 1) * 4 // 5)

    def views(self) -> Bytes:
        return np.right_shift(
            self.known[: len(self)], keys.VIEW_SHIFT, out=np.empty(len(self), np.uint8), casting="unsafe"
        )

    def reserve(self, new_terms: int, new_words: int, likely: int = 0) -> None:
        """Make room for at most so many more terms and words of spelling; `likely` terms in all are expected."""
        size, words = self.used.tolist()
        if size + new_terms > keys.ID_MASK:
            raise InputError(f"A vocabulary holds at most {keys.ID_MASK:,} terms. Lower max_terms.")
        self.known = grown(self.known, size, max(size + new_terms, likely))
        self.spelt = grown(self.spelt, words, words + new_words)
        needed = max(max(size, likely) * 3 // 2, (size + new_terms) * 5 // 4 + 1)
        if needed > len(self.slots):
            self._index(needed)

    def _index(self, room: int) -> None:
        slots = lookup.empty_slots(room)
        lookup.enter_all(self.known[: len(self)], self.spelt, slots)
        self.slots = slots  # last, so that an interruption leaves the old table

    def copy(self) -> "Vocabulary":
        """Without the spare room."""
        twin = Vocabulary()
        twin.known, twin.spelt = self.known[: len(self)].copy(), self.spelt[: self.used[SPELT_USED]].copy()
        twin.slots, twin.used = lookup.empty_slots(len(self.slots)), self.used.copy()
        twin.slots[:] = self.slots
        return twin

    def resolve(self, wanted: Ints, spellings: Ints, *, learn: bool) -> Ids:
        if learn:
            self.reserve(len(wanted), len(spellings))
        return self._resolved(wanted, spellings, learn)

    def _resolved(self, wanted: Ints, spellings: Ints, learn: bool) -> Ids:
        ids = np.empty(len(wanted), np.int32)
        lookup.resolve(wanted, spellings, *self.arrays, learn, ids)
        return ids

    def translate(self, other: "Vocabulary", *, learn: bool) -> Ids:
        """Our id for each of the other's terms."""
        mine = np.zeros(len(other), np.int32)
        if learn:
            self.reserve(len(other), other.used[SPELT_USED])
        for piece in pieces(len(other), 1):
            theirs = other.known[piece]
            is_chosen, wanted, places = np.ones(len(theirs), bool), np.empty_like(theirs), np.empty_like(mine[piece])
            for low, high in _levels(theirs):
                count = _select(theirs, is_chosen, low, high, wanted, places)
                if low:  # the first level's terms have no parts
                    _rename_parts(wanted[:count], mine)
                mine[piece][places[:count]] = self._resolved(wanted[:count], other.spelt, learn)
        return mine

    def canonical(self, keep: Flags) -> tuple[Ids, Ints, Ints]:
        """The kept terms and their parts, in an order set by content alone: (old ids, keys, spellings). Omits id 0."""
        known, keep = self.known[: len(self)], keep.copy()
        _keep_parts(known, keep)
        keep[0], size = False, np.count_nonzero(keep[1:]) + 1
        new_ids, old_ids, ordered = np.zeros(len(self), np.int32), np.zeros(size, np.int32), np.zeros(size, np.int64)
        end, levels = 1, _levels(known)
        for low, high in levels:
            start, end = end, end + _select(known, keep, low, high, ordered[end:], old_ids[end:])
            level, own = ordered[start:end], old_ids[start:end]
            if low:
                _rename_parts(level, new_ids)
                _sort_joined(level, own, np.zeros((2, start + 1), np.int32), np.empty_like(level))
            else:
                is_long = level >> keys.VIEW_SHIFT == keys.LONG_WORD
                level[is_long] = self.spelt[level[is_long] & keys.PAYLOAD]  # their identities
                own[:] = own[np.argsort(level)]
                level[:] = known[own]
            if high < levels[-1][1]:  # no term has a part in the last level
                for piece in pieces(end, start):
                    new_ids[old_ids[piece]] = np.arange(piece.start, piece.stop, dtype=np.int32)
        spellings = np.empty(self.used[SPELT_USED], np.int64)
        return old_ids[1:], ordered[1:], spellings[: _gather_spellings(ordered, self.spelt, spellings)]

    @classmethod
    def from_canonical(cls, ordered: Ints, spellings: Ints) -> "Vocabulary":
        """Raises ValueError unless the arrays are safe for kernels."""
        starts = np.searchsorted(ordered, np.arange(keys.VIEWS + 1) << keys.VIEW_SHIFT).tolist()
        if starts[0] or starts[-1] < len(ordered) or (ordered[1:] <= ordered[:-1]).any():
            raise ValueError("its terms are out of order, or one is listed twice")
        if keys.UNKNOWN in ordered[starts[keys.EDGE] :][:1] or 0 in ordered[:1]:
            raise ValueError("a term is empty")
        long_words = slice(starts[keys.LONG_WORD], starts[keys.LONG_WORD + 1])
        at = ordered[long_words] & keys.PAYLOAD
        if at.max(initial=-keys.SPELLING_HEAD) + keys.SPELLING_HEAD > len(spellings):
            raise ValueError("a word has no spelling")
        sizes = spellings[at + 1]
        ends = at + keys.SPELLING_HEAD + (sizes + 7) // 8
        if (sizes < 8).any() or (sizes > 8 * len(spellings)).any() or (ends != np.append(at, len(spellings))[1:]).any():
            raise ValueError("a spelling has the wrong length")
        for start, end in itertools.pairwise(starts[keys.LEAD :]):
            for parts in (parts for piece in pieces(end, start) for parts in _parts(ordered[piece])):
                if parts.min() < 1 or parts.max() > start:
                    raise ValueError("a term has an unknown part")
        vocabulary = cls()
        vocabulary.known, vocabulary.spelt = np.append(vocabulary.known, ordered), np.array(spellings)
        vocabulary.used[:] = len(vocabulary.known), len(spellings)
        vocabulary._index(len(vocabulary) * 3 // 2)
        if (np.diff(vocabulary._resolved(vocabulary.known[1:][long_words], vocabulary.spelt, False)) != 1).any():
            raise ValueError("a term is listed twice")
        return vocabulary

    def tokens(self, term: int, keywords: Sequence[str]) -> tuple[str, ...]:
        """A term's tokens, as people read them, with marks such as `<start>` and `…` for the other views."""
        return spell_out(int(self.known[term]), self.spelt, keywords, lambda part: self.tokens(part, keywords))


def _levels(some_keys: Ints) -> list[tuple[int, int]]:
    """Ranges of keys that cover these, with every term's parts in an earlier range than its own."""
    last = max(int(some_keys.max()) >> keys.VIEW_SHIFT, keys.LEAD - 1)
    return list(itertools.pairwise(view << keys.VIEW_SHIFT for view in (0, *range(keys.LEAD, last + 2))))


@kernel
def _select(known: Ints, is_chosen: Flags, low: int, high: int, selected: Ints, places: Ids) -> int:
    """Copy the chosen keys from `low` up to `high`, and their places. Returns how many."""
    count = 0
    for place in range(len(known)):
        if count == len(selected):
            break
        key = selected[np.uint64(count)] = known[place]
        places[np.uint64(count)] = place
        count += is_chosen[place] & (low <= key) & (key < high)
    return count


@kernel
def _keep_parts(known: Ints, keep: Flags) -> None:
    for term in range(len(keep) - 1, 0, -1):
        first, second = _parts(choose(keep[term] & (known[term] >> keys.VIEW_SHIFT >= keys.LEAD), known[term], 0))
        keep[np.uint64(first)] = keep[np.uint64(second)] = True


@kernel
def _rename_parts(joined: Ints, ids: Ids) -> None:
    for index in range(len(joined)):
        first, second = _parts(joined[index])
        joined[index] = keys.joined(joined[index] >> keys.VIEW_SHIFT, ids[first] + 0, ids[second] + 0)


@kernel
def _sort_joined(level: Ints, ids: Ids, starts: Ids, spare: Ints) -> None:
    """Sort one level's keys, and the ids beside them: by counting, on the second part and then on the first.

    Scratch: starts (2, past the largest part) zeros, and spare like `level`.
    """
    view = last_first = last_second = 0
    for key in level:
        view, (first, second) = key >> keys.VIEW_SHIFT, _parts(key)
        starts[0, np.uint64(first + 1)] += 1
        starts[1, np.uint64(second + 1)] += 1
        last_first, last_second = max(first, last_first), max(second, last_second)
    for side in range(2):
        for part in range(last_second if side else last_first):
            starts[side, part + 1] += starts[side, part]
    for index in range(len(level)):
        first, second = _parts(level[index])
        at = starts[1, np.uint64(second)]
        spare[np.uint64(at)], starts[1, np.uint64(second)] = first << 32 | ids[index], at + 1
    begin = 0
    for second in range(last_second + 1):
        for entry in spare[begin : starts[1, second]]:
            at = starts[0, np.uint64(entry >> 32)]
            starts[0, np.uint64(entry >> 32)], ids[np.uint64(at)] = at + 1, entry & keys.ID_MASK
            level[np.uint64(at)] = keys.joined(view, entry >> 32, second)
        begin = starts[1, second] + 0


@inlined
def _parts(joined: Any) -> tuple[Any, Any]:
    return joined >> keys.ID_BITS & keys.ID_MASK, joined & keys.ID_MASK


@kernel
def _gather_spellings(ordered: Ints, spelt: Ints, spellings: Ints) -> int:
    """Copy the long words' entries in the keys' order, and point the keys at the copies. Returns the words used."""
    free = 0
    for index in range(len(ordered)):
        if keys.is_long(ordered[index]):
            source = ordered[index] & keys.PAYLOAD
            ordered[index] = keys.LONG_WORD << keys.VIEW_SHIFT | free
            for word in range(keys.spelling_words(spelt, source)):
                spellings[free] = spelt[source + word]
                free += 1
    return free


def spell_out(
    key: int, spellings: Ints, keywords: Sequence[str], part: Callable[[int], tuple[str, ...]] | None = None
) -> tuple[str, ...]:
    """The tokens of a key; `part` gives those of an id, for joined keys."""
    view, payload = key >> keys.VIEW_SHIFT, key & keys.PAYLOAD
    if view >= keys.LEAD and part:
        between = ("…",) if view in (keys.LEAD, keys.GAP) else ()
        return *part(payload >> keys.ID_BITS), *between, *part(payload & keys.ID_MASK)
    if view == keys.SHAPE:
        return (f"<{payload >> 2} digits{' and letters' * (payload >> 1 & 1)}{' with a point' * (payload & 1)}>",)
    if view == keys.LENGTH:
        return (f"<{(1 << min(payload, 40)) >> 1}-{(1 << min(payload, 40)) - 1} tokens>",)
    if view == keys.KEYWORD:
        return tuple(keywords[payload : payload + 1])
    if view == keys.EDGE:
        return ({keys.START: "<start>", keys.END: "<end>"}.get(key, "<unknown>"),)
    if view == keys.LONG_WORD:
        size = int(spellings[payload + 1])
        utf8 = spellings[payload + keys.SPELLING_HEAD :][: (size + 7) // 8].tobytes()[:size]
    else:
        utf8 = payload.to_bytes(8, "little").rstrip(b"\0")
    return (unicodedata.normalize("NFC", utf8.decode("utf-8", "replace")) + "…" * (view == keys.PREFIX),)


def is_character(token: str) -> bool:
    """Whether a token is one character of a script that is written without spaces."""
    code = ord(token[0]) if token else 0
    is_unspaced = code < characters.CODE_POINTS and characters.character_table(False)[code] & 15 == characters.UNSPACED
    return bool(is_unspaced) and all(unicodedata.category(mark)[0] == "M" for mark in token[1:])


def phrase(tokens: Sequence[str]) -> str:
    """Tokens as one string: with spaces, except between two characters."""
    return "".join(
        token if index == 0 or (is_character(token) and is_character(tokens[index - 1])) else f" {token}"
        for index, token in enumerate(tokens)
    )
