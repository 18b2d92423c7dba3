"""Stored models keep their meaning. scripts/write_fixtures.py wrote the files."""

import json
from pathlib import Path

import numpy as np
import pytest

from tallybayes import load
from tallybayes.model.file import FORMAT_VERSION

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_the_current_format_has_fixtures():
    assert len(list(FIXTURES.glob(f"format-{FORMAT_VERSION}/*.tally"))) >= 5


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.tally")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_stored_model_predicts_what_it_did(path):
    model, expected = load(path), json.loads(path.with_suffix(".json").read_text("utf-8"))

    verdicts = model.decide(expected["rows"])

    assert model.classes_.tolist() == expected["classes"]
    np.testing.assert_allclose(model.predict_log_proba(expected["rows"]), expected["log_probabilities"], atol=1e-6)
    assert (list(verdicts.labels), verdicts.abstained.tolist()) == (expected["labels"], expected["abstained"])
    if expected["learnt"]:  # its hash and its terms are still those that were counted
        rows = model.info()["rows"]
        assert model.forget(*([part] for part in expected["learnt"])).info()["rows"] == rows - 1
