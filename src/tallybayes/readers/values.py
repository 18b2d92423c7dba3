"""What a reader knows about a column beyond its cells, and the values that follow from it."""

import warnings

import pyarrow as pa
import pyarrow.compute as pc

from tallybayes.errors import DataWarning

ORIGIN = {b"role": b"origin"}
LIST_SEPARATOR = "|"  # in a format whose cells hold one value

_SPACE = " '\u00a0\u202f"
_DECIMALS = r",\d+(?:[eE][+-]?\d+)?"
_COMMA = rf"^ *[+-]?(?:\d+|\d{{1,3}}(?:[.{_SPACE}]\d{{3}})+){_DECIMALS} *$"  # 12,5 or 1.234,5
_SPACED = rf"^ *[+-]?[1-9]\d{{0,2}}(?:[{_SPACE}]\d{{3}})+ *$"  # 1 234
_DOTTED = r"^ *[+-]?[1-9]\d{0,2}(?:\.\d{3})+ *$"  # 1.234, which either convention could have written
_POINT = r"^ *[+-]?(?:\d+\.(?:\d\d?|\d{4,})|(?:0|\d{4,})\.\d+) *$"  # 12.5, which can't be thousands
_COMMA_ONLY = r",(?:\d\d?|\d{4,}) *$|^ *[+-]?(?:0|\d{4,}),|\d\D\d{3},"  # a _COMMA that can't be thousands


def is_origin(field: pa.Field) -> bool:
    """Whether the column only says where a row came from, so that there is nothing to learn from it."""
    return (field.metadata or {}).get(b"role") == b"origin"


def _holds(cells: pa.Array, pattern: str) -> bool:
    return pc.match_substring_regex(cells, pattern).true_count > 0


def with_number_marks(batch: pa.RecordBatch, name: str) -> pa.Schema:
    """The schema of a `;` file, with the decimal and thousands marks that its first rows use."""
    sample = batch.slice(0, 10_000)
    commas = [cells.filter(pc.match_substring_regex(cells, _COMMA)) for cells in sample.columns]
    points = [_holds(cells, _POINT) for cells in sample.columns]
    if any(points) and not any(_holds(cells, _COMMA_ONLY) for cells in commas):
        return batch.schema
    fields = []
    for field, cells, has_commas, has_points in zip(batch.schema, sample.columns, commas, points, strict=True):
        marks = {b"decimal": b","}
        if any(map(len, commas)) and (len(has_commas) or not has_points):
            marks[b"thousands"] = b"."
        elif not has_points and len(unclear := cells.filter(pc.match_substring_regex(cells, _DOTTED))):
            warnings.warn(
                f"{name}: the point in {unclear[0].as_py()!r}, column {field.name!r}, is read as a decimal point. "
                "If it separates thousands, save the file without such separators.",
                DataWarning,
                stacklevel=2,
            )
        fields.append(field.with_metadata(marks))
    return pa.schema(fields)


def as_values(batch: pa.RecordBatch) -> pa.RecordBatch:
    """The batch as a model should see it: without origin columns, and with `1.234,5` as `1234.5`."""
    for index, field in reversed(list(enumerate(batch.schema))):
        marks = field.metadata or {}
        if is_origin(field):
            batch = batch.remove_column(index)
        elif marks.get(b"decimal") == b",":
            cells = batch.column(index)
            spellings = [_COMMA, _SPACED, _DOTTED] if b"thousands" in marks else [_COMMA, _SPACED]
            numbers = pc.match_substring_regex(cells, "|".join(spellings))
            if numbers.true_count:
                digits = pc.replace_substring_regex(cells.filter(numbers), f"[.{_SPACE}]", "")
                cells = pc.replace_with_mask(cells, numbers, pc.replace_substring(digits, ",", "."))
                batch = batch.set_column(index, field.remove_metadata(), cells)
    return batch
