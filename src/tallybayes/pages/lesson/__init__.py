"""The page that teaches Naive Bayes by counting ten mails."""

from tallybayes.pages.assemble import assemble_page, read_asset

# The first three serve the rest, which are the figures in the page's order.
_SCRIPTS = (
    "state", "bayes", "widgets",
    "mails", "theorem", "shares", "multiply", "repeat", "smoothing", "playground", "base_rate", "logarithms", "code",
    "contents",
)  # fmt: skip


def lesson_html() -> str:
    """The whole lesson, in English and Chinese, as one page that needs no network."""
    return assemble_page(
        "Naive Bayes, by counting",
        read_asset(__name__, "lesson.html"),
        styles=[read_asset(__name__, "lesson.css")],
        scripts=[read_asset(__name__, f"{name}.js") for name in _SCRIPTS],
    )
