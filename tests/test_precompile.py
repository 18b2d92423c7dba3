"""The first run leaves nothing for a later one to compile."""

import subprocess
import sys

SURVEY = """
import importlib, pathlib, warnings
from numba.core.dispatcher import Dispatcher
from tallybayes import precompile

warnings.simplefilter("ignore")
precompile.precompile()
root = pathlib.Path(precompile.__file__).parent
for path in root.rglob("*.py"):
    if any(line in ("@kernel", "@glue") for line in path.read_text("utf-8").splitlines()):
        module = importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
        for name, value in vars(module).items():
            if isinstance(value, Dispatcher):
                print(module.__name__, name, len(value.signatures))
"""


def test_precompiling_reaches_every_kernel_in_one_form():
    lines = subprocess.run(
        [sys.executable, "-c", SURVEY], capture_output=True, text=True, check=True
    ).stdout.splitlines()

    assert len(lines) > 40
    assert [line for line in lines if not line.endswith(" 1")] == []
