"""A model of one text column, predicting and learning one short text with next to no Python in between."""

import math

import numpy as np

from tallybayes import limits
from tallybayes.columns.base import ONE
from tallybayes.columns.hashing import combined
from tallybayes.columns.text import cell, single, weights
from tallybayes.columns.text.column import TextColumn
from tallybayes.columns.text.single import SingleScorer
from tallybayes.jit import Floats, Ints, kernel
from tallybayes.model.mix import BIAS, Mix, built_in_bend, text_prior_shift, trust_in
from tallybayes.model.weights import Weights

LONGEST = single.LONGEST_BYTES // 4  # characters


@kernel
def _reweigh(
    slot: int, rows: Ints, tuned_rows: float, prior_shift: float, by_class: Floats, mixes: Floats, masses: Ints,
    used: Ints, setup: Floats, by_slot: Floats, units: Floats, line: Floats, bends: Floats, bend: Floats,
    digest: Ints, labels: Ints,
) -> int:  # fmt: skip
    """Count one more row in a slot, and do what `Weights` would then do, for priors that are learnt.

    by_class : (2, slots); the tuned biases, and scratch
    mixes    : (3, features); the built-in mix, the tuned one's distance from it, and scratch
    bends    : the tuned bend's distance from the built-in one; empty if there is no bend
    Returns the row's signature, from its digest and the labels' hashes.
    """
    rows[slot] += ONE
    signature = combined(digest[0], labels[slot])
    total = 0.0
    for slot in range(len(rows)):
        by_class[1, slot] = rows[slot] / ONE
        total += by_class[1, slot]
    trust = trust_in(tuned_rows, total)
    shift, log_total = (text_prior_shift(total) + trust * prior_shift) * (mixes.shape[1] > 0), math.log(total)
    for slot in range(len(rows)):
        log_rows = math.log(by_class[1, slot])
        line[single.BASELINE, slot] = log_rows - log_total
        line[single.BIAS, slot] = trust * by_class[0, slot] + shift * log_rows
    for part in range(len(bends)):
        bend[part] = built_in_bend(total, len(rows))[part] + trust * bends[part]
    for feature in range(mixes.shape[1]):
        mixes[2, feature] = mixes[0, feature] + trust * mixes[1, feature]
    weights.prepare(by_class[1], masses, used[cell.TERMS], mixes[2], setup, by_slot, units)
    return signature


class Quick:
    """Good until the model is weighed or changed by any other way."""

    def __init__(self, weighed: Weights, mix: Mix, column: TextColumn, scorer: SingleScorer) -> None:
        self.tally, self.column, self.classes = weighed.tally, column, weighed.classes
        self.first_weights = weighed  # for turning scores into verdicts, which learning doesn't change
        self.labels, self.read, self.packed = self.classes.values, scorer.read, scorer.packed
        scorer.line[single.BASELINE], scorer.line[single.BIAS] = weighed.baseline, weighed.bias
        scorer.bend[:] = weighed.bend
        self.scores = scorer.line[single.TOTAL :]
        settings, own = weighed.settings, column.scorer
        self.can_learn = (
            settings.variant in ("auto", "multinomial")
            and settings.priors in (None, "learnt")
            and not (settings.class_weight or own.needs_corpus or self.tally.total > limits.TOTAL_WEIGHT / 2)
        )
        mixes = np.zeros((3, own.units.shape[1]))
        if settings.variant == "auto":
            mixes[0], mixes[1] = column.built_in(weighed.recipe), mix.columns.get(column.name, 0.0)
        self._state = (
            self.tally.rows, float(mix.rows), float(mix.prior_shift), mix.by_class(self.classes)[[BIAS, BIAS]], mixes,
            column.cells.masses, column.cells.used, own.setup, own.by_slot, own.units, scorer.line,
            np.array(mix.bend if weighed.bends else (), float), scorer.bend, scorer.digest, self.classes.hashes,
        )  # fmt: skip

    @classmethod
    def of(cls, weighed: Weights, mix: Mix) -> "Quick | None":
        texts = weighed.tally.text_columns()
        if len(texts) != 1 or len(weighed.tally.columns) != 1 or weighed.classes.multilabel:
            return None
        scorer = texts[0].single()
        return cls(weighed, mix, texts[0], scorer) if scorer else None

    def learn(self, text: str, label: object) -> bool:
        """False, with nothing counted, if the general way is needed."""
        slot = self.classes.index.get(label) if type(label) is type(self.labels[0]) else None
        if slot is None or not self.can_learn:
            return False
        utf8 = text.encode("utf-8", "surrogatepass")
        if self.read(utf8, self.packed, slot) == single.NO_ROOM:
            self.column.make_room(len(utf8))
            return False
        self.tally.ledger.note_one(_reweigh(slot, *self._state))
        return True
