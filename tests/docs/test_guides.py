"""Each guide's commands run as written, on small files of the kind that it describes."""

import csv
import json
import random
import shlex
import subprocess
from email.message import EmailMessage
from pathlib import Path

import pyarrow as pa
import pytest
from click.testing import CliRunner
from manual import ROOT, blocks
from servers import TOKEN, Service

from tallybayes import load
from tallybayes.cli.demo import SAMPLE
from tallybayes.cli.program import program
from tallybayes.readers import read, write


class Guide:
    def __init__(self, name):
        script = "".join(code for _, code in blocks(ROOT / "docs" / "guides" / f"{name}.md", "sh"))
        self.lines, self.url = script.replace("\\\n", "").splitlines(), None

    def take(self, start):
        """The next command, which must start so."""
        assert self.lines[0].startswith(start)
        return self.lines.pop(0)

    def run(self, command):
        """In this process, which saves a second on each."""
        result = CliRunner().invoke(
            program, shlex.split(self.take(f"tallybayes {command} "))[1:], catch_exceptions=False
        )
        assert result.exit_code == 0, result.output
        return result.stdout

    def curl(self):
        line = self.take("curl ").replace("localhost:8000", self.url)
        script = f"TALLYBAYES_TOKEN={TOKEN}; {line} --noproxy '*'"
        return json.loads(subprocess.run(script, shell=True, capture_output=True, check=True).stdout)


@pytest.fixture
def guide(request):
    guide = Guide(request.param)
    yield guide
    assert guide.lines == [], "these commands didn't run"


def following(name):
    return pytest.mark.parametrize("guide", [name], indirect=True)


def save(name, rows, columns=None, encoding="utf-8"):
    table = pa.Table.from_pylist(rows).select(columns or list(rows[0]))
    if name.endswith(".xlsx"):
        write(name, table.to_batches())
        return
    with Path(name).open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows([table.column_names, *(row.values() for row in table.to_pylist())])


def rows_of(name):
    return [row for batch in read(name) for row in batch.to_pylist()]


def save_mail(name, label, lots):
    words = {
        "spam": "win free cash prize offer cheap claim bonus 免费 中奖 发票 优惠 点击 领取",
        "ham": "lunch meeting notes agenda draft review thanks friday 会议 明天 报告 同事 下午 项目",
    }[label].split()
    message = EmailMessage()
    message["Subject"], message["From"] = " ".join(lots.sample(words, 2)), f"u{lots.randrange(50)}@example.org"
    message.set_content(
        " ".join([*lots.sample(words, 6), *(f"w{lots.randrange(500)}" for _ in range(8))]), charset="gbk"
    )
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(bytes(message))


@following("spam")
def test_spam(guide):
    lots = random.Random(0)
    for folder, size in [("mail", 150), ("recent", 10)]:
        for number in range(size):
            for label in ("ham", "spam"):
                save_mail(f"{folder}/{label}/{number}.eml", label, lots)
    save_mail("mail/ham/private.eml", "ham", lots)
    save_mail("message.eml", "spam", lots)

    assert "301 rows" in guide.run("train")
    assert "Threshold: spam" in guide.run("decision")
    assert "false alarms" in guide.run("evaluate")
    guide.take("export TALLYBAYES_TOKEN=")
    _, _, model, *options, _ = shlex.split(guide.take("tallybayes serve "))
    with Service(Path(model).absolute(), *options) as service:
        guide.url = service.url
        assert guide.curl()["predictions"][0]["label"] == "spam"
        assert guide.run("explain").startswith("spam")
        assert guide.curl() == {"counted": 1, "repeated": 0, "rows": 302}
        assert guide.curl() == {"counted": 1, "repeated": 0, "rows": 301}


@following("reviews")
def test_reviews(guide):
    lots = random.Random(0)
    phrases = {
        "好评": ["味道不错", "送得很快", "分量足", "还会再来"],
        "差评": ["送得太慢", "都凉了", "很难吃", "少送了"],
    }
    rows = [
        {
            "订单号": str(202403150000012345 + number),
            "评论": "，".join([*lots.sample(phrases[label], 2), dish]),
            "评价": label,
        }
        for number, (label, dish) in enumerate(
            (label, f"点的是{meat}肉{base}") for label in phrases for meat in "牛羊猪鸡鸭鱼" for base in "饭面汤饼粥"
        )
    ]
    save("reviews.csv", rows, encoding="gbk")
    new = [{"订单号": "002403150000012345", "评论": "=味道不错，分量足"}, {"订单号": "2", "评论": "都凉了，很难吃"}]
    save("new.xlsx", new)

    assert "交叉验证" in guide.run("report")
    assert "好评" in Path("report.html").read_text("utf-8")
    assert "订单号" not in guide.run("train")
    assert "差评" in guide.run("terms")
    assert "太慢" in guide.run("explain")
    guide.run("predict")
    results = rows_of("predictions.xlsx")
    assert [{name: row[name] for name in new[0]} for row in results] == new
    assert [row["prediction"] for row in results] == ["好评", "差评"]
    assert all("几率" in row["reason1"] for row in results)


@following("credit")
def test_credit(guide):
    lots, rows = random.Random(0), []
    for number in range(800):
        months, home = lots.randrange(6, 60), lots.choice(["rent", "own", ""])
        income = f"{lots.randrange(1000, 9000):,}" if lots.random() < 0.85 else ""
        is_bad = lots.random() < months / 200 + 0.25 * (home == "rent") + 0.2 * (not income)
        row = {
            "loan_id": 7000 + number,
            "months": months,
            "income": income,
            "home": home,
            "age": lots.randrange(20, 70),
        }
        rows.append(row | {"outcome": "bad" if is_bad else "good"})
    save("loans.csv", rows[:700])
    save("recent.csv", rows[700:])
    save("applications.csv", rows[700:], ["loan_id", "months", "income", "home"])

    assert "`evaluate` measures the decision below" in guide.run("train")
    assert "mean cost" in guide.run("evaluate")
    assert "rent" in guide.run("evaluate")
    guide.run("predict")
    refusals = [row for row in rows_of("decisions.xlsx") if row["prediction"] == "bad"]
    assert 1 / 6 < min(float(row["probability"]) for row in refusals) < 1 / 2
    reasons = [row["reason1"] for row in refusals if row["reason1"]]
    assert all(reason.endswith("the odds of bad") for reason in reasons)
    assert any(reason.startswith("Length of the loan") for reason in reasons)
    assert guide.run("explain").startswith("bad")
    guide.run("scorecard")
    assert "24 to 36" in [row["value"] for row in rows_of("scorecard.xlsx")]


@following("tickets")
def test_tickets(guide):
    rows = [{"text": row["text"], "team": row["label"]} for row in rows_of(str(SAMPLE))]
    save("tickets.csv", rows[:50])
    save("inbox.csv", rows[50:250], ["text"])
    save("sample.csv", rows[250:])

    guide.run("train")
    guide.run("predict")
    routed = sorted(rows_of("routed.xlsx"), key=lambda row: float(row["probability"]))
    assert all((str(row["abstained"]).lower() == "true") == (float(row["probability"]) < 0.8) for row in routed)
    teams = {row["text"]: row["team"] for row in rows}
    save("checked.xlsx", [row | {"team": teams[row["text"]] if at < 50 else None} for at, row in enumerate(routed)])
    guide.run("learn")
    assert load("router.tally").info()["rows"] == 100
    guide.run("retune")
    assert load("router.tally").info()["rows_since_tuning"] == 0
    assert "accuracy where sure" in guide.run("evaluate")
    assert "0.9" in guide.run("decision")
