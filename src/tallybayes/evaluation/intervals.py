"""95% intervals. A row of weight 2 counts as two rows."""

import math

import numpy as np

from tallybayes.jit import Floats

Interval = tuple[float, float]
_Z = 1.959964


def wilson(hits: float, rows: float) -> Interval:
    share, pull = min(hits / rows, 1.0), _Z**2 / rows
    centre, spread = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return max((centre - spread) / (1 + pull), 0.0), min((centre + spread) / (1 + pull), 1.0)


def auc(negatives: Floats, positives: Floats) -> tuple[float, Interval] | None:
    """From the weight of each kind at each score, lowest first. The interval is DeLong's, on the logit scale."""
    no, yes = float(negatives.sum()), float(positives.sum())
    if not (no and yes):
        return None
    beaten = (np.cumsum(negatives) - negatives / 2) / no  # the share of negatives below a positive here
    beating = 1 - (np.cumsum(positives) - positives / 2) / yes
    area = min(float((positives * beaten).sum()) / yes, 1.0)
    if min(no, yes) < 2 or not 1e-12 < area < 1 - 1e-12:  # no spread to measure: as a share of the rarer kind
        return area, wilson(area * min(no, yes), min(no, yes))
    variance = (positives * (beaten - area) ** 2).sum() / yes / (yes - 1)
    variance += (negatives * (beating - area) ** 2).sum() / no / (no - 1)
    factor = math.exp(min(_Z * math.sqrt(variance) / (area * (1 - area)), 50))
    return area, (area / (area + (1 - area) * factor), area / (area + (1 - area) / factor))
