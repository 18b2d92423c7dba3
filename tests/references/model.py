"""Counting and scoring texts with dicts and loops, as docs/method.md describes them."""

import math
from collections import Counter, defaultdict

import numpy as np
from references.tokenizer import terms

from tallybayes.columns.text import features

EVERY_ROW = object()  # the further class of a multi-label model
_STRENGTHS = {"binary": lambda times: 1, "raw": lambda times: times, "sublinear": lambda times: 1 + math.log(times)}
_VIEWS = {"token": 0, "length": 0, "pair": 1, "prefix": 2, "shape": 3, "lead": 4, "gap": 5, "longer": 6}


def count(rows, *, rich, counts, **views):
    """{term: {label: [rows, mass]}} from (text, label or labels, weight). A `rich` row is scaled to unit length."""
    cells = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    for text, labels, weight in rows:
        strengths = {term: _STRENGTHS[counts](n) for term, n in Counter(terms(text, rich=rich, **views)).items()}
        length = math.hypot(*strengths.values()) if rich else 1
        for term, strength in strengths.items():
            for label in {*labels, EVERY_ROW} if isinstance(labels, list) else [labels]:
                cells[term][label] += weight, weight * strength / length
    return cells


def auto_evidence(rows, text, classes, mix):
    """A text's evidence for each class. `mix` has each feature's weight times its unit."""
    cells, total_rows = count(rows, rich=True, counts="binary"), sum(weight for *_, weight in rows)
    masses = np.array([sum(own[label][1] for own in cells.values()) for label in classes])
    total = max(masses.sum(), 1e-9)
    ratios = total / len(classes) / (masses + total / max(total_rows, 1) / 2)
    by_group = mix[: features.SIZE_FEATURES].reshape(features.VIEWS, features.BANDS, features.BASES)
    evidence, known, unknown = np.zeros(len(classes)), 0, 0
    for term, times in Counter(terms(text, rich=True)).items():
        known, unknown = known + (term in cells), unknown + times * (term not in cells)
        if term in cells:
            held, mass = np.array([cells[term][label] for label in classes]).T
            z, view = mass * ratios, _VIEWS[term[0]]
            band = sum(held.sum() + 1e-6 >= edge for edge in (1.5, 4.5, 20.5, 150.5))
            purity = 1 + math.log(((z / z.sum()) ** 2).sum()) / math.log(len(classes))
            likelihood = np.log(1 + z / features.ALPHA)
            evidence += by_group[view, band] @ [likelihood, likelihood * purity, z / (z.sum() + features.ALPHA)]
            evidence += features.VIEW_WEIGHTS[view] * mix[features.SIZE_FEATURES + band] * np.log(ratios)
    return evidence / math.sqrt(known + min(unknown, 10 * known + 100) + 10)
