"""Seeded tables for the Spark tests, and the local fit that Spark's must equal."""

import random
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import pyarrow as pa

from tallybayes import NaiveBayes
from tallybayes.model import storage

WORDS = {
    "spam": ["free", "prize", "winner", "中奖", "免费", "发票"],
    "work": ["meeting", "quarterly", "report", "开会", "报告", "明天"],
    "家": ["dinner", "mum", "garden", "晚饭", "回家", "👍🏽"],
}
ANY = [word for words in WORDS.values() for word in words]


def text(chance, labels):
    own = [word for label in labels for word in chance.choices(WORDS[label], k=2)]
    return " ".join([*own, *chance.choices(ANY, k=4), f"w{chance.randrange(300)}"])


def texts(rows=400):
    chance = random.Random(0)
    labels = chance.choices(list(WORDS), k=rows)
    return pa.table(
        {"text": [text(chance, [label]) if row % 50 else None for row, label in enumerate(labels)]} | {"label": labels}
    )


def tagged(rows=300):
    chance = random.Random(1)
    tags = [chance.sample(list(WORDS), chance.randrange(3)) for _ in range(rows)]
    return pa.table({"text": [text(chance, own) for own in tags], "tags": tags})


def mixed(rows=500):
    chance = random.Random(2)
    labels = chance.choices([3, 7], k=rows)

    def cells(make):
        return [make(label) if chance.random() > 0.1 else None for label in labels]

    start = datetime(2024, 1, 1, tzinfo=UTC)
    moments = cells(lambda label: start + timedelta(days=chance.randrange(300), hours=label + chance.randrange(6)))
    return pa.table(
        {
            "note": cells(lambda label: text(chance, ["spam" if label == 3 else "work"])),
            "home.city": cells(lambda label: chance.choice(["北京", "Leeds", "Lima", "Oslo"][: label - 1])),
            "age": cells(lambda label: chance.randrange(18, 60) + label),
            "ratio": cells(lambda label: chance.gauss(label, 4)),
            "price": cells(lambda label: Decimal(chance.randrange(label * 1000)) / 100),
            "member": cells(lambda label: chance.random() < label / 10),
            "born": cells(lambda label: date(1970 + label, 1, 1) + timedelta(days=chance.randrange(5000))),
            "seen": pa.array(moments, pa.timestamp("us", "Asia/Shanghai")),
            "label": labels,
        }
    )


def fit_locally(table, target="label", **options):
    return NaiveBayes(**options).fit(table.drop_columns(target), table[target])


def content(model):
    """The model file's tally, mix and decision."""
    return b"".join(storage.to_parts(replace(model.model_.state, metadata={})))
