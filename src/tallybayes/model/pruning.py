"""Small models for deployment: the same tally with only the terms that tell the most."""

from dataclasses import replace
from numbers import Integral

import numpy as np

from tallybayes.columns.base import Recipe
from tallybayes.columns.text.expectation import Expectation
from tallybayes.columns.text.selection import Corpus
from tallybayes.errors import InputError, listed
from tallybayes.jit import Flags
from tallybayes.model import storage
from tallybayes.model.mix import BIAS, SCALE, Mix, by_label, trust_in
from tallybayes.model.storage import State
from tallybayes.text import keys
from tallybayes.text.options import SELECTIONS

_TERM_BYTES, _CELL_BYTES = 9, 6
# For each view, how much of a term's merit is its own: the longer ones repeat what their parts say.
_WORTH = np.array(
    [3.0 if view < keys.LEAD else 1.0 if view in (keys.LEAD, keys.PAIR) else 0.4 for view in range(keys.VIEWS)]
)
_TRIES = 12
_REMEMBERED_ROWS = 128
_MOST_SCALE = 4.0  # a handful of terms can't be made to say all that the others did
_MEANS_RESTORED = 0.5  # the means are rough; on held-out training rows of nine corpora, all of it cost accuracy


def _sizes(corpus: Corpus) -> np.ndarray:
    return _TERM_BYTES + _CELL_BYTES * corpus.sizes


class _Amends:
    """Fewer terms give less evidence. The mix makes up for that, so that the probabilities still mean what they say."""

    def __init__(self, state: State, recipe: Recipe) -> None:
        self.before, self.classes, total = state.mix, state.tally.classes, state.tally.total
        self.rows = state.mix.rows or total  # the built-in mix has no rows, and a change to it would have no say
        self.trust, self.columns = trust_in(self.rows, total), []
        for column in state.tally.text_columns():
            in_force = column.built_in(recipe) + self.trust * state.mix.columns.get(column.name, 0.0)
            expectation = Expectation(column, recipe, in_force)
            whole = expectation.of(np.ones(len(column.vocabulary), bool))
            self.columns.append((column.name, in_force, expectation, whole))

    def mix(self, chosen: list[Flags]) -> Mix:
        """For a model that keeps these terms of each text column."""
        columns, by_class = dict(self.before.columns), self.before.by_class(self.classes).copy()
        for (name, in_force, expectation, (whole_lead, whole_means)), kept in zip(self.columns, chosen, strict=True):
            lead, means = expectation.of(kept)
            scale = float(np.clip(whole_lead / lead, 1, _MOST_SCALE)) if lead > 0 else 1.0
            columns[name] = columns.get(name, 0.0) + (scale - 1) * in_force / self.trust
            lost = (whole_means - scale * means) * (1 + self.trust * by_class[SCALE])
            by_class[BIAS] += _MEANS_RESTORED * (lost if self.classes.multilabel else lost - lost.mean()) / self.trust
        return replace(self.before, columns=columns, labels=by_label(self.classes, by_class), rows=self.rows)


def pruned(state: State, recipe: Recipe, max_terms: int | None, max_bytes: int | None, by: str) -> State:
    """With at most `max_terms` in each text column, in a file of at most `max_bytes`."""
    for name, most in {"max_terms": max_terms, "max_bytes": max_bytes}.items():
        if most is not None and (not isinstance(most, Integral) or most < 1):
            raise InputError(f"{name} is {most!r}. Give a whole number above 0.")
    if max_terms is None and max_bytes is None:
        raise InputError("Pruning needs a size. Give max_terms or max_bytes.")
    if by not in SELECTIONS:
        raise InputError(f"Terms can't be ranked by {by!r}. Choose from: {listed(SELECTIONS)}.")
    corpora = [Corpus(column.vocabulary, column.cells, recipe) for column in state.tally.text_columns()]
    if not corpora:
        raise InputError("This model has no text column, so it has no terms to prune. Use it as it is.")
    merits = [corpus.rate(by)[1] for corpus in corpora]
    if max_bytes is not None:  # a term that every class has takes the room of many that one class has
        merits = [
            own * _WORTH[corpus.vocabulary.views()] / _sizes(corpus)
            for own, corpus in zip(merits, corpora, strict=True)
        ]

    amends = _Amends(state, recipe) if state.settings.variant == "auto" else None

    def keeping(terms: int) -> State:
        tally = state.tally.copy()
        tally.ledger.thin(_REMEMBERED_ROWS)
        chosen = [corpus.best(own, corpus.sizes > 0, terms)[0] for corpus, own in zip(corpora, merits, strict=True)]
        for column, own in zip(tally.text_columns(), chosen, strict=True):
            column.keep(own)
        mix = replace(amends.mix(chosen) if amends else state.mix, accuracy=None)
        return State(state.settings, tally, mix, state.decision.unmeasured(), dict(state.metadata))

    terms = min(max_terms or np.inf, max(len(own) for own in merits))
    if max_bytes is None:
        return keeping(int(terms))
    bytes_so_far = [np.cumsum(_sizes(corpus)[np.argsort(-own)]) for own, corpus in zip(merits, corpora, strict=True)]
    terms = min(terms, max(int(np.searchsorted(sizes, max_bytes)) for sizes in bytes_so_far) + 1)
    for attempt in range(_TRIES):
        slim = keeping(max(int(terms), 1))
        size = sum(map(len, storage.to_parts(slim)))
        if size <= max_bytes:
            return slim
        terms *= max_bytes / size * 0.99 ** (attempt + 1) ** 2
    raise InputError(f"Even with its terms pruned, this model takes {size:,} bytes. Allow it more.")
