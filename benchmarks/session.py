"""What a section is given: the data sets, a scratch folder and the peers' results."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import ROOT, markdown
from benchmarks.data import TEXT_SETS, Corpus, read_corpus

PEER_RESULTS = ROOT / "build" / "peer-results.json"


@dataclass
class Session:
    folder: Path
    scratch: Path
    sets: list[str] | None
    cached_peers: bool
    megabytes: int
    reused: bool = False

    def available(self, names: Iterable[str]) -> Iterator[Path]:
        """The folders of those sets that were asked for and are present."""
        for name in names:
            if self.sets and name not in self.sets:
                markdown.paragraph(f"Skipped `{name}`: not among `--sets`.")
            elif not all((self.folder / name / f"{part}.parquet").is_file() for part in ("train", "test")):
                markdown.paragraph(f"Skipped `{name}`: its train.parquet or test.parquet is absent.")
            else:
                yield self.folder / name

    def corpora(self, names: Iterable[str] = TEXT_SETS) -> Iterator[Corpus]:
        return map(read_corpus, self.available(names))

    def peer(self, key: str, measure: Callable[..., Any], *arguments: Any) -> Any:
        """`measure(*arguments)`, stored as JSON for `--cached-peers`. `key` tells one function's calls apart."""
        key = f"{self.folder} {measure.__module__}.{measure.__name__} {key}"
        stored = json.loads(PEER_RESULTS.read_text()) if PEER_RESULTS.exists() else {}
        if self.cached_peers and key in stored:
            self.reused = True
            return stored[key]
        stored[key] = measure(*arguments)
        PEER_RESULTS.parent.mkdir(exist_ok=True)
        PEER_RESULTS.write_text(json.dumps(stored, indent=1))
        return stored[key]
