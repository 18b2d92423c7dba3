"""Terms and their private ids."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.jit import Bytes, Flags, Ids, Ints, inlined, kernel
from tallybayes.text import characters, keys, terms
from tallybayes.text.terms import SPELT_USED, TERMS_USED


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
        self.slots = np.zeros(16, np.int64)
        self.known = np.full(1, keys.UNKNOWN, np.int64)
        self.spelt = np.zeros(1, np.int64)
        self.used = np.array([1, 0], np.int64)

    def __len__(self) -> int:
        return int(self.used[TERMS_USED])

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints, Ints]:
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
        needed = max(2 * size, 2 * likely, (size + new_terms) * 5 // 4 + 1)
        if needed > len(self.slots):
            slots = np.zeros(1 << (needed - 1).bit_length(), np.int64)
            terms.rehash(self.slots, slots)
            self.slots = slots

    def resolve(self, wanted: Ints, spellings: Ints, *, learn: bool) -> Ids:
        if learn:
            self.reserve(len(wanted), len(spellings))
        ids = np.empty(len(wanted), np.int32)
        terms.resolve(wanted, spellings, *self.arrays, learn, ids)
        return ids

    def translate(self, other: "Vocabulary", *, learn: bool) -> Ids:
        """Our id for each of the other's terms."""
        mine = np.zeros(len(other), np.int32)
        for level, wanted in other._levels(mine, np.arange(len(other)) > 0):
            mine[level] = self.resolve(wanted, other.spelt[: other.used[SPELT_USED]], learn=learn)
        return mine

    def canonical(self, keep: Flags) -> tuple[Ids, Ints, Ints]:
        """The kept terms and their parts, in an order set by content alone: (old ids, keys, spellings). Omits id 0."""
        keep = keep.copy()
        _keep_parts(self.known, keep)
        keep[0], size = False, np.count_nonzero(keep[1:]) + 1
        new_ids, old_ids, ordered = np.zeros(len(self), np.int32), np.zeros(size, np.int32), np.zeros(size, np.int64)
        count = 1
        for level, level_keys in self._levels(new_ids, keep):
            own = slice(count, count := count + len(level))
            if own.start == 1:
                is_long = level_keys >> keys.VIEW_SHIFT == keys.LONG_WORD
                identities = level_keys.copy()
                identities[is_long] = self.spelt[level_keys[is_long] & keys.PAYLOAD]
                old_ids[own] = level[np.argsort(identities)]
                ordered[own] = self.known[old_ids[own]]
            else:  # sorting the keys alone and looking them up again is several times quicker than argsort
                level_keys.sort()
                ordered[own] = level_keys
                _rename_parts(level_keys, old_ids)
                old_ids[own] = self.resolve(level_keys, self.spelt, learn=False)
            new_ids[old_ids[own]] = np.arange(own.start, own.stop, dtype=np.int32)
        spellings = np.empty(self.used[SPELT_USED], np.int64)
        return old_ids[1:], ordered[1:], spellings[: _gather_spellings(ordered, self.spelt, spellings)]

    @classmethod
    def from_canonical(cls, ordered: Ints, spellings: Ints) -> "Vocabulary":
        """Raises ValueError unless the arrays are safe for kernels."""
        views = ordered >> keys.VIEW_SHIFT
        at = ordered[views == keys.LONG_WORD] & keys.PAYLOAD
        if views.min(initial=0) < 0 or views.max(initial=0) >= keys.VIEWS or (np.diff(views) < 0).any():
            raise ValueError("its terms are out of order")
        if at.max(initial=-keys.SPELLING_HEAD) + keys.SPELLING_HEAD > len(spellings):
            raise ValueError("a word has no spelling")
        sizes = spellings[at + 1]
        ends = at + keys.SPELLING_HEAD + (sizes + 7) // 8
        if (sizes < 8).any() or (sizes > 8 * len(spellings)).any() or (ends != np.append(at, len(spellings))[1:]).any():
            raise ValueError("a spelling has the wrong length")
        starts = np.searchsorted(views, np.arange(keys.LEAD, keys.VIEWS + 1)).tolist()
        for start, end in itertools.pairwise(starts):
            for parts in _parts(ordered[start:end]):
                if parts.min(initial=1) < 1 or parts.max(initial=0) > start:
                    raise ValueError("a term has an unknown part")
        vocabulary = cls()
        vocabulary.reserve(len(ordered), len(spellings), likely=len(ordered) + 1)
        vocabulary.resolve(ordered, spellings, learn=True)
        if len(vocabulary) != len(ordered) + 1:
            raise ValueError("a term is listed twice")
        return vocabulary

    def tokens(self, term: int, keywords: Sequence[str]) -> tuple[str, ...]:
        """A term's tokens, as people read them, with marks such as `<start>` and `…` for the other views."""
        return spell_out(int(self.known[term]), self.spelt, keywords, lambda part: self.tokens(part, keywords))

    def _levels(self, new_ids: Ids, chosen: Flags) -> Iterator[tuple[Ints, Ints]]:
        """The chosen ids and their keys, parts first. Keys use `new_ids`, which the caller fills in as they come."""
        views = self.views()
        for view in range(keys.LEAD - 1, max(int(views.max()) + 1, keys.LEAD)):
            level = np.flatnonzero(chosen & (views < keys.LEAD if view < keys.LEAD else views == view))
            level_keys = self.known[level]
            if view >= keys.LEAD:
                _rename_parts(level_keys, new_ids)
            yield level, level_keys


@kernel
def _keep_parts(known: Ints, keep: Flags) -> None:
    for term in range(len(keep) - 1, 0, -1):
        if keep[term] and known[term] >> keys.VIEW_SHIFT >= keys.LEAD:
            first, second = _parts(known[term])
            keep[first] = keep[second] = True


@kernel
def _rename_parts(joined: Ints, ids: Ids) -> None:
    for index in range(len(joined)):
        first, second = _parts(joined[index])
        joined[index] = keys.joined(joined[index] >> keys.VIEW_SHIFT, ids[first] + 0, ids[second] + 0)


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
