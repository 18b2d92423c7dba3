"""Running the stages of the text engine on a run of rows, in buffers that each thread keeps."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib.resources import files
from typing import Any

import numpy as np

from tallybayes.errors import InputError
from tallybayes.jit import Ids, Ints
from tallybayes.text import keys, phrases, repeats, replies, scanner, terms
from tallybayes.text.characters import character_table
from tallybayes.text.options import Text
from tallybayes.text.texts import Texts, as_texts
from tallybayes.text.vocabulary import Vocabulary, grown, spell_out

RUN_BYTES = 1 << 17  # a run's tokens and ids stay in a core's cache
_KEPT_ITEMS = 1 << 24  # buffers that one huge text needed are let go
NO_SOURCES = np.empty((0, 2), np.int32)


class Workspace:
    """One thread's buffers. After each stage, row r's items are at bounds[r]:bounds[r + 1]."""

    def __init__(self) -> None:
        self.bounds: Ints = np.empty(1, np.int64)
        self.tokens: Ints = np.empty((0, 2), np.int64)
        self.spare_tokens: Ints = np.empty((0, 2), np.int64)
        self.spellings: Ints = np.empty(0, np.int64)
        self.wanted: Ints = np.empty(0, np.int64)
        self.chain: Ids = np.empty((0, 2), np.int32)
        self.ids: Ids = np.empty(0, np.int32)
        self.times: Ids = np.empty(0, np.int32)
        self.marks: Ints = np.empty(terms.MARKS_SHAPE, np.int64)
        self.seen: Ids = np.empty(0, np.int32)
        self.heads: Ids = np.zeros(0, np.int32)  # a zero for each term, for whoever leaves them so

    def hold_bytes(self, size: int) -> None:
        self.tokens = grown(self.tokens, 0, scanner.TOKENS_PER_BYTE * size)
        self.spellings = grown(self.spellings, 0, scanner.DRAFT_WORDS + 1 + scanner.SPELLING_WORDS_PER_BYTE * size)

    def hold_terms(self, count: int) -> None:
        if count > len(self.ids):
            self.wanted, self.chain = grown(self.wanted, 0, count), grown(self.chain, 0, count)
            self.ids, self.times = grown(self.ids, 0, count), grown(self.times, 0, count)

    def hold_distinct(self, count: int) -> None:
        self.seen = grown(self.seen, 0, repeats.places_for(count))

    def drop_repeats(self, vocabulary: Vocabulary) -> None:
        self.hold_distinct(min(len(vocabulary), int(self.bounds[-1])))
        repeats.drop_repeats(self.ids, self.bounds, self.seen, self.times)


_idle = threading.local()


@contextmanager
def workspace() -> Iterator[Workspace]:
    """This thread's buffers, kept between calls because fresh pages cost more than short texts do."""
    work = vars(_idle).pop("work", None) or Workspace()
    yield work
    if max(len(work.tokens), len(work.ids)) <= _KEPT_ITEMS:
        _idle.work = work


