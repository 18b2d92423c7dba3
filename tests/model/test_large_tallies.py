"""What only a larger or heavier tally meets: wide cells, many pieces, and tables that grow."""

import itertools
import json
import random
from collections import Counter

import numpy as np
import pytest
import safetensors.numpy

from tallybayes import NaiveBayes, Text
from tallybayes.columns.base import ONE
from tallybayes.columns.narrow import Narrow
from tallybayes.columns.text.cells import Cells
from tallybayes.model import Model


def column_of(model):
    return model.model_.tally.columns["text"]


@pytest.fixture(scope="module")
def many():
    """Texts with over 100,000 terms, long words among them."""
    rng = random.Random(0)
    words = [f"{'w' * rng.randrange(1, 12)}{''.join(rng.choices('abcdefgh', k=4))}" for _ in range(20_000)]
    texts = [" ".join(rng.choices(words[: rng.choice([50, 20_000])], k=rng.randrange(12))) for _ in range(12_000)]
    return texts, rng.choices("abcde", k=len(texts)), rng.choices([1, 1, 1, 3, 0.3, 40_000], k=len(texts))


def test_cells_agree_with_a_dict_through_any_sums():
    rng, cells, expected = random.Random(0), Cells(40), {}
    amounts = [(ONE, ONE), (ONE, 256), (1, 1), (0x7FFF * ONE, 256), (ONE, (1 << 39) - 256), (2 * ONE, -5)]
    for _ in range(300):
        changes = []
        for _ in range(rng.randrange(30)):
            place = rng.randrange(1, 12), rng.randrange(rng.choice([2, 40]))
            before = expected.pop(place, (0, 0))
            count, mass = (-before[0], -before[1]) if before[0] and rng.random() < 0.6 else rng.choice(amounts)
            changes.append((*place, count, mass))
            if before[0] + count:
                expected[place] = before[0] + count, before[1] + mass
        table = np.array(changes, np.int64).reshape(-1, 4).T.copy()
        cells.add(table[0].astype(np.int32), table[1:], 12)

        assert cells.listed(np.arange(12)).tolist() == [[slot, *own] for (_, slot), own in sorted(expected.items())]
        assert (len(cells), cells.live_terms) == (len(expected), len({term for term, _ in expected}))


def test_a_term_in_more_rows_than_a_narrow_cell_holds():
    model = NaiveBayes("multinomial").fit(["a", "b b b"] * 40_000, ["x", "y"] * 40_000)

    cells = column_of(model).cells.listed(np.arange(len(column_of(model).vocabulary))) // [1, ONE, ONE]

    assert sorted(cells.tolist()) == [[0, 40_000, 40_000], [1, 40_000, 80_000], [1, 40_000, 120_000]]


def test_many_terms_are_counted_exactly(many):
    texts, labels, _ = many
    column = column_of(NaiveBayes("multinomial", columns=Text(ngram_range=(1, 1))).fit(texts, labels))
    terms = np.arange(1, len(column.vocabulary))

    found = {
        column.vocabulary.tokens(term, ())[0]: rows
        for term, rows in zip(terms, column.rows_holding(terms), strict=True)
    }

    assert found == Counter(word for text in texts for word in set(text.split()))


def test_many_terms_merge_forget_save_and_load(many):
    whole = NaiveBayes(tune=False, n_jobs=2).fit(*many)
    first, second = (NaiveBayes(tune=False).fit(*(part[half::2] for part in many)) for half in (0, 1))
    content = whole.model_.to_bytes()
    loaded = NaiveBayes.wrapping(Model.from_bytes(content))

    assert column_of(whole).cells.live_terms > 100_000
    assert first.merge(second).model_.to_bytes() == loaded.model_.to_bytes() == content
    assert np.array_equal(loaded.predict_log_proba(many[0]), whole.predict_log_proba(many[0]))
    assert loaded.forget(*(part[1::2] for part in many)).model_.to_bytes() == first.model_.to_bytes()


def test_learning_and_forgetting_for_ever_takes_no_more_room():
    model = NaiveBayes(tune=False).fit(["win cash now", "lunch at noon"], ["spam", "ham"])
    filled = []
    for _ in range(60):
        model.learn_one("lunch at noon", "spam", 0.5).forget(["lunch at noon"], ["spam"], [0.5])
        filled.append(column_of(model).cells.filled)

    assert max(filled[30:]) <= max(filled[:30])


@pytest.mark.filterwarnings("ignore:There are 198 classes")
def test_the_weights_have_room_for_cells_that_fill_a_blocks_spare_words():
    texts = [" ".join(f"w{word}" for word in range(first, first + 5)) for first in range(0, 750, 5)]
    model = NaiveBayes("multinomial", columns=Text(ngram_range=(1, 1))).fit(["w0"] * 198, range(198))
    model.partial_fit(texts * 17, np.repeat(range(17), len(texts))).predict_one("w0")
    for label, text in itertools.product(range(17, 32), texts):  # blocks of 17 cells have room for 32
        model.learn_one(text, label)
    scorer = column_of(model).scorer

    assert len(scorer.cached) >= 750 * 198
    assert [model.predict_one(text) for text in texts] == model.predict(texts).tolist()


@pytest.mark.parametrize("parts", [[[4, 8], [0, 0], [1 << 40]], [[1 << 24], [3]], [[0], []], [[-8], [300, 2]]])
def test_narrow_pieces_join_as_the_whole_would_narrow(parts):
    arrays = [np.array(part, np.int64) for part in parts]
    joined, whole = Narrow.joined([Narrow.of(array) for array in arrays]), Narrow.of(np.concatenate(arrays))

    assert (joined.shift, joined.values.dtype) == (whole.shift, whole.values.dtype)
    assert np.asarray(joined).tolist() == joined[:].tolist() == [number for part in parts for number in part]


def test_the_safetensors_library_reads_a_model_file(mails):
    arrays = safetensors.numpy.load(mails.model_.to_bytes()[24:])
    shifts = json.loads(arrays["json"].tobytes())["shifts"]

    for name, array in mails.model_.tally.stored()[1].items():
        assert np.array_equal(arrays[name].astype(np.int64) << shifts[name], array)
