"""A model over HTTP. docs/service.md is the reference."""

import os
from collections.abc import Sequence
from importlib.util import find_spec

from tallybayes.errors import InputError

__all__ = ["serve"]

_EXTRA = ("fastapi", "fastapi_offline", "prometheus_client", "uvicorn")


def serve(
    path: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    allow_hosts: Sequence[str] = (),
    access_log: bool = False,
) -> None:
    """Serve a model file until SIGINT or SIGTERM. Call it from the main thread.

    port        : 0 takes a free one
    allow_hosts : DNS names that callers may use for the service, besides localhost; `*` matches any part of one
    access_log  : log each request's method, route, status and duration

    /learn and /forget are off unless the environment has TALLYBAYES_TOKEN.
    """
    if not all(map(find_spec, _EXTRA)):
        raise InputError('The service needs the `serve` extra. In a clone of tallybayes, run: pip install ".[serve]"')
    if not 0 <= port <= 65535:
        raise InputError(f"The port is {port}. Give a number up to 65535, or 0 for any free port.")
    if workers < 1:
        raise InputError(f"There can't be {workers} workers. Give 1 or more.")
    from tallybayes.service.options import Options
    from tallybayes.service.server import run

    names = (allow_hosts,) if isinstance(allow_hosts, str) else tuple(allow_hosts)
    token = os.environ.get("TALLYBAYES_TOKEN", "").strip()
    run(Options(os.fspath(path), token, (host, *names), access_log), host, port, workers)
