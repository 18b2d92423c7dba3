"""Fuzz the text kernels, the model loader or the readers, with every array access checked.

    nice python scripts/fuzz.py text|loader|readers [--seconds 600] [--seed 0]

Bad input may raise InputError and nothing else. Each distinct failure is printed once with its seed;
`--seed N --seconds 0` runs that case alone. The first run compiles the checked kernels.
"""

import os

os.environ["NUMBA_BOUNDSCHECK"] = "1"

import argparse
import copy
import csv
import faulthandler
import gzip
import io
import itertools
import json
import random
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import scipy.sparse

from tallybayes import InputError, NaiveBayes, Text, readers
from tallybayes.model import Model, file
from tallybayes.text.analyzer import Analyzer, Workspace
from tallybayes.text.texts import Texts
from tallybayes.text.vocabulary import Vocabulary

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from corpora import LABELS, MAIL_LABELS, MAIL_TEXTS, PIECES, draw_text

SPLINTERS = [piece.encode("utf-8", "surrogatepass") for piece in PIECES]
SPLINTERS += [text.encode() for text in ("1-1", "ﬄ", "ᾯ", "\n> ", "\n-- \n", "a: b\n\n", " wrote:\n", "\x1f")]


def mutated(rng, content, splinters=SPLINTERS, most=6):
    content = bytearray(content)
    for _ in range(rng.randrange(most + 1)):
        start = rng.randint(0, len(content))
        end = start + rng.choice([0, 0, 1, 2, 9, 100])
        repeated = bytes(content[start:end]) * rng.choice([2, 3, 70])
        content[start:end] = rng.choice([b"", rng.randbytes(1), repeated, *rng.choices(splinters, k=3)])
    return bytes(content)


# The text engine


def draw_options(rng):
    shortest = rng.choice([1, 1, 1, 2, 3])
    return Text(
        ngram_range=(shortest, rng.choice([shortest, max(shortest, 2), 5])),
        stop_words=rng.choice([None, None, None, [draw_text(rng, 2) for _ in range(5)]]),
        keywords={draw_text(rng, 2): rng.randrange(3) for _ in range(rng.choice([0, 0, 0, 4]) * (shortest == 1))},
        remove=rng.sample(["headers", "quotes", "signatures"], rng.choice([0, 0, 0, 1, 3])),
        max_features=rng.choice([None, None, None, 10]),
        max_terms=rng.choice([300, 10**6, 10**6]),
        length=rng.random() < 0.3,
        html=rng.random() < 0.8,
        tokens=rng.random() < 0.1,
    )


def draw_bytes(rng):
    if rng.random() < 0.2:  # the densest texts are those that could outgrow a buffer
        return b"".join(rng.choices(SPLINTERS, k=rng.randint(1, 2))) * rng.randrange(200)
    return mutated(rng, b"".join(rng.choices(SPLINTERS, k=rng.randrange(12))))


def fuzz_stages(rng):
    """Any bytes, in buffers of just the promised size, read the same alone as beside other rows."""
    analyzer, vocabulary = Analyzer(draw_options(rng), rich=rng.random() < 0.5), Vocabulary()

    def terms_of(rows):
        ends, work = np.cumsum([0, *map(len, rows)]), Workspace()
        analyzer.scan(Texts(np.frombuffer(b"".join(rows), np.uint8), np.column_stack([ends[:-1], ends[1:]])), work)
        analyzer.find_terms(vocabulary, work, learn=True)
        work.drop_repeats(vocabulary)
        return [work.ids[start:end].tolist() for start, end in itertools.pairwise(work.bounds)]

    rows = [draw_bytes(rng) for _ in range(40)]
    assert [terms_of([row])[0] for row in rows] == terms_of(rows)


def fuzz_changes(rng):
    """After any run of changes, a model scores as its saved copy does, by every path."""
    variant = rng.choice(["auto", "auto", "auto", "multinomial", "complement", "bernoulli"])
    options, multilabel = draw_options(rng), variant != "bernoulli" and rng.random() < 0.2
    classes = rng.choice([LABELS, [f"c{number}" for number in range(30)]])

    def draw_row():
        text = draw_bytes(rng).decode("utf-8", "surrogateescape")
        label = rng.sample(classes, rng.randint(1, 3)) if multilabel else rng.choice(classes)
        return text.split(" ") if options.tokens else text, label

    held = [draw_row() for _ in range(rng.randint(1, 30))]
    refine = variant == "auto" and rng.random() < 0.25
    model = NaiveBayes(variant, columns=options, refine=refine).fit(*map(list, zip(*held, strict=True)))
    for _ in range(40):
        (text, label), step = draw_row(), rng.random()
        if step < 0.7:
            model.learn_one(text, label) if step < 0.6 else model.partial_fit([text], [label])
            held.append((text, label))
        elif step < 0.85 and len(held) > 1 and model.info()["exact"] and not refine:
            model.forget(*([part] for part in held.pop(rng.randrange(len(held)))))
        elif step > 0.98:
            model = model.prune(max_terms=50) if refine or step > 0.99 else model.merge(model)
        found = model.model_.decide_one(text, probabilities=True).probabilities
        if rng.random() < 0.2:
            np.testing.assert_allclose(
                found, Model.from_bytes(model.model_.to_bytes()).probabilities([text]), atol=1e-9
            )
            why = model.explain(text)
            assert abs(why.baseline + sum(piece.weight for piece in why.evidence) - why.log_odds) < 1e-6
            repr(why), why._repr_html_(), model.top_terms(why.label, 3)


