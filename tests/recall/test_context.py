"""`gitmem context`, and the record of what chats were given."""

import os

from gitmem.recall import given

PHONES = "SMS reminders bounce in Italy: normalize_phone mangles landlines."


def test_context_shows_what_the_hook_adds_and_records_nothing(agent, machine, shop, invented):
    agent.had(*invented["phone"]["chats"])
    rule = machine.remember("SMS reminders to Italy go through the Milan gateway, or they bounce.")
    shown = machine.json("context", PHONES)
    assert given.chats(str(machine.home.path)) == []
    assert shown["additional_context"] == agent.ask(PHONES) != ""
    assert shown["rules"] == machine.rules(shop)
    verdicts = {item["place"]: item for item in shown["items"] if item["id"] == rule}
    assert verdicts["rules"]["given"] and verdicts["prompt"]["reason"] == "already in the rules file"
    printed = machine.ok("context", PHONES)
    assert shown["additional_context"] in printed and "already in the rules file" in printed
    assert "With the prompt (nothing)" in machine.ok("context", "thanks")


def test_a_past_chat_is_shown_with_its_commit_and_recorded_without_words(agent, machine, shop, invented):
    agent.had(*invented["phone"]["chats"])
    rule, head = machine.remember("Always indent Makefile recipes with tabs."), machine.json("status")["head"]
    editor = machine.chat(shop)
    context = agent.ask(PHONES, editor)
    machine.ok("forget", rule)
    (delivery,) = machine.json("context", "--chat", editor.chat[:8])["occasions"]
    assert head in delivery["heads"].values() and delivery["characters"] == len(context)
    assert {"id": rule, "kind": "", "text": ""} in delivery["rules"]
    assert all(item["id"][:8] in context and item["text"] for item in delivery["recalled"])
    assert {delivery["why"][item["id"]] for item in delivery["recalled"]} == {
        "its chat is about the same thing"
    }
    assert head[:12] in machine.ok("context", "--chat", editor.chat)
    (record,) = (machine.home.state / "given").iterdir()
    assert "ital" not in record.read_text().lower()
    assert "no record" in machine.fails("context", "--chat", "unknown")


def test_records_are_bounded(tmp_path, monkeypatch):
    home = str(tmp_path)
    for number in range(2000):
        delivery = given.Delivery()
        delivery.recalled = [f"{number:012}"]
        given.record(home, "../odd id", delivery)
    kept = given.deliveries(home, "../odd id")
    assert [int(kept[at].recalled[0]) for at in (0, -1)] == [0, 1999]
    (file,) = tmp_path.rglob("*.jsonl")
    assert file.stat().st_size <= given.MOST_BYTES and file.parent.name == "given"
    assert len(given.deliveries(home, given.chats(home)[0])) == len(kept)
    os.utime(file, (0, 0))
    for chat in "abc":
        given.record(home, chat, given.Delivery())
    given.prune(home)
    assert given.chats(home) == ["a", "b", "c"]
    monkeypatch.setattr(given, "MOST_CHATS", 2)
    given.prune(home)
    assert len(given.chats(home)) == 2
