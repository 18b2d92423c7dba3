"""Real Chromium for tests. Import both fixtures: `from browser import chromium, visit  # noqa: F401`."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright


class Visitor:
    """Opens pages, and lists every console error, uncaught exception, dialog and request to elsewhere."""

    def __init__(self, chromium):
        self.chromium = chromium
        self.contexts = []
        self.problems = []

    def __call__(self, target, **options):
        """Open a file (a Path) or the test's own server (a URL), which alone may be asked for anything.

        `options` are those of Playwright's `new_context`: locale, viewport, color_scheme and so on.
        """
        url = target.as_uri() if isinstance(target, Path) else target
        home = url if isinstance(target, Path) else "/".join(url.split("/")[:3]) + "/"
        context = self.chromium.new_context(**{"locale": "en-US", "reduced_motion": "reduce", **options})
        self.contexts.append(context)
        context.route(lambda asked: not asked.startswith(home), self._refuse)
        page = context.new_page()
        page.on("console", lambda line: self.problems.append(f"console: {line.text}") if line.type == "error" else None)
        page.on("pageerror", lambda error: self.problems.append(f"exception: {error}"))
        page.on("dialog", self._dismiss)
        page.goto(url)
        return page

    def _refuse(self, route):
        self.problems.append(f"request: {route.request.url}")
        route.abort()

    def _dismiss(self, dialog):
        self.problems.append(f"dialog: {dialog.message}")
        dialog.dismiss()


@pytest.fixture(scope="module")
def chromium():
    # Not per session: Playwright keeps an event loop running, which other modules' asyncio.run would meet.
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    with sync_playwright() as playwright:
        # With none on PATH, Playwright takes its own build, or says how to install it.
        launched = playwright.chromium.launch(executable_path=program)
        yield launched
        launched.close()


@pytest.fixture
def visit(chromium):
    """`page = visit(path_or_url)`. The test fails if `visit.problems` isn't empty when it ends."""
    visitor = Visitor(chromium)
    yield visitor
    for context in visitor.contexts:
        context.close()
    assert visitor.problems == []
