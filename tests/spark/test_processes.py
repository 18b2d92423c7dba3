"""What needs a Python process of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest


def run(code, *arguments, **environment):
    environment = os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"} | environment
    return subprocess.run([sys.executable, "-c", code, *arguments], env=environment, capture_output=True, text=True)


def test_without_the_extra():
    errors = run("import sys; sys.modules['pyspark'] = None; import tallybayes.spark").stderr

    assert 'InputError: Spark support needs pyspark. Install the extra: pip install ".[spark]"' in errors


def test_without_java(tmp_path):
    errors = run("from tallybayes.spark import session; session('local')", JAVA_HOME=str(tmp_path)).stderr

    assert "InputError: Spark couldn't start Java. Install Java 17" in errors


@pytest.mark.slow
def test_separate_executors_count_a_retried_task_once(tmp_path):
    here = Path(__file__).parent
    paths = os.pathsep.join([str(here.parent), os.environ.get("PYTHONPATH", "")])

    finished = run((here / "retried_job.py").read_text(), tmp_path, PYTHONPATH=paths)

    assert finished.returncode == 0, finished.stderr[-5000:]
    attempts = [json.loads(path.read_text()) for path in tmp_path.glob("*.json")]
    assert sorted(seen["attempt"] for seen in attempts) == [0] * 8 + [1] * 2  # six count, two merge, two repeat
    assert {(seen["threads"], seen["sklearn"]) for seen in attempts} == {(2, False)}
