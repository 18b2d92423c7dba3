"""The tokenizer: UTF-8 to token keys, folding and splitting in one pass. docs/text.md states its rules."""

import numpy as np

from tallybayes.intrinsics import load8, low_bytes, low_zeros, store8, wrapping_sum
from tallybayes.jit import Bytes, Ints, inlined, kernel, step
from tallybayes.text import characters, keys, markup
from tallybayes.text.characters import DIGIT, FILLER, INVISIBLE, LETTER, LINK, MARK, SPACE, UNSPACED

# A token is a row of two words: its key, and its place (end << 32 | start << 4 | role), in bytes from its text's start.
KEY, PLACE = 0, 1
PLAIN, CHARACTER, PADDING = 0, 1, 2  # roles of the tokens that form pairs
ASIDE = 4  # a term that takes no part in pairs: a compound, a link's host, a number's shape
TOKENS_PER_BYTE = 2  # upper bounds, for sizing the outputs
SPELLING_WORDS_PER_BYTE = 3

LONGEST_WORD = 96  # bytes; anything longer is an encoded blob
DRAFT_WORDS = 32  # the spellings begin with room for the word being read

_NUMBER, _BLOB = keys.short_key("<num>"), keys.short_key("<long>")
_ONES = 0x0101010101010101
_CASE_BITS, _LOW_SEVEN = 0x20 * _ONES, 0x7F * _ONES
_TOP_BITS = 0x80 * _ONES - (1 << 64)
_WORD_ENDERS = sum(1 << byte for byte in [*range(0x21), *b'!"(),/:;=>?*'])


@inlined
def place(start: int, end: int, role: int) -> int:
    return end << 32 | start << 4 | role


@inlined
def start_of(place: int) -> int:
    return (place & 0xFFFFFFFF) >> 4


@inlined
def _leading_letters(word: int) -> int:
    """How many of eight bytes, from the first, are ASCII letters."""
    lower = (word | _CASE_BITS) & _LOW_SEVEN
    # No sum carries between bytes. Each byte's top bit says "a or later" in the first, "past z" in the second.
    letters = wrapping_sum(lower, 0x1F * _ONES) & ~wrapping_sum(lower, 0x05 * _ONES) & ~word
    return low_zeros(~letters & _TOP_BITS) >> 3


@inlined
def _is_han(word: int) -> bool:
    """Whether the first character is from U+4E00 to U+9FFF."""
    lead = (word & 0xFF) << 8 | word >> 8 & 0xFF
    return (lead >= 0xE4B8) & (lead <= 0xE9BF)


@inlined
def _is_unattached(word: int) -> bool:
    """Whether the first character is surely no mark: Han, a full stop, or a full-width sign such as the comma."""
    return (word & 0xFF >= 0xE4) & (word & 0xFF <= 0xE9) | (word & 0xFFFF == 0xBCEF) | (word & 0xFFFFFF == 0x8280E3)


@inlined
def _compose_hangul(data: Bytes, code: int, at: int, end: int) -> tuple[int, int]:
    """Join a syllable that is spelt in parts, by Unicode's arithmetic."""
    while at + 2 < end and data[at] == 0xE1:
        part = 0x1000 | (data[at + 1] & 0x3F) << 6 | data[at + 2] & 0x3F
        if 0x1100 <= code <= 0x1112 and 0x1161 <= part <= 0x1175:
            code = 0xAC00 + ((code - 0x1100) * 21 + part - 0x1161) * 28
        elif 0xAC00 <= code <= 0xD7A3 and (code - 0xAC00) % 28 == 0 and 0x11A8 <= part <= 0x11C2:
            code += part - 0x11A7
        else:
            break
        at += 3
    return code, at


@step
def _decode(data: Bytes, at: int, end: int, table: Ints, html: bool) -> tuple[int, int, int]:
    while at < end:
        code, after, entry = data[at] + 0, at + 1, -1
        if code >= 0x80:
            size = 2 + (code >= 0xE0) + (code >= 0xF0)
            if code < 0xC2 or at + size > end:
                return SPACE, at, after
            code &= 0x7F >> size
            for tail in range(1, size):
                code = code << 6 | data[at + tail] & 0x3F
            code, after = _compose_hangul(data, code, at + size, end)
        elif code == 0x26 and html:
            code, after = markup.entity(data, at, end, table)
        elif code == 0x3C and html:
            entry, tag_end = markup.tag(data, at, end, table)
            after = tag_end if entry >= 0 else after
        if entry == -1:
            entry = table[code] if code < characters.CODE_POINTS else (INVISIBLE if code >> 16 == 14 else SPACE)
        if entry != INVISIBLE:
            return entry, at, after
        at = after
    return SPACE, end, end


@inlined
def _read(data: Bytes, at: int, end: int, table: Ints, html: bool) -> tuple[int, int, int]:
    """The next visible character's table entry, start and end. At the end of the text it is a space."""
    if at < end and data[at] < 0x80 and data[at] != 0x26 and data[at] != 0x3C:
        return table[data[at]], at, at + 1
    return _decode(data, at, end, table, html)


