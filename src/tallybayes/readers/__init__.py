"""Files to Arrow batches, and batches back to files."""

from tallybayes.readers.source import READ_FORMATS, Source, read
from tallybayes.readers.values import as_values, is_origin
from tallybayes.readers.writing import WRITE_FORMATS, write

__all__ = ["READ_FORMATS", "WRITE_FORMATS", "Source", "as_values", "is_origin", "read", "write"]
