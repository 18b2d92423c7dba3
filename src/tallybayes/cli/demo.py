"""`demo`: train, evaluate and explain, and leave nothing behind."""

from importlib.resources import files as package_files
from typing import Any

from tallybayes.cli import files, options, summary, training
from tallybayes.cli.inspecting import show_terms
from tallybayes.cli.predicting import show_explanation


@options.command()
@options.optional_inputs
@options.roles
@options.reading
def demo(data: tuple[str, ...], roles: dict[str, Any], reading: dict[str, Any]) -> None:
    """Train, evaluate and explain, on sample messages or on your own file."""
    model = training.fit(
        files.labelled(data or [str(package_files(__package__) / "demo.csv")], roles, reading), None, {}, {}, {}
    )
    summary.show_model(model.info())
    show_terms(model, list(model.classes.values), 8)
    show_explanation(model.explain("免费中奖啦! Claim your prize"), 5, "en", with_texts=True)
