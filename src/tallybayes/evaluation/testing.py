"""Scoring a fitted model on labelled rows, a batch at a time."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from tallybayes.columns.containers import as_table
from tallybayes.errors import InputError
from tallybayes.evaluation.figures import Evaluation
from tallybayes.evaluation.inputs import NO_ROWS, group_names, required_model, stream_of
from tallybayes.evaluation.scoreboard import Scoreboard
from tallybayes.evaluation.scored import Scored, score
from tallybayes.model.batch import Batch
from tallybayes.model.decision import Decision
from tallybayes.model.labels import Classes

MOST_GROUPS = 500
_GROUP_CELLS = 1 << 13


class Scoreboards:
    """One for all rows, and one for each group."""

    def __init__(self, classes: Classes, decision: Decision) -> None:
        self.whole = Scoreboard(classes, decision)
        self.groups: dict[Any, Scoreboard] = {}

    def add(self, scored: Scored, batch: Batch, groups: list[Any] | None = None) -> None:
        batch = replace(batch, data={})
        self.whole.add(scored, batch)
        members = defaultdict(list)
        for row, name in enumerate(groups or ()):
            members[name].append(row)
        if len(self.groups.keys() | members.keys()) > MOST_GROUPS:
            raise InputError(
                f"There are over {MOST_GROUPS} groups to split the figures by. Use a column with fewer values."
            )
        for name, rows in members.items():
            if name not in self.groups:
                self.groups[name] = Scoreboard(self.whole.classes, self.whole.decision, _GROUP_CELLS)
            self.groups[name].add(scored[rows], batch[rows])

    def result(self) -> Evaluation:
        if not self.whole.rows:
            raise InputError(NO_ROWS)
        by_size = sorted(self.groups.items(), key=lambda group: (-group[1].rows, str(group[0])))
        return self.whole.result({name: board.result() for name, board in by_size})


def evaluate(model: Any, rows: Any, labels: Any = None, *, sample_weight: Any = None, by: Any = None) -> Evaluation:
    """How well a fitted model, with its stored decision, labels these rows.

    rows : with no `labels`, an iterable of `Examples`, whose `groups` stand for `by`; memory stays flat
    by   : a group for each row, to have the same figures for each group too
    """
    model = required_model(model)
    with model._lock:
        weights, decision = model.weights, model.decision
        boards = Scoreboards(weights.classes, decision)
        for examples in stream_of(model, rows, labels, sample_weight, by):
            table = as_table(examples.rows)
            batch = model.tally.read(replace(examples, rows=table, groups=None))
            groups = None if examples.groups is None else group_names(examples, table.rows)
            for block, scored in score(weights, decision, batch, model.threads) if len(batch) else ():
                boards.add(scored, batch[block], groups and groups[block])
    return boards.result()
