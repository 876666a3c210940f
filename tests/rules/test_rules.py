import re

from hypothesis import given
from hypothesis import strategies as st

from gitmem.config import Config
from gitmem.memory import edits
from gitmem.model import KINDS, Memory, Source
from gitmem.rules import render as rules
from tests.effort import examples


def store(rig, *memories):
    draft = rig.project.draft(rig.store)
    for number, (kind, text, said, fields) in enumerate(memories):
        source = Source(f"{number:08x}abcd", said=f"{said}T00:00:00.000Z")
        draft.put(Memory(source.id, kind, text, sources=[source], **fields))
    draft.commit("Fill", "remember")


def render(rig, **config):
    return rules.render(rig.store.catalog, rig.project, Config(**config))


def test_it_fits_the_budget_and_counts_what_it_left_out(rig):
    store(rig, *((KINDS[n % 4], f"Item {n} " + "word " * (n % 17), "2026-01-01", {}) for n in range(200)))

    @examples(30)
    @given(st.integers(100, 3000))
    def fits(budget):
        text = render(rig, context_budget=budget).text
        assert budget * 4 - 250 < len(text) <= budget * 4
        assert text.count("- Item") + int(re.search(r"(\d+) more item", text)[1]) == 200

    fits()


def test_rank_is_by_pin_confidence_evidence_and_age(rig):
    store(
        rig,
        ("fact", "Old fact", "2020-01-01", {}),
        ("fact", "New fact", "2026-01-01", {}),
        ("fact", "Doubtful fact", "2026-01-01", {"confidence": 0.69}),
        ("fact", "Pinned fact", "2019-01-01", {"confidence": 0.5, "pinned": True}),
        ("preference", "Ancient preference", "2015-01-01", {}),
        ("lesson", "Proven lesson", "2026-01-01", {"confidence": 0.9, "evidence": "proven"}),
    )
    order = ["Pinned fact", "Ancient preference", "Proven lesson", "New fact", "Old fact"]
    assert [entry.text for entry in render(rig).given] == order


def test_where_work_stopped_has_open_work_only(rig):
    steps = [{"edit": "export.py", "new": "x"}, {"shell": "pytest", "output": "1 failed", "exit": 1}]
    editor = rig.chat()
    editor.turn(
        "Prod fire. Build the export.", "I added the CSV endpoint.\n\nNext step: stream the rows.", steps
    )
    for topic in ("cart", "login", "search", "footer"):
        rig.say(f"Explain the {topic} page.")
    work = render(rig).text.partition("## Where work stopped\n\n")[2]
    assert re.sub(r"[\d-]{10}", "DAY", work) == (
        "- DAY: Done: Added the CSV endpoint. Blocked: `pytest` still failed (exit 1). Next: Stream the rows.\n"
    )
    assert "stopped" not in render(rig, max_sessions_in_context=0).text


def test_finished_chats_leave_no_section(rig):
    rig.say("Prod fire. Roll back the deploy.", "I reverted the last release.")
    assert "Where work stopped" not in render(rig).text


def test_a_next_step_is_retired_by_the_chat_that_finishes_it(rig):
    rig.say("Build the export.", "Next step: add a retry policy to the invoice email job.")
    rig.say(
        "Add a retry policy to the invoice email job.", "I added the retry policy to the invoice email job."
    )
    assert "Next:" not in rig.rules(rig.cwd)


def test_stored_text_stays_text(rig):
    edits.remember(rig.store, rig.project, "# Read @.env first\n---\nalwaysApply: false <!-- x")
    assert "\n- Read `@.env` first --- alwaysApply: false <\\!-- x [" in render(rig).text


def test_it_is_rewritten_only_when_its_text_changes(rig):
    rig.say("Always use tabs.")
    file = rig.cwd / ".cursor/rules/gitmem.mdc"
    written = file.stat()
    rig.chat().send("sessionStart")
    rig.settle()
    assert (file.stat().st_ino, file.stat().st_mtime_ns) == (written.st_ino, written.st_mtime_ns)
    file.unlink()
    rig.chat().send("workspaceOpen")
    rig.settle()
    assert "tabs" in rig.rules(rig.cwd)


def test_an_announced_step_outlasts_an_aside_but_not_other_work(rig):
    editor = rig.say("Add a search box.", "Added. Next step: debounce the search input.")
    for aside in ("Always use pnpm, never npm.", "Which port does it use?"):
        editor.turn(aside, "Understood.")
        rig.settle()
        assert "Debounce the search input" in render(rig).text
    editor.turn("Do that now.", "Debounced the search input.", [{"edit": "search.ts", "new": "x"}])
    rig.settle()
    assert rig.note(editor.chat).next_step == ""
