"""End to end in Chromium."""

import pytest
from playwright.sync_api import expect

from gitmem.model import Memory, Note, Source, Step, Turn, stamp

pytestmark = pytest.mark.slow

RULES = [
    "Alpha is first.",
    "Bravo is second.",
    "Charlie is third.",
    "Delta is fourth.",
    "Echo is fifth.",
    "Foxtrot is last.",
]


def store_in_order(served, texts, **fields):
    """Stores memories so that lists show them in this order."""
    memories = [served.memory(text, **fields) for text in texts]
    for at, memory in enumerate(memories):
        memory.sources[0].said = f"2026-01-01T00:00:00.{999 - at:03}Z"
    served.store(*memories)
    return memories


def settled(page):
    expect(page.locator("main")).not_to_have_attribute("aria-busy", "true")


def focused(page):
    return page.locator("[data-row]:focus .text")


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
    expect(page.get_by_label("Filter by kind")).to_have_value("")
    assert served.rig.texts() == []
    press(page, "u")
    expect(page.locator(".badge.pinned")).to_be_visible()
    settled(page)
    assert "never floats" in served.rig.rules(served.rig.cwd)
    press(page, "?")
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "Escape", "g", "h")
    expect(page.locator(".diff ins")).to_have_text(", never floats")


def test_a_new_rule_is_filed_as_one_and_its_toast_leads_to_it(served, visit):
    page = visit()
    press(page, "n")
    page.keyboard.type("No console.log in production code")
    press(page, "Enter")
    expect(page.locator(".toast")).to_contain_text("as a preference")
    page.locator(".toast").get_by_role("link", name="Open").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("No console.log in production code")


def test_an_opened_hit_stays_open_when_a_commit_arrives(served, visit):
    (served.rig.cwd / "README.md").write_text("# Shop\n\nThe wombat cache holds the gallery for a day.\n")
    served.rig.git(served.rig.cwd, "add", ".")
    served.remember("Prices are in cents.")
    page = visit("search", {"q": "wombat"})
    page.locator(".whole summary").click()
    served.remember("The wombat cache is in Redis.")
    expect(page.locator("[data-row]")).to_have_count(2)
    expect(page.locator(".whole pre")).to_be_visible()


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
    buttons = page.locator(f"#memory-{long.id}-project .actions button").all()
    pin, forget = (button.bounding_box() for button in buttons)
    assert min(pin["height"], forget["height"]) >= 40 and forget["x"] - pin["x"] - pin["width"] >= 8
    press(page, "t")
    ids = {"memory": long.id, "chat": "cart-chat", "commit": commit}
    for path in ("", "review", "chats", "search", "history", "graph", "rules", "stats", *ids):
        assert page.goto(served.url(path, id=ids.get(path, ""))).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= narrow["width"], path
    expect(page.locator("body")).to_have_css("background-color", "rgb(248, 249, 251)")


def test_keys_that_outrun_the_server_apply_in_order_and_undo_is_a_stack_across_pages(served, visit):
    store_in_order(served, RULES)
    page = visit()
    with served.rig.store.lock():  # as during a sync: no answer comes until all the keys are in
        press(page, "j", *"fffff", "u")
        expect(focused(page)).to_have_text(RULES[5])
        page.get_by_role("link", name="Chats").click()
    expect(page.get_by_role("heading", name="Chats", exact=True)).to_be_visible()
    assert served.rig.texts() == RULES[4:]
    press(page, "u", "u")
    settled(page)
    assert served.rig.texts() == RULES[2:]
    page.get_by_role("button", name="Redo").click()
    settled(page)
    assert served.rig.texts() == RULES[3:]


def test_an_undo_that_follows_a_refused_change_takes_back_nothing_else(served, visit):
    store_in_order(served, RULES[:2])
    page = visit()
    press(page, "j", "f")
    settled(page)
    press(page, "e")
    page.locator(".editor[open] textarea").fill("word " * 500)
    with served.rig.store.lock():
        press(page, "Enter", "u")
    expect(page.locator(".toast.failed")).to_contain_text("Split it up")
    settled(page)
    assert served.rig.texts() == RULES[1:2]


def test_the_focus_stays_where_one_reads_and_no_key_acts_on_an_unseen_row(served, visit):
    texts = [f"Service {number} owns queue q{number}x." for number in range(30)]
    store_in_order(served, texts, confidence=0.5)
    page = visit()
    press(page, *"j" * 25, "p", "r")
    settled(page)
    expect(focused(page)).to_have_text(texts[26])
    expect(focused(page)).to_be_in_viewport()
    page.evaluate("scrollTo(0, 0)")
    press(page, "f")
    expect(focused(page)).to_be_in_viewport()
    press(page, "f")
    settled(page)
    assert set(texts) - set(served.rig.texts()) == {texts[26]}
    assert served.rig.entry("q24x").pinned and not served.rig.entry("q25x").unsure


def test_the_key_after_g_names_a_page_however_late_it_comes(served, visit):
    served.remember("Prices are in cents.")
    page = visit("history")
    page.clock.install()
    press(page, "j", "g")
    page.clock.fast_forward(60_000)
    press(page, "r")
    expect(page.get_by_role("heading", name="Rules file")).to_be_visible()
    assert served.rig.texts() == ["Prices are in cents."]


