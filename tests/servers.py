"""Real services on loopback, and small models for them to serve."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx

from tallybayes.model.batch import Examples
from tallybayes.model.model import Model
from tallybayes.model.settings import Settings

TOKEN = "open-sesame"
MAILS = {
    "win free cash now": "spam",
    "free prize, claim your cash": "spam",
    "免费中奖，点击领取": "spam",
    "恭喜中奖，免费领取现金": "spam",
    "lunch at noon tomorrow?": "ham",
    "the meeting moved to noon": "ham",
    "明天中午一起吃饭": "ham",
    "会议改到明天下午": "ham",
}


def fit(rows=MAILS, labels=None, **settings):
    labels = labels or MAILS.values()
    return Model.fit(Settings(**settings), Examples(list(rows), list(labels)), tune=False)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


class Service:
    """`tallybayes serve` in a process group of its own. Leaving the `with` block kills what is left of it."""

    def __init__(self, path, *options, token=TOKEN, **environment):
        self.path, self._log = path, path.with_name("service.log")
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "tallybayes", "serve", path, "--port", "0", *options],
                env=os.environ | {"TALLYBAYES_TOKEN": token, "TMPDIR": str(path.parent)} | environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def __enter__(self):
        try:
            wait_until(lambda: "http://" in self.log or self.process.poll() is not None, 600)  # it may compile
            assert self.process.poll() is None, self.log
        except BaseException:
            self.kill()
            raise
        self.url = re.search(r"http://\S+", self.log)[0]
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        return self

    def __exit__(self, *_):
        self.http.close()
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def post(self, route, headers=(), **body):
        return self.http.post(route, json=body, headers={"Authorization": f"Bearer {TOKEN}", **dict(headers)})

    def ask(self, route, **body):
        response = self.post(route, **body)
        assert response.status_code == 200, response.text
        return response.json()

    def rows(self):
        return self.http.get("/info").json()["rows"]

    def switch_to(self, model):
        model.save(self.path)
        assert self.rows() == model.tally.total
        return model
