"""The lesson's arithmetic, and its program, against the library's."""

import itertools

import numpy as np
import pytest

import tallybayes
from tallybayes.pages.lesson import lesson_html

WORDS = ["免费", "中奖", "会议", "同学"]
LABELS = ["垃圾邮件", "正常邮件"]
READ_TABLE = """rows => rows.map((row) => [
    [...row.querySelectorAll("input")].map((box) => box.checked), row.querySelector("button").textContent])"""
# Each figure has an exact value, and a rounded one that the reader sees.
TICK_AND_READ = """(figure, mails) => mails.map((ticks) => {
    figure.querySelectorAll(".chip input").forEach((box, word) => box.checked === ticks[word] || box.click());
    const all = (kind) => [...figure.querySelectorAll(kind)];
    const read = (kind) => ({
        exact: all(kind).map((node) => Number(node.value)),
        shown: all(kind).map((node) => parseFloat(node.textContent.replace(/[<>]/, ""))),
    });
    return [read(".product"), read(".posterior"), figure.textContent];
})"""
MAILS = [list(ticks) for ticks in itertools.product([False, True], repeat=4)]

# The starting table never gives two zeros. Once 免费 is only in spam, it and 会议 rule out a class each.
EDITS = {
    "starting": ([], 0),
    "two zeros": (["邮件 8 含免费"], 6),
    "uneven classes and an unseen word": (["邮件 10 是正常邮件", "邮件 7 含同学", "邮件 9 含同学"], 4),
}


def chosen(ticks):
    return list(itertools.compress(WORDS, ticks))


@pytest.mark.parametrize(("edits", "impossible_mails"), EDITS.values(), ids=EDITS)
def test_all_sixteen_mails_agree_with_and_without_smoothing(show, edits, impossible_mails):
    page = show(lesson_html(), locale="zh-CN")
    for edit in edits:
        page.get_by_label(edit).press("Space")
    table = page.locator(".mails tbody tr").evaluate_all(READ_TABLE)
    rows, labels = [chosen(ticks) for ticks, _ in table], [label for _, label in table]
    unanswered = []

    for alpha in (0, 1):
        model = tallybayes.NaiveBayes("bernoulli", alpha=alpha).fit(rows, labels)
        order = [list(model.classes_).index(label) for label in LABELS]
        page.locator("#playground").get_by_role("slider").fill(str(alpha))
        figures = page.locator("#playground figure").evaluate(TICK_AND_READ, MAILS)
        for mail, (product, posterior, text) in zip(map(chosen, MAILS), figures, strict=True):
            joint = np.exp(model.predict_joint_log_proba([mail])[0, order])
            assert product["exact"] == pytest.approx(joint, rel=1e-9, abs=1e-100), mail
            assert product["shown"] == pytest.approx(joint, rel=5e-4, abs=1e-100), mail
            if joint.max() < 1e-100:
                assert "两个乘积都是零" in text and posterior["shown"] == [], mail
                unanswered.append(alpha)
            else:
                probabilities = model.predict_proba([mail])[0, order]
                assert posterior["exact"] == pytest.approx(probabilities, abs=1e-9), mail
                assert posterior["shown"] == pytest.approx(100 * probabilities, abs=0.1), mail

    assert unanswered == [0] * impossible_mails


def run_program(page, capsys):
    """The first two lines that the program prints, which its comments must foretell."""
    program = page.inner_text("#code pre")
    exec(program, {})
    printed = capsys.readouterr().out.splitlines()
    assert printed[:2] == [line.split("  # ")[1] for line in program.splitlines() if "  # " in line]
    assert printed[2:]
    return printed[:2]


def test_the_program_runs_and_prints_what_it_says(show, capsys):
    page = show(lesson_html())
    assert run_program(page, capsys) == ["spam", "0.974"]

    page.get_by_role("button", name="中文").click()
    page.locator("summary").click()
    page.get_by_label("重命名垃圾邮件").fill('"广告"\\')
    page.locator("#playground").get_by_label("会议").check()
    page.locator("#playground").get_by_role("slider").fill("1")
    assert run_program(page, capsys) == ['"广告"\\', "0.6"]
