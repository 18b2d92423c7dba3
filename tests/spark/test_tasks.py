import pyarrow as pa
import pytest
from spark_rows import content, fit_locally, texts

from tallybayes import NaiveBayes
from tallybayes.model import Model, Settings, sample
from tallybayes.model.tally import Tally
from tallybayes.spark import pieces, tasks


def counted(table, blank, roles):
    return tasks.counted(blank, roles, True, table.to_batches(20)).to_bytes()


def test_tallies_in_many_pieces_and_samples_that_overflow_merge_to_the_local_model(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 1000)
    monkeypatch.setattr(sample, "BYTES", 50_000)
    monkeypatch.setattr(tasks, "_TABLE_BYTES", 2000)
    table, roles = texts(900), tasks.Roles(("text",), "label")
    blank, _ = Tally.suiting(roles.examples(table), "auto", None)
    rows = [row for n in range(3) for row in pieces.split(n, counted(table[300 * n : 300 * n + 300], blank, roles))]

    part = tasks.merged(rows)

    assert len(rows) > 30
    assert len(part.sample.batch(part.tally.columns)) < 200
    model = NaiveBayes.wrapping(Model.from_tally(Settings(), part.tally, part.sample))
    assert content(model) == content(fit_locally(table))


def test_a_partition_may_have_nearly_as_many_classes_as_rows():
    table = pa.table({"text": ["word"] * 3000, "label": range(3000)})
    roles = tasks.Roles(("text",), "label")
    blank, _ = Tally.suiting(roles.examples(table[:5]), "auto", None)

    assert len(tasks.counted(blank, roles, False, table.to_batches()).tally.classes) == 3000


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_a_partition_whose_lists_of_labels_are_all_empty(order):
    table = pa.table({"text": ["calm", "quiet", "goal", "vote"], "tags": [[], [], [5], [5, 8]]})
    roles = tasks.Roles(("text",), "tags")
    blank, _ = Tally.suiting(roles.examples(table[:2]), "auto", None)

    part = tasks.merged(row for n in order for row in pieces.split(n, counted(table[2 * n : 2 * n + 2], blank, roles)))

    model = NaiveBayes.wrapping(Model.from_tally(Settings(), part.tally, part.sample))
    assert content(model) == content(fit_locally(table, "tags"))


def test_a_lost_piece_is_noticed(monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 4)

    with pytest.raises(OSError, match="don't fit together"):
        list(pieces.joined(list(pieces.split(0, b"three pieces"))[:2]))
