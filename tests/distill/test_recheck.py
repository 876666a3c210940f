"""What an earlier release's language rules trusted is judged again. test_upgrade.py runs that release itself."""

from dataclasses import replace

import pytest

from gitmem import state

PNPM = "Use pnpm here, never npm."


def as_released(rig, word, **fields):
    """Rewrites a memory as the earlier rules would have stored it, and returns it after the next refresh."""
    entry = rig.entry(word)
    draft = rig.project.draft(rig.store)
    draft.put(replace(draft.memory(entry.id), **{"confidence": 0.88, "reason": ""} | fields))
    draft.commit("Learn", "distill")
    rig.app.refresh()
    return rig.store.catalog.memory(entry.branch, entry.id)


@pytest.mark.parametrize(
    ("fields", "is_trusted"),
    [({}, False), ({"pinned": True}, True), ({"reviewed": True}, True), ({"edited": True}, True)],
)
def test_a_suggestion_becomes_unsure_unless_the_user_kept_it(rig, fields, is_trusted):
    rig.say("we should just use pydantic")
    memory = as_released(rig, "pydantic", **fields)
    assert (memory.text, len(memory.standing_sources)) == ("We should just use pydantic.", 1)
    assert ("pydantic" in rig.rules(rig.cwd), not memory.reason) == (is_trusted, is_trusted)


@pytest.mark.parametrize(
    ("text", "is_trusted"), [(f"{PNPM} The lock file is shared.", True), (f"Lint it. {PNPM}", False)]
)
def test_a_good_rule_fails_only_if_it_took_in_an_order(rig, text, is_trusted):
    rig.say(PNPM)
    assert (as_released(rig, "pnpm", text=text).confidence == 0.88) == is_trusted


def test_a_lesson_with_another_fix_than_todays_fails(rig):
    runs = [{"shell": "pytest", "output": "", "exit": code} for code in (1, 0)]
    reply = "The root cause is that `parse_day` reads the month first. I swapped the day and month in `parse_day`."
    rig.say("the import fails on March dates", reply, [runs[0], {"edit": "days.py", "new": "x"}, runs[1]])
    text = rig.entry("parse_day").text
    assert as_released(rig, "parse_day").confidence == 0.88
    wrong = text.replace("swapped the day and month in `parse_day`", "added an entry to the changelog")
    assert wrong != text and as_released(rig, "parse_day", text=wrong).confidence < 0.7


def test_what_todays_rules_trust_passes_on_a_machine_that_has_not_seen_it(rig):
    rig.say("Our rules:\n- tabs in makefiles\n- one class per file")
    rig.say("In all my projects use uv. We decided on Postgres because we need JSONB.")
    heads = rig.heads()
    state.RECHECKED.remove(rig.home)
    rig.app.refresh()
    assert rig.heads() == heads and [entry.unsure for entry in rig.entries()] == [False] * 4
