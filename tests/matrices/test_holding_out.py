"""The features that tuning sees are the scores of a model that never learnt the row."""

import numpy as np
import pytest
from matrix_samples import counts, model_of
from numpy.testing import assert_allclose

from tallybayes.columns.base import Holdout
from tallybayes.columns.table import MATRIX
from tallybayes.model import Examples


def test_held_out_features_of_a_dense_matrix():
    matrix, labels = counts(rows=15, blanks=0.1)
    model = model_of("dense", tune=False).fit(matrix, labels).model_
    recipe, column = model.weights.recipe, model.tally.columns[MATRIX]
    batch, mix = model.tally.read(Examples(matrix, labels)), column.built_in(recipe)
    features, known = np.zeros((15, 3, len(mix)), np.float32), np.zeros(15)
    column.held_out(batch.data[MATRIX], Holdout(batch.targets, np.arange(16), np.ones(15, bool)), features, 0, known)

    assert known == pytest.approx(1 - np.isnan(matrix).mean(axis=1))
    for row, found in enumerate(features @ mix):
        without = model_of("dense", tune=False).fit(np.delete(matrix, row, axis=0), np.delete(labels, row))
        expected = without.predict_log_proba(matrix[[row]], priors="uniform")[0]

        assert_allclose(found - found[0], expected - expected[0], atol=1e-4)
