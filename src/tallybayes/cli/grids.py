"""Tables for a terminal."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from tallybayes.cli.console import printable

Cell = Any  # a value, or a value and its Rich style


def show_grid(header: Sequence[str], rows: Iterable[Sequence[Cell]], align: str, *, err: bool = False) -> None:
    """`align` has a `<` or a `>` for each column; its last serves any further ones."""
    from rich.console import Console
    from rich.padding import Padding
    from rich.table import Table
    from rich.text import Text

    def text(cell: Cell) -> Text:
        value, style = cell if isinstance(cell, tuple) else (cell, "")
        return Text(printable(value), style)

    table = Table(box=None, show_header=any(header), header_style="dim", pad_edge=False)
    for name, side in zip(header, align.ljust(len(header), align[-1]), strict=False):
        table.add_column(text(name), justify="left" if side == "<" else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(text, row))
    stream = sys.stderr if err else sys.stdout
    console = Console(file=stream, width=None if stream.isatty() else 100_000, highlight=False)
    with console.capture() as captured:  # Rich would end the program in its own way at a closed pipe
        console.print(Padding(table, (0, 0, 0, 2), expand=False))
    stream.writelines(line.rstrip() + "\n" for line in captured.get().splitlines())
