"""`lesson` and `serve`."""

from pathlib import Path
from typing import Any

import click

from tallybayes.cli import console, files, interrupts, options


@click.command()
@click.option("-o", "--output", metavar="FILE", help="Write the page here, and don't open it.")
def lesson(output: str | None) -> None:
    """Open a page that teaches Naive Bayes by counting."""
    import webbrowser

    from tallybayes.atomic import replacing
    from tallybayes.pages.lesson import lesson_html

    path = Path(output or "tallybayes-lesson.html")
    files.check_new_file(str(path), [], ".html")
    with replacing(path) as file:
        file.write(lesson_html().encode())
    console.say(f"Wrote {path}.")
    if output is None:
        webbrowser.open(path.resolve().as_uri())


@options.command()
@options.model_file
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, metavar="N", help="0 takes a free one.  [default: 8000]"
)
@click.option("--workers", type=click.IntRange(1), default=1, metavar="N", help="Processes.  [default: 1]")
@click.option("--allow-host", "allow_hosts", multiple=True, metavar="NAME", help="A DNS name that callers may use.")
@click.option("--access-log", is_flag=True, help="Log each request.")
def serve(model_path: str, **settings: Any) -> None:
    """Serve a model over HTTP, with a page to try it on.

    Learning and forgetting are off unless TALLYBAYES_TOKEN is set.
    """
    from tallybayes import service

    interrupts.end_at_leisure()
    service.serve(model_path, **settings)
