"""The pages in a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

pytestmark = pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    assert CHROMIUM, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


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
    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("Approved as main")
    assert f"Soul-Proposal: {rounding.id}" in newest()

    review(page, limit.reason)
    expect(page.locator("ins")).to_have_text("2,000")
    expect(page.locator(".why")).to_contain_text("Weakens")
    page.get_by_label("Reason for rejecting").fill("trop élevé")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert "trop élevé" in newest("--glob=refs/soulgit/rejected")

    page.get_by_role("link", name="Tally").click()
    page.locator(".plot a").first.click()
    page.get_by_role("link", name="Restore").click()
    page.get_by_label("What to restore").select_option("strategy")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".change")).to_have_count(1)
    assert demo.show().strategy
    page.get_by_label("Reason for restoring").fill("start again")
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("status")).to_contain_text("Restored from v1")
    assert "Soul-Reason: start again" in newest()
    assert not demo.show().strategy and "Always round totals to whole cents." in demo.show().behavioral_guidelines


def test_a_stale_page_cannot_approve_and_part_is_approved_by_keyboard(page, demo, git):
    text = demo.soul().text.replace("Patient", "Kind").replace("Never share", "Always share")
    demo.propose(text=text, reason="two at once")
    page.reload()
    review(page, "two at once")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    meanwhile = demo.update("boundaries", add="Never lend money.", reason="meanwhile").version
    page.get_by_role("button", name="Approve all").click()
    expect(page.get_by_role("heading", name="Nothing was changed")).to_be_visible()
    assert demo.log(1) == [meanwhile]

    page.get_by_role("link", name="Look at it again").click()
    page.get_by_role("checkbox").first.focus()
    for key in ("Tab", "Space", "Tab"):
        page.keyboard.press(key)
    expect(page.get_by_role("button", name="Approve the ticked changes")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Part of it is approved")
    assert "Soul-Approval: partial" in git("log", "-1", cwd=demo.path)
    assert "Kind and exact" in demo.soul().text and "Never share" in demo.soul().text


def test_the_chart_works_by_keyboard_and_every_view_fits_a_phone(page, demo):
    demo.update("strategy", add="x" * 300, reason="y" * 300)
    page.set_viewport_size({"width": 320, "height": 640})
    base = page.url.rstrip("/")
    views = ("", "/soul", "/compare", "/proposals", "/versions/1", "/versions/1/restore")
    for path in ("/", f"/proposals/{demo.proposals()[0].id}", *(f"/agents/main{view}" for view in reversed(views))):
        page.goto(base + path)
        assert page.evaluate("document.documentElement.scrollWidth") == 320, path

    page.get_by_role("link", name="Skip the chart").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    expect(page.locator(".readout:visible")).to_contain_text("v2")
    page.keyboard.press("Enter")
    expect(page).to_have_url(f"{base}/agents/main/versions/2")
