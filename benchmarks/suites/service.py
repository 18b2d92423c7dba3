"""The HTTP service under load. It needs wrk, and Linux for its memory."""

import json
import os
import pickle
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import httpx

from benchmarks import ROOT, markdown
from benchmarks.data import Corpus
from benchmarks.markdown import at_least, at_most
from benchmarks.peers.scikit import counting_nb
from benchmarks.product import fit
from benchmarks.session import Session
from tallybayes.model.model import Model

SETS = ("sms_spam", "thucnews_titles")
CONNECTIONS, ROUNDS, ROUND_SECONDS, MIXED_SECONDS = 16, 3, 3, 60
RATE, MEDIAN, SLOW, ERRORS = "Requests a second", "Median, ms", "99th percentile, ms", "Errors"
OURS, EMPTY, SCIKIT = "tallybayes", "empty FastAPI route", "FastAPI with scikit-learn"

WRK_SCRIPT = """
local requests, at = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/predict", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout)
end
"""


@contextmanager
def serving(*arguments: object, token: str = "") -> Iterator[tuple[str, int]]:
    """Run a module that prints its address once it listens. Gives that, and the process's id."""
    command = [sys.executable, "-m", *map(str, arguments)]
    environment = os.environ | {"TALLYBAYES_TOKEN": token}
    with subprocess.Popen(command, cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line))), process.pid
        finally:
            process.terminate()
            sys.stderr.write(process.communicate()[1])


def prepare(session: Session, corpus: Corpus) -> Path:
    """Write wrk's script and bodies, and train a model."""
    bodies = (json.dumps({"rows": [text]}, ensure_ascii=False) for text in corpus.test.texts[:5000])
    (session.scratch / "bodies.jsonl").write_text("\n".join(bodies), encoding="utf-8")
    (session.scratch / "predict.lua").write_text(WRK_SCRIPT)
    fit(corpus.train).save(session.scratch / f"{corpus.name}.tally")
    return session.scratch / f"{corpus.name}.tally"


def wrk(session: Session, url: str, seconds: int) -> dict[str, float]:
    command = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", "-s", "predict.lua", url, "--", "bodies.jsonl"]
    output = subprocess.run(command, cwd=session.scratch, capture_output=True, text=True, check=True).stdout
    return dict(zip((RATE, MEDIAN, SLOW, ERRORS), map(float, output.splitlines()[-1].split()), strict=True))


def single_rows(session: Session) -> None:
    """The service, one row a request.

    One worker each, under wrk with 16 connections on the same machine, going through the test texts. The median of
    three alternating rounds. The peers are `async` routes on the same uvicorn with no access log: one validates the
    same body and returns `{}`, and one calls `CountVectorizer` (tokens and pairs) with `MultinomialNB`.
    """
    for corpus in session.corpora(SETS):
        model, pipeline = prepare(session, corpus), session.scratch / "pipeline.pickle"
        pipeline.write_bytes(pickle.dumps(counting_nb(corpus.chinese).fit(corpus.train.texts, corpus.train.labels)))
        commands = {
            OURS: ("tallybayes", "serve", model, "--port", 0),
            EMPTY: ("benchmarks.peers.web",),
            SCIKIT: ("benchmarks.peers.web", pipeline),
        }
        with ExitStack() as stack:
            urls = {name: stack.enter_context(serving(*command))[0] for name, command in commands.items()}
            _warm_up, *rounds = (
                {name: wrk(session, url, seconds) for name, url in urls.items()}
                for seconds in [1, *[ROUND_SECONDS] * ROUNDS]
            )
        if failed := [name for name in urls if any(one[name][ERRORS] for one in rounds)]:
            raise RuntimeError(f"Requests failed for {', '.join(failed)}, so the figures mean nothing.")
        rows = {name: {key: median(one[name][key] for one in rounds) for key in (RATE, MEDIAN, SLOW)} for name in urls}
        markdown.results(f"`{corpus.name}`", rows)
        markdown.targets(
            at_least("Rate, against the empty route", rows[OURS][RATE] / rows[EMPTY][RATE], 0.8),
            at_least("Rate, against scikit-learn", rows[OURS][RATE] / rows[SCIKIT][RATE], 5),
            at_most("99th percentile, against scikit-learn", rows[OURS][SLOW] / rows[SCIKIT][SLOW], 1),
        )


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def mixed_load(session: Session) -> None:
    """A minute of predicting and learning at once.

    wrk predicts as above, while one client sends training rows to `/learn` one at a time, each with an id. The rows
    bring no new terms, so memory should stay flat. Then the model's file must hold every acknowledged row.
    """
    for corpus in session.corpora(SETS[:1]):
        model, token, train = prepare(session, corpus), secrets.token_hex(), corpus.train
        learnt, refused, memory = 0, 0, []
        with (
            serving("tallybayes", "serve", model, "--port", 0, token=token) as (url, pid),
            httpx.Client(base_url=url, headers={"Authorization": f"Bearer {token}"}, trust_env=False) as client,
            ThreadPoolExecutor(1) as pool,
        ):
            load, start = pool.submit(wrk, session, url, MIXED_SECONDS), time.monotonic()
            while not load.done():
                at = learnt % len(train)
                body = {"rows": [train.texts[at]], "labels": [train.labels[at]], "ids": [learnt]}
                is_learnt = client.post("/learn", json=body).is_success
                learnt, refused = learnt + is_learnt, refused + (not is_learnt)
                memory.append(resident_mb(pid))
            seconds = time.monotonic() - start
        held = Model.from_bytes(model.read_bytes()).tally.total
        quarter = len(memory) // 4
        early, late = median(memory[quarter : 2 * quarter]), median(memory[-quarter:])
        figures = {key: load.result()[key] for key in (RATE, MEDIAN, SLOW)} | {
            "Rows learnt a second": learnt / seconds,
            "Memory in the second quarter, MB": early,
            "In the last, MB": late,
        }
        markdown.results("Data", {f"`{corpus.name}`": figures})
        markdown.targets(
            at_most("Errors", load.result()[ERRORS] + refused, 0),
            at_most("Rows lost or counted twice", abs(held - len(train) - learnt), 0),
            at_most("Growth in memory", late / early, 1.05),
        )


SECTIONS = [single_rows, mixed_load]
