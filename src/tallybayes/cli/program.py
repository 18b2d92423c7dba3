"""The list of commands, and how each one starts and ends."""

import os
import sys
import warnings
from typing import Any

import click

from tallybayes import __version__
from tallybayes.cli import console, deciding, demo, evaluating, inspecting, offering, predicting, training, updating
from tallybayes.cli.interrupts import INTERRUPTED
from tallybayes.errors import DataWarning, InputError

BAD_INPUT, CLOSED_PIPE = 2, 141
_SECTIONS = {
    "Start here": [demo.demo, offering.lesson],
    "Train and use": [training.train, predicting.predict, predicting.explain, offering.serve],
    "Measure": [evaluating.evaluate, evaluating.cross_validate, evaluating.report],
    "Look inside": [inspecting.info, inspecting.terms, inspecting.scorecard],
    "Change a model": [
        updating.learn,
        updating.forget,
        updating.relabel,
        updating.retune,
        deciding.decision,
        updating.merge,
        updating.prune,
    ],
}


class Program(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{command.name:<14}", command.get_short_help_str(80)) for command in commands])

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            stream.reconfigure(errors="replace")  # type: ignore[union-attr]
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("default", DataWarning)
                warnings.showwarning = lambda message, *_, **__: console.note(str(message))
                super().invoke(ctx)
            sys.stdout.flush()
        except KeyboardInterrupt:
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:
            _discard_output()
            ctx.exit(CLOSED_PIPE)
        except InputError as error:
            _fail(ctx, str(error))
        except OSError as error:
            place = f" ({error.filename})" if error.filename else ""
            _fail(ctx, f"{error.strerror or error}{place}. Check the disk's free space and the permissions.")
        except MemoryError:
            _fail(ctx, "There isn't enough memory. Free some, or train with a smaller --max-terms.")


def _fail(ctx: click.Context, message: str) -> None:
    console.say(f"Error: {message}", fg="red")
    try:
        sys.stdout.flush()
    except OSError:
        _discard_output()
    ctx.exit(BAD_INPUT)


def _discard_output() -> None:
    """Python flushes standard output again as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=Program,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, message="tallybayes %(version)s")
def program() -> None:
    """A fast, calibrated and exactly explainable classifier for Chinese and English text and mixed tables.

    \b
      tallybayes train messages.csv --target label -o m.tally
      tallybayes explain m.tally --text "免费中奖啦!"
    """
