import csv
import io
import json
import random
from pathlib import Path

import pytest
from click.testing import CliRunner

from tallybayes.cli.demo import SAMPLE
from tallybayes.cli.program import program


class Shell:
    """Runs commands in this process, in an empty folder."""

    def __call__(self, *arguments, stdin=None, code=0):
        result = CliRunner().invoke(program, list(map(str, arguments)), stdin, catch_exceptions=False, color=False)
        assert result.exit_code == code, result.output
        return result

    def refusal(self, *arguments, **options):
        result = self(*arguments, code=2, **options)
        assert result.stdout == ""
        return result.stderr

    def json(self, *arguments):
        return json.loads(self(*arguments, "--json").stdout)

    def rows(self, *arguments, **options):
        return list(csv.DictReader(io.StringIO(self(*arguments, **options).stdout)))

    def save(self, name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def train(self, content, *flags, name="data.csv", model="m.tally"):
        """The bytes of a model of this content."""
        self("train", self.save(name, content), "-o", model, *flags)
        return Path(model).read_bytes()


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    path = tmp_path_factory.mktemp("trained") / "m.tally"
    Shell()("train", SAMPLE, "-o", path)
    return path.read_bytes()


@pytest.fixture
def model(run, trained):
    """m.tally, trained on messages.csv."""
    run.save("messages.csv", SAMPLE.read_bytes())
    return Path(run.save("m.tally", trained))


@pytest.fixture
def loans(run):
    lots, lines = random.Random(0), ["id,months,home,note,outcome"]
    for number in range(300):
        months, home = lots.randrange(6, 60), lots.choice(["rent", "own", ""])
        is_bad = lots.random() < months / 90 + 0.25 * (home == "rent")
        note = lots.choice(["paid late twice", "no remarks"] if is_bad else ["no remarks", "long steady job"])
        lines.append(f"{7000 + number},{months},{home},{note},{'bad' if is_bad else 'good'}")
    return run.save("loans.csv", "\n".join(lines))
