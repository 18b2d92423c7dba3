"""Blanking out a message's headers, quoted replies and signature. Spaces take their place, so spans still hold."""

from tallybayes.jit import Bytes, Ints, kernel, step

PARTS = {"headers": 1, "quotes": 2, "signatures": 4}
_HEADERS, _QUOTES, _SIGNATURES = PARTS.values()

_INTRODUCTIONS = tuple(ending.encode() for ending in ("wrote:", "writes:", "写道：", "写道:", "寫道："))
_ORIGINALS = tuple(title.encode() for title in ("Original Message", "原始邮件", "原始郵件"))


@step
def _line_end(data: Bytes, at: int, end: int) -> int:
    while at < end and data[at] != 0x0A:
        at += 1
    return at


@step
def _trimmed(data: Bytes, start: int, end: int, padding: int) -> tuple[int, int]:
    while start < end and (data[start] <= 0x20 or data[start] == padding):
        start += 1
    while end > start and (data[end - 1] <= 0x20 or data[end - 1] == padding):
        end -= 1
    return start, end


@step
def _ends_with(data: Bytes, start: int, end: int, endings: tuple[bytes, ...]) -> int:
    """The length of the ending that fits, or 0."""
    for ending in endings:
        matched = 0
        while matched < min(len(ending), end - start) and data[end - 1 - matched] == ending[len(ending) - 1 - matched]:
            matched += 1
        if matched == len(ending):
            return matched
    return 0


@step
def _body_start(data: Bytes, start: int, end: int) -> int:
    """Headers are `Name: value` lines, and their indented continuations, up to the first blank line."""
    at = start
    while at < end:
        stop = _line_end(data, at, end)
        low, high = _trimmed(data, at, stop, 0)
        if low == high:
            return stop
        colon = at
        while colon < stop and 0x20 < data[colon] < 0x7F and data[colon] != 0x3A:
            colon += 1
        if not (at < colon < stop and data[colon] == 0x3A) and not (at > start and low > at):
            break
        at = stop + 1
    return start


@step
def _blank(data: Bytes, start: int, end: int) -> None:
    for at in range(start, end):
        data[at] = 0x20


@kernel
def blank_out(data: Bytes, spans: Ints, parts: int) -> None:
    """Overwrite the chosen PARTS of each text, data[spans[row, 0]:spans[row, 1]]."""
    for row in range(len(spans)):
        at, end = spans[row, 0], spans[row, 1]
        if parts & _HEADERS:
            body = _body_start(data, at, end)
            _blank(data, at, body)
            at = body
        while at < end:
            stop = _line_end(data, at, end)
            low, high = _trimmed(data, at, stop, 0)
            title, title_end = _trimmed(data, at, stop, 0x2D)
            is_rule = low < high and data[low] == 0x2D
            starts_signature = is_rule and title == title_end and high - low == 2
            starts_original = is_rule and 0 < _ends_with(data, title, title_end, _ORIGINALS) == title_end - title
            if (parts & _SIGNATURES and starts_signature) or (parts & _QUOTES and starts_original):
                stop = end
                _blank(data, at, stop)
            elif parts & _QUOTES and low < high:
                if data[low] == 0x3E or data[low] == 0x7C or _ends_with(data, low, high, _INTRODUCTIONS):
                    _blank(data, at, stop)
            at = stop + 1
