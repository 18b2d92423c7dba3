import numpy as np
import pytest
from playwright.sync_api import expect
from servers import TOKEN, fit

from tallybayes import Category, Text

SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(2)>"
expect.set_options(timeout=30_000)


def class_rows(service):
    info = service.http.get("/info").json()
    return dict(zip(info["classes"], info["class_rows"], strict=True))


def test_typing_shows_the_librarys_probability_and_evidence(service, visit):
    text = "😀 claim lunch at noon"
    why = fit().explain(text)
    page = visit(service.url + "/")
    expect(page.locator("#caption")).to_have_text("Before any evidence")
    page.keyboard.type(text)

    expect(page.locator(".unseen").first).to_have_text("😀")
    expect(page.locator("#verdict")).to_have_text(f"ham{why.probability:.1%}")
    expect(page.locator(".sheet mark.against")).to_have_text(["claim"])
    page.get_by_role("button", name="spam").press("Enter")
    expect(page.locator(".sheet mark.for")).to_have_text(["claim"])
    expect(page.get_by_role("button", name="spam")).to_be_focused()


def test_the_token_holder_corrects_relabels_and_undoes_by_keyboard(service, visit):
    page = visit(service.url + "/")
    page.keyboard.type("zebra")
    page.get_by_label("Or a new one").fill("zoo")
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_contain_text("zoo")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_have_text("It has just learnt that.")
    assert class_rows(service) == {"ham": 4, "spam": 4, "zoo": 1}

    page.get_by_role("radio", name="zoo").press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.get_by_role("radio")).to_have_count(2)
    assert class_rows(service) == {"ham": 4, "spam": 5}

    page.get_by_role("button", name="Undo").press("Enter")
    expect(page.locator("#outcome")).to_have_text("Forgotten again.")
    assert class_rows(service) == {"ham": 4, "spam": 4}


def test_a_wrong_token_is_named_and_a_lost_answer_counts_once(service, visit):
    page = visit(service.url + "/")
    page.keyboard.type("zebra")
    page.get_by_role("radio", name="ham").check()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("isn’t this service’s token")

    page.route("**/learn", lambda route: route.fetch() and route.abort(), times=1)
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_contain_text("doesn’t answer")
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_have_text("Learnt as ham.")
    assert service.rows() == 9
    assert [problem[:32] for problem in visit.problems] == ["console: Failed to load resource"] * 2
    visit.problems.clear()


def test_markup_in_texts_labels_and_column_names_stays_text(service, visit):
    rows = [{f"a{SCRIPT}": f"{word} script", f"b{SCRIPT}": SCRIPT + word} for word in ("red", "blue") * 5]
    columns = {f"a{SCRIPT}": Text(html=False), f"b{SCRIPT}": Category()}
    service.switch_to(fit(rows, [SCRIPT, "plain"] * 5, columns=columns))
    page = visit(service.url + "/")
    page.get_by_label(f"a{SCRIPT}").fill(f"red {SCRIPT}")
    page.get_by_label(f"b{SCRIPT}").fill(f"{SCRIPT}red")

    expect(page.locator("#reasons")).to_contain_text(f"{SCRIPT}red")
    expect(page.locator("#verdict")).to_contain_text(SCRIPT)
    expect(page.locator(".highlighted")).to_have_text(f"red {SCRIPT}")
    expect(page.locator("datalist option")).to_have_count(2)
    assert page.locator("main script, main img").count() == 0


def test_a_table_in_chinese_fits_a_phone(service, visit, loans):
    service.switch_to(loans)
    row = {"home": "rent", "months": "7", "note": "job " + "很长的一句话" * 30 + "x" * 200}
    page = visit(service.url + "/", locale="zh-CN", viewport={"width": 320, "height": 640})
    for name, value in row.items():
        page.get_by_label(name).fill(value)

    expect(page.locator("#verdict b")).to_have_text(f"{loans.decide([row]).probability[0]:.1%}")
    expect(page.locator("#caption")).to_have_text("判定")
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    assert page.locator("textarea").evaluate("box => box.scrollHeight <= box.clientHeight")


def test_a_multi_label_model_is_taught_with_tick_boxes(service, visit, shapes):
    service.switch_to(shapes)
    page = visit(service.url + "/")
    page.keyboard.type("red round")
    expect(page.locator("#verdict bdi")).to_have_text(", ".join(map(str, shapes.predict_one("red round"))))

    for label in "01":
        page.get_by_role("checkbox", name=label).check()
    page.get_by_label("Token").fill(TOKEN)
    page.keyboard.press("Enter")
    expect(page.locator("#outcome")).to_have_text("Learnt as 0, 1.")
    assert class_rows(service) == {0: 3, 1: 3, 2: 2}


@pytest.mark.parametrize("width", [3, 1001])
def test_a_matrix_has_a_field_for_each_column_unless_it_is_too_wide(service, visit, width):
    model = service.switch_to(fit(np.eye(4, width).tolist(), "abab", variant="multinomial"))
    page = visit(service.url + "/")

    expect(page.locator("#too-wide")).to_be_visible(visible=width > 3)
    if width == 3:
        for field, value in zip(page.get_by_role("spinbutton").all(), "301", strict=True):
            field.fill(value)
        expect(page.locator("#verdict")).to_have_text(f"a{model.decide([[3, 0, 1]]).probability[0]:.1%}")


def test_a_model_of_tokens_reads_what_is_typed_as_tokens(service, visit):
    model = service.switch_to(fit([["免费", "中奖"], ["明天", "开会"]], ["spam", "ham"]))
    page = visit(service.url + "/")
    page.get_by_role("textbox").first.fill("新词  免费 ")

    expect(page.locator(".sheet mark.for")).to_have_text(["免费"])
    expect(page.locator("#verdict")).to_have_text(f"spam{model.decide([['新词', '免费']]).probability[0]:.1%}")


def test_the_api_reference_works_offline(service, visit):
    page = visit(service.url + "/docs")
    page.get_by_text("/predict", exact=True).click()

    expect(page.get_by_text("I was charged twice")).to_be_visible()


@pytest.mark.parametrize("mode", ["cors", "no-cors"])
def test_a_page_of_another_origin_reads_nothing_and_teaches_nothing(service, chromium, mode):
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(service.url.replace("127.0.0.1", "localhost") + "/healthz")  # the same server, as another site
        outcomes = page.evaluate(
            """([url, mode, token]) => Promise.allSettled([
                fetch(`${url}/info`, { mode }),
                fetch(`${url}/learn`, {
                    mode, method: "POST", body: '{"rows": ["a"], "labels": ["ham"]}',
                    headers: { "Content-Type": "application/json", Authorization: `Bearer ${token}` },
                }),
            ]).then((all) => all.map((one) => one.status))""",
            [service.url, mode, TOKEN],
        )

    assert (outcomes, service.rows()) == (["rejected"] * 2, 8)
