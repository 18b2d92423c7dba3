"""Who may call: no page of another site, and only the token's holder where the model changes."""

import hmac
import ipaddress
import os
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import urlsplit

from tallybayes.service.options import Options
from tallybayes.service.refusal import Refusal

Headers = dict[bytes, bytes]

MAIL = b"message/rfc822"

_PAGES = ("/", "/docs")
_CHANGES = ("/learn", "/forget")


def check(options: Options, method: str, path: str, headers: Headers) -> None:
    """Raise a Refusal unless the request may go on. It needs none of the body."""
    host = headers.get(b"host", b"localhost")  # every browser sends one
    if not _is_ours(host, options.hosts):
        raise Refusal(
            403,
            f"This service doesn't answer to the name {host.decode('latin-1')!r:.100}. "
            "Call it by its IP address, or start it with --allow-host and that name.",
        )
    origin = headers.get(b"origin")
    is_foreign = origin is not None and origin.partition(b"://")[2].lower() != host.lower()
    if headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
        is_foreign |= not (method == "GET" and path in _PAGES and headers.get(b"sec-fetch-dest") == b"document")
    if is_foreign:
        raise Refusal(403, "A page of another site can't call this service. Call it from that site's server.")
    if method == "POST" and path in _CHANGES:
        _check_token(options.token, headers.get(b"authorization", b""))


def checked_content_type(headers: Headers) -> bytes:
    """A browser sends these types to another site only after asking, and this service never agrees."""
    kind = headers.get(b"content-type", b"").partition(b";")[0].strip().lower()
    if kind not in (b"application/json", MAIL):
        raise Refusal(
            415, "The body must be JSON or a mail. Send the header Content-Type: application/json, or message/rfc822."
        )
    return kind


@lru_cache(64)
def _is_ours(host: bytes, allowed: tuple[str, ...]) -> bool:
    """Whoever owns a DNS name can point it at this machine, and pass for the same site. An address has no owner."""
    try:
        name = (urlsplit(f"//{host.decode('ascii')}").hostname or "").removesuffix(".")
        if not any(fnmatchcase(name, pattern.lower()) for pattern in ("localhost", *allowed)):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True


def _check_token(token: str, authorization: bytes) -> None:
    if not token:
        raise Refusal(403, "Learning and forgetting are off. Start the service with TALLYBAYES_TOKEN set to a secret.")
    scheme, _, given = authorization.partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), os.fsencode(token)):
        raise Refusal(401, "The token is missing or wrong. Send the header Authorization: Bearer, then the token.")
