"""`Text`: how a column of text is read, counted and weighed."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any

import numpy as np

from tallybayes import limits
from tallybayes.errors import InputError, listed

COUNTS = ("binary", "raw", "sublinear")
STOP_LISTS = ("english", "chinese", "both")
SELECTIONS = ("frequency", "chi2", "mutual_information")
REMOVABLE = ("headers", "quotes", "signatures")
LONGEST_NGRAM = 5
_HEAVIEST_KEYWORD = 1e6


@dataclass(frozen=True, kw_only=True)
class Text:
    """A column of free text. docs/text.md explains each option.

    ngram_range  : the shortest and longest run of tokens that is a term
    stop_words   : "english", "chinese", "both", or words and phrases of your own
    min_df, max_df : use a term only if it is in at least, or at most, so many rows (int) or that share of them (float)
    max_features : use only so many terms, the best by `select`: "frequency", "chi2" or "mutual_information"
    counts       : "binary", "raw" or "sublinear"; by default binary for "auto" and raw for the textbook variants
    idf          : scale each term by its inverse document frequency
    keywords     : words or phrases, each with a factor for its evidence
    length       : count the text's length as evidence
    remove       : any of "headers", "quotes" and "signatures"
    tokens       : rows are lists of ready-made tokens; by default, whatever the training rows are
    html         : drop tags and decode entities
    simplify     : read traditional Chinese characters as simplified ones
    max_terms    : the vocabulary budget, past which the rarest terms are dropped
    title        : the column's name in explanations
    """

    ngram_range: tuple[int, int] = (1, 2)
    stop_words: str | Iterable[str] | None = None
    min_df: float = 1
    max_df: float = 1.0
    max_features: int | None = None
    select: str = "frequency"
    counts: str | None = None
    idf: bool = False
    keywords: Mapping[str, float] = field(default_factory=dict, hash=False)
    length: bool = False
    remove: str | Iterable[str] = ()
    tokens: bool | None = None
    html: bool = True
    simplify: bool = True
    max_terms: int = limits.TERMS
    title: str | None = None

    def __post_init__(self) -> None:
        # Each value takes one plain form, so that options compare equal and survive JSON.
        for name, value in {
            "ngram_range": _ngram_range(self.ngram_range),
            "stop_words": _stop_words(self.stop_words),
            "min_df": _rows_or_share("min_df", self.min_df),
            "max_df": _rows_or_share("max_df", self.max_df),
            "max_features": None if self.max_features is None else _at_least("max_features", self.max_features, 1),
            "max_terms": _at_least("max_terms", self.max_terms, 100),
            "keywords": _keywords(self.keywords),
            "remove": _removable(self.remove),
            "tokens": None if self.tokens is None else checked_flag("tokens", self.tokens),
            **{name: checked_flag(name, getattr(self, name)) for name in ("idf", "length", "html", "simplify")},
        }.items():
            object.__setattr__(self, name, value)
        _choose("select", self.select, SELECTIONS)
        _choose("counts", self.counts, (None, *COUNTS))
        if not isinstance(self.title, str | None):
            raise InputError(f"title is {self.title!r}. Give a string.")
        if self.keywords and self.ngram_range[0] > 1:
            raise InputError("A keyword is a term of its own, which this ngram_range leaves out. Start the range at 1.")
        if type(self.min_df) is type(self.max_df) and self.min_df > self.max_df:
            raise InputError(f"min_df={self.min_df} is above max_df={self.max_df}, so no term is left. Lower it.")

    def __repr__(self) -> str:
        usual = vars(Text())
        changed = [f"{name}={value!r}" for name, value in vars(self).items() if repr(value) != repr(usual[name])]
        return f"Text({', '.join(changed)})"


def _choose(name: str, value: Any, choices: tuple[str | None, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name} can't be {value!r}. Choose from: {listed(choices)}.")


def checked_flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {value!r}. Give True or False.")
    return bool(value)


def _removable(value: Any) -> tuple[str, ...]:
    parts = (
        [] if value is None else list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    )
    for part in parts:
        _choose("remove", part, REMOVABLE)
    return tuple(sorted(set(parts)))


def _at_least(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} is {value!r}. Give a whole number of at least {least}.")
    return int(value)


def _ngram_range(value: Any) -> tuple[int, int]:
    pair = tuple(value) if isinstance(value, list | tuple) else ()
    if len(pair) != 2 or not all(isinstance(n, Integral) for n in pair) or not 1 <= pair[0] <= pair[1] <= LONGEST_NGRAM:
        raise InputError(
            f"ngram_range is {value!r}. Give (shortest, longest), from 1 to {LONGEST_NGRAM}, as in (1, 2)."
        )
    return int(pair[0]), int(pair[1])


def _stop_words(value: Any) -> str | tuple[str, ...] | None:
    if value is None or isinstance(value, str):
        _choose("stop_words", value, (None, *STOP_LISTS))
        return value
    words = list(value) if isinstance(value, Iterable) else [value]
    if not all(isinstance(word, str) for word in words):
        raise InputError(f"stop_words must be a list of strings, or one of: {listed(STOP_LISTS)}.")
    return tuple(sorted(set(words)))


def _rows_or_share(name: str, value: Any) -> float:
    if isinstance(value, Integral) and 0 <= int(value) <= sys.maxsize:
        return int(value)
    if isinstance(value, Real) and not isinstance(value, Integral) and 0 <= float(value) <= 1:
        return float(value)
    raise InputError(f"{name} is {value!r}. Give a whole number of rows, or a share of them from 0.0 to 1.0.")


def _keywords(value: Any) -> dict[str, float]:
    if not isinstance(value, Mapping):
        raise InputError("keywords must map each word or phrase to its weight, as in {'invoice': 3.0}.")
    for phrase, weight in value.items():
        if not isinstance(phrase, str) or not isinstance(weight, Real) or not 0 <= float(weight) <= _HEAVIEST_KEYWORD:
            raise InputError(
                f"The keyword {phrase!r} has the weight {weight!r}. Give a string and a number from 0 to a million."
            )
    return {phrase: float(value[phrase]) for phrase in sorted(value)}
