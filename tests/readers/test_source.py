import gzip
import io
import subprocess
import sys

import pytest

from tallybayes import InputError
from tallybayes.readers import read


def test_inputs_are_lined_up_by_name(save, rows, tmp_path):
    save("more/spam/1.txt", "three")
    inputs = [
        save("a.csv", "text,label\none,ham\n"),
        save("b.jsonl", '{"Label": "x", "TEXT": "two"}'),
        tmp_path / "more",
    ]
    expected = [{"text": "one", "label": "ham"}, {"text": "two", "label": "x"}, {"text": "three", "label": "spam"}]
    assert rows(inputs) == expected
    assert rows(inputs[::-1]) == expected[::-1]


def test_inputs_that_disagree_are_refused(save, rows):
    with pytest.raises(InputError, match="lacks 'text' and adds 'body'"):
        rows([save("a.csv", "text,label\none,ham\n"), save("b.csv", "body,label\ntwo,ham\n")])


def test_a_file_is_read_in_batches_again_and_again_with_progress(save, small_blocks):
    source = read(save("a.csv", "text,label\n" + "hello,ham\n" * 100))
    for _ in range(2):
        steps = [(batch.num_rows, source.bytes_read) for batch in source]
        sizes, progress = zip(*steps, strict=True)
        assert sum(sizes) == 100
        assert max(sizes) <= 10
        assert list(progress) == sorted(set(progress))
        assert progress[-1] == source.total_bytes == 1011


@pytest.mark.parametrize(
    "content",
    [b"text,label\nhi,ham\n", gzip.compress(b'{"text": "hi", "label": "ham"}\n'), b"__label__ham hi\n"],
    ids=["csv", "zipped json", "fasttext"],
)
def test_standard_input_is_read_once(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    source = read("-")
    assert [row for batch in source for row in batch.to_pylist()] == [{"text": "hi", "label": "ham"}]
    assert source.total_bytes is None
    with pytest.raises(InputError, match="only once"):
        list(source)


def test_csv_loads_no_other_library_and_a_dropped_reader_lets_python_exit(save, tmp_path):
    script = """
import sys
from tallybayes.readers import as_values, read, write
write(sys.argv[1], map(as_values, read("-")))
next(unfinished := iter(read(sys.argv[1])))
print({"pandas", "numba", "sklearn", "fastexcel", "xlsxwriter", "selectolax", "pyarrow.parquet"} & set(sys.modules))
"""
    command = [sys.executable, "-c", script, tmp_path / "out.csv"]
    done = subprocess.run(command, input=b"x;text\n" + b"1,5;=a\n" * 200_000, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, b"set()", b"")
    assert (tmp_path / "out.csv").read_bytes().count(b'"1.5"') == 200_000


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "label,text\nspam,win\n"),
        ("a.jsonl", '{"label": "spam", "text": "win"}\n'),
        ("a.txt", "__label__spam win\n"),
    ],
)
def test_files_with_a_bom_joined_end_to_end(save, rows, name, content):
    assert rows(save(name, content.encode("utf-8-sig") * 3), expect=["label"]) == [{"label": "spam", "text": "win"}] * 3
