"""Results as Markdown, on standard output."""

import os
import platform
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from statistics import fmean

PACKAGES = ("tallybayes", "numba", "numpy", "pyarrow", "scikit-learn", "pandas", "fasttext", "vowpalwabbit", "river")

Results = dict[str, dict[str, float]]  # row, then column


def paragraph(text: str) -> None:
    if text:
        print(text, end="\n\n", flush=True)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine() -> None:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    cpu = next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
    installed = {package.name.lower(): package.version for package in distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    paragraph(f"{cpu}, {cores()} cores, {platform.system()}, Python {platform.python_version()}; {versions}.")


def figure(value: float) -> str:
    """Three significant digits, without an exponent for large values."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def two_places(value: float) -> str:
    return f"{value:.2f}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    paragraph("\n".join(f"| {' | '.join(line)} |" for line in lines))


def results(corner: str, rows: Mapping[str, Mapping[str, float]], show: Callable[[float], str] = figure) -> None:
    """A table whose columns are the first row's keys. No rows, no table."""
    if rows:
        columns = list(next(iter(rows.values())))
        table([corner, *columns], ([name, *(show(row[column]) for column in columns)] for name, row in rows.items()))


def mean_row(rows: Results) -> dict[str, float]:
    return {column: fmean(row[column] for row in rows.values()) for column in next(iter(rows.values()))}


def at_least(what: str, measured: float, target: float) -> list[str]:
    return [what, two_places(measured), f"≥ {target:g}", "met" if measured >= target else "**missed**"]


def at_most(what: str, measured: float, target: float) -> list[str]:
    return [what, two_places(measured), f"≤ {target:g}", "met" if measured <= target else "**missed**"]


def targets(*rows: Sequence[str]) -> None:
    if rows:
        table(["What", "Measured", "Target", "Result"], rows)
