"""An explanation as people read it: sentences, a table for a terminal, and HTML for a notebook."""

import math
from html import escape
from typing import TYPE_CHECKING

from tallybayes.columns.base import Evidence
from tallybayes.errors import InputError, listed

if TYPE_CHECKING:
    from tallybayes.model.explanation import Explanation

_WORDS = {
    "en": {
        "head": "{label} ({probability}) rather than {against}",
        "absence": "not {label}",
        "abstained": ", but too unsure to decide",
        "sentence": "{piece}: {factor} times the odds of {label}",
        "quoted": '"{text}"',
        "in": "{piece} in {column}",
        "rest": "{count} more",
        "baseline": "baseline",
        "total": "log odds",
        "unknown": "no evidence: ",
    },
    "zh": {
        "head": "{label}（{probability}），而非{against}",
        "absence": "“无{label}”",
        "abstained": "，但把握不足，不作判定",
        "sentence": "{piece}：使“{label}”的几率变为 {factor} 倍",
        "quoted": "“{text}”",
        "in": "{column}中的{piece}",
        "rest": "其余 {count} 项",
        "baseline": "基准",
        "total": "对数几率",
        "unknown": "无证据：",
    },
}
LANGUAGES = tuple(_WORDS)
_BAR = 16
_SHOWN_CHARACTERS = 5_000
_FOR, _AGAINST = "217,95,2", "27,120,190"  # orange and blue, which colour-blind readers tell apart


def _words(language: str) -> dict[str, str]:
    if language not in _WORDS:
        raise InputError(f"There is no language {language!r}. Choose from: {listed(LANGUAGES)}.")
    return _WORDS[language]


def printable(text: object) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(letter if letter.isprintable() else " " for letter in str(text))


def percentage(probability: float) -> str:
    """Never rounded to a certainty."""
    return ">99.9%" if probability > 0.9995 else "<0.1%" if probability < 0.0005 else f"{probability:.1%}"


def _against(why: "Explanation", language: str) -> str:
    return _words(language)["absence"].format(label=why.label) if why.against is None else str(why.against)


def _piece(why: "Explanation", piece: Evidence, language: str, *, quoted: bool = False) -> str:
    text, words = (language == "zh" and piece.chinese) or piece.text, _words(language)
    if piece.column not in why.texts:
        return text
    text = words["quoted"].format(text=text) if quoted else text
    return text if len(why.titles) == 1 else words["in"].format(piece=text, column=why.titles[piece.column])


def sentence(why: "Explanation", piece: Evidence, language: str) -> str:
    factor = math.exp(min(abs(piece.weight), 20))
    shown = ">1,000,000" if factor > 1e6 else f"{factor:,.{(factor < 1.1) + (factor < 10)}f}"
    label = why.label if piece.weight >= 0 else _against(why, language)
    quoted = _piece(why, piece, language, quoted=True)
    return printable(_words(language)["sentence"].format(piece=quoted, factor=shown, label=label))


def _head(why: "Explanation", language: str) -> str:
    words = _words(language)
    head = words["head"].format(
        label=why.label, probability=percentage(why.probability), against=_against(why, language)
    )
    return head + words["abstained"] * why.abstained


def _lines(why: "Explanation", count: int, language: str) -> list[tuple[float, float, str]]:
    """(weight, the length of its bar from 0 to 1, text). All but the last add up to the last."""
    words, shown, rest = _words(language), why.phrases[:count], why.phrases[count:]
    strongest = max((abs(piece.weight) for piece in shown), default=0.0) or 1.0
    lines = [(piece.weight, abs(piece.weight) / strongest, _piece(why, piece, language)) for piece in shown]
    if rest:
        lines.append((sum(piece.weight for piece in rest), 0.0, words["rest"].format(count=len(rest))))
    return [*lines, (why.baseline, 0.0, words["baseline"]), (why.log_odds, 0.0, words["total"])]


def _unknown(why: "Explanation", language: str) -> list[str]:
    pieces = [_piece(why, piece, language) for piece in why.unknown[:12]] + ["..."] * (len(why.unknown) > 12)
    return [_words(language)["unknown"] + ", ".join(pieces)] if pieces else []


def as_text(why: "Explanation", count: int, language: str) -> str:
    lines = [
        f"{weight:+7.2f}  {('█' if weight > 0 else '░') * round(_BAR * length):<{_BAR}}  {text}"
        for weight, length, text in _lines(why, count, language)
    ]
    return "\n".join(map(printable, [_head(why, language), *lines, *_unknown(why, language)]))


def _shade(weight: float, strength: float) -> str:
    return f"background:rgba({_FOR if weight > 0 else _AGAINST},{0.08 + 0.5 * strength:.2f})"


def _highlighted(why: "Explanation", column: str) -> str:
    text, strongest = why.texts[column][:_SHOWN_CHARACTERS], max((abs(p.weight) for p in why.phrases), default=0) or 1
    places = sorted((span, piece.weight) for piece in why.phrases if piece.column == column for span in piece.spans)
    parts, at = [], 0
    for (start, end), weight in places:
        if at <= start < len(text):
            mark = f'<span title="{weight:+.2f}" style="{_shade(weight, abs(weight) / strongest)}">'
            parts += [escape(text[at:start]), mark, escape(text[start:end]), "</span>"]
            at = end
    return f'<p style="white-space:pre-wrap;line-height:1.7">{"".join(parts)}{escape(text[at:])}</p>'


def as_html(why: "Explanation") -> str:
    rows = "".join(
        f'<tr><td style="text-align:right">{weight:+.2f}</td>'
        f'<td><div style="{_shade(weight, 1)};height:.8em;width:{8 * length:.1f}em"></div></td>'
        f'<td style="text-align:left">{escape(text)}</td></tr>'
        for weight, length, text in _lines(why, 10, "en")
    )
    texts = "".join(_highlighted(why, column) for column in why.texts)
    unknown = "".join(f"<p>{escape(line)}</p>" for line in _unknown(why, "en"))
    # The class keeps a notebook from reading a text's dollar signs as mathematics.
    opening = '<div class="tex2jax_ignore mathjax_ignore">'
    page = f"{opening}<b>{escape(_head(why, 'en'))}</b>{texts}<table>{rows}</table>{unknown}</div>"
    return page.encode("utf-8", "replace").decode()  # a notebook can't save a lone surrogate
