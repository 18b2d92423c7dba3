"""A raw mail as a request: it is read as the commands read a file of it, and becomes the JSON that routes take."""

from typing import Any
from urllib.parse import parse_qsl

from tallybayes.errors import InputError, listed
from tallybayes.readers.mail import COLUMNS, read_message
from tallybayes.service import bodies

# Each name in a route's query gives the one item of the JSON field that is its plural.
QUERIES = {"/predict": (), "/explain": (), "/learn": ("label", "id", "previous_label"), "/forget": ("label", "id")}


def as_json(path: str, query: bytes, message: bytes) -> bytes:
    names, request = QUERIES[path], dict[str, Any]()
    try:
        given = parse_qsl(query.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        raise InputError("The query isn't UTF-8. Encode it as UTF-8.") from None
    for name, value in given:
        if name not in names or f"{name}s" in request or not value.strip():
            remedy = f"Give only {listed(names)}, once each and with a value" if names else "Leave the query out"
            raise InputError(f"The query's {name!r:.100} can't be used. {remedy}.")
        request[f"{name}s"] = [value]
    if names and "labels" not in request:
        raise InputError(f"The mail has no label. Give it in the query, as in {path}?label=spam.")
    if not message.strip():
        raise InputError("The body is empty. Send the whole mail, with its headers.")
    return bodies.write(request | {"rows": [dict(zip(COLUMNS, read_message(message, "The mail"), strict=True))]})