@inlined
def _append(draft: Ints, size: int, entry: int) -> int:
    if size <= 2 * LONGEST_WORD:
        store8(draft, size, entry >> 8)
    return size + (entry >> 4 & 7)


@step
def _drafted_key(spellings: Ints, start: int, end: int) -> int:
    """The key of the draft's bytes start:end. spellings[DRAFT_WORDS] is where the next entry goes."""
    if end - start < 8:
        return low_bytes(load8(spellings, start), end - start)
    if end - start > LONGEST_WORD:
        return _BLOB
    at = spellings[DRAFT_WORDS]
    spellings[DRAFT_WORDS] += keys.SPELLING_HEAD + (end - start + 7 >> 3)
    return keys.spell(spellings, start, end - start, spellings, at)


@inlined
def _emit(tokens: Ints, count: int, key: int, where: int) -> int:
    tokens[np.uint64(count), KEY] = key
    tokens[np.uint64(count), PLACE] = where
    return count + 1


@step
def _digits_ahead(data: Bytes, at: int, end: int, table: Ints, html: bool) -> int:
    """How many digits come next, counting up to four."""
    for count in range(4):
        entry, _, at = _read(data, at, end, table, html)
        if entry & 15 != DIGIT:
            return count
    return 4


@step
def _scan_word(
    data: Bytes, at: int, origin: int, end: int, table: Ints, html: bool, shapes: bool, spellings: Ints, tokens: Ints,
    count: int,
) -> tuple[int, int]:  # fmt: skip
    """Emit the word that starts here; for a compound, each part and then the whole. Returns (position, count)."""
    whole_start, parts, size, is_whole = at, 0, 0, True
    while True:
        part_start, first, last_kind = at, size, SPACE
        digits, run, longest_run, group = 0, 0, 0, 0
        has_letters, has_point, joiner, resume = False, False, 0, at
        while True:
            if at + 8 <= end:
                word = load8(data, at)
                letters = _leading_letters(word)
                if letters:
                    if size <= 2 * LONGEST_WORD:
                        store8(spellings, size, word | _CASE_BITS)
                    at, size, last_kind, has_letters, run = at + letters, size + letters, LETTER, True, 0
                    if letters == 8:
                        continue
            entry, _, after = _read(data, at, end, table, html)
            kind, char = entry & 15, entry >> 8
            if kind == DIGIT:
                digits, run, group, last_kind = digits + 1, run + 1, group + 1, DIGIT
                longest_run = max(longest_run, run)
            elif kind == LETTER:
                has_letters, run, last_kind = True, 0, LETTER
            elif kind != MARK:
                if kind == SPACE or kind == UNSPACED:
                    break
                following, resume, beyond = _read(data, after, end, table, html)
                next_kind = following & 15
                continues = next_kind == LETTER or next_kind == DIGIT
                between_digits = last_kind == DIGIT and next_kind == DIGIT
                if char == 0x2C and between_digits and group <= 3 and not has_letters and not has_point:
                    if _digits_ahead(data, after, end, table, html) != 3:
                        break
                    at, group = after, 0  # 1,299 is 1299
                    continue
                if char == 0x2E and between_digits:  # 3.0T
                    has_point, run = True, 0
                elif not (char == 0x27 and last_kind == LETTER and next_kind == LETTER):  # isn't
                    if char == 0x2B and following == entry and last_kind == LETTER:  # C++
                        size, at = _append(spellings, _append(spellings, size, entry), entry), beyond
                    elif (char == 0x25 and last_kind == DIGIT) or (  # 12.5%, C#
                        char == 0x23 and last_kind == LETTER and size - first == 1 and not continues
                    ):
                        size, at = _append(spellings, size, entry), after
                    elif continues and (char == 0x2D or char == 0x2E or char == 0x5F):
                        joiner = entry
                    break
            size, at = _append(spellings, size, entry), after
        is_noise = longest_run >= (8 if has_letters else 5)
        key = _NUMBER if is_noise else _drafted_key(spellings, first, size)
        count = _emit(tokens, count, key, place(part_start - origin, at - origin, PLAIN))
        if shapes and digits:
            shape = keys.SHAPE << keys.VIEW_SHIFT | min(digits, 20) << 2 | has_letters << 1 | has_point
            count = _emit(tokens, count, shape, place(part_start - origin, at - origin, ASIDE))
        parts += 1
        is_whole = is_whole and not is_noise and size <= LONGEST_WORD
        if joiner == 0:
            break
        size, at = (_append(spellings, size, joiner) if is_whole else 0), resume
    if parts > 1 and is_whole:
        count = _emit(tokens, count, _drafted_key(spellings, 0, size), place(whole_start - origin, at - origin, ASIDE))
    return at, count


@inlined
def _set_padding_aside(tokens: Ints, first: int, count: int) -> None:
    """Before a character: one or two signs that pad it from the last one, as in 发*票, don't break their pair."""
    back = count - 1
    while back >= first and back >= count - 2 and tokens[back, PLACE] & 15 == PADDING:
        back -= 1
    if back >= first and tokens[back, PLACE] & 15 == CHARACTER:
        for padding in range(back + 1, count):
            tokens[padding, PLACE] += ASIDE - PADDING


