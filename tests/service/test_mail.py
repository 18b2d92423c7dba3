import pytest
from servers import TOKEN

from tallybayes import NaiveBayes

HEADERS = {"Content-Type": "message/rfc822", "Authorization": f"Bearer {TOKEN}"}
JUNK = "Subject: 中奖\r\nContent-Type: text/html; charset=gb2312\r\n\r\n<p>免费领取</p>".encode("gbk")
NOTE = b"From: ann@example.org\n\nlunch at noon?\n"


@pytest.fixture
def send(service, tmp_path):
    for label, message in {"spam": JUNK, "ham": NOTE}.items():
        (tmp_path / label).mkdir()
        for name in ("1.eml", "2.eml"):
            (tmp_path / label / name).write_bytes(message)
    NaiveBayes().fit(tmp_path, "label").save(service.path)
    assert service.rows() == 4
    return lambda route, message, headers=HEADERS: service.http.post(route, content=message, headers=headers)


def test_a_mail_is_read_as_its_file_was(service, send):
    row = {"subject": "中奖", "sender": "", "body": "免费领取"}

    assert send("/predict", JUNK).json() == service.ask("/predict", rows=[row])
    assert send("/explain", JUNK).json() == service.ask("/explain", rows=[row])
    assert send("/forget?label=spam", JUNK).json()["rows"] == 3
    assert send("/forget?label=spam", NOTE).status_code == 422


def test_the_query_gives_the_labels_and_the_id(service, send):
    receipts = [send("/learn?label=正常&previous_label=ham&id=7", NOTE).json() for _ in range(2)]

    assert [receipt["counted"] for receipt in receipts] == [1, 0]
    info = service.http.get("/info").json()
    assert dict(zip(info["classes"], info["class_rows"], strict=True)) == {"ham": 1, "spam": 2, "正常": 1}


def test_learning_a_mail_needs_the_token(send):
    assert send("/learn?label=ham", NOTE, {"Content-Type": "message/rfc822"}).status_code == 401


@pytest.mark.parametrize(
    ("route", "message", "cause"),
    [
        ("/learn", NOTE, "has no label"),
        ("/learn?label=", NOTE, "'label' can't be used"),
        ("/learn?label=ham&label=spam", NOTE, "once each"),
        ("/learn?label=%FF", NOTE, "isn't UTF-8"),
        ("/forget?label=ham&previous_label=spam", NOTE, "'previous_label' can't be used"),
        ("/predict?label=ham", NOTE, "Leave the query out"),
        ("/learn?label=ham", b"", "empty"),
        ("/predict", b"Content-Type: message/rfc822\n\n" * 60, "nested deeper"),
    ],
    ids=range(8),
)
def test_a_bad_request_names_its_cause_and_changes_nothing(service, send, route, message, cause):
    response = send(route, message)

    assert (response.status_code, service.rows()) == (422, 4)
    assert cause in response.json()["detail"]
