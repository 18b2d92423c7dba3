"""The classes that each tuning row is scored in: the likeliest few, and a draw that stands for all the others.

Raising the drawn classes' scores by the log of how many each stands for keeps the fit consistent (McFadden, 1978).
"""

import math
from dataclasses import dataclass

import numpy as np

from tallybayes.columns.base import Features
from tallybayes.intrinsics import high_bits, scramble
from tallybayes.jit import Floats, Ints, kernel
from tallybayes.model.held_out import HeldOut
from tallybayes.model.layout import Layout
from tallybayes.model.mix import learnt_log_priors
from tallybayes.model.newton import Contests
from tallybayes.model.probabilities import softmax
from tallybayes.model.tally import Tally
from tallybayes.model.trial import Trial

_LIKELIEST, _DRAWN = 5, 2
_UPSETS = 0.02  # the share of rows that drawn classes may win before the rivals are chosen again


@dataclass(slots=True)
class Field:
    contests: Contests
    slots: Ints  # (rows, 1 + rivals): the truth, then its rivals
    raises: Floats  # like `slots`; 0 unless the class was drawn
    weights: Floats

    @classmethod
    def of(cls, tally: Tally, trial: Trial, layout: Layout, mix: Floats, threads: int) -> "Field":
        """With the classes that are likeliest under this mix."""
        shape = len(trial.weights), min(len(tally.classes), _LIKELIEST + _DRAWN) - 1
        contests = Contests(np.empty((*shape, len(mix)), np.float32), np.empty(shape), trial.weights.copy())
        slots, raises = np.empty((shape[0], shape[1] + 1), np.int64), np.zeros((shape[0], shape[1] + 1))
        slots[:, 0], single_mix = trial.slots[:, 0], mix.astype(np.float32)

        def stage(block: slice, features: Features, known: Floats, rows_left: Floats) -> None:
            priors = learnt_log_priors(rows_left, False)
            features[:, :, layout.shift] = known[:, None] * priors
            for slot in range(len(mix) - layout.shift - 1):
                features[:, slot, layout.shift + 1 + slot] = known
            scores = priors + (features.reshape(-1, len(mix)) @ single_mix).reshape(priors.shape)
            own = contests[block]
            _choose(features, priors, scores, block.start, slots[block], raises[block], own.features, own.offsets)
            own.weights *= rows_left[np.arange(len(known)), slots[block, 0]] > 0  # no mix finds an empty class

        trial.map(tally, layout.widths, stage, threads, spare=len(mix) - layout.shift)
        return cls(contests, slots, raises, trial.weights)

    def _scores(self, leads: Floats) -> Floats:
        scores = np.column_stack([np.where(self.contests.weights > 0, 0.0, -50.0), leads])
        return scores + self.raises[:, :1] - self.raises

    def is_fair_to(self, leads: Floats) -> bool:
        """Whether the mix that gave these leads still finds the winners among the classes taken as likeliest."""
        if not self.raises.any():
            return True
        return bool(
            np.take_along_axis(self.raises > 0, self._scores(leads).argmax(axis=1)[:, None], 1).mean() < _UPSETS
        )

    def held_out(self, leads: Floats, shifts: Floats) -> HeldOut:
        """`shifts` turn each class's learnt log prior into the one in force."""
        scores = self._scores(leads) + shifts[self.slots]
        is_right, is_drawn = self.slots == self.slots[:, :1], self.raises > 0
        # A truth that was drawn has met few of its equals, so it never counts as the winner.
        probabilities = softmax(scores + self.raises) * np.exp(-self.raises * is_right)
        return HeldOut(np.where(is_drawn & ~is_right, -1, self.slots), probabilities, is_right, self.weights, ~is_drawn)


@kernel
def _choose(
    features: Features, priors: Floats, scores: Floats, seed: int, slots: Ints, raises: Floats, leads: Features,
    offsets: Floats,
) -> None:  # fmt: skip
    """Fill in each row's rivals, and their features and priors less the truth's. Spoils `scores`."""
    classes, places = scores.shape[1], slots.shape[1]
    likeliest = places if places == classes else _LIKELIEST
    for row in range(len(slots)):
        truth, standing, place = slots[row, 0], scores[row], 1
        for _ in range(likeliest):
            best = 0
            for slot in range(classes):
                best = slot if standing[slot] > standing[best] else best
            standing[best] = -np.inf
            if best != truth and place < places:
                slots[row, place], place = best, place + 1
        lift = math.log(max(classes - likeliest, _DRAWN) / _DRAWN)
        raises[row, 0], standing[truth] = lift * (standing[truth] > -np.inf), -np.inf
        left = classes - place
        for drawn in range(place, places):
            seed = scramble(seed + 1)
            skip = high_bits(seed, 16) % left
            slots[row, drawn] = truth
            for slot in range(classes):
                if standing[slot] > -np.inf:
                    slots[row, drawn], skip = slot, skip - 1
                    if skip < 0:
                        break
            standing[slots[row, drawn]], raises[row, drawn], left = -np.inf, lift, left - 1
        for place in range(1, places):
            rival = slots[row, place]
            offsets[row, place - 1] = priors[row, rival] + raises[row, place] - priors[row, truth] - raises[row, 0]
            for feature in range(features.shape[2]):
                leads[row, place - 1, feature] = features[row, rival, feature] - features[row, truth, feature]
