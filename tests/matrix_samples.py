"""Made-up matrices, and a model for each way of reading one."""

import numpy as np
from scipy import sparse

from tallybayes import Matrix, NaiveBayes

TEXTBOOK = ("multinomial", "complement", "bernoulli", "gaussian", "categorical")
FORMS = (*TEXTBOOK, "dense", "sparse")


def model_of(form, **options):
    if form in TEXTBOOK:
        return NaiveBayes(form, **options)
    return NaiveBayes(columns=Matrix(form=form), **options)


def counts(rows=120, width=9, classes=3, seed=0, blanks=0.0):
    """Whole numbers from 0 to 3, about half of them 0, whose rates depend on the class."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    rates = np.random.default_rng(99).uniform(0.1, 0.5, (classes, width))
    matrix = random.binomial(3, rates[labels]).astype(float)
    matrix[random.random(matrix.shape) < blanks] = np.nan
    return matrix, labels


def shuffled_csr(matrix, seed=0):
    """With each row's cells out of order, as vectorizers leave them."""
    rows, random = sparse.csr_array(matrix), np.random.default_rng(seed)
    order = np.lexsort((random.random(rows.nnz), np.repeat(np.arange(len(matrix)), np.diff(rows.indptr))))
    return sparse.csr_array((rows.data[order], rows.indices[order], rows.indptr), shape=rows.shape)
