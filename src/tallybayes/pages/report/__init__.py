"""The page that draws a report. `tallybayes.evaluation.reporting.content` makes what it shows."""

from typing import Any

from tallybayes.pages.assemble import assemble_page, read_asset

_KIT = "tallybayes.pages"
_SCRIPTS = ("parts", "charts", "diagnosis", "data", "confusion", "curves", "scorecard", "model", "mistakes", "page")


def report_html(content: dict[str, Any]) -> str:
    return assemble_page(
        " · ".join(filter(None, [content["title"], "tallybayes report"])),
        "<main></main>\n<noscript>This report needs JavaScript. 本报告需要启用 JavaScript。</noscript>",
        styles=[read_asset(_KIT, "evidence.css"), read_asset(__name__, "report.css")],
        scripts=[read_asset(_KIT, "evidence.js"), *(read_asset(__name__, f"{name}.js") for name in _SCRIPTS)],
        data=content,
    )
