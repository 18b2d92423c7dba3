import hashlib

import numpy as np
import pytest


def spelt(text):
    """With a made-up word for each token, since texts that differ only in digits are near copies."""
    digests = (hashlib.sha256(token.encode()).digest()[:6] for token in text.split())
    return " ".join("".join(chr(97 + byte % 26) for byte in digest) for digest in digests)


def make_texts(rows, classes=3, seed=0, signal=0.22):
    """Texts of common words and a few of their class's own, so that some are ambiguous."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows)
    texts = []
    for label in labels:
        words = [
            f"own{label if random.random() < 0.75 else random.integers(classes)}x{random.integers(12)}"
            if random.random() < signal
            else f"w{random.integers(300)}"
            for _ in range(random.integers(6, 16))
        ]
        texts.append(spelt(" ".join(words)))
    return texts, [f"c{label}" for label in labels]


def make_tagged(rows, seed=0):
    random = np.random.default_rng(seed)
    tags = [[f"t{tag}" for tag in range(4) if random.random() < 0.35] for _ in range(rows)]
    texts = [
        " ".join(
            [f"{tag}x{random.integers(6)}" for tag in own for _ in range(2) if random.random() < 0.7]
            + [f"w{word}" for word in random.integers(200, size=6)]
        )
        for own in tags
    ]
    return list(map(spelt, texts)), tags


@pytest.fixture(scope="session")
def texts():
    return make_texts


@pytest.fixture(scope="session")
def tagged():
    return make_tagged


@pytest.fixture(scope="session")
def loans():
    def make(rows, seed=0):
        random = np.random.default_rng(seed)
        months, home = random.integers(6, 60, rows), random.choice(["own", "rent", "free"], rows)
        is_bad = random.random(rows) < 1 / (1 + np.exp(3 - months / 15 - (home == "rent")))
        income = np.where(random.random(rows) < 0.1, np.nan, random.normal(50, 9, rows).round(1))
        table = {"months": months.tolist(), "home": home.tolist(), "income": income.tolist()}
        return table, np.where(is_bad, "bad", "good").tolist()

    return make
