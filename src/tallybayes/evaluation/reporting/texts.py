"""What a report says of a column of text."""

from collections import Counter, defaultdict
from typing import Any

import numpy as np

from tallybayes.columns.base import ONE
from tallybayes.columns.text.cell import COUNT, SLOT
from tallybayes.columns.text.column import TextColumn
from tallybayes.columns.text.selection import Corpus
from tallybayes.evaluation.reporting.finding import cut
from tallybayes.jit import Flags, Floats, Ints
from tallybayes.model.batch import Batch
from tallybayes.model.labels import Classes
from tallybayes.model.tally import Tally
from tallybayes.text import keys, scanner
from tallybayes.text.analyzer import RUN_BYTES, tokenize, workspace
from tallybayes.text.texts import TOKEN_SEPARATOR, Texts
from tallybayes.text.vocabulary import phrase, spell_out

_SPELT_PER_RUN, _SAMPLES, _SAMPLE_CHARACTERS = 200, 4, 160
_STOP_WORDS, _STOP_SHARE, _STOP_SPREAD = 60, 0.02, 0.03
_PAIRS, _MODIFYING, _LEAST_ROWS, _CELLS = 2_000, 0.01, 10, 1 << 21
_LEAK_ROWS, _LEAK_RECALL, _LEAK_PRECISION = 20, 0.9, 0.98


class Novelty:
    """How many of the scored rows' words the model had never met."""

    def __init__(self) -> None:
        self.words = self.unknown = 0
        self.commonest: Counter[str] = Counter()

    def add(self, tally: Tally, batch: Batch) -> None:
        for column in tally.text_columns():
            if column.options.ngram_range[0] > 1:  # single words aren't counted
                continue
            texts, vocabulary = batch.data[column.name], column.vocabulary
            with workspace() as work:
                for run in texts.runs(RUN_BYTES):
                    column.analyzer.scan(texts[run], work)
                    found = work.tokens[: work.bounds[-1], scanner.KEY]
                    words = found[found >> keys.VIEW_SHIFT <= keys.LONG_WORD]
                    ids = vocabulary.resolve(words, work.spellings, learn=False)
                    unknown = words[column.cells.sizes(len(vocabulary))[ids] == 0]
                    self.words, self.unknown = self.words + len(words), self.unknown + len(unknown)
                    self.commonest.update(
                        spell_out(key, work.spellings, ())[0] for key in unknown[:_SPELT_PER_RUN].tolist()
                    )


def token_counts(column: TextColumn, texts: Texts) -> Ints:
    counts = np.zeros(len(texts), np.int64)
    with workspace() as work:
        for run in texts.runs(RUN_BYTES):
            column.analyzer.scan(texts[run], work)
            counts[run] = np.diff(work.bounds)
    return counts


def lengths(counts: Ints) -> dict[str, Any]:
    """A histogram whose bins grow by about √2."""
    edges = np.unique(np.append(0, np.round(2 ** np.arange(0, np.log2(counts.max() + 1) + 0.6, 0.5))).astype(int))
    rows = np.histogram(counts, edges)[0]
    bins = list(zip(edges.tolist(), (edges[1:] - 1).tolist(), rows.tolist(), strict=False))
    used = np.flatnonzero(rows)
    return {"bins": bins[used[0] : used[-1] + 1], "median": float(np.median(counts)), "longest": int(counts.max())}


