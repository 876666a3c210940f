"""End to end in Chromium. Any script error, breach of the content policy or request elsewhere fails a test."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.screenshot import OFFLINE
from gitmem.model import Memory, Source

pytestmark = pytest.mark.slow

PATIENCE = 30_000
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or pytest.skip("There is no chromium on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, served):
    faults, pages = [], []

    def open_page(path="", **options):
        page = browser.new_page(**options)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(served.address) or faults.append(sent.url))
        page.goto(served.url(path))
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_memory_is_corrected_and_restored_by_keyboard(served, visit):
    served.remember("Prices are in cents.")
    page = visit()
    press(page, "j", "e", "Backspace")
    page.keyboard.type(", never floats.")
    press(page, "Enter")
    expect(page.locator(".memory .text")).to_have_text("Prices are in cents, never floats.")
    press(page, "p")
    expect(page.locator(".badge.pinned")).to_be_visible()
    press(page, "f")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    expect(page.get_by_label("Status")).to_have_value("current")
    assert served.rig.texts() == []
    press(page, "u")
    expect(page.locator(".badge.pinned")).to_be_visible()
    assert "never floats" in served.rig.rules(served.rig.cwd)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "Escape", "g", "h")
    expect(page.locator(".diff ins")).to_have_text(", never floats")


def test_all_of_it_works_without_javascript(served, visit):
    first = served.remember("Sessions live in Postgres.")
    served.store(served.memory("Sessions live in Redis.", disputes=[first]))
    page = visit(java_script_enabled=False)
    row = page.locator(f"#memory-{first}-project")
    row.get_by_role("button", name="Keep this one").click()
    expect(page.locator(".memory")).to_have_count(1)
    row.get_by_text("Edit").click()
    row.get_by_label("Statement").fill("Sessions live in SQLite.")
    row.get_by_role("button", name="Save").click()
    expect(row.locator(".text")).to_have_text("Sessions live in SQLite.")
    page.get_by_role("button", name="Undo").click()
    expect(row.locator(".text")).to_have_text("Sessions live in Postgres.")
    page.get_by_label("Filter memories").fill("mongo")
    page.get_by_role("button", name="Filter").click()
    expect(page.get_by_text("No memory matches")).to_be_visible()


def test_events_and_commits_appear_live_and_spare_what_is_being_typed(served, visit):
    served.remember("Prices are in cents.")
    page = visit()
    press(page, "j", "e")
    page.keyboard.type(" Always")
    editor = served.rig.chat()
    editor.prompt("Use pnpm here, never npm.")
    expect(page.locator("#live")).to_have_text("1 event waiting")
    editor.send("stop", status="completed")
    served.rig.settle()
    expect(page.get_by_role("link", name="Use pnpm here, never npm.")).to_be_visible()
    page.keyboard.type(".")
    expect(page.locator(".editor[open] textarea")).to_have_value("Prices are in cents. Always.")
    page.locator(".editor[open] textarea").fill("word " * 500)
    press(page, "Enter")
    expect(page.locator(".toast.failed")).to_contain_text("Split it up")
    expect(page.locator(".editor[open] textarea")).to_have_value("word " * 500)


def test_search_answers_as_you_type_and_the_graph_is_clickable(served, cart_chat, visit):
    page = visit("search")
    page.get_by_role("searchbox").press_sequentially("ledger")
    expect(page.locator("[data-row] mark").first).to_contain_text("ledger")
    press(page, "ArrowDown", "Enter")
    expect(page.locator(".turn:target")).to_contain_text("ledger_query")
    page.get_by_role("link", name="Graph").click()
    page.locator('[data-node$=":pnpm"]').first.click()
    expect(page.locator(".node.centre text")).to_have_text("pnpm")


def test_it_fits_a_narrow_window_in_the_browsers_theme_and_time_zone(served, cart_chat, visit):
    long = Memory(
        "a" * 12, "preference", "W" * 300, sources=[Source("a" * 12, said="2020-06-01T23:30:00.000Z")]
    )
    commit = served.store(long)
    narrow = {"width": 360, "height": 700}
    page = visit(viewport=narrow, color_scheme="dark", timezone_id="Asia/Tokyo", locale="en-GB")
    expect(page.locator(f"#memory-{long.id}-project time")).to_have_text("2 Jun 2020, 8:30")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 18, 23)")
    press(page, "t")
    ids = {"memory": long.id, "chat": "cart-chat", "commit": commit}
    for path in ("", "chats", "search", "history", "graph", "rules", "stats", *ids):
        assert page.goto(served.url(path, id=ids.get(path, ""))).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= narrow["width"], path
    expect(page.locator("body")).to_have_css("background-color", "rgb(248, 249, 251)")
