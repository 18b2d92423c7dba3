"""Prometheus metrics. Their labels are the service's own words, never a caller's or a model's."""

import os
from collections.abc import Iterator
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily

from tallybayes.service.replica import Replica

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_BUCKETS = (0.0001, 0.00025, 0.001, 0.0025, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    def __init__(self, replica: Replica) -> None:
        self._replica, self._registry = replica, CollectorRegistry()
        is_shared = "PROMETHEUS_MULTIPROC_DIR" in os.environ
        own = None if is_shared else self._registry
        if is_shared:
            multiprocess.MultiProcessCollector(self._registry)
        seconds = Histogram(
            "tallybayes_request_seconds", "Time to answer", ["route", "status"], buckets=_BUCKETS, registry=own
        )
        rows = Counter("tallybayes_rows", "Rows, by what was done with them", ["action"], registry=own)
        self.seconds, self.rows = cache(seconds.labels), cache(rows.labels)
        for action in ("predict", "abstain", "explain", "learn", "forget"):
            self.rows(action)
        self._registry.register(self)

    def collect(self) -> Iterator[Any]:
        replica, backlog = self._replica, self._replica.backlog
        with replica.busy:
            rows = replica.model.tally.total
        waiting = backlog.last - backlog.folded if backlog else 0
        yield GaugeMetricFamily("tallybayes_model_rows", "Rows that the model holds", rows)
        yield GaugeMetricFamily("tallybayes_journal_changes", "Changes not yet folded into the model's file", waiting)
        yield GaugeMetricFamily(
            "tallybayes_file_readable", "0 while the model's file is broken", not replica.file_fault
        )

    def text(self) -> bytes:
        return generate_latest(self._registry)