class Analyzer:
    """What `Text` options mean for the kernels. `rich` adds the views that only the self-tuning model uses."""

    def __init__(self, options: Text, *, rich: bool = False) -> None:
        self.are_tokens = bool(options.tokens)
        self.table = character_table(options.simplify)
        self.style = scanner.READY if options.tokens else scanner.HTML * options.html | scanner.SHAPES * rich
        shortest, longest = options.ngram_range
        self.views = shortest | longest << 4 | terms.RICH * rich | terms.LENGTH * options.length
        self.removed = sum(replies.PARTS[part] for part in options.remove)
        self.keywords = list(options.keywords)
        self.phrases = np.empty((0, 0), np.int64)
        if options.stop_words or options.keywords:
            self.phrases = phrases.phrase_table(self._phrases(options))

    def read(self, values: Any) -> Texts:
        texts = values if isinstance(values, Texts) else as_texts(values)
        if texts.are_tokens not in (None, self.are_tokens):
            wanted = "lists of ready-made tokens" if self.are_tokens else "strings"
            raise InputError(f"This column was set up for {wanted}, but the rows are not. Give {wanted}.")
        return texts

    def scan(self, texts: Texts, work: Workspace) -> None:
        """Leave the rows' tokens in work.tokens."""
        data, spans = texts.data, texts.spans
        if self.removed:
            texts = texts.packed()
            data, spans = texts.data.copy(), texts.spans
            replies.blank_out(data, spans, self.removed)
            data.flags.writeable = False
        work.hold_bytes(int(texts.sizes().sum()))
        work.bounds = np.empty(len(spans) + 1, np.int64)
        scanner.scan(data, spans, self.table, self.style, work.spellings, work.tokens, work.bounds)
        if len(self.phrases):
            kept = grown(work.spare_tokens, 0, 2 * int(work.bounds[-1]))
            phrases.apply_phrases(self.phrases, work.spellings, work.tokens, work.bounds, kept)
            work.tokens, work.spare_tokens = kept, work.tokens

    def terms_bound(self, work: Workspace) -> int:
        return terms.terms_bound(int(work.bounds[-1]), len(work.bounds) - 1, self.views)

    def find_terms(
        self, vocabulary: Vocabulary, work: Workspace, *, learn: bool = False, sources: Ids = NO_SOURCES
    ) -> None:
        """Turn the scanned tokens into work.ids. One thread at a time may learn."""
        bound = self.terms_bound(work)
        work.hold_terms(bound)
        if learn:
            vocabulary.reserve(bound, int(work.spellings[scanner.DRAFT_WORDS]))
        terms.find_terms(
            work.tokens, work.spellings, work.bounds, self.views, *vocabulary.arrays, learn, work.wanted, work.times,
            work.chain, work.marks, work.ids, sources,
        )  # fmt: skip

    def look_up(self, texts: Texts, vocabulary: Vocabulary, work: Workspace) -> None:
        """Leave each row's distinct ids in work.ids, and how often each came in work.times."""
        self.scan(texts, work)
        self.find_terms(vocabulary, work)
        work.drop_repeats(vocabulary)

    def _phrases(self, options: Text) -> list[tuple[list[int], int]]:
        actions = [(keyword, number) for number, keyword in enumerate(self.keywords)]
        actions += [(word, phrases.DROP) for word in stop_list(options.stop_words)]
        plain = Analyzer(Text(simplify=options.simplify, tokens=options.tokens, html=False))
        found = []
        with workspace() as work:
            plain.scan(as_texts([words for words, _ in actions]), work)
            for row, (_, action) in enumerate(actions):
                tokens = work.tokens[work.bounds[row] : work.bounds[row + 1]].tolist()
                marked = [(int(keys.identity(key, work.spellings)), place & scanner.ASIDE) for key, place in tokens]
                found.append(([identity for identity, aside in marked if not aside], action))
                if action == phrases.DROP and len(marked) > 1 and marked[-1][1]:
                    found.append(([marked[-1][0]], action))  # a compound goes with its parts
        return [(tokens, action) for tokens, action in found if tokens]


def stop_list(stop_words: Any) -> list[str]:
    if not isinstance(stop_words, str):
        return list(stop_words or ())
    folder = files("tallybayes.text") / "stop_words"
    languages = ("english", "chinese") if stop_words == "both" else (stop_words,)
    return [word for language in languages for word in (folder / f"{language}.txt").read_text("utf-8").split()]


@lru_cache(maxsize=8)
def _analyzer(options: Text) -> Analyzer:
    return Analyzer(options)


_DEFAULT = Text()


def tokenize(text: str | None, options: Text = _DEFAULT) -> list[str]:
    """The tokens that a model sees in a text. A compound follows its parts.

    >>> tokenize("ＦＲＥＥ iPhone-14，订单号884213907!")
    ['free', 'iphone', '14', 'iphone-14', ',', '订', '单', '号', '<num>', '!']
    """
    analyzer = _analyzer(options)
    with workspace() as work:
        analyzer.scan(analyzer.read([text]), work)
        found = work.tokens[: work.bounds[1], scanner.KEY].tolist()
        spelt = {key: spell_out(key, work.spellings, analyzer.keywords)[0] for key in set(found)}
        return [spelt[key] for key in found]
