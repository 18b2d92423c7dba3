import base64
import gzip
from email.message import EmailMessage

import pytest

from tallybayes import InputError, limits
from tallybayes.readers import read

CHINESE = "朱镕基先生您好，本公司可以代开发票"
GBK = CHINESE.encode("gbk")


def word(data):
    return b"=?gb2312?B?" + base64.b64encode(data) + b"?="


@pytest.mark.parametrize(
    "message",
    [
        b"Content-Type: text/plain; charset=gb2312\n\n" + GBK,
        b"Content-Type: text/plain; charset=no-such\n\n" + GBK,
        b"Content-Type: text/plain; charset=us-ascii\n\n" + CHINESE.encode(),
        b"Content-Type: text/plain; charset=gbk\nContent-Transfer-Encoding: base64\n\n" + base64.b64encode(GBK),
        b"Content-Type: text/plain; charset=gbk\nContent-Transfer-Encoding: base64\n\n" + GBK,
        b"Content-Type: multipart/mixed; boundary=never\n\n" + GBK,
        b'Content-Type: text/plain; charset="a\0b"\n\n' + GBK,
    ],
    ids=["gb2312", "unknown", "not ascii", "base64", "already decoded", "no boundary", "malformed"],
)
def test_a_chinese_body_is_legible(save, rows, message):
    assert rows(save("a.eml", message))[0]["body"] == CHINESE


@pytest.mark.parametrize(
    "subject",
    [word(GBK), GBK, word(GBK[:5]) + b"\r\n " + word(GBK[5:]), word(GBK[:5]) + b"\n\n " + word(GBK[5:])],
    ids=["encoded", "raw", "folded inside a character", "folded with a blank line"],
)
def test_a_chinese_subject_is_legible(save, rows, subject):
    path = save("a.eml", b"Subject: " + subject + b"\nFrom: " + word(GBK[:6]) + b" <z@example.com>\n\nhi")
    assert rows(path) == [{"subject": CHINESE, "sender": "朱镕基 <z@example.com>", "body": "hi"}]


def test_the_body_is_what_a_reader_sees(save, rows):
    message = EmailMessage()
    message.set_content("decoy")
    html = '<style>p{}</style><p>发<i>票</i>&amp;</p><p><a href="http://win.example/x">here</a></p>'
    message.add_alternative(html, subtype="html")
    message.add_attachment("attached", filename="a.txt")
    assert rows(save("a.eml", bytes(message)))[0]["body"] == "发票&\nhere http://win.example/x"


@pytest.mark.parametrize("start", ["From ann@example.com Mon Jan  1 00:00:00 2024", "From "])
def test_an_mbox_gives_a_row_per_message(save, small_blocks, start):
    text = "".join(f"{start}\nFrom: ann\nTo: bo\nSubject: {n}\n\n>From here\nFrom there\n\n" for n in range(20))
    path = save("Inbox.gz", gzip.compress(text.encode()))
    (batch,) = read(path)
    assert batch["subject"].to_pylist() == list(map(str, range(20)))
    assert set(batch["body"].to_pylist()) == {"From here\nFrom there"}
    assert batch["file"][19].as_py() == f"{path}#20"


def test_a_maildir_has_no_label_unless_it_is_a_class(save, rows, tmp_path):
    for folder in ("cur", "new", "tmp"):
        save(f"spam/{folder}/1.host", f"Subject: {folder}\n\nhi")
    assert rows(tmp_path / "spam") == [{"subject": name, "sender": "", "body": "hi"} for name in ("cur", "new")]
    assert [row["label"] for row in rows(tmp_path)] == ["spam", "spam"]


@pytest.mark.parametrize(
    "message",
    [
        "Content-Type: message/rfc822\n\n" * 60,
        "Content-Type: message/rfc822\n\n" * 5000,
        "Content-Type: text/html\n\n" + "<div>" * 20_000,
        "Subject: long\n\n" + "x" * 300_000,
    ],
    ids=["parts", "very many parts", "tags", "size"],
)
def test_mail_past_a_limit_is_refused(save, rows, monkeypatch, message):
    monkeypatch.setattr(limits, "MAIL_BYTES", 200_000)
    with pytest.raises(InputError, match="limit"):
        rows(save("a.eml", message))
