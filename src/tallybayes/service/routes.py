"""The routes, with their OpenAPI description. Work that may be long runs on threads."""

import asyncio
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from tallybayes import __version__
from tallybayes.service import bodies, guard, mail, metrics
from tallybayes.service.gate import BODY, Gate, as_refusal
from tallybayes.service.page import front_page
from tallybayes.service.worker import Worker

_PROBLEMS = {
    400: "The body isn't JSON",
    403: "The caller is another site's page or uses an unknown name for the service, or learning is off",
    413: "The request is past a limit",
    415: "The content type isn't application/json or message/rfc822",
    422: "The model can't use these rows or labels",
}
_CHANGE_PROBLEMS = _PROBLEMS | {
    401: "The token is missing or wrong",
    409: "An id was used before for another row or label",
    503: "The change couldn't be saved",
}


def make_app(worker: Worker) -> Gate:
    # Apart, so that changes waiting for the file's lock hold up no prediction, and neither holds up a status page.
    readers, changers, others = ThreadPoolExecutor(4), ThreadPoolExecutor(1), ThreadPoolExecutor(2)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        worker.start()
        yield
        changers.shutdown(cancel_futures=True)
        worker.stop()

    app = FastAPIOffline(
        title="tallybayes",
        version=__version__,
        summary="Predict, explain, learn and forget with a Naive Bayes model.",
        redoc_url=None,
        redirect_slashes=False,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )

    def post(path: str, takes: type[bodies.Request], gives: type, *, changes: bool = False) -> Any:
        problems = _CHANGE_PROBLEMS if changes else _PROBLEMS
        content = {"application/json": {"schema": takes.model_json_schema()}, guard.MAIL.decode(): {}}
        query = [
            {"name": name, "in": "query", "description": "only with a raw mail", "schema": {"type": "string"}}
            for name in mail.QUERIES[path]
        ]
        return app.post(
            path,
            response_model=gives,
            responses={status: {"model": bodies.Problem, "description": text} for status, text in problems.items()},
            dependencies=[Depends(HTTPBearer(auto_error=False))] if changes else [],  # the gate checks the token
            openapi_extra={"requestBody": {"required": True, "content": content}, "parameters": query},
        )

    @post("/predict", bodies.PredictRequest, bodies.Predictions)
    async def predict(request: Request) -> Response:
        """Each row's label and its probability."""
        return await _answer(readers, worker.predict, request.scope[BODY])

    @post("/explain", bodies.ExplainRequest, bodies.Explanations)
    async def explain(request: Request) -> Response:
        """Why each row gets its label: a baseline and pieces of evidence, which add up to the log odds."""
        return await _answer(readers, worker.explain, request.scope[BODY])

    @post("/learn", bodies.LearnRequest, bodies.Receipt, changes=True)
    async def learn(request: Request) -> Response:
        """Learn labelled rows, all or none. Once answered, the change survives a crash."""
        return await _answer(changers, worker.learn, request.scope[BODY])

    @post("/forget", bodies.ForgetRequest, bodies.Receipt, changes=True)
    async def forget(request: Request) -> Response:
        """Forget rows that were learnt under these labels, all or none. Once answered, the change survives a crash."""
        return await _answer(changers, worker.forget, request.scope[BODY])

    @app.get("/info", response_model=dict[str, Any])
    async def info() -> Response:
        """The model's rows, classes, columns and decision, as `tallybayes info --json` gives them."""
        return await _answer(others, worker.info)

    @app.get("/healthz")
    async def health() -> dict[str, str]:
        """Answers whenever the service can predict."""
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def prometheus_metrics() -> Response:
        """Metrics for Prometheus, summed over the workers."""
        return await _answer(others, worker.metrics.text, media_type=metrics.CONTENT_TYPE)

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return await _answer(others, front_page, worker.replica, media_type="text/html")

    @app.exception_handler(HTTPException)
    async def no_such_route(_: Request, error: HTTPException) -> Response:
        cause = "This route doesn't take that method." if error.status_code == 405 else "There is no such route."
        body = bodies.write({"detail": f"{cause} See /docs for the routes and their methods."})
        return Response(body, error.status_code, error.headers, "application/json")

    return Gate(app, worker, {getattr(route, "path", "") for route in app.routes})


async def _answer(
    threads: Executor, work: Callable[..., bytes], *arguments: Any, media_type: str = "application/json"
) -> Response:
    try:
        return Response(await asyncio.wrap_future(threads.submit(work, *arguments)), media_type=media_type)
    except Exception as error:
        refusal = as_refusal(error)
        return Response(bodies.write({"detail": str(refusal)}), refusal.status, media_type="application/json")
