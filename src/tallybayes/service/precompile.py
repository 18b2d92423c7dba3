"""`python -m tallybayes.service.precompile` fills the kernel cache ahead of time, as an image's build does."""

from tallybayes import Category, Date, Number, Text
from tallybayes.model.batch import Examples
from tallybayes.model.model import Model
from tallybayes.model.settings import Settings
from tallybayes.service.warming import warm


def precompile() -> None:
    """Load and warm a small model with every common kind of column."""
    columns = {"text": Text(stop_words="both"), "plain": Text(), "kind": Category(), "size": Number(), "day": Date()}
    rows = [
        {"text": f"word {row} 字", "plain": f"word {row}", "kind": row % 3, "size": row, "day": f"2020-01-{row:02}"}
        for row in range(1, 21)
    ]
    model = Model.fit(Settings(columns=columns), Examples(rows, ["a", "b"] * 10), tune=False)
    warm(Model.from_bytes(model.to_bytes()), learns=True)


if __name__ == "__main__":
    precompile()
