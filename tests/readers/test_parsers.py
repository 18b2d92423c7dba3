"""Where Arrow parses a block in Python's place, the rows or the error are the same."""

import json
import random

import pytest

from tallybayes import InputError
from tallybayes.readers import fasttext, jsonl, read

VALUES = {
    "text": ["a", "2024-03-15", "中\n文", "", None],
    "whole": [1, -7, None],
    "real": [0.1, 3, 1e-320, None],
    "flag": [True, False],
    "tags": [["a", "b"], [], None],
}
ODD_VALUES = ["\udc00", 2**53 + 1, 2**70, 1.0, True, "1", ["a", None], [1], {"a": 1}, float("inf")]
ODD_LINES = [
    "",
    "null",
    "{}",
    '{"text": "a"} {"text": "b"}',
    '{"text":\n"a"}',
    '{"text": "a", "text": "b"}',
    '{"new": 1}',
    '{"text": "a"}{"text": "b"}\n',
]


def json_line(rng):
    row = {key: rng.choice(values) for key, values in VALUES.items()}
    if rng.random() < 0.03:
        row[rng.choice(list(row))] = rng.choice(ODD_VALUES)
    return rng.choice(ODD_LINES) if rng.random() < 0.02 else json.dumps(row)


def fasttext_line(rng):
    odd = [
        "",
        "no label",
        "__label__a",
        "__label__ a",
        "x __label__b y",
        "__label__a b__label__c",
        "__label__a　__label__b c",
    ]
    if rng.random() < 0.08:
        return rng.choice(odd)
    space = rng.choice([" ", "\t", "  ", "　", "\x1f", "\x85"])
    before, label, after = space * rng.randrange(2), rng.choice(["a", "体育"]), space * rng.randrange(2)
    return f"{before}__label__{label}{space}win{space}中 文{after}"


def outcome(path):
    try:
        return [(batch.schema, row) for batch in read(path) for row in batch.to_pylist()]
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    ("name", "line", "module", "quick_way"),
    [("a.jsonl", json_line, jsonl, "_parsed"), ("a.txt", fasttext_line, fasttext, "_plainly_labelled")],
)
def test_arrow_and_python_agree(save, monkeypatch, name, line, module, quick_way):
    rng, parse, answers = random.Random(0), getattr(module, quick_way), []
    monkeypatch.setattr(jsonl, "_FIRST_LINES", 1)

    def watched(*arguments):
        answers.append(parse(*arguments))
        return answers[-1]

    for _ in range(150):
        monkeypatch.setattr("tallybayes.readers.stream.BATCH_BYTES", rng.choice([200, 10_000]))
        path = save(name, rng.choice(["\n", "\r\n", "\r"]).join(line(rng) for _ in range(12)) + rng.choice(["", "\n"]))
        monkeypatch.setattr(module, quick_way, lambda *_: None)
        expected = outcome(path)
        monkeypatch.setattr(module, quick_way, watched)

        assert outcome(path) == expected
    assert 0.3 < sum(answer is not None for answer in answers) / len(answers) < 1
