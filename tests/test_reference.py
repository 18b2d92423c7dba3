"""The reference pages name all that there is, with the values that the code has."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import tallybayes
from tallybayes import Category, NaiveBayes, limits
from tallybayes.columns.category import names
from tallybayes.columns.number import keys
from tallybayes.columns.number.options import MOST_BINS
from tallybayes.evaluation.testing import MOST_GROUPS
from tallybayes.model import ledger, sample, tuning
from tallybayes.model.decision import Threshold, Verdicts
from tallybayes.model.explanation import Explanation
from tallybayes.text.options import LONGEST_NGRAM
from tallybayes.text.scanner import LONGEST_WORD

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / name).read_text("utf-8")


def names_in(name):
    """Those that start a piece of code in the prose, outside the examples."""
    prose = re.sub(r"```.*?```", "", page(name), flags=re.DOTALL)
    return {re.match(r"(?:NaiveBayes\.)?(\w*)", code)[1] for code in re.findall(r"`([^`]+)`", prose)}


def public(names):
    return {name for name in names if not name.startswith("_")}


def test_the_api_page_names_everything_in_the_package_and_every_option():
    assert {*tallybayes.__all__, *NaiveBayes().get_params()} <= names_in("docs/api.md")


def test_every_method_and_fitted_attribute_is_documented():
    own = {name for name in public(vars(NaiveBayes)) if not name.endswith("_request")}  # scikit-learn's routing
    attributes = {name for name in own if name.endswith("_")}

    assert own - attributes <= names_in("docs/api.md")
    assert attributes <= names_in("docs/api.md") | names_in("docs/scikit-learn.md")


def test_the_api_page_gives_the_parameters_that_the_methods_have():
    calls = re.findall(r"`(\w+)\(([^`]*)\)`", page("docs/api.md"))
    methods = [(getattr(NaiveBayes, name), given) for name, given in calls if hasattr(NaiveBayes, name)]

    assert len(methods) > 20
    for method, given in methods:
        written = [part.partition("=")[0] for part in given.split(", ") if part]
        assert written == [name for name in inspect.signature(method).parameters if name not in ("self", "priors")]


@pytest.mark.parametrize("result", [Explanation, Threshold, Verdicts])
def test_the_api_page_names_each_part_of_a_result(result):
    assert public([*vars(result), *(field.name for field in fields(result))]) <= names_in("docs/api.md")


def stated_limits():
    """Each row of the page that gives a number: its text, and that number."""
    rows = re.findall(r"^(\|[^|]+\| ([\de,]+)( MB)? \|.*)$", page("docs/limits.md"), re.MULTILINE)
    return {row: float(number.replace(",", "")) * (limits.MB if unit else 1) for row, number, unit in rows}


def test_the_page_of_limits_matches_the_code():
    expected = {f"`{name}`": value for name, value in vars(limits).items() if name.isupper() and name != "MB"} | {
        "Tokens in a term": LONGEST_NGRAM,
        "Intervals of a number": MOST_BINS,
        "Groups that": MOST_GROUPS,
        "Bytes of a word": LONGEST_WORD,
        "Categories of a column": Category().max_levels,
        "Characters of a category": names.LONGEST,
        "Distinct values": keys.MOST_VALUES,
        "Distinct rows": ledger.MOST_ENTRIES,
        "Rows kept for tuning": sample.BYTES,
        "Weights in the mix": tuning._MOST_FEATURES,
    }
    stated = stated_limits()

    assert {words: value for words in expected for row, value in stated.items() if words in row} == expected
    assert len(stated) == len(expected)


def test_every_target_of_the_makefile_is_explained():
    targets = re.search(r"^\.PHONY: (.*)", page("Makefile"), re.MULTILINE)[1].split()

    assert set(re.findall(r"`make ([\w-]+)", page("CONTRIBUTING.md"))) == set(targets)
