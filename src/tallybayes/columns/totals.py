"""From the columns' evidence to a row's scores."""

import math

from tallybayes.jit import Floats, kernel


@kernel
def add_up(scores: Floats, known: Floats, baseline: Floats, bias: Floats, bend: Floats) -> float:
    """Turn each row's evidence into baseline + factor * (evidence + known * bias), in place. Returns the last factor.

    bend : (2,); a row's factor is exp(bend[0]) / (1 + z²) ** (bend[1] / 2), where z is how far its best class is above
           the mean of its classes. Zeros leave the evidence as it is
    """
    factor, classes = 1.0, len(baseline)
    for row in range(len(scores)):
        share, best, total = min(known[row], 1.0), -math.inf, 0.0
        for slot in range(classes):
            score = scores[row, slot] = scores[row, slot] + share * bias[slot]
            best, total = max(best, score), total + score
        if bend[0] != 0 or bend[1] != 0:
            factor = math.exp(bend[0] - 0.5 * bend[1] * math.log(1.0 + (best - total / classes) ** 2))
        for slot in range(classes):
            scores[row, slot] = baseline[slot] + factor * scores[row, slot]
    return factor
