"""Measure tallybayes beside its peers, and print the results as Markdown."""

import argparse
import inspect
import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import markdown, suites
from benchmarks.session import Session

SUITES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


def sections_named(name: str) -> list[Callable[[Session], None]]:
    """The sections of `suite`, or the one called `suite.section`."""
    suite, _, wanted = name.partition(".")
    if suite not in SUITES:
        raise argparse.ArgumentTypeError(f"there is no suite {suite!r}; choose from {', '.join(SUITES)}")
    sections = {section.__name__: section for section in import_module(f"{suites.__name__}.{suite}").SECTIONS}
    if wanted and wanted not in sections:
        raise argparse.ArgumentTypeError(f"{suite} has no section {wanted!r}; choose from {', '.join(sections)}")
    return [sections[wanted]] if wanted else list(sections.values())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds NAME/train.parquet and NAME/test.parquet (see docs/data.md)")
    parser.add_argument(
        "suites", nargs="*", type=sections_named, help=f"{', '.join(SUITES)}, or SUITE.SECTION (default: all)"
    )
    parser.add_argument("--sets", type=lambda names: names.split(","), help="only these data sets, as a,b")
    parser.add_argument("--cached-peers", action="store_true", help="reuse the peers' results from an earlier run")
    parser.add_argument("--megabytes", type=int, default=1000, help="size of the generated CSV (default: 1000)")
    arguments = parser.parse_intermixed_args()
    if not arguments.folder.is_dir():
        parser.error(f"there is no folder {arguments.folder}; docs/data.md says how to make one")
    for name in arguments.sets or []:
        if not (arguments.folder / name).is_dir():
            parser.error(f"--sets names {name!r}, which is not in {arguments.folder}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    markdown.machine()
    for sections in arguments.suites or map(sections_named, SUITES):
        for section in sections:
            title, _, method = (inspect.getdoc(section) or section.__name__).partition("\n\n")
            markdown.paragraph(f"## {title.rstrip('.')}")
            markdown.paragraph(method)
            with TemporaryDirectory(prefix="tallybayes-bench-") as scratch:
                session = Session(
                    folder=arguments.folder.resolve(),
                    scratch=Path(scratch),
                    sets=arguments.sets,
                    cached_peers=arguments.cached_peers,
                    megabytes=arguments.megabytes,
                )
                section(session)
            if session.reused:
                markdown.paragraph("**Peers' figures above come from an earlier run (`--cached-peers`).**")


if __name__ == "__main__":
    main()
