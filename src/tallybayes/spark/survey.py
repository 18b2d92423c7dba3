"""The rows that column kinds are settled on. They depend on a frame's content, not on its order or partitions."""

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from tallybayes.columns.inference import SAMPLE_ROWS
from tallybayes.spark.frames import numbered

_MARGIN = 16  # rows may repeat so often on average before the frame is read again
_WIDENING = 1_000


def typical_rows(frame: DataFrame, rows: int) -> pa.Table:
    """All of a small frame's rows, or else a sample in which each is about as common as in the frame."""
    plain = numbered(frame)
    rank = F.shiftrightunsigned(F.xxhash64(*(name for name, kind in plain.dtypes if "map<" not in kind)), 1)
    # Copies share a rank, so they are taken as one row with a count: one common row could else fill the sample.
    share = _MARGIN * SAMPLE_ROWS / rows
    while True:
        some = plain if share >= 1 else plain.where(rank < int(share * 2**63))
        distinct = some.groupBy(*plain.columns).count().orderBy(rank).limit(SAMPLE_ROWS).toArrow()
        if share >= 1 or len(distinct) == SAMPLE_ROWS:
            break
        share *= _WIDENING
    ends = distinct["count"].to_numpy().cumsum()
    size = min(int(ends[-1]), SAMPLE_ROWS)
    chosen = np.searchsorted(ends, np.arange(size) * ends[-1] // size, side="right")
    return distinct.drop_columns("count").rename_columns(frame.columns).take(chosen)
