"""The classifier's state, and all its arithmetic above the columns. Nothing here imports scikit-learn."""

from tallybayes.model.batch import Examples
from tallybayes.model.model import Model
from tallybayes.model.settings import Settings

__all__ = ["Examples", "Model", "Settings"]
