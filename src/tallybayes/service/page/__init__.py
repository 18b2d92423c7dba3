"""The front page, where a person tries the model and corrects it."""

from pathlib import Path
from typing import Any

from tallybayes.columns.table import MATRIX
from tallybayes.model.labels import INDICATOR
from tallybayes.model.model import Model
from tallybayes.pages import assemble_page, read_asset
from tallybayes.service.replica import Replica

_KIT = "tallybayes.pages"
_MOST_FIELDS = 1_000
_MOST_CATEGORIES = 2_000  # in all, for the page to suggest any
_LEAST_ROWS = 5  # a rarer category may be somebody's name


def front_page(replica: Replica) -> bytes:
    replica.refresh()
    with replica.busy:
        model = replica.model
        data = {
            "name": Path(replica.path).name,
            "info": model.info(),
            "fields": _fields(model),
            "indicator": model.classes.form == INDICATOR,
            "learns": replica.learns,
            "forgets": model.tally.exact and not model.settings.refine,
        }
    return assemble_page(
        "tallybayes",
        read_asset(__name__, "page.html"),
        styles=[read_asset(_KIT, "evidence.css"), read_asset(__name__, "page.css")],
        scripts=[
            read_asset(_KIT, "evidence.js"),
            *(read_asset(__name__, f"{name}.js") for name in ("service", "fields", "verdict", "teach")),
        ],
        data=data,
        allow={"connect-src": "'self'"},
    ).encode()


def _fields(model: Model) -> list[dict[str, Any]]:
    columns: dict[str, Any] = model.tally.columns
    if (columns[MATRIX].width if MATRIX in columns else len(columns)) > _MOST_FIELDS:
        return []
    if MATRIX in columns:
        names = map(columns[MATRIX].options.name_of, range(columns[MATRIX].width))
        return [{"name": name, "title": name, "kind": "number", "choices": []} for name in names]
    choices = _choices(model)
    return [
        {
            "name": name,
            "title": getattr(column.options, "title", None) or name,
            "kind": column.kind,
            "tokens": bool(getattr(column.options, "tokens", False)),
            "choices": choices.get(name, []),
        }
        for name, column in columns.items()
    ]


def _choices(model: Model) -> dict[str, list[str]]:
    """Each column's common categories, most frequent first."""
    choices: dict[str, list[str]] = {}
    count = sum(column.summary().get("categories", 0) for column in model.tally.columns.values())
    if 0 < count <= _MOST_CATEGORIES and len(model.classes) > 1:
        for line in model.scorecard(model.classes.values[0]).to_pylist():
            if line["kind"] == "category" and line["rows"] >= _LEAST_ROWS:
                choices.setdefault(line["column"], []).append(line["value"])
    return choices
