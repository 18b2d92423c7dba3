"""What each worker is told, and the limits on a request."""

from dataclasses import dataclass, field

from tallybayes.limits import MB

BODY_BYTES = 16 * MB
EXPLAIN_BYTES = 1 * MB  # an explanation is some thirty times as long as its text
BODY_SECONDS = 60
ROWS = 100_000
EXPLAIN_ROWS = 1_000
CELLS = 5_000_000  # rows times columns in a request; rows times listed labels in an answer
NAME_CHARACTERS = 1_000  # in a label or an id


@dataclass(frozen=True)
class Options:
    path: str
    token: str = field(repr=False)  # empty when learning is off
    hosts: tuple[str, ...]
    access_log: bool