def fuzz_text(rng):
    (fuzz_stages if rng.random() < 0.8 else fuzz_changes)(rng)


# The model loader

ODD_VALUES = [None, True, -1, 0, 1, 2, 10**6, 2**63, 10**400, -0.5, 1e300, "", "a", "auto", "int", "lists", "indicator"]
ODD_VALUES += [[], [1], [[]], ["a", "a"], [[1, 2, 3]], {}, {"a": 1}, {"by_label": [["a", 1]]}]
ODD_NUMBERS = [0, 1, -1, 2, 7, 255, 2**24, 2**31, 2**32, 2**58, 2**62, 2**63 - 1, -(2**63)]


@cache
def specimens():
    """For each kind of model: its description and arrays, and rows with labels that it has learnt."""
    rng = np.random.default_rng(0)
    table = [
        {"body": text, "city": "京沪深"[row % 3], "age": row * 1.5, "day": f"2024-01-{row + 1:02}"}
        for row, text in enumerate(MAIL_TEXTS)
    ]
    kinds = {"body": "text", "city": "category", "age": "number", "day": "date"}
    counts, lists = rng.poisson(1, (10, 4)), [[label, "x"][: row % 3] for row, label in enumerate(MAIL_LABELS)]
    selecting = Text(keywords={"cash": 2}, max_features=30, length=True)
    cases = [
        ({}, MAIL_TEXTS, MAIL_LABELS),
        ({}, MAIL_TEXTS, lists),
        ({}, MAIL_TEXTS, np.eye(10, 3, dtype=int)),
        ({"refine": True}, MAIL_TEXTS, MAIL_LABELS),
        ({"variant": "complement", "columns": selecting, "priors": [0.5, 0.5]}, MAIL_TEXTS, MAIL_LABELS),
        ({"variant": "bernoulli"}, MAIL_TEXTS, MAIL_LABELS),
        ({"columns": kinds}, table, MAIL_LABELS),
        ({"columns": kinds}, table, lists),
        ({"variant": "gaussian", "columns": ["age"]}, table, MAIL_LABELS),
        ({"variant": "categorical", "columns": ["city"]}, table, MAIL_LABELS),
        ({}, scipy.sparse.csr_array(counts), MAIL_LABELS),
        *[
            ({"variant": v}, counts, MAIL_LABELS)
            for v in ("auto", "multinomial", "bernoulli", "gaussian", "categorical")
        ],
    ]
    found = []
    for options, rows, labels in cases:
        model = NaiveBayes(**options).fit(rows, labels)
        if len(found) % 2:
            model.set_threshold(model.classes_[0], 0.4)
        elif labels is MAIL_LABELS and found:
            model.set_costs([[0, 1], [2, 0]])
        with file.unpacked(model.model_.to_bytes(), "The model") as (description, arrays):
            found.append((description, {name: np.asarray(array) for name, array in arrays.items()}, rows, labels))
    return found


def places_in(value):
    for key, part in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places_in(part)


def mutated_array(rng, array):
    way, array = rng.randrange(12), array.copy()
    if way < 5:
        forms = [array[:-1], array[:0], array[None], np.concatenate([array, array]), array[::-1]]
        return forms[way]
    if way == 5:
        array = array.astype(rng.choice([float, np.float32, np.int64, np.float16]))
    if array.size:
        at = rng.randrange(array.size)
        if array.dtype.kind == "f":
            array.flat[at] = rng.choice([np.nan, np.inf, -1, 0, 0.5, 1e38])
        else:
            array.flat[at] = rng.choice([rng.choice(ODD_NUMBERS), array.flat[at] ^ np.int64(1 << rng.randrange(63))])
    return array


def fuzz_loader(rng):
    """A file with a valid checksum is refused, or gives a model that can be used."""
    description, arrays, rows, labels = rng.choice(specimens())
    description, arrays = copy.deepcopy(description), dict(arrays)
    del description["shifts"]
    for _ in range(rng.choice([1, 1, 2])):
        is_array = rng.random() < 0.6
        holder, key = (arrays, rng.choice(sorted(arrays))) if is_array else rng.choice(list(places_in(description)))
        if rng.random() < 0.05:
            del holder[key]
        else:
            holder[key] = mutated_array(rng, arrays[key]) if is_array else copy.deepcopy(rng.choice(ODD_VALUES))
    try:
        model = NaiveBayes.wrapping(Model.from_bytes(b"".join(file.pack(description, arrays))))
    except InputError:
        return
    row = rows[[0]] if scipy.sparse.issparse(rows) else rows[0]
    uses = [
        lambda: json.dumps(model.info()),
        lambda: np.testing.assert_array_less(model.decide(rows, top=2).probability, 1.001),  # and so not NaN
        lambda: model.predict_one(row),
        lambda: repr(model.explain(row)),
        lambda: [model.top_terms(label, 3) for label in model.classes_[:1]],
        lambda: model.learn_one(row, labels[0]).predict_one(row),
        lambda: model.partial_fit(rows, labels).forget(rows, labels).predict(rows),
        lambda: model.merge(model).predict(rows),
        lambda: model.model_.to_bytes(),
    ]
    for use in uses:
        with suppress(InputError):
            use()


