import json
import math

import pytest
from servers import fit

from tallybayes.model.batch import Examples

TEXTS = ["free cash at noon", "明天免费吃饭", "", "😀 never seen"]


def test_a_row_gets_the_librarys_answer_alone_and_in_a_batch(service):
    expected = fit().decide(TEXTS)
    together = service.ask("/predict", rows=TEXTS)["predictions"]
    alone = [service.ask("/predict", rows=[text])["predictions"][0] for text in TEXTS]
    named = service.ask("/predict", rows=[{"text": text, "extra": 1} for text in TEXTS])["predictions"]

    for predictions in (together, alone, named):
        assert [prediction["label"] for prediction in predictions] == expected.labels.tolist()
        assert [prediction["probability"] for prediction in predictions] == pytest.approx(expected.probability)


def test_top_lists_the_likeliest_labels(service):
    (prediction,) = service.ask("/predict", rows=["free cash"], top=9)["predictions"]

    assert [chance["label"] for chance in prediction["top"]] == ["spam", "ham"]
    assert sum(chance["probability"] for chance in prediction["top"]) == pytest.approx(1)


def test_no_rows_get_no_answers(service):
    assert service.ask("/predict", rows=[]) == {"predictions": []}
    assert service.ask("/explain", rows=[]) == {"explanations": []}
    assert service.ask("/learn", rows=[], labels=[]) == {"counted": 0, "repeated": 0, "rows": 8}


def test_an_explanation_adds_up_and_points_into_its_text(service):
    (why,) = service.ask("/explain", rows=["😀 免费 cash"], language="zh")["explanations"]
    cash = next(piece for piece in why["phrases"] if piece["text"] == "cash")

    total = why["baseline"] + sum(piece["weight"] for piece in why["evidence"])
    assert total == pytest.approx(math.log(why["probability"] / (1 - why["probability"])))
    assert why["texts"]["text"][slice(*cash["spans"][0])] == "cash"
    assert why["reasons"] == fit().explain("😀 免费 cash").reasons(language="zh")
    assert service.ask("/explain", rows=["cash"], label="ham")["explanations"][0]["against"] == "spam"


def test_a_stored_decision_holds(service):
    model = fit()
    model.set_threshold("spam", 1.0)
    model.abstain_below(0.5)
    service.switch_to(model)

    for rows in (["free at noon, cash"], ["free at noon, cash"] * 2):
        for answer in (service.ask("/predict", rows=rows), service.ask("/explain", rows=rows)):
            (first, *_), *_ = answer.values()
            assert (first["label"], first["abstained"]) == ("ham", True)


def test_table_rows_keep_the_labels_type(service, loans):
    service.switch_to(loans)
    row = {"home": "rent", "months": 50, "note": None}

    (prediction,) = service.ask("/predict", rows=[row])["predictions"]
    assert (prediction["label"], prediction["probability"]) == (1, pytest.approx(loans.decide([row]).probability[0]))
    assert service.ask("/learn", rows=[row], labels=["1"])["rows"] == 13
    assert service.ask("/forget", rows=[row | {"months": "50.0"}], labels=[1])["rows"] == 12
    assert "'months'" in service.post("/predict", rows=[{"home": "rent", "note": ""}]).json()["detail"]


def test_a_multi_label_model_takes_and_gives_lists(service, shapes):
    service.switch_to(shapes)

    assert service.ask("/predict", rows=["red round"])["predictions"][0]["label"] == shapes.predict_one("red round")
    service.ask("/learn", rows=["red green"], labels=[[0, 1]])
    assert service.http.get("/info").json()["class_rows"] == [3, 3, 2]
    assert service.post("/learn", rows=["red"], labels=[0]).status_code == 422


def test_learning_shows_at_once_and_forgetting_undoes_it(service):
    before = service.ask("/predict", rows=["zebra quagga"])

    assert service.ask("/learn", rows=["zebra quagga"], labels=["zoo"]) == {"counted": 1, "repeated": 0, "rows": 9}
    assert service.ask("/predict", rows=["zebra quagga"])["predictions"][0]["label"] == "zoo"
    service.ask("/forget", rows=["zebra quagga"], labels=["zoo"])
    assert service.ask("/predict", rows=["zebra quagga"]) == before


def test_relabelling_is_one_step(service):
    service.ask("/learn", rows=["win free cash now"], labels=["ham"], previous_labels=["spam"])
    refused = service.post("/learn", rows=["win free cash now"], labels=["ham"], previous_labels=["spam"])

    assert refused.status_code == 422
    assert service.http.get("/info").json()["class_rows"] == [5, 3]


@pytest.mark.filterwarnings("ignore:The pruned model")
def test_a_pruned_model_learns_but_refuses_to_forget(service):
    service.switch_to(fit().prune(max_terms=20))
    service.ask("/learn", rows=["cash"], labels=["spam"])
    refused = service.post("/forget", rows=["cash"], labels=["spam"])

    assert (refused.status_code, service.rows()) == (422, 9)
    assert "pruned" in refused.json()["detail"]


def test_a_model_that_forgot_everything_says_so_and_learns_again(service):
    service.switch_to(fit(["only"], ["one"]))
    service.ask("/forget", rows=["only"], labels=["one"])

    assert "no labelled rows" in service.post("/predict", rows=["only"]).json()["detail"]
    assert service.http.get("/").status_code == 200
    service.ask("/learn", rows=["again"], labels=["two"])
    assert service.ask("/predict", rows=["only"])["predictions"][0]["label"] == "two"


def test_info_is_the_models(service):
    model = fit()
    model.learn(Examples(["one more"], ["ham"]))
    service.ask("/learn", rows=["one more"], labels=["ham"])

    assert service.http.get("/info").json() == json.loads(json.dumps(model.info()))


def test_logs_and_metrics_hold_no_user_text(service):
    service.ask("/learn", rows=["xyzzy row"], labels=["xyzzy label"], ids=["xyzzy id"])
    service.ask("/predict", rows=["xyzzy row"])
    service.post("/predict", rows=[{"xyzzy": 1}])
    service.http.get("/xyzzy?xyzzy", headers={"Host": "xyzzy.corp.test"})
    metrics = service.http.get("/metrics").text

    assert 'tallybayes_request_seconds_count{route="other",status="404"}' in metrics
    assert "tallybayes_model_rows 9.0" in metrics
    assert "POST /predict 422" in service.log
    assert "xyzzy" not in metrics + service.log


def test_the_examples_of_the_openapi_description_work(service):
    paths = service.http.get("/openapi.json").json()["paths"]
    assert set(paths) == {"/predict", "/explain", "/learn", "/forget", "/info", "/healthz", "/metrics"}

    for route in ("/predict", "/explain", "/learn", "/forget"):
        fields = paths[route]["post"]["requestBody"]["content"]["application/json"]["schema"]["properties"]
        service.ask(route, **{name: field["examples"][0] for name, field in fields.items() if "examples" in field})
