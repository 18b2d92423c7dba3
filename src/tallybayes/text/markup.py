"""Recognising HTML's tags and entities in bytes. Every search stops at the next opener, so time stays linear."""

from tallybayes.jit import Bytes, Ints, inlined, step
from tallybayes.text import characters, keys

_SCRIPT, _STYLE, _NBSP = keys.short_key("script"), keys.short_key("style"), keys.short_key("nbsp")
_DOCTYPE, _HREF, _SRC = keys.short_key("doctype"), keys.short_key("href="), keys.short_key("src=")
_DASHES, _SLASHES = keys.short_key("--"), keys.short_key("//")


@inlined
def _is_letter(byte: int) -> bool:
    return 0x61 <= byte | 0x20 <= 0x7A


@inlined
def is_alphanumeric(byte: int) -> bool:
    return _is_letter(byte) or 0x30 <= byte <= 0x39


@step
def _reads(data: Bytes, at: int, end: int, word: int) -> bool:
    """Whether a packed lower-case word starts here, in either case."""
    while word:
        if at >= end or data[at] | 0x20 != word & 0xFF:
            return False
        at += 1
        word >>= 8
    return True


@step
def _named(table: Ints, names: int, name: int) -> int:
    """A name's value in one of the table's sorted lists, or -1."""
    at, stride = names, characters.NAMES >> 1
    while stride:
        if table[at + stride] <= name:
            at += stride
        stride >>= 1
    return table[at + characters.NAMES] if table[at] == name else -1


@step
def entity(data: Bytes, at: int, end: int, table: Ints) -> tuple[int, int]:
    """The code point of the entity at an `&`, and where it ends. A lone `&` is itself."""
    cursor, code = at + 1, 0
    if cursor < end and data[cursor] == 0x23:  # '#'
        base = 16 if cursor + 1 < end and data[cursor + 1] | 0x20 == 0x78 else 10
        cursor += 2 if base == 16 else 1
        while cursor < end and cursor - at < 10 and is_alphanumeric(data[cursor]):
            digit = data[cursor] - 0x30 if data[cursor] <= 0x39 else (data[cursor] | 0x20) - 0x57
            if digit >= base:
                break
            code = code * base + digit
            cursor += 1
    elif _reads(data, cursor, end, _NBSP):  # often written without its semicolon
        return 0x20, cursor + (5 if cursor + 4 < end and data[cursor + 4] == 0x3B else 4)
    else:
        while cursor < end and cursor - at <= 8 and is_alphanumeric(data[cursor]):
            code |= data[cursor] << 8 * (cursor - at - 1)
            cursor += 1
        code = _named(table, characters.ENTITIES, code)
    if code > 0 and cursor < end and data[cursor] == 0x3B:
        return code, cursor + 1
    return 0x26, at + 1


@step
def _comment_end(data: Bytes, at: int, end: int) -> int:
    for cursor in range(at + 2, end - 2):
        if data[cursor] == 0x2D and data[cursor + 1] == 0x2D and data[cursor + 2] == 0x3E:
            return cursor + 3
        if data[cursor] == 0x3C and data[cursor + 1] == 0x21 and _reads(data, cursor + 2, end, _DASHES):
            break
    return -1


@step
def _closing_tag(data: Bytes, at: int, end: int, name: int) -> int:
    """Where the code in a script or a style sheet ends; `at` itself if it is never closed."""
    for cursor in range(at, end - 1):
        if data[cursor] == 0x3C:
            closes = data[cursor + 1] == 0x2F
            if _reads(data, cursor + 1 + closes, end, name):
                return cursor if closes else at
    return at


@step
def tag(data: Bytes, at: int, end: int, table: Ints) -> tuple[int, int]:
    """The kind of character that the tag at a `<` acts as, and where it ends. The kind is -1 if it is no tag."""
    cursor = at + 1
    opener = data[cursor] if cursor < end else 0
    name, kind = 0, characters.SPACE
    if opener == 0x21:  # '!'
        if _reads(data, cursor + 1, end, _DASHES):
            cursor = _comment_end(data, at, end)
            return (characters.INVISIBLE if cursor >= 0 else -1), cursor
        if not _reads(data, cursor + 1, end, _DOCTYPE):
            return -1, at
    else:
        cursor += opener == 0x2F
        first = cursor
        while cursor < end and cursor - first < 11 and (is_alphanumeric(data[cursor]) or data[cursor] == 0x3A):
            if cursor - first < 8:
                name |= (data[cursor] | 0x20) << 8 * (cursor - first)
            cursor += 1
        kind = _named(table, characters.TAGS, name)
        if kind < 0 or cursor >= end or not (data[cursor] <= 0x20 or data[cursor] == 0x3E or data[cursor] == 0x2F):
            return -1, at
    quote, has_words, has_values = 0, False, False
    while cursor < end and data[cursor] != 0x3C and (quote != 0 or data[cursor] != 0x3E):
        byte = data[cursor]
        if byte == quote:
            quote = 0
        elif quote == 0 and (byte == 0x22 or byte == 0x27) and data[cursor - 1] == 0x3D:
            quote = byte
        has_values |= byte == 0x3D
        has_words |= byte > 0x20 and byte != 0x2F
        cursor += 1
    # `a <b and c> d` is a sentence: the attributes of an inline tag, or of <p>, have values.
    is_prose = has_words and not has_values and (kind == characters.INVISIBLE or name == 0x70)
    if cursor >= end or data[cursor] != 0x3E or is_prose:
        return -1, at
    if opener != 0x2F and (name == _SCRIPT or name == _STYLE):
        return kind, _closing_tag(data, cursor + 1, end, name)
    return (characters.LINK if has_values and link_host(data, at, cursor)[0] >= 0 else kind), cursor + 1


@step
def link_host(data: Bytes, at: int, end: int) -> tuple[int, int]:
    """The byte range of the host that a tag's `href` or `src` names, or (-1, -1)."""
    for cursor in range(at, end):
        if data[cursor] <= 0x20 and (_reads(data, cursor + 1, end, _HREF) or _reads(data, cursor + 1, end, _SRC)):
            for slashes in range(cursor, min(cursor + 16, end)):
                if _reads(data, slashes, end, _SLASHES):
                    first = last = slashes + 2
                    while last < end and data[last] > 0x27 and data[last] != 0x2F and data[last] != 0x3F:
                        last += 1
                        if data[last - 1] == 0x40:  # bank.example@win.example leads to win.example
                            first = last
                    last = first
                    while last < end and (is_alphanumeric(data[last]) or data[last] == 0x2D or data[last] == 0x2E):
                        last += 1
                    return (first, last) if last > first else (-1, -1)
    return -1, -1
