import pytest
from playwright.sync_api import expect

from tallybayes.pages import assemble_page

MARKUP = "</title></script><!--<script>alert(1)</script><img src=x onerror=alert(2)> & 免费"


def test_title_and_data_stay_text(show):
    script = 'document.querySelector("main").append(kit.el("p", { title: kit.data[0] }, kit.data[0]));'
    page = show(assemble_page(MARKUP, "<main></main>", scripts=[script], data=[MARKUP, "\\\ud83d"]))

    assert page.title() == page.inner_text("main p") == page.get_attribute("main p", "title") == MARKUP
    assert page.evaluate("[...kit.data[1]].map((unit) => unit.charCodeAt(0))") == [ord("\\"), 0xD83D]


def test_numbers_that_json_lacks_are_refused():
    with pytest.raises(ValueError, match="JSON"):
        assemble_page("", "", data=[float("nan")])


def test_sources_may_hold_closing_tags_and_windows_line_ends(show):
    style = 'main::after {\r\n content: "</style>" }'
    script = 'window.seen =\r\n "<!--<script></SCRIPT>";'
    page = show(assemble_page("", "<main></main>", styles=[style], scripts=[script]))

    assert page.evaluate("seen") == "<!--<script></SCRIPT>"
    assert page.evaluate("getComputedStyle(document.querySelector('main'), '::after').content") == '"</style>"'


@pytest.mark.parametrize("allow", [None, {"script-src": "'unsafe-eval'"}])
def test_the_policy_runs_only_the_listed_scripts_and_what_is_allowed(show, visit, allow):
    script = 'try { window.sum = eval("1 + 1") } catch { window.sum = "barred" }'
    page = show(assemble_page("", "<script>window.stray = 1</script>", scripts=[script], allow=allow))

    assert page.evaluate("[window.stray, window.sum]") == [None, 2 if allow else "barred"]
    assert "Content Security Policy" in visit.problems.pop()


def test_a_request_for_another_file_is_reported(show, visit, tmp_path):
    (tmp_path / "other.css").write_text("p { color: red }")
    show(assemble_page("", '<link rel="stylesheet" href="other.css">', allow={"style-src": "file:"}))

    assert f"request: {(tmp_path / 'other.css').as_uri()}" in visit.problems
    visit.problems.clear()


@pytest.mark.parametrize(("locale", "first"), [("en-GB", "yes"), ("zh-CN", "是"), ("zh-TW", "是"), ("fr-FR", "yes")])
def test_the_language_follows_the_browser_then_the_switch(show, locale, first):
    body = '<main><span data-lang="en">yes</span><span data-lang="zh">是</span></main>'
    script = 'kit.onLanguage(() => (document.title = kit.say("yes", "是")));'
    page = show(assemble_page("", body, scripts=[script]), locale=locale)
    assert page.inner_text("main") == page.title() == first

    for button, word in [("中文", "是"), ("English", "yes")]:
        page.get_by_role("button", name=button).press("Enter")
        expect(page.get_by_role("button", pressed=True)).to_have_text(button)
        assert page.inner_text("main") == page.title() == word
