"""The rules of docs/text.md as regular expressions and plain loops.

It shares only the table of characters with the kernels. It expects marks to follow a letter, a character, an emoji
or a space, and not a digit or a sign inside a word.
"""

import re
import unicodedata
from dataclasses import dataclass
from html.entities import name2codepoint

from tallybayes.text import characters
from tallybayes.text.characters import DIGIT, FILLER, INVISIBLE, LETTER, LINK, MARK, SPACE, UNSPACED

_ENTITY = re.compile(r"&(?:#([0-9]{1,8});|#[xX]([0-9a-fA-F]{1,7});|(?i:nbsp);?|([A-Za-z0-9]{1,8});)")
_NAMED = name2codepoint | {"apos": ord("'")}
_COMMENT = re.compile(r"<!(?=--)(?:(?!<!--).)*?-->", re.S)
_ATTRIBUTES = r"""((?:(?<==)"[^"<]*"|(?<==)'[^'<]*'|(?<!=)["']|[^<>"'])*)>"""
_TAG = re.compile(r"<(?:!doctype|(/?)([a-z0-9:]{1,11})(?=[\0- >/]))" + _ATTRIBUTES, re.I | re.A)
_HOST = re.compile(r"[\0- ](?=href=|src=).{0,14}?//(?:[^\0-'/?]*@)?([a-z0-9.-]*)", re.I | re.A | re.S)
_HANGUL = re.compile("[\u1100-\u1112][\u1161-\u1175][\u11a8-\u11c2]?|[가-힣][\u11a8-\u11c2]")

# Words are matched in a string with one code for each unit: A for an ASCII letter, L for another, D for a digit.
_PART = re.compile(
    r"A#(?![ALD])"
    r"|(?=[ALD])(?:D{1,3}(?:,DDD(?!D))+)?(?:[ALD]|(?<=D)\.(?=D)|(?<=[AL])'(?=[AL]))*(?:(?<=[AL])\+\+|(?<=D)%)?"
)
_JOINER = re.compile(r"(?<=[ALD])[-._](?=[ALD])")


@dataclass
class Unit:
    """A visible character, folded and with its marks; or a token."""

    text: str
    start: int
    end: int
    kind: int = LETTER
    aside: bool = False  # takes no part in pairs


def look_up(code, simplify=True):
    """A code point's kind and folded form."""
    if code >= characters.CODE_POINTS:
        return INVISIBLE if code >> 16 == 14 else SPACE, ""
    entry = int(characters.character_table(simplify)[code]) % 2**64
    return entry & 15, (entry >> 8).to_bytes(7, "little").rstrip(b"\0").decode()


def _tag_kind(name):
    names, kinds = characters.character_table(True)[characters.TAGS :].reshape(2, -1).tolist()
    return dict(zip(names, kinds, strict=True)).get(int.from_bytes(name[:8].encode(), "little"))


def _markup(text, at):
    """The unit that a tag or a comment here reads as, and where it ends; or None."""
    if comment := _COMMENT.match(text, at):
        return Unit("", at, comment.end(), INVISIBLE), comment.end()
    if not (tag := _TAG.match(text, at)):
        return None
    closes, name, attributes = tag[1], (tag[2] or "").lower(), tag[3]
    kind, end = _tag_kind(name) if name else SPACE, tag.end()
    is_prose = re.search(r"[^\0- /]", attributes) and "=" not in attributes
    if kind is None or (is_prose and (kind == INVISIBLE or name == "p")):
        return None
    if name in ("script", "style") and not closes:
        following = re.compile(f"<(/?){name}", re.I | re.A).search(text, end)
        end = following.start() if following and following[1] else end
    elif (host := _HOST.search(text, at, end - 1)) and host[1]:
        return Unit(host[1].lower(), *host.span(1), LINK), end
    return Unit("", at, end, kind), end


def _character(text, at, html):
    """The code point here, and where it ends."""
    if html and (entity := _ENTITY.match(text, at)):
        decimal, hexadecimal, name = entity.groups()
        code = int(decimal) if decimal else int(hexadecimal, 16) if hexadecimal else _NAMED.get(name) if name else 32
        if code:
            return code, entity.end()
    if (parts := _HANGUL.match(text, at)) and len(syllable := unicodedata.normalize("NFC", parts[0])) == 1:
        return ord(syllable), parts.end()
    return ord(text[at]), at + 1


