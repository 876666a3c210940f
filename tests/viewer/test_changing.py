import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from gitmem.app.core import App
from gitmem.store.store import Store
from tests.machines import made_up
from tests.viewer.conftest import Served


def undo(served, page):
    return served.click("undo", number=re.findall(r'name="number" value="(\d+)"', page)[-1])


def test_each_change_reaches_the_rules_file_and_can_be_undone(served, cart_chat):
    rig = served.rig
    memory, general = rig.entry("never npm").id, rig.entry("imperative").id
    unsure, rival = (
        served.memory("Carts expire.", confidence=0.5),
        served.memory("Use yarn.", disputes=[memory]),
    )
    served.store(unsure, rival)

    def standing():
        return sorted((e.text, e.kind, e.status, e.scope, e.pinned, e.confidence) for e in rig.entries())

    def rules():
        return rig.rules(rig.cwd)

    before = standing()
    for action, fields, is_done in [
        ("remember", {"text": "Prices are in cents."}, lambda: "Prices are in cents." in rules()),
        ("remember", {"text": "I use fish.", "scope": "global"}, lambda: rig.entry("fish").scope == "global"),
        ("edit", {"id": memory, "text": "Use bun here."}, lambda: "Use bun here." in rules()),
        ("edit", {"id": memory, "kind": "decision"}, lambda: rig.entry("never npm").kind == "decision"),
        ("pin", {"id": general[:6]}, lambda: rig.entry("imperative").pinned),
        ("keep", {"id": unsure.id}, lambda: "Carts expire." in rules()),
        ("forget", {"id": general}, lambda: "imperative" not in rules()),
        ("resolve", {"id": memory}, lambda: "Use yarn." not in rules()),
        ("move", {"id": unsure.id, "scope": "global"}, lambda: ("Carts expire.", "global") in scopes(rig)),
        (
            "revert-chat",
            {"id": "cart-chat"},
            lambda: "imperative" not in rules() and "never npm" not in rules(),
        ),
    ]:
        commits = served.do(action, **fields)
        assert is_done(), action
        served.do("revert", id=commits)
        assert standing() == before, action


def scopes(rig):
    return [(entry.text, entry.scope) for entry in rig.entries()]


def test_a_change_that_changes_nothing_offers_no_undo(served):
    memory = served.remember("Prices are in cents.")
    answer = served.client.post(served.url("do/unpin"), data={"id": memory}, follow_redirects=True)
    assert "Nothing changed" in answer.text and "Undo</button>" not in answer.text


def test_an_edit_of_outdated_words_is_refused_and_what_was_typed_is_kept(served):
    memory = served.remember("Prices are in cents.")
    served.do("edit", id=memory, text="Prices are in pence.")
    form = {"id": memory, "was": "Prices are in cents."}
    answer = served.client.post(served.url("do/edit"), data=form | {"text": "Prices are in yen."})
    assert (
        answer.status_code == 400
        and "changed meanwhile" in answer.text
        and "Prices are in yen." in answer.text
    )
    served.do("edit", **form, text=form["was"], kind="decision")
    assert [(entry.text, entry.kind) for entry in served.rig.entries()] == [
        ("Prices are in pence.", "decision")
    ]


def test_a_secret_that_is_typed_in_is_not_stored(served):
    secret = "ghp_" + made_up(36)
    served.do("remember", text=f"The deploy job signs in with {secret} each night.")
    assert served.rig.texts() and secret.encode() not in served.rig.every_byte()


def test_bad_changes_are_refused_and_change_nothing(served):
    memory = served.remember("Prices are in cents.")
    heads = served.rig.heads()
    for action, fields, cause in [
        ("remember", {"text": " "}, "nothing to remember"),
        ("remember", {"text": "word " * 500}, "Split it up"),
        ("remember", {"text": "x" * 110_000}, "Send less"),
        ("remember", {"text": 3}, "object of strings"),
        ("edit", {"id": memory, "text": ""}, "nothing to remember"),
        ("edit", {"id": memory, "kind": "wish"}, "There is no kind"),
        ("forget", {}, "There is no memory"),
        ("resolve", {"id": memory}, "not disputed"),
        ("revert", {"id": "HEAD,absent"}, "There is no commit"),
    ]:
        answer = served.post(action, **fields)
        assert answer.status_code == 400 and cause in answer.json()["error"]
    assert served.rig.heads() == heads


def test_what_reaches_beyond_the_page_is_asked_first(served, cart_chat):
    rig = served.rig
    heads, general = rig.heads(), rig.entry("imperative").id
    added = served.api("memory", id=rig.entry("never npm").id)["history"][-1]
    for action, fields, told in [
        ("forget", {"id": general}, "All your projects will lose"),
        ("revert", {"id": added["commit"], "shown": added["changes"][0]["id"]}, "turns hidden"),
        ("revert-chat", {"id": "cart-chat"}, "in the imperative"),
        ("trust", {}, "Your agent will follow"),
    ]:
        page = served.click(action, **fields)
        assert 'id="question"' in page and told in page and rig.heads() == heads, action
    assert "in all projects" in served.click("forget", id=general, confirmed="1")
    name = served.remember("Prices are in cents.")
    assert 'id="question"' not in served.click("revert", id="HEAD", shown=name)


def test_a_reverted_chat_is_named_found_and_restored(served):
    rig = served.rig
    rig.say("Why is the gallery slow?", "The wombat cache was cold.", chat="gallery")
    title = rig.note("gallery").title
    assert f"Reverted the chat “{title.rstrip('.')}”" in served.click(
        "revert-chat", id="gallery", confirmed="1"
    )
    assert "can still be searched" not in served.html("chat", id="gallery")
    assert [chat["title"] for chat in served.api("chats", q="wombat")["chats"]] == [title]
    assert "1 reverted chat" in served.html("search", q="wombat")
    assert served.api("search", q="wombat")["results"] == []
    served.click("restore-chat", id="gallery")
    assert served.api("search", q="wombat")["results"]


