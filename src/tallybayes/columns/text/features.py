"""What the self-tuning model measures of a term, and the built-in mix of those measures. See docs/method.md.

A term belongs to a group, by its view and by how many rows hold it. With z its mass in a class, scaled as if all
classes were one size, it has three features for that class, each 0 where the class never saw it:

    log(1 + z / alpha)        the multinomial's log likelihood, up to a constant
    that times its purity     1 for a term of one class, 0 for one spread evenly
    z / (sum of z + alpha)    the class's share of the term

A fourth, log(mean class mass / class mass), forgives a small class for not having met the term. A multi-label
model also has features for the slot of all rows, which each label is compared with. The last kind of feature is
the score of a refined model's linear correction.
"""

import math

import numpy as np

from tallybayes.columns.base import ONE, Prior
from tallybayes.intrinsics import quick_log
from tallybayes.jit import Floats, Ints, inlined, step
from tallybayes.text import keys

ALPHA = 0.05
VIEWS, BANDS, BASES = 7, 5, 3
SIZE_FEATURES = VIEWS * BANDS * BASES
CORRECTION = SIZE_FEATURES + BANDS
BACKGROUND_FEATURES = CORRECTION + 1

# The built-in mix was fitted on the training rows of nine corpora, in subsets of 20 to 4,500 rows.
_VIEW_NUMBERS = {keys.PAIR: 1, keys.PREFIX: 2, keys.SHAPE: 3, keys.LEAD: 4, keys.GAP: 5}
_VIEW_OF = tuple(_VIEW_NUMBERS.get(view, 6 if view > keys.PAIR else 0) for view in range(keys.VIEWS))
VIEW_WEIGHTS = (1.0, 0.8, 1.8, 1.9, 0.8, 0.34, 0.31)
#                     rows: 1  2-4  5-20  21-150  more
_BY_BAND = np.array([[0.0, 0.0, 0.0, 0.0, 0.0], [1.3, 1.2, 0.97, 0.9, 1.05], [0.08, 0.3, 1.0, 1.0, 0.6]]).T
_FOR_SIZE = np.array([0.22, 0.29, 0.09, 0.0, -0.12])
# For several labels a row: fitted on Reuters' training rows, and on texts joined from the other corpora's.
_MULTILABEL_BY_BAND = np.array(
    [[0.74, 0, 0.16, 0.1, 0.04], [0.62, 2.8, 2.2, 0.64, 0.11], [2.1, 1.7, 0.73, -0.63, -0.08]]
).T
_MULTILABEL_FOR_SIZE = np.array([0.21, 0.31, 0.24, 0.19, -0.03])
_BACKGROUND = np.array(
    [[1.07, 0.45, 0.1, 0.09, 0.04], [0.79, 0.48, 0.76, 0.08, 0.07], [-0.08, -0.12, -0.1, 0.06, -0.06]]
).T

_BUILT_IN = np.concatenate([np.tile(_BY_BAND.ravel(), VIEWS), _FOR_SIZE, [0.0]])
_MULTILABEL = np.concatenate(
    [np.tile(_MULTILABEL_BY_BAND.ravel(), VIEWS), _MULTILABEL_FOR_SIZE, [0.0], _BACKGROUND.ravel()]
)


def built_in(multilabel: bool) -> Floats:
    return _MULTILABEL if multilabel else _BUILT_IN


def _covariance(multilabel: bool) -> Floats:
    """Groups that share a view, a band or a feature tend to stray from the built-in mix together."""
    mean = built_in(multilabel)

    def together(views: bool, bands: bool, bases: bool) -> Floats:
        sides = zip((views, bands, bases), (VIEWS, BANDS, BASES), strict=True)
        first, second, third = (np.ones((size, size)) if shared else np.eye(size) for shared, size in sides)
        return np.kron(np.kron(first, second), third)

    shape = 0.5 * together(False, False, False) + 0.5 * together(False, True, False)
    shape += together(True, False, False) + 2 * together(True, True, False)
    spread = np.tile([0.12, 0.5, 0.8] if multilabel else [0.12, 0.2, 0.4], VIEWS * BANDS)
    covariance = np.eye(len(mean)) * 0.1**2
    covariance[BACKGROUND_FEATURES:, BACKGROUND_FEATURES:] *= 25
    covariance[CORRECTION, CORRECTION] = 2.0**2
    covariance[:SIZE_FEATURES, :SIZE_FEATURES] = shape * np.outer(spread, spread)
    by_view = np.outer(mean[:SIZE_FEATURES], mean[:SIZE_FEATURES]) * together(False, True, True)
    covariance[:SIZE_FEATURES, :SIZE_FEATURES] += 0.35**2 * by_view
    return covariance + 0.3**2 * np.outer(mean, mean)


def prior(multilabel: bool) -> Prior:
    covariance = _covariance(multilabel)
    return Prior(covariance, np.zeros(len(covariance), bool))


@step
def fill_units(classes: int, mass_per_row: float, columns: int, units: Floats) -> None:
    """Each feature's scale, which lets one built-in mix serve few classes or many, and short texts or long."""
    bits = math.log2(max(classes, 2))
    common = (max(mass_per_row, 1.0) / 10) ** 0.27 / math.sqrt(columns)
    logarithms, shares, sizes = common * bits**0.8, common * bits**-0.3, common * bits**-0.45
    for feature in range(len(units)):
        if feature < SIZE_FEATURES:
            units[feature] = VIEW_WEIGHTS[feature // (BANDS * BASES)] * (shares if feature % BASES == 2 else logarithms)
        else:
            units[feature] = sizes if feature < CORRECTION else logarithms
    units[CORRECTION] = 1.0


@step
def fill_ratios(masses: Ints, classes: int, rows: float, ratios: Floats) -> None:
    """ratios[slot] times a fixed-point mass is z. Half a row keeps the ratio of a tiny class within bounds."""
    total = 0.0
    for slot in range(classes):
        total += masses[slot]
    total = max(total, 1.0)
    for slot in range(len(masses)):
        ratios[slot] = total / classes / (max(masses[slot], 0) + 0.5 * total / max(rows, 1.0)) / ONE


@inlined
def group_of(key: int, count: int) -> tuple[int, int]:
    """The view and the band of a term that rows of total weight `count` hold."""
    rows = (count + ONE // 2) // ONE
    return _VIEW_OF[key >> keys.VIEW_SHIFT], (rows > 1) + (rows > 4) + (rows > 20) + (rows > 150)


@inlined
def purity(total: float, squares: float, classes: int) -> float:
    """One less the collision entropy of a term's z over the classes, as a share of the most it can be."""
    if squares >= total * total:
        return 1.0
    return 1.0 + quick_log(squares / (total * total)) * (1.0 / math.log(classes))


@inlined
def label_purity(mass: int, all_mass: int, alpha: float) -> float:
    """Labels overlap, so each has its own purity: the square of its share of the term's whole mass."""
    return (mass / (all_mass + alpha * ONE)) ** 2


@inlined
def measures(z: float, total: float, pure: float, alpha: float) -> tuple[float, float, float]:
    likelihood = quick_log(1.0 + z * (1.0 / alpha))
    return likelihood, likelihood * pure, z * (1.0 / (total + alpha))


@inlined
def background_measures(z: float, pure: float, alpha: float) -> tuple[float, float, float]:
    likelihood = quick_log(1.0 + z / alpha)
    return likelihood, likelihood * pure, pure
