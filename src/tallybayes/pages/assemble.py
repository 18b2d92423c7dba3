"""One HTML file that holds its own styles, scripts and data, and may load nothing else."""

import base64
import hashlib
import html
import json
import re
from collections.abc import Mapping, Sequence
from importlib.resources import files


def read_asset(package: str, name: str) -> str:
    """The text of a file that ships inside `package`."""
    return files(package).joinpath(name).read_text(encoding="utf-8")


def assemble_page(
    title: str,
    body: str,
    *,
    styles: Sequence[str] = (),
    scripts: Sequence[str] = (),
    data: object = None,
    allow: Mapping[str, str] | None = None,
) -> str:
    """A whole page: the shared header, then `body`.

    title   : plain text
    body    : the page's own HTML, inserted as it is, so never users' text
    styles  : CSS, after base.css
    scripts : JavaScript, run in order after base.js, in one global scope
    data    : JSON values, without NaN or infinity, which scripts read as `kit.data`; users' text goes here
    allow   : sources to add to the Content-Security-Policy, such as {"connect-src": "'self'"}
    """
    css = [_inline(text, r"<(?=/style)", r"\\3C ") for text in (read_asset(__package__, "base.css"), *styles)]
    js = [_inline(text, r"<(?=/script|!--)", r"\\x3C") for text in (read_asset(__package__, "base.js"), *scripts)]
    return "\n".join(
        [
            '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
            f'<meta http-equiv="Content-Security-Policy" content="{html.escape(_policy(css, js, allow or {}))}">',
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            f"<title>{html.escape(title)}</title>",
            '<link rel="icon" href="data:,">',  # or a served page asks for /favicon.ico
            *(f"<style>{text}</style>" for text in css),
            "</head>\n<body>",
            read_asset(__package__, "masthead.html"),
            body,
            f'<script type="application/json" id="page-data">{_embedded_json(data)}</script>',
            *(f"<script>{text}</script>" for text in js),
            "</body>\n</html>\n",
        ]
    )


def _inline(source: str, breakout: str, escape: str) -> str:
    """Source that can't end its own element, with line ends as the browser will hash them."""
    return re.sub(breakout, escape, re.sub(r"\r\n?", "\n", source), flags=re.IGNORECASE)


def _embedded_json(data: object) -> str:
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # A lone surrogate has no UTF-8 form, but its backslash form is valid JSON.
    return text.replace("<", r"\u003c").encode("utf-8", "backslashreplace").decode()


def _policy(styles: Sequence[str], scripts: Sequence[str], allow: Mapping[str, str]) -> str:
    directives = {
        "style-src": [_hash_source(text) for text in styles],
        "script-src": [_hash_source(text) for text in scripts],
        "img-src": ["data:"],
    }
    for name, sources in allow.items():
        directives.setdefault(name, []).append(sources)
    for name in ("default-src", "base-uri", "form-action"):
        directives.setdefault(name, ["'none'"])
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


def _hash_source(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