def test_a_pin_says_what_it_crowds_out_and_one_without_room_is_not_shown_as_given(served):
    served.rig.store.configure("context_budget", 500)
    safety = served.remember(
        "Never migrate production " + "without a backup and a second pair of eyes, " * 9 + "ever.",
        "preference",
    )
    texts = [f"{word}: " + " ".join(f"{word}{at}" for at in range(115)) for word in ("column", "metric")]
    first, second = map(served.remember, texts)
    assert "“Never migrate" in served.click("pin", id=first).partition('class="warning"')[2]
    assert "rules are full" in served.click("pin", id=second)
    page = served.html("")
    assert page.count("pinned, but no room") == 1 and "1 pinned memory" in page
    given = {row["id"] for row in served.api("memories", reach="rules")["memories"]}
    assert (
        len(given) == 1 and safety not in given and f"[{given.pop()[:8]}]" in served.rig.rules(served.rig.cwd)
    )


def test_a_next_step_is_reworded_closed_and_brought_back(served):
    rig = served.rig
    rig.say("Build the CSV export.", "The header is done.\n\nNext step: write the rows of the CSV export.")
    (step,) = served.api("rules")["steps"]
    assert step["in_rules"] and step["text"] in served.html("rules", show="in")
    served.click("next", id=step["id"], was=step["text"], text="Quote the commas.")
    assert "Quote the commas." in rig.rules(rig.cwd) and "the rows" not in rig.rules(rig.cwd)
    assert "meanwhile" in served.post("finish", id=step["id"], was=step["text"]).text
    (step,) = served.api("rules")["steps"]
    page = served.click("finish", id=step["id"], was=step["text"])
    assert "Where work stopped" not in rig.rules(rig.cwd)
    undo(served, undo(served, page).partition('id="toasts"')[0])
    assert "the rows" in rig.rules(rig.cwd) and "commas" not in rig.rules(rig.cwd)


def test_team_memory_is_trusted_muted_shared_and_unshared_only_by_a_click(served):
    rig, folder = served.rig, served.rig.cwd / ".gitmem/memory"
    folder.mkdir(parents=True)
    (folder / "zebra.md").write_text("Deploys go through the zebra pipeline.\n")
    mine = served.remember("Prices are in cents.")
    assert "1 team file" in served.html("") and "zebra" not in served.html("", status="all")
    assert "Prices are in cents." in served.html("review", list="share")
    assert "also trusts" in served.click("share", id=mine) and len([*folder.iterdir()]) == 1
    served.click("trust", confirmed="1")
    (theirs,) = served.api("memories", status="team")["memories"]
    assert theirs["in_rules"] and "not committed yet" in served.html("memory", id=theirs["id"])
    assert "Muted" in served.click("forget", id=theirs["id"]) and "zebra" not in rig.rules(rig.cwd)
    served.click("unmute", id=theirs["id"])
    assert "zebra" in rig.rules(rig.cwd)
    page = served.click("share", id=mine)
    assert len([*folder.iterdir()]) == 2 and served.api("review", list="share")["memories"] == []
    assert "Stop sharing" in served.html("memory", id=mine)
    undo(served, page)
    assert [file.name for file in folder.iterdir()] == ["zebra.md"]
    personal = served.remember("I am new to Python.")
    assert "about you or your machine" in served.click("share", id=personal, confirmed="1")
    assert served.post("share", id=personal).status_code == 400 and len([*folder.iterdir()]) == 1


def test_a_purge_leaves_no_word_in_the_undo_stack(served):
    served.click("remember", text="The vault is called kestrelhouse.")
    served.rig.ok("purge", "--text", "kestrelhouse", "--yes")
    assert "kestrelhouse" not in served.html("") + served.html("", done=1)


@pytest.mark.slow
def test_changes_and_their_undos_hold_while_another_machine_syncs(pair):
    laptop, desktop = pair
    names = [laptop.remember(f"Service {word} has a queue.") for word in ("alpha", "bravo", "charlie")]
    laptop.ok("sync")
    served = Served(laptop, App(Store(laptop.home)).projects.at(laptop.cwd))

    def work_elsewhere():
        for word in ("kestrel", "osprey"):
            desktop.remember(f"The {word} host needs a VPN.")
            desktop.ok("sync")
            laptop.ok("sync")

    try:
        with ThreadPoolExecutor() as pool:
            elsewhere = pool.submit(work_elsewhere)
            served.click("edit", id=names[0], text="Service alpha has two queues.")
            served.click("forget", id=names[1])
            page = served.click("forget", id=names[2])
            while not elsewhere.done():
                page = undo(served, undo(served, page))  # and redo
            elsewhere.result()
        assert "osprey" in undo(served, served.html(""))
    finally:
        served.stop()
    laptop.ok("sync")
    desktop.ok("sync")
    expected = ["Service alpha has two queues.", "Service charlie has a queue."]
    expected += [f"The {word} host needs a VPN." for word in ("kestrel", "osprey")]
    assert laptop.texts() == desktop.texts() == expected


def test_an_unsure_memory_that_wins_a_dispute_is_trusted(served):
    old = served.remember("Sessions live in Postgres.")
    new = served.memory("Sessions live in Redis.", disputes=[old], confidence=0.5)
    served.store(new)
    served.click("resolve", id=new.id)
    assert [(row["text"], row["in_rules"]) for row in served.api("memories")["memories"]] == [
        (new.text, True)
    ]
