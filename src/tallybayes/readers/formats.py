"""Telling a file's format from its name and its first bytes."""

import re

from tallybayes.readers.stream import Stream

# Each format's module is imported when a file needs it.
MODULES = {
    "csv": "delimited",
    "tsv": "delimited",
    "lines": "delimited",
    "excel": "excel",
    "jsonl": "jsonl",
    "parquet": "parquet",
    "fasttext": "fasttext",
    "mail": "mail",
}
TABLE_SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".xlsx": "excel",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}

_FIRST_HEADER = re.compile(rb"From (?:.*\d:\d\d|\r?\n)|[A-Za-z][\w-]*:")
_MAIL_HEADER = re.compile(rb"^(?:received|message-id|return-path|mime-version|from|to|subject):", re.I | re.MULTILINE)


def is_mail(stream: Stream) -> bool:
    if stream.suffix in (".eml", ".mbox"):
        return True
    headers = re.split(rb"\n\r?\n", stream.head[:65536], maxsplit=1)[0]
    return bool(_FIRST_HEADER.match(headers)) and len(set(_MAIL_HEADER.findall(headers))) >= 3


def module_for(stream: Stream) -> str:
    if stream.options.format:
        return MODULES[stream.options.format]
    if stream.head.startswith(b"PAR1\x15") or stream.suffix == ".parquet":
        return "parquet"
    if stream.head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) or stream.suffix == ".xlsx":
        return "excel"
    if stream.suffix in (".csv", ".tsv"):
        return "delimited"
    if is_mail(stream):
        return "mail"
    if stream.suffix in (".jsonl", ".ndjson", ".json") or re.match(r'\s*\{\s*"', stream.head_text):
        return "jsonl"
    return "fasttext" if re.match(r"\s*+(?:.*[ \t])?__label__", stream.head_text) else "delimited"
