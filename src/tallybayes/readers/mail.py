"""Mail as its reader sees it: subject, sender and body."""

import email
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from typing import cast

import pyarrow as pa
import webencodings
from selectolax.lexbor import LexborHTMLParser

from tallybayes import limits
from tallybayes.errors import InputError
from tallybayes.readers.rows import batched, well_formed
from tallybayes.readers.stream import Stream, encoding_of, too_big
from tallybayes.readers.values import ORIGIN

COLUMNS = ("subject", "sender", "body")

_MBOX_LINE = re.compile(rb"^From (?:[^\n]{1,300}\d:\d\d[^\n]{0,100}|\r?)\n(?=[!-9;-~]+:)", re.MULTILINE)
# Some mailers fold a header with a blank line or no indent, which would end the headers early.
_BETWEEN_WORDS = re.compile(rb"\?=[\r\n]+[ \t]*=\?")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_CHARSET = re.compile(r"""charset\*?\s*=\s*["']?([\w-]+)""", re.IGNORECASE | re.ASCII)
_BASE64 = re.compile(rb"\s*[A-Za-z0-9+/=]*[ \t]*(?:[\r\n]|\Z)")
_BLOCKS = "p,div,br,hr,li,dt,dd,tr,td,th,table,h1,h2,h3,h4,h5,h6,blockquote,pre,center,section,article,option"
_SELF_CLOSING = {"br", "hr", "img", "p", "li", "td", "tr", "th", "option", "input", "meta"}


def read_batches(stream: Stream) -> Iterator[pa.RecordBatch]:
    schema = pa.schema([pa.field("file", pa.string(), metadata=ORIGIN), *((name, pa.string()) for name in COLUMNS)])
    yield from batched(((row, sum(map(len, row))) for row in read_rows(stream)), schema)


def read_rows(stream: Stream) -> Iterator[tuple[str, ...]]:
    """The origin, subject, sender and body of each message in a file."""
    is_mbox = stream.suffix == ".mbox" or (stream.suffix != ".eml" and bool(_MBOX_LINE.match(stream.head)))
    for number, data in enumerate(_messages(stream, is_mbox), 1):
        origin = f"{stream.name}#{number}" if is_mbox else stream.name
        yield well_formed(origin), *read_message(data, origin, stream.options.encoding)


def read_message(data: bytes, origin: str, encoding: str | None = None) -> tuple[str, ...]:
    """The subject, sender and body. `origin` names the message in an error."""
    try:
        message = email.message_from_bytes(_BETWEEN_WORDS.sub(b"?= =?", data.removeprefix(BOM_UTF8).lstrip()))
        charset = encoding or next(filter(None, map(_charset, message.walk())), None)
        headers = {key.lower(): value for key, value in message.raw_items()}
        subject, sender = (_header(headers.get(key, ""), charset) for key in ("subject", "from"))
        body = _body(message, encoding, limits.MAIL_NESTING)
    except RecursionError:
        raise InputError(
            f"{origin} is nested deeper than the limit of {limits.MAIL_NESTING} parts "
            f"or {limits.HTML_NESTING:,} HTML tags. Leave that message out."
        ) from None
    return tuple(map(well_formed, (subject, sender, re.sub(r"\r\n?", "\n", body))))


def _messages(stream: Stream, is_mbox: bool) -> Iterator[bytes]:
    def checked(data: bytes) -> bytes:
        if len(data) > limits.MAIL_BYTES:
            raise too_big(f"A message in {stream.name}", limits.MAIL_BYTES)
        return data

    rest = b""
    for block in stream.blocks():
        *whole, rest = _MBOX_LINE.split(rest + block) if is_mbox else [rest + block]
        yield from (_ESCAPED_FROM.sub(rb"\1", checked(data)) for data in whole if data.strip())
        checked(rest)
    if rest:
        yield _ESCAPED_FROM.sub(rb"\1", rest) if is_mbox else rest


def _decode(data: bytes, charset: str | None) -> str:
    # The web's table of labels knows what senders mean: gb2312 is GBK, which gb18030 extends.
    known = webencodings.lookup(charset) if charset and charset.isascii() and "ascii" not in charset else None
    name = known.codec_info.name if known and known.name not in ("replacement", "x-user-defined") else encoding_of(data)
    return data.decode("gb18030" if name == "gbk" else name, "replace")


def _header(value: str, charset: str | None) -> str:
    raw = re.sub(rb"[\r\n]+[ \t]*", b" ", value.encode("ascii", "surrogateescape"))
    if not raw.isascii():
        pieces = re.split(r"((?:=\?[\w*-]+\?[bBqQ]\?[!->@-~ ]*\?=\s*)+)", _decode(raw, charset), flags=re.ASCII)
        return "".join(_header(piece, charset) if at % 2 else piece for at, piece in enumerate(pieces)).strip()
    try:
        words = decode_header(raw.decode())
    except HeaderParseError:
        return raw.decode()
    return "".join(word if isinstance(word, str) else _decode(word, label) for word, label in words).strip()


def _charset(part: Message) -> str | None:
    named = _CHARSET.search(str(part["content-type"]))  # get_content_charset raises on some malformed names
    return named[1].lower() if named else None


def _content(part: Message) -> bytes:
    transfer = str(part["content-transfer-encoding"]).strip().lower()
    del part["content-transfer-encoding"]
    # An archiver may have decoded the body and left its header.
    if transfer != "base64" or _BASE64.match(cast(bytes, part.get_payload(decode=True))):
        part["content-transfer-encoding"] = transfer
    return cast(bytes, part.get_payload(decode=True))


def _body(part: Message, charset: str | None, levels: int) -> str:
    if not levels:
        raise RecursionError
    if part.is_multipart():
        payload = part.get_payload()
        texts = [
            text for inner in payload if isinstance(inner, Message) and (text := _body(inner, charset, levels - 1))
        ]
        # Of alternatives, a mail program shows the last.
        return "\n\n".join(texts[-1:] if part.get_content_subtype() == "alternative" else texts)
    # A multipart whose boundary never appears is text.
    if part.get_content_maintype() not in ("text", "multipart") or part.get_content_disposition() == "attachment":
        return ""
    text = _decode(_content(part), _charset(part) or charset)
    return (_visible_text(text) if part.get_content_subtype() == "html" else text).strip()


def _visible_text(html: str) -> str:
    """The text of a page, a line for each block, with each link's address after it."""
    if html.count("<") > limits.HTML_NESTING:  # parsing takes time in the square of the depth
        opened, closed = (Counter(re.findall(rf"{mark}([a-z]\w*)", html.lower())) for mark in ("<", "</"))
        if sum(count for tag, count in (opened - closed).items() if tag not in _SELF_CLOSING) > limits.HTML_NESTING:
            raise RecursionError
    page = LexborHTMLParser(well_formed(html))
    page.strip_tags(["script", "style"])
    for link in page.css("a[href]"):
        if (address := link.attributes["href"] or "").lower().startswith(("http", "mailto:")):
            link.insert_after(f" {address} ")
    for block in page.css(_BLOCKS):
        block.insert_before("\n")
        block.insert_after("\n")
    lines = (page.body.text() if page.body else "").splitlines()
    return "\n".join(filter(None, (" ".join(line.split()) for line in lines)))