# The readers

MAIL = (
    b"From: =?gb2312?B?1cXI/Q==?= <a@example.com>\nSubject: =?utf-8?Q?hi_=E4=BD=A0?=\n"
    b'Content-Type: multipart/alternative; boundary="b"\n\n--b\nContent-Type: text/plain; charset=gb2312\n'
    b"Content-Transfer-Encoding: base64\n\nt6LGsQ==\n--b\nContent-Type: text/html; charset=utf-8\n"
    b'Content-Transfer-Encoding: quoted-printable\n\n<p>=E5=8F=91<a href=3D"http://x.example">y</a>\n--b--\n'
)
FILES = {
    "a.csv": 'label,text,n\nspam,"免费, ""win""\ncash",1.5\nham,lunch,\n'.encode(),
    "b.csv": "Title\n\nlabel;text;n\nspam;免费中奖;1,5\nham;明天开会;2\n".encode("gbk"),
    "c.tsv": 'spam\tsay "hi\nham\t会议\n'.encode("utf-16"),
    "d.txt": b"__label__a __label__b win cash\n__label__a lunch\n",
    "e.txt": "one text\n第二条\n".encode(),
    "f.jsonl": b'{"label": ["a"], "text": "x\\u53d1", "n": 1}\n{"label": [], "n": 2.5, "o": {"a": null}}\n',
    "g.eml": MAIL,
    "h.mbox": (b"From a@example.com Mon Jan  1 00:00:00 2024\n" + MAIL + b"\n") * 2,
}
SYNTAX = [bytes([sign]) for sign in b'",;\t|\n\r\0{}[]:\\= '] + [b"\r\n", b"\xef\xbb\xbf", b"\xff\xfe", b"\nFrom "]
SYNTAX += [
    b"sep=;\n",
    b"__label__",
    b"\\ud800",
    b"1e999",
    b"NaN",
    b"9" * 30,
    b"null",
    b"true",
    b"=?x?B?",
    b"*=",
    b"*0*=",
]
SYNTAX += [b"utf-16", b"utf-7", b"idna", b"hex", b"message/rfc822", b"x-uuencode", b"''", "发".encode("gbk")]


def read_back(name, content):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content)
        batches = list(readers.read(path, expect=["label"]))
        for batch in batches:
            readers.as_values(batch).validate(full=True)
        return [row for batch in batches for row in batch.to_pylist()]


def fuzz_readers(rng):
    """A damaged file is read or refused, and a well-formed one gives its cells back."""
    if rng.random() < 0.7:
        name, content = rng.choice(sorted(FILES.items()))
        content = mutated(rng, content, SYNTAX, 4)
        with suppress(InputError):
            read_back(
                *(
                    (f"{name}.gz", mutated(rng, gzip.compress(content), most=1))
                    if rng.random() < 0.05
                    else (name, content)
                )
            )
        return
    cells = ['"', ",", ";", "\t", "|", "\n", "\r\n", " ", "a", "001", "免费中奖", "\\"]
    rows = [
        {"label": rng.choice(LABELS), "text": "".join(rng.choices(cells, k=rng.randrange(6)))}
        for _ in range(rng.randint(1, 6))
    ]
    written = io.StringIO()
    writer = csv.DictWriter(written, ["label", "text"], delimiter=rng.choice(",;\t"), quoting=rng.choice([0, 1]))
    writer.writeheader()
    writer.writerows(rows)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*quotes are read as text")
            found = read_back("a.csv", written.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    except Warning:  # a tab-separated file that can be read two ways, and says so
        return
    assert [{name: cell or "" for name, cell in row.items()} for row in found] == rows, (written.getvalue(), found)


def main():
    targets = {"text": fuzz_text, "loader": fuzz_loader, "readers": fuzz_readers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("target", choices=targets)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    faulthandler.enable()
    warnings.simplefilter("ignore")
    failures, deadline = set(), time.monotonic() + options.seconds
    for seed in itertools.count(options.seed):
        try:
            targets[options.target](random.Random(seed))
        except Exception as error:
            frames = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename
            ]
            if (place := (type(error), frames[-1].filename, frames[-1].lineno)) not in failures:
                failures.add(place)
                print(f"Seed {seed}: {error!r:.400}\n{''.join(traceback.format_list(frames[-3:]))}", flush=True)
        if time.monotonic() > deadline:
            print(f"{seed + 1 - options.seed:,} cases, {len(failures)} distinct failures")
            return bool(failures)
    return False


if __name__ == "__main__":
    sys.exit(main())
