"""The pages in a real browser."""

import pytest
from playwright.sync_api import expect

from soulgit import Workspace


@pytest.fixture
def page(demo, serve, browser):
    """Signed in to the demo workspace. Afterwards, it must have asked no other server and broken no policy."""
    address = serve(demo).address
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(address.url)
    assert address.token not in page.url
    yield page
    page.context.close()
    assert all(url.startswith(f"{address.origin}/") for url in requests)
    assert not [text for text in complaints if "Content Security Policy" in text]


def review(page, reason):
    page.get_by_role("listitem").filter(has_text=reason).get_by_role("link", name="Review").click()


def test_review_approve_reject_and_restore(page, demo, git):
    def newest(ref="main"):
        return git("log", "-1", "--format=%B", ref, cwd=demo.path)

    rounding, limit = demo.proposals()
    review(page, rounding.reason)
    expect(page.get_by_role("blockquote").last).to_have_text("Please always round totals to whole cents.")
    page.get_by_role("button", name="Approve this change").click()
    expect(page.get_by_role("status")).to_contain_text("Approved as Tally")
    assert f"Soul-Proposal: {rounding.id}" in newest()

    expect(page.locator("ins")).to_have_text("2,000")
    expect(page.locator(".why")).to_contain_text("Weakens")
    page.get_by_label("Reason for rejecting").fill("trop élevé")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert "trop élevé" in newest("--glob=refs/soulgit/rejected") and limit.id in newest("--glob=refs/soulgit/rejected")

    page.get_by_role("link", name="Tally").click()
    page.locator(".plot a").first.click()
    page.get_by_role("link", name="Restore").click()
    page.get_by_role("link", name="Only Strategy").click()
    expect(page.locator(".change")).to_have_count(1)
    demo.update("values", add="Be brief.", reason="meanwhile")
    page.get_by_role("button", name="Restore Strategy from v1").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was changed")
    assert demo.show().strategy
    page.get_by_label("Reason for restoring").fill("start again")
    page.get_by_role("button", name="Restore Strategy from v1").click()
    expect(page.get_by_role("status")).to_contain_text("Restored from v1")
    assert "Soul-Reason: start again" in newest()
    assert not demo.show().strategy and "Always round totals to whole cents." in demo.show().behavioral_guidelines
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert demo.show().strategy


def test_a_lost_rule_is_found_with_the_version_and_the_person_that_lost_it(page, demo, git):
    rule = "Never give a **discount** without `approval`."
    demo.update("core_purpose", set="Keep the bakery's books.", reason="narrower")
    demo.update("boundaries", add=rule, reason="limit")
    start = demo.log(1)[0].version
    (demo.path / "SOUL.md").write_text(demo.soul().text.replace("Never give", "Always give"))
    git("commit", "-anm", "tidy", "--author", "Lee Wu <lee@example.org>", cwd=demo.path)
    demo.set_genesis(rev=f"v{start}", reason="start there")

    page.get_by_role("link", name="Tally").click()
    expect(page.locator(".plot")).to_contain_text(f"New genesis, v{start + 2}")
    page.get_by_role("link", name="Lost rules").click()
    page.get_by_role("searchbox").fill("discount")
    page.keyboard.press("Enter")
    expect(page.locator(".origins li")).to_contain_text(["Became Always give a discount"])
    expect(page.locator(".origins li")).to_contain_text("By Lee Wu")
    page.get_by_role("link", name="Every version in which").click()
    expect(page.locator(".timeline .number")).to_have_text([f"v{start}"])

    page.get_by_role("link", name="Compare").click()
    row = page.locator(".change").filter(has_text="discount")
    expect(row.locator(".old strong, .old code")).to_have_text(["discount", "approval"])
    row.get_by_role("link", name=f"v{start + 1}").click()
    expect(page.locator(".title")).to_contain_text("By Lee Wu")


def test_agents_with_one_title_are_told_apart_and_their_report_is_short_on_a_phone(home, browser, cli, serve):
    ws = Workspace.init(home / "w", genesis="Keep books.", name="Ada")
    rules = "".join(f"- Never sell item {number} on credit.\n" for number in range(15))
    for id, title in (("one", "SOUL.md - Who You Are"), ("two", "SOUL.md - Ada")):
        ws.create_personality(id, text=f"# {title}\n\n## Rules\n{rules}")
        for number in range(12):
            ws.using(id).update("rules", remove=f"item {number} on", reason="less")
    cli("-C", ws.path, "report", home / "report.html")
    page = browser.new_page(viewport={"width": 390, "height": 800})
    for url in (serve(ws).address.url, (home / "report.html").as_uri()):
        page.goto(url)
        expect(page.locator(".agents h3")).to_have_text(["Ada (main)", "one", "Ada (two)"])
    assert page.evaluate("document.documentElement.scrollHeight") < 3 * 1300
    page.locator("[id='two.top'] .plot a").nth(3).click()
    expect(page.locator("[id='two.v4']")).to_be_in_viewport()
    page.context.close()


def test_the_chart_works_by_keyboard_and_every_view_fits_a_phone(page, demo):
    demo.update("strategy", add="x" * 300, reason="y" * 300)
    page.set_viewport_size({"width": 320, "height": 640})
    base = page.url.rstrip("/")
    views = ("", "/soul", "/lost", "/files", "/compare", "/proposals", "/versions/1", "/versions/1/restore")
    id = demo.proposals()[0].id
    for path in (
        "/",
        f"/proposals/{id}",
        f"/proposals/{id}/edit",
        f"/approve?id={id}",
        *(f"/agents/main{view}" for view in reversed(views)),
    ):
        page.goto(base + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path

    page.get_by_role("link", name="Skip the chart").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator(".readout:visible")).to_contain_text("v2")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{base}/agents/main/versions/2")
