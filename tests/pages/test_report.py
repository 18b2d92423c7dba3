import csv
from importlib.resources import files

import numpy as np
import pytest

from tallybayes import NaiveBayes
from tallybayes.evaluation import report

PHONE = {"viewport": {"width": 360, "height": 740}}
HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(2)>"


@pytest.fixture(scope="module")
def messages():
    with (files("tallybayes") / "cli" / "demo.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [f"😀 {row['text']}" for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="module")
def tested(messages):
    texts, labels = messages
    model = NaiveBayes().fit(texts[:200], labels[:200])
    return model, texts[200:], np.array(labels[200:]), report(model, texts[200:], labels[200:])


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return download.value.path().read_text("utf-8-sig")


def test_the_matrix_opens_to_its_rows_by_keyboard(show, tested):
    model, texts, labels, made = tested
    page, given = show(made.html), model.predict(texts)
    assert page.locator(".matrix button[tabindex='0']").count() == 1
    page.locator(".matrix button").first.focus()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    heading, count = page.locator(".opened h4").evaluate("node => [...node.childNodes].map((part) => part.textContent)")
    true, predicted = heading.split(" → ")
    expected = [text for text, *pair in zip(texts, labels, given, strict=True) if pair == [true, predicted]]
    assert true != predicted
    assert int(count.split()[0]) == len(expected)
    assert set() < set(page.locator(".opened .quote").all_text_contents()) <= set(expected)


def test_the_threshold_shows_what_the_model_would_do(show, tested):
    model, texts, labels, made = tested
    page = show(made.html)
    page.locator(".threshold select").select_option("billing")
    shares = model.predict_proba(texts)[:, list(model.classes_).index("billing")]
    seen = set()
    for key in ("ArrowLeft", "PageDown", "PageUp", "PageUp", "PageUp"):
        page.get_by_role("slider").press(key)
        threshold, precision, recall = page.locator(".threshold b").all_text_contents()
        flagged = labels[shares >= float(threshold)] == "billing"
        assert (precision, recall) == (f"{flagged.mean():.1%}", f"{flagged.sum() / (labels == 'billing').sum():.1%}")
        seen.add(threshold)
    assert len(seen) > 2


def test_highlights_fall_on_the_evidence_after_an_emoji(show, tested):
    model, texts, _, made = tested
    first = made.content["mistakes"][0]
    why = model.explain(texts[first["row"] - 1], first["label"], first["against"])
    spans = sorted(span for piece in why.phrases if piece.weight > 0 for span in piece.spans)
    marks = show(made.html).locator(".mistake").first.locator("mark.for").all_text_contents()
    assert marks == [why.texts["text"][start:end] for start, end in spans] != []


def test_chinese_on_a_phone_and_choices_outlast_the_switch(show, tested):
    page = show(tested[-1].html, locale="zh-CN", **PHONE)
    assert page.locator("h2").all_text_contents() == ["诊断", "数据", "模型", "错误"]
    assert fits(page)
    page.locator(".threshold select").select_option("billing")
    page.get_by_role("button", name="English").click()
    assert page.locator(".threshold select").input_value() == "billing"
    assert not any(
        "\u4e00" <= letter <= "\u9fff" for letter in "".join(page.locator("h2, h3, .note").all_text_contents())
    )
    assert fits(page)


def test_it_works_in_a_notebook(show, tested):
    frame = show(f"<!doctype html><link rel=icon href=data:,>{tested[-1]._repr_html_()}").frame_locator("iframe")
    frame.get_by_role("link", name="Mistakes").click()
    assert frame.locator("#mistakes").evaluate("node => node.getBoundingClientRect().top") < 100


def test_markup_and_formulas_stay_text(show):
    random = np.random.default_rng(0)
    kinds = random.integers(2, size=120)
    labels = [f"={HOSTILE}{kind if at > 5 else 1 - kind}" for at, kind in enumerate(kinds)]
    table = {
        HOSTILE: [
            f"{HOSTILE} </p> the sort{kind} {' '.join(map(str, random.integers(999, size=9)))}" for kind in kinds
        ],
        "</script><b>": [f"<i>{kind}" for kind in random.integers(3, size=120)],
        "<script>n": kinds + random.normal(size=120),
    }
    page = show(report(NaiveBayes(columns={HOSTILE: "text"}), table, labels, title=HOSTILE).html, **PHONE)
    assert page.locator("main :is(script, img)").count() == 0
    assert page.locator("h1").text_content() == HOSTILE
    assert page.locator(".mistake .highlighted").first.text_content().startswith(HOSTILE)
    assert set(page.locator(".scorecard h4").all_text_contents()) == {"</script><b>", "<script>n"}
    assert fits(page)
    _, *suspects = csv.reader(downloaded(page, "Save as CSV").splitlines())
    assert suspects and all(line[1].startswith("'=<script>") for line in suspects)
    assert "the" in downloaded(page, "Save as a stop list").split()


def test_seventy_seven_classes(show):
    random = np.random.default_rng(0)
    kinds = np.arange(770) % 77
    texts = [f"own{kind + random.integers(2)} w{random.integers(99)} v{random.integers(99)}" for kind in kinds]
    page = show(report(None, texts, [f"a_rather_long_name_of_an_intent_{kind}" for kind in kinds]).html, **PHONE)
    assert page.locator(".matrix tbody tr").count() < 20
    assert page.locator("#model .figures tbody tr").count() == 10
    page.get_by_label("Show").select_option("All 77")
    page.locator("#model").get_by_role("button", name="Show all 77").click()
    assert page.locator(".matrix tbody tr").count() == page.locator("#model .figures tbody tr").count() == 77
    assert fits(page)


def test_several_labels_a_row(show, messages):
    texts, labels = messages
    tags = [[label, *["chinese"] * (not text[2:].isascii())] for text, label in zip(texts, labels, strict=True)]
    made = report(None, texts, tags)
    page = show(made.html)
    assert page.locator(".tile b").first.text_content() == f"{made.evaluation.micro_f1:.1%}"
    billing = next(one for one in made.evaluation.classes if one.label == "billing")
    page.get_by_role("button", name="billing · missed").click()
    assert page.locator(".opened h4 span").text_content() == f"{round(billing.rows * (1 - billing.recall))} rows"


def test_a_columns_evidence_is_read_by_keyboard(show):
    months = np.arange(300) % 30
    is_bad = np.random.default_rng(0).random(300) < months / 30
    model = NaiveBayes().fit({"months": months}, is_bad)
    page = show(report(model, {"months": months + 0.25}, is_bad).html)
    page.locator(".scorecard svg").press("ArrowRight")
    rarer = bool(is_bad.mean() < 0.5)
    first = next(line for line in model.scorecard(rarer).to_pylist() if line["kind"] == "interval")
    assert page.locator(".ends b").all_text_contents() == [first["value"], f"{first['points']:+.2f}".replace("-", "−")]


@pytest.mark.parametrize("labels", [["only"] * 6, ["a", "b"] * 3])
def test_a_handful_of_rows(show, labels):
    page = show(report(None, ["x", "y", "x z", "y z", "", "y y"], labels).html)
    assert page.locator("section").count() == 4
    assert not {"NaN", "undefined", "null"} & set(page.inner_text("main").replace("%", " ").split())
