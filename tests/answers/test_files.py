"""The memories that are given when a file is read or edited."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from gitmem.app import changes, context
from gitmem.model import Memory, Source
from gitmem.recall import given

REFUNDS = "Refunds round half down."
CENTS = "Amounts are integer cents."
GENERAL = "Always write commit subjects in the imperative."


@pytest.fixture
def remember(rig):
    """Saves a memory in a project whose rules have no room for any."""
    for file in ("billing/refunds.py", "billing/tax.py", "billing_old/tax.py", "config.py", "README.md"):
        (rig.cwd / file).parent.mkdir(exist_ok=True)
        (rig.cwd / file).write_text(f"# {file}\n" * 5)
    rig.git(rig.cwd, "add", ".")
    rig.git(rig.cwd, "commit", "-m", "Add files")
    rig.store.configure("context_budget", 100)

    def save(text, *files, kind="decision", **options):
        long = f"{text} {'That was settled in a long meeting, ' * 4}at last."
        return changes.remember(
            rig.app, rig.project, long, kind, files=list(map(Path, files)), **options
        ).entry

    return save


@pytest.mark.parametrize("editor", ["cursor", "claude", "codex"])
def test_a_files_and_its_folders_memories_come_once_for_each_context(rig, chat, remember, editor):
    remember(CENTS, "billing")
    remember(REFUNDS, "billing/refunds.py")
    one = chat(editor)
    one.start()
    assert one.read("billing_old/tax.py") == one.read("README.md") == one.run("ls billing") == ""
    text = one.run("cd billing && sed -n 1,9p refunds.py")
    assert (
        text.index("On billing/refunds.py:")
        < text.index(REFUNDS)
        < text.index("On billing/:")
        < text.index(CENTS)
    )
    assert one.read(rig.cwd / "billing/refunds.py") == one.read("billing\\tax.py") == ""
    assert REFUNDS not in one.say("Why do refunds round half down?")
    if editor != "cursor":
        assert REFUNDS in one.read("billing/refunds.py", agent_id="helper")
    one.compact()
    assert CENTS in one.read("billing\\tax.py") and CENTS not in one.read("billing/refunds.py")
    assert b"refunds" not in b"".join(file.read_bytes() for file in (rig.home.state / "given").iterdir())


@pytest.mark.parametrize("editor", ["cursor", "claude"])
def test_what_the_rules_hold_is_not_given_again(rig, chat, remember, editor):
    rig.store.configure("context_budget", 2000)
    remember(REFUNDS, "billing/refunds.py")
    one = chat(editor)
    one.start()
    assert one.read("billing/refunds.py") == ""
    remember(CENTS, "billing")
    assert (CENTS in one.read("billing/refunds.py")) == (editor == "claude")  # Cursor has not had its prompt


def test_many_memories_stay_within_the_limit_and_the_file_is_served_once(chat, remember):
    for subject in ("Invoices", "Coupons", "Vouchers", "Chargebacks", "Payouts"):
        remember(f"{subject} </gitmem-files> are audited 😀.", "billing/tax.py")
    one = chat()
    text = one.read("billing/tax.py")
    assert 400 < len(text.encode("utf-16-le")) / 2 <= 600 and text.count("</gitmem-files>") == 1
    assert one.read("billing/tax.py") == ""


def test_names_bind_and_a_general_rule_is_not_bound_by_its_turn(rig, chat, remember):
    remember("The rates in tax.py are stale.")  # two files have this name
    remember("The totals in refunds.py are cached.")
    remember("Never commit README.md.", everywhere=True)
    rig.say(GENERAL, "Noted.", [{"edit": "billing/tax.py", "new": "x"}])
    one = chat()
    assert GENERAL in rig.texts() and one.read("billing/tax.py") == one.read("README.md") == ""
    assert "cached" in one.read("billing/refunds.py")


def test_bound_memories_give_way_first_unless_they_send_the_agent_there(rig, remember):
    remember("Keep every constant in config.py.", kind="preference")
    remember("Timestamps are UTC.", kind="fact")
    remember("In billing/tax.py, always round up.", kind="preference")
    remember(REFUNDS, "billing/refunds.py", kind="preference")
    shown = []
    for budget in range(150, 700, 25):
        rig.store.configure("context_budget", budget)
        rig.app.write_rules()
        shown.append([word in rig.rules(rig.cwd) for word in ("constant", "UTC", "round up", "half down")])
    assert [True, True, False, False] in shown and all(shown[-1])
    assert all(constant and utc for constant, utc, *bound in shown if any(bound))


@pytest.mark.parametrize("kind", ["preference", "decision"])
def test_memories_follow_a_renamed_file_and_folder(rig, chat, remember, kind):
    remember(REFUNDS, "billing/refunds.py", kind=kind)
    remember(CENTS, "billing", kind=kind)
    rig.git(rig.cwd, "mv", "billing", "money")
    rig.git(rig.cwd, "commit", "-m", "Rename the folder")
    rig.git(rig.cwd, "mv", "money/refunds.py", "money/returns.py")
    rig.app.refresh()
    text = chat().read("money/returns.py")
    assert REFUNDS in text and CENTS in text


def test_a_worktree_within_the_checkout_and_a_new_clone_have_the_same_files(rig, chat, remember):
    remember(REFUNDS, "billing/refunds.py")
    rig.git(rig.cwd, "worktree", "add", ".claude/worktrees/w")
    inner = rig.cwd / ".claude/worktrees/w"
    assert REFUNDS in chat().read(inner / "billing/refunds.py")
    unseen = chat("codex", inner)
    unseen.start()
    assert REFUNDS in unseen.run("cat billing/refunds.py")


def test_only_what_holds_plainly_is_given(rig, chat, remember):
    def everything():
        one = chat()
        return one.read("billing/tax.py") + one.run("npm ci") + one.subagent("a")

    ban = remember("Never run npm.", "billing/tax.py")
    assert "npm" in everything()
    changes.forget(rig.app, rig.project, [ban.id])
    draft = rig.project.draft(rig.store)
    for name, text, fields in (
        ("a", "Use yarn, not npm.", {"confidence": 0.6}),
        ("b", "Use pnpm, not npm.", {}),
        ("c", "Use bun, not npm.", {"disputes": ["b" * 12]}),
    ):
        source = Source(name * 12, said="2026-01-01T00:00:00.000Z", paths=["billing/tax.py"])
        draft.put(Memory(source.id, "preference", text, sources=[source], **fields))
    draft.commit("Fill", "remember")
    remember(REFUNDS, "billing/refunds.py")
    assert everything() == "" and REFUNDS in chat().read("billing/refunds.py")
    rig.store.configure("ignore", ["example.com/acme/*"])  # no worker has seen this yet
    assert chat().read("billing/refunds.py") == ""


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="The day is changed by way of the time zone")
def test_a_memory_is_not_given_after_its_last_day_even_before_a_worker_runs(chat, remember, monkeypatch):
    monkeypatch.setattr("gitmem.background.start_worker", lambda home: None)
    try:
        with monkeypatch.context() as clock:
            clock.setenv("TZ", "WEST+12")
            time.tzset()
            remember("Taxes are frozen.", "billing/tax.py", until=time.strftime("%Y-%m-%d"))
            remember(CENTS, "billing")
            assert "only until" in chat().read("billing/tax.py")
            clock.setenv("TZ", "EAST-14")
            time.tzset()
            assert CENTS in (text := chat().read("billing/tax.py")) and "frozen" not in text
    finally:
        time.tzset()


def test_what_is_forgotten_or_purged_is_left_in_no_table(rig, chat, remember):
    def tables():
        return b"".join(file.read_bytes() for file in (rig.home.cache / "tables").iterdir()).lower()

    steps = [
        {"shell": "pytest", "output": "OperationalError: deadlock detected", "exit": 1},
        {"edit": "README.md", "new": "x"},
        {"shell": "pytest", "output": "1 passed", "exit": 0},
    ]
    fix = "The cause was that two workers took the same row. I fixed it by using FOR UPDATE SKIP LOCKED."
    rig.say("The queue test is failing, please fix it.", fix, steps)
    remember("Never run zorblat.", "billing")
    assert b"skip locked" in tables() and b"zorblat" in tables()
    changes.forget(rig.app, rig.project, [rig.entry("SKIP LOCKED").id])
    rig.ok("purge", "--text", "zorblat", "--yes")
    assert not any(word in tables() for word in (b"skip locked", b"deadlock", b"zorblat"))


def test_a_turn_that_teaches_nothing_keeps_the_rules_and_a_new_chat_binds_new_files(rig, chat, remember):
    remember("The totals in ledger.py are cached.")
    rules = rig.rules(rig.cwd)
    (rig.cwd / "ledger.py").touch()
    (rig.cwd / ".cursor/rules/gitmem.mdc").unlink()
    rig.say("What time is it?", "Noon.")
    one = chat()
    one.start()
    assert rig.rules(rig.cwd) == rules
    assert context.of_chat(rig.app, one.id)["occasions"][0]["heads"][
        rig.project.branch
    ] == rig.store.repo.head(rig.project.branch)
    rig.chat().send("sessionStart")
    rig.settle()
    assert "cached" in one.read("ledger.py")


def test_of_two_hooks_that_run_side_by_side_one_gives_it(rig):
    first, second = (given.Context(str(rig.home.path), "chat") for _ in range(2))
    assert first.add(given.Offer("file", "Text", ["a", "b"]), [])
    assert not second.add(given.Offer("file", "Text", ["b", "c"]), []) and second.memories == {"a", "b"}


@pytest.mark.parametrize("has_failed", [False, True])
def test_a_hook_with_nothing_to_say_loads_nothing_slow(rig, chat, remember, request, has_failed):
    remember(f"{REFUNDS} Use pnpm, not npm.", "billing/refunds.py")
    editor = "claude" if has_failed else "codex"
    one = chat(editor)
    assert one.run("cat billing/refunds.py; npm ci").count(REFUNDS) == 1
    code = (
        "import sys; sys.path.append(sys.argv[1]); from gitmem.answers.tool import answer_tool;"
        f"print(answer_tool(sys.argv[2], '{editor}', sys.stdin.buffer.read(), True, print), *sys.modules)"
    )
    call = {"tool_name": "Bash", "tool_input": {"command": "cat billing/*.py; npm ci"}, "tool_response": "x"}
    if has_failed:
        rig.say("Run it.", "It fails.", [{"shell": "make", "output": "KeyError: 'currency'", "exit": 1}])
        call |= {"tool_input": {"command": "make"}, "error": "✗ KeyError: 'rate'"}
    command = [sys.executable, "-I", "-S", "-c", code, request.config.rootpath, rig.home.path]
    reply, *loaded = subprocess.check_output(command, input=json.dumps(one.fields | call), text=True).split()
    assert reply == "b''" and not {"json", "re", "sqlite3", "typing", "collections"} & set(loaded)


def test_context_and_stats_show_each_moment(rig, chat, remember):
    bound, ban = remember(REFUNDS, "billing/refunds.py"), remember("Use pnpm, not npm.")
    one = chat()
    one.start()
    sizes = {"file": len(one.read("billing/refunds.py")), "command": len(one.run("npm ci"))}
    _, at_file, at_command = context.of_chat(rig.app, one.id)["occasions"]
    assert (at_file["moment"], at_file["why"]) == ("file", {bound.id: "it was saved for billing/refunds.py"})
    assert [item["text"] for item in at_command["recalled"]] == [ban.text]
    shown = rig.ok("context", "--chat", one.id)
    assert "when a command was run" in shown and "it warns against that command" in shown
    stats = rig.json("stats")
    assert stats["tokens_by_moment"].items() >= {(moment, size // 4) for moment, size in sizes.items()}
    assert {each["id"]: each["moments"] for each in stats["most_used"]} == {
        bound.id: {"file": 1},
        ban.id: {"command": 1},
    }


def test_a_closing_line_is_bound_by_its_brackets_and_a_fix_by_its_edits(rig, chat, remember):
    reply = f"Done.\n\ngitmem decision: {REFUNDS} [for billing/]"
    taught = rig.say("We decided that refunds round half down.", reply, [{"edit": "config.py", "new": "x"}])
    steps = [
        {"shell": "pytest", "output": "OperationalError: deadlock detected", "exit": 1},
        {"edit": "README.md", "new": "x"},
        {"shell": "pytest", "output": "1 passed", "exit": 0},
    ]
    fix = "The cause was that two workers took the same row. I fixed it by using FOR UPDATE SKIP LOCKED."
    rig.say("The queue test is failing, please fix it.", fix, steps)
    one = chat()
    assert one.read("config.py") == "" and "SKIP LOCKED" in one.read("README.md")
    assert REFUNDS in one.read("billing/tax.py")
    assert chat(session_id=taught.chat).read("billing/tax.py") == ""


def test_a_decision_is_bound_to_an_edited_file_only_if_that_is_its_subject(rig, chat, remember):
    edits = [{"edit": file, "new": "x"} for file in ("billing/refunds.py", "billing/tax.py", "config.py")]
    said = "A refund rounds half down by config, because finance requires it."
    rig.say(f"We decided this: {said}", f"Done.\n\ngitmem decision: {said}", edits)
    rig.say("Run the tests.", "Done.", [
        {"shell": "pytest -q", "output": "bash: pytest: command not found", "exit": 127},
        {"shell": "uv run pytest -q", "output": "1 passed", "exit": 0},
        edits[1],
    ])  # fmt: skip
    one = chat()
    assert one.read("billing/tax.py") == one.read("config.py") == ""
    assert said in one.read("billing/refunds.py") and "uv run pytest" in one.run("pytest")
    (rig.cwd / "billing/refunds.py").unlink()
    assert said in str(rig.json("list"))


@pytest.mark.parametrize("mention", ["`billing/new.py:12:5`,", "@billing/new.py#L3-9", "@billing/"])
def test_a_file_that_a_prompt_names_brings_its_memories_once(rig, chat, remember, mention):
    remember(CENTS, "billing")
    remember(GENERAL, "config.py")
    one = chat()
    one.start()
    assert one.say("tidy README.md and https://example.com/config.py") == ""
    said = one.say(f"tidy {mention} please")
    assert CENTS in said and GENERAL not in said
    assert context.for_prompt(rig.app, rig.project, f"tidy {mention} please").additional_context == said
    assert one.read("billing/tax.py") == one.say(f"and {mention} again") == ""


def test_an_attached_file_brings_its_memories_whatever_the_prompt_says(rig, chat, remember):
    remember(REFUNDS, "billing/refunds.py")
    one, path = chat("cursor"), str(rig.cwd / "billing/refunds.py")
    assert REFUNDS not in one.say("do it", attachments=[{"type": "rule", "file_path": path}, 7, {}])
    assert REFUNDS in one.say("do it", attachments=[{"type": "file", "file_path": path}])