def _units(text, html, simplify):
    units, at = [], 0
    while at < len(text):
        if html and (found := _markup(text, at)):
            unit, at = found
        else:
            code, end = _character(text, at, html)
            kind, folded = look_up(code, simplify)
            unit, at = Unit(folded, at, end, kind), end
        if unit.kind == MARK and units and units[-1].kind not in (SPACE, LINK):
            units[-1].text, units[-1].end = units[-1].text + unit.text, unit.end
        elif unit.kind not in (INVISIBLE, MARK):
            units.append(unit)
    return units


def _code(unit):
    if unit.kind == LETTER:
        return "A" if len(unit.text.encode()) == 1 else "L"
    return "D" if unit.kind == DIGIT else unit.text if unit.text in list(",.'+%#-_") and unit.kind != LINK else "?"


def _spelt(text):
    return "<long>" if len(text.encode()) > 96 else text


def _word(units, codes, at, shapes):
    """The tokens of the word that starts at this unit, and the unit after it."""
    tokens, whole, is_whole, first = [], "", True, at
    while True:
        end = _PART.match(codes, at).end()
        text = "".join(unit.text for unit in units[at:end]).replace(",", "")
        shape, span = codes[at:end].replace(",", ""), (units[at].start, units[end - 1].end)
        has_letters = "A" in shape or "L" in shape
        is_noise = "D" * (8 if has_letters else 5) in shape
        tokens.append(Unit("<num>" if is_noise else _spelt(text), *span))
        if shapes and "D" in shape:
            kind = " and letters" * has_letters + " with a point" * ("." in shape)
            tokens.append(Unit(f"<{min(shape.count('D'), 20)} digits{kind}>", *span, aside=True))
        whole, is_whole = whole + text, is_whole and not is_noise
        if not _JOINER.match(codes, end):
            break
        whole, at = whole + codes[end], end + 1
    if at > first and is_whole and _spelt(whole) == whole:
        tokens.append(Unit(whole, units[first].start, units[end - 1].end, aside=True))
    return tokens, end


def scan(text, *, html=True, simplify=True, shapes=False):
    """A text's tokens, with their places in it."""
    units = _units(text, html, simplify)
    codes, tokens, at = "".join(map(_code, units)), [], 0
    while at < len(units):
        unit = units[at]
        if unit.kind in (LETTER, DIGIT):
            word, at = _word(units, codes, at, shapes)
            tokens += word
            continue
        at += 1
        if unit.kind == SPACE:
            continue
        unit.text, unit.aside = _spelt(unit.text), unit.kind == LINK
        if unit.kind == UNSPACED:
            for padding in (1, 2):
                if [token.kind for token in tokens[-padding - 1 :]] == [UNSPACED] + [FILLER] * padding:
                    for token in tokens[-padding:]:
                        token.aside = True
        elif unit.kind != LINK and [token.text for token in tokens[-3:]] == [unit.text] * 3:
            tokens[-1].end = unit.end
            continue
        tokens.append(unit)
    for token in tokens:
        token.text = unicodedata.normalize("NFC", token.text)
    return tokens


def terms(text, *, ngram_range=(1, 2), rich=False, length=False):
    """A text's terms, repeats included, each as (view, its tokens as a vocabulary spells them)."""
    tokens = scan(text, shapes=rich)
    if not tokens:
        return []
    words = [token.text for token in tokens if not token.aside]
    chain = ["<start>", *words, "<end>"] if rich else words
    shortest, longest = ngram_range
    is_short = rich and len(words) <= 40
    found = []
    if shortest == 1:
        found += [("shape" if " digits" in token.text else "token", (token.text,)) for token in tokens]
        heads = [unicodedata.normalize("NFD", token.text)[:5] for token in tokens if rich]
        found += [("prefix", (f"{head}…",)) for head in heads if re.fullmatch("[@-~]{5}", head)]
    for size in range(max(shortest, 2), max(longest, 3 if is_short and longest > 1 else 0) + 1):
        view = "pair" if size == 2 else "longer"
        found += [(view, tuple(chain[at : at + size])) for at in range(len(chain) - size + 1)]
    if rich and shortest <= 2 <= longest:
        found += [("lead", ("<start>", "…", word)) for word in words[:12]]
        found += [("gap", (words[at], "…", words[at + 2])) for at in range(len(words) - 2) if is_short]
    if length:
        bits = len(words).bit_length()
        found.append(("length", (f"<{2**bits // 2}-{2**bits - 1} tokens>",)))
    return found
