import json

import pytest
from servers import TOKEN

from tallybayes.service import options

JSON = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
ROW = {"rows": ["cash"], "labels": ["spam"]}


def send(service, route, body):
    content = json.dumps(body) if isinstance(body, dict | list) else body
    return service.http.post(route, content=content, headers=JSON)


BAD = {
    "empty": ("/predict", "", 400, "can't be read as JSON"),
    "cut short": ("/predict", '{"rows": ["a"', 400, "line 1"),
    "GBK": ("/predict", '{"rows": ["中奖"]}'.encode("gbk"), 400, "UTF-8"),
    "deep": ("/predict", "[" * 100_000, 400, "nesting"),
    "endless number": ("/predict", '{"rows": [' + "9" * 5000 + "]}", 400, "number is too long"),
    "a list": ("/predict", ["cash"], 422, "isn't a JSON object"),
    "no rows": ("/predict", {"text": "cash"}, 422, "`rows` is missing"),
    "one string": ("/predict", {"rows": "cash"}, 422, "Give a list of rows"),
    "nested": ("/predict", {"rows": ["a", {"text": {"a": 1}}]}, 422, "`rows[1]`"),
    "all nested": ("/predict", {"rows": [[{}] * 200_000]}, 422, "`rows[0]`"),
    "mixed rows": ("/predict", {"rows": [{"text": "a"}, "b"]}, 422, "one form"),
    "another column": ("/predict", {"rows": [{"body": "a"}]}, 422, "no column 'text'"),
    "misspelt field": ("/learn", ROW | {"id": ["a"]}, 422, "'id'"),
    "negative top": ("/predict", {"rows": ["a"], "top": -1}, 422, "`top`"),
    "unknown class": ("/explain", {"rows": ["a"], "label": "eggs"}, 422, "no class 'eggs'"),
    "few labels": ("/learn", {"rows": ["a", "b"], "labels": ["spam"]}, 422, "one for each row"),
    "few ids": ("/learn", ROW | {"ids": []}, 422, "one for each row"),
    "near miss": ("/learn", ROW | {"labels": ["Spam"]}, 422, "'spam' and 'Spam'"),
    "blank label": ("/learn", ROW | {"labels": [" "]}, 422, "no label"),
    "long label": ("/learn", ROW | {"labels": ["x" * 1001]}, 422, "`labels[0]`"),
    "never learnt": ("/forget", ROW, 422, "never learnt"),
    "many rows": ("/predict", {"rows": [""] * (options.ROWS + 1)}, 413, "100,000 rows"),
    "many columns": ("/predict", {"rows": [{str(n): 1} for n in range(3000)]}, 413, "3,000 columns"),
    "long explanation": ("/explain", {"rows": ["x" * options.EXPLAIN_BYTES]}, 413, "1 MB"),
    "long body": ("/predict", b" " * (options.BODY_BYTES + 1), 413, "16 MB"),
    "no such route": ("/nowhere", ROW, 404, "/docs"),
    "wrong method": ("/info", ROW, 405, "method"),
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_request_gets_a_sentence_and_changes_nothing(service, case):
    route, body, status, words = BAD[case]
    response = send(service, route, body)

    assert response.status_code == status
    assert words in response.json()["detail"]
    assert service.rows() == 8


def test_a_body_of_unstated_length_is_bounded_too(service):
    assert send(service, "/predict", iter([b'{"rows": ', b'["cash"]}'])).status_code == 200
    assert send(service, "/explain", iter([b" " * 65536] * 17)).status_code == 413


@pytest.mark.parametrize("body", ['\ufeff{"rows": ["cash"]}', r'{"rows": ["cash\ud83d"]}', r'{"rows": ["cash\u0000"]}'])
def test_untidy_json_reads_as_the_clean_one(service, body):
    assert send(service, "/predict", body.encode()).json() == service.ask("/predict", rows=["cash"])
    assert send(service, "/explain", body.encode()).status_code == 200


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}x"])
@pytest.mark.parametrize("route", ["/learn", "/forget"])
def test_a_change_needs_the_token(service, route, authorization):
    response = service.post(route, {"Authorization": authorization}, rows=["win free cash now"], labels=["spam"])

    assert (response.status_code, response.headers["WWW-Authenticate"], service.rows()) == (401, "Bearer", 8)


@pytest.mark.parametrize("content_type", ["text/plain", "application/x-www-form-urlencoded", ""])
def test_what_a_form_can_send_is_refused(service, content_type):
    assert service.post("/predict", {"Content-Type": content_type}, rows=["a"]).status_code == 415


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
        {"Host": "rebound.test", "Origin": "http://rebound.test"},
        {"Host": "127.0.0.1.rebound.test"},
        {"Host": "corp.test.rebound.test"},
        {"Host": "[::1"},
    ],
    ids=str,
)
def test_another_site_can_neither_call_nor_read(service, headers):
    assert service.post("/predict", headers, rows=["a"]).status_code == 403
    assert service.post("/learn", headers, **ROW).status_code == 403
    for route in ("/", "/info", "/metrics"):
        assert service.http.get(route, headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST.", "[::1]:80", "10.1.2.3", "bayes.corp.test"])
def test_addresses_and_allowed_names_may_call(service, host):
    assert service.post("/predict", {"Host": host, "Origin": f"https://{host}"}, rows=["a"]).status_code == 200


def test_a_link_opens_the_page_but_no_frame_shows_it(service):
    page = service.http.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})

    assert page.status_code == 200
    assert page.headers["Content-Security-Policy"] == "frame-ancestors 'none'"
    assert TOKEN not in page.text


@pytest.mark.parametrize(("route", "allowed"), [("/healthz", "GET, HEAD"), ("/predict", "POST")])
def test_a_wrong_method_is_told_the_right_one(service, route, allowed):
    response = service.http.options(route)

    assert (response.status_code, response.headers["Allow"]) == (405, allowed)
