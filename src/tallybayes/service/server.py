"""Starting and stopping: the socket, uvicorn and the workers."""

import gc
import multiprocessing
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

import uvicorn
from uvicorn.config import LOGGING_CONFIG
from uvicorn.supervisors import Multiprocess

from tallybayes.errors import InputError
from tallybayes.model.journal import Journal
from tallybayes.service.gate import Gate
from tallybayes.service.options import Options
from tallybayes.service.routes import make_app
from tallybayes.service.worker import Worker

_GRACE_SECONDS = 20  # for requests under way at a stop


def run(options: Options, host: str, port: int, workers: int) -> None:
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        # uvicorn raises the signal again once it has stopped; this way that is a plain return.
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        news = multiprocessing.get_context("spawn").RawValue("q")
        # Before the port opens: this refuses a bad model, and compiles the kernels once for all workers.
        first = Worker(options, news)
        if options.token:
            stack.callback(Journal(options.path).put_away)
        stack.callback(first.replica.journal.close)
        listener = stack.enter_context(_listen(host, port))
        _announce(options, listener)
        if workers == 1:
            uvicorn.Server(_config(partial(make_app, first), 1)).run([listener])
            return
        first.replica.journal.close()
        del first
        gc.collect()  # this process only watches the workers, and needs no model
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory(prefix="tallybayes-"))
        stack.callback(os.environ.pop, "PROMETHEUS_MULTIPROC_DIR")
        supervisor = Multiprocess(_config(partial(_start_worker, options, news), workers), [listener])
        supervisor.run()
        if any(process.exitcode == uvicorn.config.STARTUP_FAILURE for process in supervisor.processes):
            raise InputError("A worker couldn't start, so the service stopped. The log above says why.")


def _start_worker(options: Options, news: Any) -> Gate:
    try:
        return make_app(Worker(options, news))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(uvicorn.config.STARTUP_FAILURE)


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise InputError(
            f"Can't listen on {host}, port {port}: {cause.partition(' (')[0]}. Give another --port or --host."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def _announce(options: Options, listener: socket.socket) -> None:
    host, port = listener.getsockname()[:2]
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    learning = "on" if options.token else "off: set TALLYBAYES_TOKEN to turn it on"
    print(
        f"Serving {options.path} at {address} (Ctrl+C stops it). Learning is {learning}.", file=sys.stderr, flush=True
    )


def _config(factory: Callable[[], Gate], workers: int) -> uvicorn.Config:
    ours = {"tallybayes": {"handlers": ["default"], "level": "INFO", "propagate": False}}
    return uvicorn.Config(
        factory,
        factory=True,
        workers=workers,
        lifespan="on",
        ws="none",
        log_config=LOGGING_CONFIG | {"loggers": LOGGING_CONFIG["loggers"] | ours},
        log_level="warning",
        access_log=False,  # it would hold paths and queries, which are the caller's text
        proxy_headers=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
        timeout_worker_healthcheck=60,
    )
