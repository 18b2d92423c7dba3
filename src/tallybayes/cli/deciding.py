"""`decision`, and the same flags on `train`: thresholds, costs and abstention."""

from typing import TYPE_CHECKING, Any

import click

from tallybayes.cli import console, files, options, summary
from tallybayes.cli.options import number, numbers_by_name, option
from tallybayes.cli.waiting import progress
from tallybayes.errors import InputError

if TYPE_CHECKING:
    from tallybayes.labelled import Labelled
    from tallybayes.model import Model

flags = options.bundle(
    "rules",
    "Decision (stored in the model)",
    option("--precision", multiple=True, metavar="LABEL=SHARE", help="Choose a threshold for this precision."),
    option("--recall", multiple=True, metavar="LABEL=SHARE", help="Choose a threshold for this recall."),
    option("--threshold", multiple=True, metavar="LABEL=SHARE", help="Give the label from this probability up."),
    option(
        "--cost",
        multiple=True,
        type=(str, str, float),
        metavar="TRUE PREDICTED COST",
        help="The cost of one kind of mistake; others cost 1.",
    ),
    option("--abstain-below", metavar="SHARE", help="Mark the rows whose label is less probable than this."),
)


class Rules:
    """The flags, checked as far as they can be before there is a model."""

    def __init__(self, cost: Any = (), abstain_below: str | None = None, **aims: tuple[str, ...]) -> None:
        from tallybayes.model.decision import checked_share

        self.costs = {(true, predicted): amount for true, predicted, amount in cost}
        self.confidence = None if abstain_below is None else checked_share("--abstain-below", number(abstain_below))
        self.thresholds = [
            (aim, label, checked_share(f"--{aim}", share))
            for aim, values in aims.items()
            for label, share in numbers_by_name(f"--{aim}", values).items()
        ]
        self.needs_rows = any(aim != "threshold" for aim, _, _ in self.thresholds)

    def apply(self, model: "Model", source: "Labelled | None") -> None:
        """Without `source`, a threshold is chosen on the held-out scores of the model's tuning."""
        labels = [label if model.classes.multilabel else None for _, label, _ in self.thresholds]
        if len(set(labels)) < len(labels) or (labels and self.costs):
            raise InputError(
                "A model follows one threshold (one for each label, if it is multi-label), or costs. Give only one."
            )
        for aim, label, share in self.thresholds:
            if aim == "threshold":
                model.set_threshold(label, share)
            elif source is None:
                model.choose_threshold(label, None, **{aim: share})
            else:
                with progress("Sampling", source.sources, then="Scoring") as tracked:
                    model.choose_threshold(label, tracked(source), **{aim: share})
        if self.costs:
            model.set_costs(self.costs)
        if self.confidence is not None:
            model.abstain_below(self.confidence)


@options.command()
@options.model_file
@options.optional_inputs
@click.option("--clear", is_flag=True, help="Go back to the likeliest class, with no abstention.")
@options.jobs
@flags
@options.roles
@options.reading
def decision(
    model_path: str,
    data: tuple[str, ...],
    clear: bool,
    jobs: int | None,
    rules: dict[str, Any],
    roles: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Set or show how probabilities become labels.

    --precision and --recall need labelled DATA. The training rows will do: each is scored as if it were never learnt.
    """
    from tallybayes.model import Model

    wanted = Rules(**rules)
    if wanted.needs_rows != bool(data):
        raise InputError(
            "--precision and --recall need labelled rows, and nothing else here does. Give both or neither."
        )
    if rules or clear:
        with Model.updating(model_path, jobs) as model:
            if clear:
                model.clear_decision()
            wanted.apply(model, files.labelled(data, roles, reading, model) if data else None)
    else:
        model = files.load(model_path)
    usual = "each label from its tuned threshold up" if model.classes.multilabel else "the likeliest class"
    for line in [*summary.decision_lines(model.info())] or [f"The model predicts {usual}, and never abstains."]:
        console.show(line)
