"""Which class models a matrix, for each variant."""

from importlib import import_module

from tallybayes.columns.matrix.column import MatrixColumn
from tallybayes.columns.matrix.options import Matrix

_HOMES = {
    "multinomial": ("counts", "CountColumn"),
    "complement": ("counts", "CountColumn"),
    "bernoulli": ("counts", "PresenceColumn"),
    "categorical": ("levels", "LevelColumn"),
    "gaussian": ("gaussian", "GaussianColumn"),
    "dense": ("tuned_dense", "TunedDenseColumn"),
    "sparse": ("tuned_sparse", "TunedSparseColumn"),
}


def matrix_column(name: str, options: Matrix, variant: str, n_slots: int) -> MatrixColumn:
    module, column = _HOMES[str(options.form) if variant == "auto" else variant]
    return getattr(import_module(f"{__package__}.{module}"), column)(name, options, variant, n_slots)
