"""The text corpora of docs/data.md, as Python lists."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

TEXT_SETS = (
    "20newsgroups",
    "banking77",
    "chnsenticorp",
    "enron_spam",
    "mr_polarity",
    "sms_spam",
    "thucnews_titles",
    "waimai",
    "zh_news_long",
)
LARGE_SETS = ("20newsgroups", "enron_spam", "zh_news_long")
CHINESE_SETS = ("chnsenticorp", "thucnews_titles", "waimai", "zh_news_long")


@dataclass(frozen=True)
class Rows:
    texts: list[str]
    labels: list[Any]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice) -> "Rows":
        return Rows(self.texts[rows], self.labels[rows])

    def take(self, indices: Any) -> "Rows":
        return Rows([self.texts[i] for i in indices], [self.labels[i] for i in indices])


@dataclass(frozen=True)
class Corpus:
    folder: Path
    name: str
    chinese: bool
    train: Rows
    test: Rows


def read_rows(path: Path) -> Rows:
    table = pq.ParquetFile(path).read()  # read_table imports pandas, which would count in peak memory
    labels = "labels" if "labels" in table.column_names else "label"
    return Rows(table["text"].to_pylist(), table[labels].to_pylist())


def read_corpus(folder: Path) -> Corpus:
    train, test = read_rows(folder / "train.parquet"), read_rows(folder / "test.parquet")
    return Corpus(folder, folder.name, folder.name in CHINESE_SETS, train, test)


def bodies_only(posts: Corpus) -> Corpus:
    """Usenet posts without headers, signatures and quotes."""
    # The rules behind fetch_20newsgroups(remove=...), so that figures compare with published ones.
    from sklearn.datasets import _twenty_newsgroups as rules

    def stripped(rows: Rows) -> Rows:
        texts = map(rules.strip_newsgroup_footer, map(rules.strip_newsgroup_header, rows.texts))
        return Rows(list(map(rules.strip_newsgroup_quoting, texts)), rows.labels)

    return replace(posts, name=f"{posts.name}, bodies only", train=stripped(posts.train), test=stripped(posts.test))
