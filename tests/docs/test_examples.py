"""A page's Python examples run in order, as one session."""

import doctest

import pytest
from manual import PAGES, blocks, name

SLOW = {"docs/spark.md": pytest.mark.slow}  # it starts a Spark of its own


@pytest.mark.parametrize(
    "page", [pytest.param(page, marks=SLOW.get(name(page), ())) for page in PAGES if blocks(page, "pycon")], ids=name
)
def test_examples_give_what_they_show(page, monkeypatch):
    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    runner, names, failures = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS), {}, []
    for line, code in blocks(page, "pycon"):
        test = doctest.DocTestParser().get_doctest(code, names, name(page), name(page), line)
        assert runner.run(test, out=failures.append, clear_globs=False).attempted
        names = test.globs
    assert not failures, "".join(failures)
