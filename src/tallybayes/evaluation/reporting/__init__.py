"""The report: a diagnosis of some labelled rows and of a model on them, as one page."""

import os
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any

from tallybayes.atomic import replacing
from tallybayes.errors import InputError, listed
from tallybayes.evaluation.figures import Evaluation
from tallybayes.evaluation.inputs import fitted_model, stream_of
from tallybayes.evaluation.reporting.finding import Finding
from tallybayes.model.wording import LANGUAGES, printable


@dataclass(frozen=True, repr=False)
class Report:
    findings: list[Finding]  # problems first, then notes, then the checks that passed
    evaluation: Evaluation
    content: dict[str, Any]  # all that the page shows

    @cached_property
    def html(self) -> str:
        from tallybayes.pages.report import report_html

        return report_html(self.content)

    def save(self, path: str | os.PathLike[str]) -> None:
        content = self.html.encode("utf-8", "backslashreplace")
        with replacing(path) as file:
            file.write(content)

    def to_dict(self) -> dict[str, Any]:
        """The diagnosis and the figures, for JSON."""
        return {"findings": [finding.to_dict() for finding in self.findings], **self.evaluation.to_dict()}

    def format(self, language: str = "en") -> str:
        """The diagnosis, for a terminal."""
        if language not in LANGUAGES:
            raise InputError(f"There is no language {language!r}. Choose from: {listed(LANGUAGES)}.")
        at = LANGUAGES.index(language)
        lines = [f"- {one.text[at]}{' ' * (1 - at)}{one.remedy[at]}" for one in self.findings if one.level != "fine"]
        return "\n".join(map(printable, [self.content["verdict"][at], self.content["method"][at], *lines]))

    def __repr__(self) -> str:
        return self.format()

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="tallybayes report" sandbox="allow-scripts allow-downloads" srcdoc="{escape(self.html)}" '
            'style="width:100%;height:50rem;border:0"></iframe>'
        )


def report(
    model: Any, rows: Any, labels: Any = None, *, title: str | None = None, folds: int = 5, groups: Any = None,
    in_time_order: bool = False, sample_weight: Any = None,
) -> Report:  # fmt: skip
    """Score a fitted model on these rows; or cross-validate an unfitted one, or None for the defaults.

    rows : with no `labels`, an iterable of `Examples`. Past about 100,000 rows or 48 MB, a sample stands for them.
    """
    from tallybayes.evaluation.reporting.content import gather
    from tallybayes.evaluation.reporting.rows import read_rows
    from tallybayes.evaluation.reporting.study import study

    model = fitted.copy() if (fitted := fitted_model(model)) else model  # trying other alphas weighs it anew
    found = study(model, read_rows(model, stream_of(model, rows, labels, sample_weight, groups)), folds, in_time_order)
    findings, content = gather(found)
    return Report(findings, found.evaluation, {"title": None if title is None else str(title), **content})
