from datetime import datetime, timedelta

import numpy as np
import pytest

NOTES = ["paid on time", "按时还款", "late twice this year", "逾期两次", "new customer"]


class Loans:
    """Made-up rows of every kind, as dicts, with blanks."""

    def __init__(self, size, seed=0, classes=3):
        random = np.random.default_rng(seed)
        self.codes = random.integers(classes, size=size)
        self.labels = [f"class {code}" for code in self.codes]
        self.tags = [[label] * (row % 7 > 0) + ["odd"] * (row % 2) for row, label in enumerate(self.labels)]
        self.rows = []
        for code in self.codes.tolist():
            row = {
                "amount": float(random.lognormal(code / 2)),
                "months": int(random.poisson(6 + 2 * code)),
                "home": ["rent", "own", "免费", "other"][(code + int(random.geometric(0.5))) % 4],
                "phone": bool(random.random() < 0.3 + code / 5),
                "opened": datetime(2020, 1, 1) + timedelta(hours=int(random.integers(9000 + 3000 * code))),
                "note": f"{NOTES[(code + int(random.integers(3))) % 5]} {random.integers(500)}",
            }
            blanks = {"amount": 0.05 + code / 5, "home": 0.05, "opened": 0.05}
            self.rows.append({name: None if random.random() < blanks.get(name, 0) else v for name, v in row.items()})

    def only(self, names):
        return [{name: row[name] for name in names} for row in self.rows]


@pytest.fixture(scope="session")
def make_loans():
    return Loans


@pytest.fixture(scope="session")
def loans():
    return Loans(400)


@pytest.fixture(scope="session")
def fresh():
    """Rows that no model learns, with values that none has met."""
    rows = Loans(25, seed=9).rows
    return [*rows, rows[0] | {"home": "boat", "amount": 1e30, "months": 0}, dict.fromkeys(rows[0])]
