"""The lesson as a reader uses it."""

import math
import re

import pytest
from playwright.sync_api import expect

from tallybayes.pages.lesson import lesson_html

HAN = re.compile("[\u4e00-\u9fff]")


@pytest.fixture
def page(show):
    return show(lesson_html())


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_the_table_is_counted_and_described_on_hover(page):
    assert texts(page, ".mails tfoot td") == list("33001132")

    page.get_by_label("Mail 7 has meeting").hover()
    expect(page.locator(".readout")).to_have_text("“meeting” is in 3 of the 5 mails labelled normal.")
    expect(page.locator(".counted")).to_have_count(5)


def test_the_keyboard_edits_the_table_and_reset_restores_it(page):
    page.get_by_label("Mail 1 is spam").focus()
    for key in ["Space", "ArrowDown", "ArrowRight", "Space"]:
        page.keyboard.press(key)
    assert texts(page, ".mails tfoot td") == list("12002232")
    assert texts(page, ".term .fraction") == ["1/3", "4/10", "1/4", "3/10"]

    for key in ["Tab", "Tab", "Enter"]:
        page.keyboard.press(key)
    assert texts(page, ".mails tfoot td") == list("33001132")


def test_a_class_keeps_its_last_mail(page):
    for row in range(1, 6):
        page.get_by_label(f"Mail {row} is spam").click()

    assert texts(page, ".mails tfoot th") == ["spam × 1", "normal × 9"]
    expect(page.locator(".readout")).to_contain_text("last mail")


def test_a_table_with_no_ticks_leaves_the_priors(page):
    page.locator(".mails input:checked").evaluate_all("boxes => boxes.forEach((box) => box.click())")

    assert texts(page, "#playground .posterior") == ["50%", "50%"]
    assert not re.search("NaN|undefined|Infinity|null|false", " ".join(texts(page, "figure")))


def test_the_theorem_and_the_bars_follow_the_chosen_word(page):
    assert texts(page, ".term .fraction") == ["3/4", "5/10", "3/5", "4/10"]
    page.locator("#theorem").get_by_label("meeting").check()
    assert texts(page, ".term .fraction") == ["0/3", "5/10", "0/5", "3/10"]

    assert texts(page, ".share b") == [f"{count}/5" for count in "31310302"]
    page.get_by_label("Count the mails without the word").check()
    assert texts(page, ".share b") == [f"{count}/5" for count in "24245253"]


def test_the_multiplication_goes_step_by_step(page):
    seen = []
    for _ in range(5):
        seen.append(" ".join(texts(page, "#multiply .product")))
        page.locator("#multiply .primary").press("Enter")

    assert seen == ["0.5 0.5", "0.3 0.1", "0.18 0.02", "0.18 0.008", "0.18 0.0048"]
    assert texts(page, "#multiply .product") == ["0.5", "0.5"]


def test_repeating_a_word_inflates_the_probability(page):
    page.locator("#naive input").press("ArrowLeft")

    expect(page.locator("#naive .caption")).to_contain_text(re.compile("75%.*90%"))


def test_smoothing_turns_zero_into_a_seventh(page):
    assert texts(page, ".smoothed, #zero .posterior") == ["0/5", "0%", "100%"]
    page.locator("#zero input").focus()
    for _ in range(10):
        page.keyboard.press("ArrowRight")

    assert texts(page, ".smoothed, #zero .posterior") == ["1/7", "60%", "40%"]


def test_a_positive_test_means_what_the_base_rate_allows(page):
    assert texts(page, "#base-rate :is(.tile b, .posterior)") == ["99", "99", "50%", "50%"]
    page.get_by_label("People ill").fill("10")
    page.get_by_label("Test is right").fill("80")

    assert texts(page, "#base-rate :is(.tile b, .posterior)") == ["800", "1,800", "30.8%", "69.2%"]


def test_logarithms_outlast_the_product_and_add_up(page):
    page.locator("#logarithms input").fill("170")
    assert texts(page, "#logarithms .tile b") == ["0", f"−{170 * math.log(100):.2f}"]

    assert texts(page, ".weight b") == [f"+{math.log(ratio):.2f}" for ratio in (1, 2, 2, 2, 1.5, 12)]


def test_markup_typed_as_a_word_or_label_stays_text(page):
    word, label = "<script>alert(1)</script>", "<script><img src=x onerror=alert(2)>"
    elements = page.locator("*").count()
    page.get_by_text("Use your own words").click()
    page.get_by_label("Rename free").fill(word)
    page.get_by_label("Rename spam").fill(label)

    for part in ["mails", "theorem", "shares", "multiply", "naive", "zero", "playground", "logarithms", "code"]:
        shown = page.inner_text(f"#{part} figure")
        assert word in shown and label in shown, part
    assert page.locator("*").count() == elements


def test_two_words_cannot_share_a_name(page):
    page.get_by_text("Use your own words").click()
    page.get_by_label("Rename prize").press_sequentially("free")

    expect(page.get_by_role("alert")).to_contain_text("“free” is taken")
    assert texts(page, ".mails thead th")[2:4] == ["free", "prize"]


def test_every_part_speaks_both_languages_and_switching_keeps_edits(page):
    assert not HAN.search(page.inner_text("main"))
    page.get_by_label("Mail 5 has free").check()
    page.get_by_role("button", name="中文").click()

    blocks = page.locator("nav a, h2, .prose > div:visible, figure").all_inner_texts()
    assert len(blocks) == 40 and all(HAN.search(block) for block in blocks)
    assert not re.search(r"\b(the|of|mail|spam)\b", " ".join(page.locator("section:not(#code)").all_inner_texts()))
    assert texts(page, ".mails tfoot td")[0] == "4"


@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_it_fits_a_small_phone_even_with_long_names(show, locale):
    page = show(lesson_html(), locale=locale, viewport={"width": 320, "height": 640}, has_touch=True)
    page.locator("summary").tap()
    page.locator(".names input").first.fill("w" * 40)
    page.locator(".names input").last.fill("邮" * 40)
    page.locator("#zero input").fill("2.7")

    assert page.evaluate("document.documentElement.scrollWidth") == 320
