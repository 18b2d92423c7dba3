"""Running serial kernels on every core, from ordinary threads."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import TypeVar

from tallybayes.errors import InputError

Job = TypeVar("Job")


def thread_count(n_jobs: int | None) -> int:
    """None is every core; -1 is too, -2 all but one, as in scikit-learn."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs is {n_jobs!r}. Give a number of threads, or None for every core.")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return cores if n_jobs is None else max(1, cores + 1 + n_jobs)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="tallybayes")  # threads start on demand


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads


def share(jobs: Sequence[Job], work: Callable[[Iterator[Job]], None], threads: int) -> None:
    """Call `work` once on each thread, this one included. Together the calls meet each job once, roughly in order."""
    queue = iter(list(jobs))  # a list's iterator hands out each item once, whoever asks
    others = [_pool().submit(work, queue) for _ in range(min(threads, len(jobs)) - 1)]
    try:
        work(queue)
    finally:
        for _ in queue:  # after an error, leave the others nothing to start
            pass
        failures = [other.exception() for other in others if not other.cancel()]
    for failure in failures:
        if failure is not None:
            raise failure
