"""Scoring rows that a model has learnt as if it hadn't, by subtracting them a fold at a time. For any variant."""

import numpy as np

from tallybayes.columns.base import Targets
from tallybayes.errors import InputError
from tallybayes.jit import Floats
from tallybayes.model.batch import Batch, slot_map
from tallybayes.model.held_out import HeldOut
from tallybayes.model.storage import State
from tallybayes.model.tally import Tally
from tallybayes.model.trial import FOLDS, plan_trial
from tallybayes.model.weights import Weights


def new_rows(tally: Tally, sample: Batch) -> Batch:
    """For a model that can't leave rows out. New data repeats a few learnt rows by chance, but not a third of them."""
    is_new = tally.ledger.held(sample.signatures()) == 0
    if 1 - is_new.mean() > tally.ledger.total() / tally.total / 3:  # a pruned model remembers only a share
        raise InputError(
            "This model learnt many of these rows, and being refined or pruned it can't leave them out. "
            "Give labelled rows that it hasn't seen."
        )
    return sample[np.flatnonzero(is_new)]


def hold_out(state: State, sample: Batch, threads: int) -> HeldOut:
    """From a sample whose classes are the tally's. Rows that were never learnt are scored as they are."""
    if state.settings.refine or not state.tally.exact:
        sample = new_rows(state.tally, sample)
    trial = plan_trial(state.tally, sample, threads, all_learnt=False)
    batch, learnt, scored = trial.batch, trial.holdout.targets.weights, trial.holdout.scored
    tally = state.tally.copy() if learnt.any() else state.tally
    groups = trial.holdout.groups
    folds = np.repeat(np.arange(len(groups) - 1) % (2 * FOLDS if learnt.any() else 1), np.diff(groups))
    probabilities: Floats = np.zeros((len(batch), len(batch.classes)))
    for fold in np.unique(folds):
        own = np.flatnonzero((folds == fold) & (learnt > 0))
        part, left_out = batch[own], tally.empty()
        part.targets = Targets(part.targets.slots, learnt[own])
        left_out.count(part.under_own_classes(), threads)
        if len(own):
            tally.subtract(left_out)
        rows = np.flatnonzero((folds == fold) & scored)
        if len(tally.classes):
            weights = Weights(state.settings.for_part_of(batch.classes), tally, state.mix)
            scores = np.concatenate(list(weights.blocks(batch[rows].data, len(rows), threads)))
            slots = slot_map(tally.classes, batch.classes)[: len(tally.classes)]
            probabilities[np.ix_(rows, slots)] = weights.probabilities(scores)
        if len(own):
            tally.add(left_out)
    return HeldOut.from_matrix(probabilities[scored], trial.slots, trial.weights)
