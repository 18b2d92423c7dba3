"""The outer ASGI layer. It guards, bounds and times each request, and answers the commonest one itself."""

import asyncio
from collections.abc import Collection
from time import perf_counter

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallybayes.errors import InputError
from tallybayes.limits import MB
from tallybayes.service import bodies, guard, mail, options
from tallybayes.service.refusal import Refusal
from tallybayes.service.replica import log
from tallybayes.service.worker import Worker, log_fault

BODY = "tallybayes.body"  # where routes find it in the scope

_MOST_BYTES = dict.fromkeys(("/predict", "/learn", "/forget"), options.BODY_BYTES) | {"/explain": options.EXPLAIN_BYTES}
_PRIVATE = [
    (b"cache-control", b"no-store"),
    (b"content-security-policy", b"frame-ancestors 'none'"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"x-frame-options", b"DENY"),
]
_WITH_STATUS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"5")]}


class Gate:
    def __init__(self, app: ASGIApp, worker: Worker, routes: Collection[str]) -> None:
        self.app, self.worker, self.routes = app, worker, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        start, path, worker = perf_counter(), scope["path"], self.worker
        try:
            headers, answer = dict(scope["headers"]), None
            guard.check(worker.options, scope["method"], path, headers)
            if scope["method"] == "POST" and path in _MOST_BYTES:
                kind = guard.checked_content_type(headers)
                scope[BODY] = await _read_body(receive, headers, _MOST_BYTES[path])
                if kind == guard.MAIL:
                    scope[BODY] = await asyncio.to_thread(mail.as_json, path, scope["query_string"], scope[BODY])
                if path == "/predict":  # FastAPI's routing alone costs more than a prediction
                    answer = worker.predict_quickly(scope[BODY])
            status = await (self._pass_on(scope, receive, send) if answer is None else _reply(send, 200, answer))
        except Exception as error:
            refusal = as_refusal(error)
            extra = _PRIVATE + _WITH_STATUS.get(refusal.status, [])
            status = await _reply(send, refusal.status, bodies.write({"detail": str(refusal)}), extra)
        route, seconds = path if path in self.routes else "other", perf_counter() - start
        worker.metrics.seconds(route, status).observe(seconds)
        if worker.options.access_log:
            log.info("%s %s %d %.2f ms", scope["method"], route, status, 1000 * seconds)

    async def _pass_on(self, scope: Scope, receive: Receive, send: Send) -> int:
        status = 500

        async def send_privately(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_PRIVATE, *_WITH_STATUS.get(status, [])]
            await send(message)

        await self.app(scope, receive, send_privately)
        return status


def as_refusal(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, InputError):
        return Refusal(422, f"{error!s:.2000}")
    log_fault(error)
    return Refusal(500, "The service met a fault of its own. Its log says where; please report it.")


async def _read_body(receive: Receive, headers: guard.Headers, most: int) -> bytes:
    size, parts = int(headers.get(b"content-length", 0)), []
    if size <= most:
        message = await receive()
        if not message.get("more_body", True) and len(message["body"]) <= most:
            return message["body"]
        try:
            async with asyncio.timeout(options.BODY_SECONDS):
                size = 0
                while "body" in message and (size := size + len(message["body"])) <= most:
                    parts.append(message["body"])
                    if not message["more_body"]:
                        return b"".join(parts)
                    message = await receive()
        except TimeoutError:
            raise Refusal(408, f"The body took over {options.BODY_SECONDS} s to arrive. Send less at once.") from None
    if size > most:
        raise Refusal(413, f"The body is past this route's limit of {most // MB} MB. Send fewer rows at a time.")
    raise Refusal(400, "The connection closed before the body's end. Send it again.")


async def _reply(send: Send, status: int, body: bytes, extra: Collection[tuple[bytes, bytes]] = ()) -> int:
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body)), *extra]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
    return status