@inlined
def _scan_text(
    data: Bytes, origin: int, end: int, table: Ints, html: bool, shapes: bool, spellings: Ints, tokens: Ints, count: int
) -> int:
    at, first = origin, count
    while at < end:
        byte = data[np.uint64(at)]
        if byte <= 0x20:
            at += 1
            continue
        # Two short cuts take most tokens: a short ASCII word, and a Han character with nothing attached.
        if at + 9 <= end:
            word = load8(data, at)
            letters = _leading_letters(word)
            if 0 < letters < 8:
                ender = word >> 8 * letters & 0xFF
                if (ender < 64 and _WORD_ENDERS >> ender & 1) or (ender == 0x2E and data[at + letters + 1] <= 0x20):
                    where = place(at - origin, at - origin + letters, PLAIN)
                    count = _emit(tokens, count, low_bytes(word | _CASE_BITS, letters), where)
                    at += letters + (ender <= 0x20)
                    continue
            elif _is_han(word) and (count == first or tokens[count - 1, PLACE] & 15 != PADDING):
                begin = at
                while _is_han(word) & _is_unattached(word >> 24):
                    entry = table[np.uint64((word & 0x0F) << 12 | (word >> 2) & 0xFC0 | (word >> 16) & 0x3F)]
                    count = _emit(tokens, count, entry >> 8, place(at - origin, at - origin + 3, CHARACTER))
                    at += 3
                    word = load8(data, at) if at + 8 <= end else 0
                if at > begin:
                    continue
        entry, start, at = _read(data, at, end, table, html)
        kind = entry & 15
        if kind == LETTER or kind == DIGIT:
            at, count = _scan_word(data, start, origin, end, table, html, shapes, spellings, tokens, count)
        elif kind == LINK:
            low, high = markup.link_host(data, start, at)
            size = 0
            for cursor in range(low, high):
                size = _append(spellings, size, table[data[cursor]])
            count = _emit(tokens, count, _drafted_key(spellings, 0, size), place(low - origin, high - origin, ASIDE))
        elif kind != SPACE and kind != MARK:
            key, size = low_bytes(entry >> 8, 7), _append(spellings, 0, entry)
            while (
                at < end and (data[at] >= 0xC2 or data[at] == 0x26 or data[at] == 0x3C) and not 0xE4 <= data[at] <= 0xE9
            ):
                entry, _, after = _decode(data, at, end, table, html)
                if entry & 15 != MARK:
                    break
                key, size, at = -1, _append(spellings, size, entry), after
            key = _drafted_key(spellings, 0, size) if key < 0 else key
            if kind == UNSPACED:
                _set_padding_aside(tokens, first, count)
            elif (
                count - first >= 3 and tokens[count - 1, KEY] == tokens[count - 2, KEY] == tokens[count - 3, KEY] == key
            ):
                # A ruled line says no more than its first three signs.
                tokens[count - 1, PLACE] = (at - origin) << 32 | tokens[count - 1, PLACE] & 0xFFFFFFFF
                continue
            role = CHARACTER if kind == UNSPACED else (PADDING if kind == FILLER else PLAIN)
            count = _emit(tokens, count, key, place(start - origin, at - origin, role))
    return count


@inlined
def _split_ready(data: Bytes, origin: int, end: int, spellings: Ints, tokens: Ints, count: int) -> int:
    """Ready-made tokens, which control characters separate, are taken as they are."""
    at = origin
    while at < end:
        start, key, is_blank = at, 0, True
        while at < end and data[at] >= 0x20:
            key |= data[at] << 8 * (at - start & 7)
            is_blank &= data[at] == 0x20
            at += 1
        if not is_blank:
            if at - start >= 8:
                key = keys.spell(data, start, at - start, spellings, spellings[DRAFT_WORDS])
                spellings[DRAFT_WORDS] += keys.spelling_words(spellings, key & keys.PAYLOAD)
            count = _emit(tokens, count, key, place(start - origin, at - origin, PLAIN))
        at += 1
    return count


HTML, SHAPES, READY = 1, 2, 4


@kernel
def scan(data: Bytes, spans: Ints, table: Ints, style: int, spellings: Ints, tokens: Ints, bounds: Ints) -> None:
    """Tokenise the texts data[spans[row, 0]:spans[row, 1]]. A row's tokens are tokens[bounds[row]:bounds[row + 1]].

    style     : HTML, SHAPES and READY, as bits
    spellings : (DRAFT_WORDS + 1 + SPELLING_WORDS_PER_BYTE * bytes,) or more; receives the long tokens
    tokens    : (TOKENS_PER_BYTE * bytes, 2) or more
    """
    spellings[DRAFT_WORDS] = DRAFT_WORDS + 1
    bounds[0] = count = 0
    for row in range(len(spans)):
        start, end = spans[row, 0], spans[row, 1]
        if style & READY:
            count = _split_ready(data, start, end, spellings, tokens, count)
        else:
            html, shapes = style & HTML != 0, style & SHAPES != 0
            count = _scan_text(data, start, end, table, html, shapes, spellings, tokens, count)
        bounds[row + 1] = count
