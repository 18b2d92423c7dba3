"""The `tallybayes` command. Modules here import the model, Arrow and Rich only inside the commands that use them."""

import gc

from tallybayes.cli.interrupts import end_promptly
from tallybayes.cli.program import program


def main() -> None:
    gc.set_threshold(200_000)  # imports make objects by the hundred thousand, and next to no garbage
    end_promptly()
    try:
        program(prog_name="tallybayes")
    finally:
        gc.freeze()  # nor is any worth collecting on the way out