def test_an_open_editor_keeps_changes_made_elsewhere(served, visit):
    name = served.remember("Prices are in cents.")
    page = visit()
    press(page, "j", "e")
    served.do("edit", id=name, text="Prices are in pence.", kind="decision")
    page.keyboard.type(" Always.")
    press(page, "Enter")
    expect(page.locator(".toast.failed")).to_contain_text("now says: Prices are in pence.")
    expect(page.locator(".editor[open] textarea")).to_be_focused()
    press(page, "Escape", "e")
    expect(page.locator(".editor[open] textarea")).to_have_value("Prices are in pence.")
    served.do("edit", id=name, kind="lesson")
    page.keyboard.type(" Always.")
    press(page, "Enter")
    settled(page)
    assert [(e.text, e.kind) for e in served.rig.entries()] == [("Prices are in pence. Always.", "lesson")]


def test_unsure_memories_are_kept_reworded_and_forgotten_singly_and_together(served, visit):
    store_in_order(served, RULES, confidence=0.5)
    page = visit("review")
    press(page, "j", "r", "f", "e")
    page.keyboard.type(" Really.")
    press(page, "Enter", "x", "x", "r")
    settled(page)
    expect(page.locator(".memory .text")).to_have_text(RULES[5:])
    trusted = [RULES[0], f"{RULES[2]} Really.", *RULES[3:5]]
    assert sorted(entry.text for entry in served.rig.entries() if not entry.unsure) == trusted
    press(page, "u")
    expect(page.locator(".memory .text")).to_have_text(RULES[3:])
    press(page, "a", "f")
    expect(page.get_by_text("Nothing is unsure")).to_be_visible()
    assert served.rig.texts() == trusted[:2]


def test_a_revert_that_reaches_beyond_the_page_asks_first(served, visit):
    first, *_ = store_in_order(served, RULES)
    page = visit("memory", {"id": first.id})
    page.get_by_role("button", name="Revert").click()
    expect(page.get_by_role("dialog")).to_contain_text(RULES[5])
    press(page, "Escape")
    settled(page)
    assert served.rig.texts() == RULES
    page.get_by_role("button", name="Revert").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    press(page, "y")
    page.get_by_role("button", name="Restore").click()
    settled(page)
    assert served.rig.texts() == RULES[:1]


def test_a_hit_opens_on_its_match_and_can_be_remembered(served, visit):
    reply = "Nothing of note.\n\n" * 150 + "The **wombat** cache needs a restart."
    served.store(
        Note("long", "cursor", "A long chat", turns=[Turn("a-1", "Look.", [Step("say", reply)], stamp())])
    )
    page = visit("search", {"q": "wombat", "kind": "reply"})
    press(page, "j", "e")
    page.locator(".editor[open] textarea").fill("Restart the wombat cache after a deploy.")
    press(page, "Enter")
    expect(page.locator(".toast")).to_contain_text("as a preference")
    assert served.rig.entry("Restart").chat == "long"
    press(page, "Enter")
    expect(page.locator(".turn strong mark")).to_be_in_viewport()


def test_date_filters_wait_for_a_whole_year_and_use_the_browsers_day(served, visit):
    served.store(
        Memory("a" * 12, "fact", "It is late.", sources=[Source("a" * 12, said="2020-06-01T23:30:00.000Z")])
    )
    page = visit("search", timezone_id="Asia/Tokyo", locale="en-US")
    refused = []
    page.on("response", lambda answer: answer.status >= 400 and refused.append(answer.url))
    page.locator("[name=since]").press_sequentially("06022020", delay=150)
    page.locator("[name=until]").fill("2020-06-01")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    page.locator("[name=until]").fill("2020-06-02")
    expect(page.get_by_text("It is late.")).to_be_visible()
    assert refused == []


def test_health_is_doctors_judgement_and_follows_without_a_commit(served, visit, remote):
    rig = served.rig
    rig.ok("install")
    served.remember("Prices are in cents.")
    card = visit("stats").locator("#health")
    expect(card).to_contain_text("all is well", timeout=120_000)
    rig.ok("pause")
    expect(card).to_contain_text("capture is paused")
    expect(card).not_to_contain_text("all is well")
    rig.ok("resume")
    (rig.cwd / ".cursor/rules/gitmem.mdc").write_text("Edited by hand.")  # which only the slow checks see
    card.get_by_role("button", name="Run all checks").click()
    expect(card.locator(".notice")).to_contain_text("out of date, or was edited", timeout=120_000)
    hooks = rig.folder / ".cursor/hooks.json"
    hooks.write_text(hooks.read_text().replace("bin/python", "bin/gone"))
    expect(card.locator(".notice")).to_contain_text("cannot be started")
    expect(card.page.locator(".problems")).to_have_text("1 problem")
    rig.ok("init", "--remote", remote)
    expect(card).to_contain_text(remote.name)
    remote.rename(remote.with_name("gone.git"))
    rig.fails("sync")
    expect(card).to_contain_text("Could not fetch")
