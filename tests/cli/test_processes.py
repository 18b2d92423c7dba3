"""What only a real process shows: signals, pipes, full disks, memory and imports."""

import gzip
import os
import pty
import signal
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from tallybayes import limits
from tallybayes.model import Model

ROW = "text,label\nwin a zebra,spam\n"
MAIN = "from tallybayes.cli import main; main()"
SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"


def start(*arguments, before="", **streams):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
    return subprocess.Popen([sys.executable, "-c", f"{before}\n{MAIN}", *map(str, arguments)], **streams)


def finish(process, stdin=b""):
    output, errors = process.communicate(stdin, timeout=200)
    return process.returncode, output, errors.decode()


@pytest.fixture
def warm(run, model, trained):
    """The kernels for learning are in the cache, so that a process under a limit needn't write them."""
    run("learn", model, run.save("row.csv", ROW))
    model.write_bytes(trained)


def test_a_learn_killed_in_the_middle_of_its_write_leaves_the_old_model(run, model, trained, warm):
    # The kernel kills the process on the write that passes the limit.
    die = (
        "import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    )
    assert finish(start("learn", model, "row.csv", before=f"{SMALL_DISK}; {die}"))[0] == -signal.SIGXFSZ
    assert [draft.stat().st_size for draft in Path().glob(".m.tally.*.part")] == [100_000]
    assert model.read_bytes() == trained
    run("learn", model, "row.csv")  # the dead process holds no lock
    assert run.json("info", model)["rows"] == 321


def test_a_full_disk_gets_a_sentence_and_leaves_the_old_model(model, trained, warm):
    code, _, errors = finish(start("learn", model, "row.csv", before=SMALL_DISK))
    assert (code, errors.count("\n")) == (2, 1)
    assert "free space" in errors
    assert model.read_bytes() == trained
    assert not list(Path().glob("*.part"))


def reading_from_a_pipe(model, before=""):
    """A `learn` that has loaded the model and waits for more rows."""
    process = start("learn", model, "-", before=before)
    process.stdin.write(ROW.encode() + b"\n" * 300_000)  # more than a pipe holds, so this waits for the reader
    process.stdin.flush()
    return process


def test_two_learns_at_once_both_count(run, model, warm):
    both = [reading_from_a_pipe(model) for _ in range(2)]
    for process, row in zip(both, (b"one,first\n", b"two,second\n"), strict=True):
        process.stdin.write(row)
        process.stdin.close()
        process.stdin = None
    assert [finish(process, None)[0] for process in both] == [0, 0]
    info = run.json("info", model)
    assert (info["rows"], len(info["classes"])) == (324, 6)


def test_ctrl_c_ends_quietly_and_leaves_the_model(model, trained):
    process = reading_from_a_pipe(model)
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, b"", "")  # as in a shell, the pipe's writer ends too
    assert model.read_bytes() == trained


def test_ctrl_c_does_not_wait_for_a_busy_thread(model):
    busy = "import threading; threading.Thread(target=threading.Event().wait).start()"
    process = reading_from_a_pipe(model, before=busy)
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, b"", "")


@pytest.mark.parametrize("command", ["learn", "predict -o out.csv"])
def test_a_bad_row_late_in_the_input_changes_nothing(run, model, trained, command):
    run.save("long.csv", "text,label\n" + "win a zebra,spam\n" * 70_000 + "one,too,many\n")
    run.save("out.csv", "earlier")
    small_batches = "from tallybayes.readers import stream; stream.BATCH_BYTES = 200_000"
    code, _, errors = finish(start(*command.split(), model, "long.csv", before=small_batches))
    assert (code, "long.csv, line 70002" in errors) == (2, True)
    assert (model.read_bytes(), Path("out.csv").read_text()) == (trained, "earlier")


def test_a_closed_pipe_ends_quietly(run, model):
    run("predict", model, "messages.csv")
    process = start("predict", model, *["messages.csv"] * 20)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60)) == (b"", 141)


def test_a_terminal_gets_no_escapes_from_the_rows(run, model):
    run.save("a.csv", "id,text\n1,refund \x1b[2J\x9b2J\n")
    screen, terminal = pty.openpty()
    assert finish(start("predict", model, "a.csv", stdout=terminal))[0] == 0
    shown = os.read(screen, 1000).decode()
    os.close(screen), os.close(terminal)
    assert '"refund  [2J 2J","billing"' in shown


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("train --help", {"numpy", "numba", "rich"}),
        ("predict m.tally --text 快递 --reasons 2", {"pyarrow", "rich"}),
        ("explain m.tally --text 快递", {"pyarrow", "rich"}),
        ("predict m.tally messages.csv --top 2 -o out.csv", set()),
        ("train messages.csv -o new.tally", set()),
    ],
)
def test_commands_import_only_what_they_need(model, arguments, unwanted):
    before = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    code, _, modules = finish(start(*arguments.split(), before=before))
    assert (code, "click" in modules.split()) == (0, True)
    assert not set(modules.split()) & {"sklearn", "pandas", *unwanted}


@pytest.mark.slow
def test_the_first_run_says_why_it_waits_and_no_later_one_compiles(tmp_path):
    demo, model = files("tallybayes.cli") / "demo.csv", tmp_path / "m.tally"
    table = tmp_path / "table.csv"
    table.write_text("size,kind,label\n" + "".join(f"{row / 7},k{row % 5},{row % 2}\n" for row in range(60)))
    commands = [
        ["train", demo, "--target", "label", "-o", model],
        ["predict", model, demo],
        ["explain", model, "--text", "free 奖品"],
        ["learn", model, demo],
        ["forget", model, demo],
        ["report", demo, "--target", "label", "-o", tmp_path / "report.html"],
        ["train", demo, "--target", "label", "--refine", "-o", model],
        ["train", table, "--target", "label", "-o", model],
        ["predict", model, table, "--reasons", "2"],
    ]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    runs = [
        subprocess.run(
            [sys.executable, "-m", "tallybayes", *command], env=cold, capture_output=True, text=True, check=True
        )
        for command in commands
    ]
    assert [run.stderr.count("Compiling for this machine") for run in runs] == [1] + [0] * (len(commands) - 1)


PAST_LIMITS = {
    "a row of 2 GB": ("a.csv.gz", lambda: gzip.compress(ROW.encode()) + gzip.compress(b"a" * limits.MB * 8) * 256),
    "columns": ("a.csv", lambda: "label," + ",".join(map(str, range(300_000))) + "\n"),
    "classes": ("a.csv", lambda: "text,label\n" + "".join(f"hi,c{n}\n" for n in range(200_000))),
    "nesting": ("a.jsonl", lambda: '{"label": "a", "text": ' + "[" * 100_000 + "]" * 100_000 + "}\n"),
}


@pytest.mark.parametrize("limit", PAST_LIMITS)
def test_input_past_a_limit_is_refused_within_a_cap_on_memory(run, model, limit):
    name, content = PAST_LIMITS[limit]
    cap = "import resource; resource.setrlimit(resource.RLIMIT_DATA, (1500 << 20, 1500 << 20))"
    code, _, errors = finish(start("train", run.save(name, content()), "-j", 2, before=cap))
    assert (code, "limit of" in errors) == (2, True), errors


def test_python_m_runs_it_and_the_library_opens_its_file(run):
    subprocess.run([sys.executable, "-m", "tallybayes", "train", run.save("a.csv", ROW)], check=True)
    assert Model.load("model.tally").predict_one("zebra") == "spam"