def samples(column: TextColumn, texts: Texts) -> list[dict[str, Any]]:
    """The starts of some texts, spread through the rows, beside their tokens."""
    filled, found = np.flatnonzero(texts.sizes()), []
    for row in filled[:: max(len(filled) // _SAMPLES, 1)][:_SAMPLES].tolist():
        text = texts.utf8(row).decode("utf-8", "replace")
        shown = text[:_SAMPLE_CHARACTERS]
        # Markup and removed parts are judged on more than the start.
        tokens = shown.split(TOKEN_SEPARATOR) if column.options.tokens else tokenize(text[:20_000], column.options)
        is_cut = len(text) > len(shown)
        most = sum(total <= _SAMPLE_CHARACTERS * 0.7 for total in np.cumsum([len(token) for token in tokens]))
        shown = shown.replace(TOKEN_SEPARATOR, " ") + "…" * is_cut
        found.append({"text": shown, "tokens": [cut(t) for t in (tokens[: min(most, 48)] if is_cut else tokens)]})
    return found


class Terms:
    """A column's vocabulary, for the two ends of it: terms that tell nothing, and terms that tell too much."""

    def __init__(self, column: TextColumn) -> None:
        self.column, self.corpus = column, Corpus(column.vocabulary, column.cells, column.scorer.recipe)
        self.views = column.vocabulary.views()
        self.rows = self.corpus.rate("frequency")[0]

    def _spelt(self, term: int) -> str:
        return phrase(self.column.vocabulary.tokens(term, self.column.analyzer.keywords))

    def _held(self, terms: Ints) -> Floats:
        """(terms, classes): the rows that hold each."""
        recipe, own = self.corpus.recipe, self.column.cells.listed(terms)
        held = np.zeros((len(terms), len(recipe.rows)))
        held[np.repeat(np.arange(len(terms)), self.corpus.sizes[terms]), own[:, SLOT]] = own[:, COUNT] / ONE
        return held[:, : len(recipe.rows) - recipe.multilabel]

    def _commonest(self, allowed: Flags, most: int) -> Ints:
        terms = np.flatnonzero(allowed & (self.rows >= _LEAST_ROWS))
        return terms[np.argsort(-self.rows[terms], kind="stable")[: min(most, _CELLS // len(self.corpus.recipe.rows))]]

    def _modifiers(self) -> Ints:
        """Words such as "not", which mark no class alone but change what their neighbour marks."""
        pairs = self._commonest(self.views == keys.PAIR, _PAIRS)
        joined, held = self.column.vocabulary.known[pairs], self._held(pairs)
        parts, found = (joined >> keys.ID_BITS & keys.ID_MASK, joined & keys.ID_MASK), []
        for word, neighbour in (parts, parts[::-1]):
            expected = self._held(neighbour) * (self.rows[pairs] / np.maximum(self.rows[neighbour], 1))[:, None]
            surprise = ((held - expected) ** 2 / np.maximum(expected, 1)).sum(axis=1) - 3 * (expected > 0).sum(axis=1)
            is_modified = surprise > _MODIFYING * self.corpus.total_rows * np.sqrt(held.shape[1])
            found.append(word[is_modified & (self.views[neighbour] <= keys.LONG_WORD)])
        return np.concatenate(found)

    def stop_words(self) -> list[tuple[str, float]]:
        """Frequent words whose presence hardly varies with the class, each with its share of the rows."""
        total, is_word = self.corpus.total_rows, self.views <= keys.LONG_WORD
        is_word[self._modifiers()] = False
        words = self._commonest(is_word & (self.rows >= _STOP_SHARE * total), 20 * _STOP_WORDS)
        held, shares = self._held(words), self.rows[words] / total
        sizes = self.corpus.recipe.rows[: held.shape[1]]
        # How far the classes' shares stray from the common one, beyond chance.
        spread = ((held - np.outer(shares, sizes)) ** 2 / sizes).sum(axis=1) - (len(sizes) - 1) * shares * (1 - shares)
        is_even = spread / sizes.sum() <= _STOP_SPREAD * min(np.sqrt(len(sizes) - 1), 5) * shares**2
        found = zip(map(self._spelt, words[is_even].tolist()), shares[is_even].tolist(), strict=True)
        return sorted((word for word in found if word[0].isalpha()), key=lambda word: (-word[1], word[0]))[:_STOP_WORDS]

    def giveaways(self, classes: Classes) -> list[tuple[str, Any, float]]:
        """For each class that has one, a term in nearly all of its rows and in hardly any other, with its share."""
        sizes, found = self.corpus.recipe.rows[: len(classes)], defaultdict(list)
        is_eligible = (sizes >= _LEAK_ROWS) & (sizes <= 0.8 * self.corpus.total_rows)
        least = _LEAK_RECALL * sizes[is_eligible].min(initial=np.inf)
        terms = np.flatnonzero(np.isin(self.views, (keys.WORD, keys.LONG_WORD, keys.PAIR)) & (self.rows >= least))
        listed, owners = self.column.cells.listed(terms), np.repeat(terms, self.corpus.sizes[terms])
        slots, held = listed[:, SLOT], listed[:, COUNT] / ONE
        needed = np.append(np.where(is_eligible, _LEAK_RECALL * sizes, np.inf), np.inf)[slots]
        for cell in np.flatnonzero((held >= needed) & (held >= _LEAK_PRECISION * self.rows[owners])).tolist():
            text = self._spelt(owners[cell])
            found[slots[cell]].append((-held[cell] / sizes[slots[cell]], " " in text, -len(text), text))
        return [(min(own)[-1], classes.values[slot], float(-min(own)[0])) for slot, own in sorted(found.items())]
