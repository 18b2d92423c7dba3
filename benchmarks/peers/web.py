"""FastAPI services to compare with: `python -m benchmarks.peers.web [PIPELINE.pickle]` prints its address."""

import pickle
import socket
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel


class Question(BaseModel):
    rows: list[str]


class Prediction(BaseModel):
    label: str
    probability: float


class Answer(BaseModel):
    predictions: list[Prediction]


def empty() -> FastAPI:
    app = FastAPI()

    @app.post("/predict")
    async def predict(question: Question) -> dict[str, int]:
        return {}

    return app


def with_pipeline(path: Path) -> FastAPI:
    app, pipeline = FastAPI(), pickle.loads(path.read_bytes())
    classes = [str(label) for label in pipeline.classes_]

    @app.post("/predict")
    async def predict(question: Question) -> Answer:  # quicker than `def`, which would go through a thread
        rows = pipeline.predict_proba(question.rows)
        return Answer(predictions=[Prediction(label=classes[row.argmax()], probability=row.max()) for row in rows])

    return app


if __name__ == "__main__":
    app = with_pipeline(Path(sys.argv[1])) if sys.argv[1:] else empty()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        config = uvicorn.Config(app, log_level="warning", access_log=False, proxy_headers=False, server_header=False)
        uvicorn.Server(config).run([listener])
