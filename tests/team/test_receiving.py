"""What reaches the agent of a colleague who has the team's files, and what does not."""

import json
import random
from pathlib import Path

import pytest

from benchmarks.rig import sentence
from gitmem.answers.prompt import answer
from gitmem.answers.subagents import answer_subagent
from gitmem.answers.tool import answer_tool
from gitmem.app import changes, history, imports, reading, search, team, undo
from gitmem.app.export import ExportJob
from gitmem.errors import GitmemError
from gitmem.memory.revert import revert_chat
from gitmem.model import KINDS, Memory, Source, digest, stamp
from gitmem.team.folder import FOLDER
from gitmem.transfer.chats.plan import quietly
from tests import checkouts
from tests.machines import objects
from tests.talk import Talk
from tests.team.conftest import Colleague

PNPM = "Install packages with pnpm, not npm."
ZEBRA = "Refunds go through the zebra ledger."
FIX = "`OSError: inotify watch limit reached` means that the zebra watcher leaks."


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    monkeypatch.setattr("gitmem.background.start_worker", lambda home: None)


def fail(error):
    raise error


def hook(me, event, editor="claude", chat="c1", cwd=None, **fields):
    """Calls a hook's answer in this process, and returns the text that it adds."""
    folder = str(cwd or me.cwd)
    sent = {"hook_event_name": event, "session_id": chat, "cwd": folder, "transcript_path": "/nowhere"}
    arguments = (str(me.home.path), editor, json.dumps(sent | fields).encode())
    if event == "SubagentStart":
        reply = answer_subagent(*arguments)
    elif "Tool" in event:
        reply = answer_tool(*arguments, event != "PreToolUse", fail)
    else:
        reply = answer(*arguments, fail)
    return json.loads(reply or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")


def found(me, query, cwd=None, **options):
    project = me.app.projects.at(cwd or me.cwd)
    return [hit.text for hit in search.search(me.app, project, search.SearchRequest(query, **options))]


def every_channel(me, chat):
    """Returns what each way to the agent gives of the zebra memories. Each moment has a chat of its own."""
    read = {"tool_name": "Read", "tool_input": {"file_path": str(me.cwd / "refunds.py")}}
    run = {"tool_name": "Bash", "tool_input": {"command": "yarn add left-pad"}}
    error = "Exit code 1\nOSError: inotify watch limit reached"
    return {
        "rules": hook(me, "UserPromptSubmit", chat=f"{chat}1", prompt="hello"),
        "file": hook(me, "PostToolUse", chat=f"{chat}2", **read),
        "command": hook(me, "PreToolUse", chat=f"{chat}3", **run),
        "failure": hook(me, "PostToolUseFailure", chat=f"{chat}4", tool_name="Bash", error=error),
        "subagent": hook(me, "SubagentStart", chat=f"{chat}5", agent_id="a1"),
        "search": " ".join(found(me, "zebra")),
        "why": str(search.why(me.app, me.project, "refunds.py")),
        "list": " ".join(entry.text for entry in reading.all_memories(me.app, me.project)),
    }


def test_no_word_reaches_any_channel_until_the_user_trusts_it_or_after_they_stop(me):
    checkouts.commit(me.cwd, "refunds.py", "def refund(): ...\n")
    me.type_file("zebra-refunds.md", f"---\npaths: refunds.py\n---\n{ZEBRA}")
    me.type_file("yarn.md", "Never run `yarn add` here, since it breaks the zebra build.")
    me.type_file("watcher.md", FIX)
    team.write_blocks(me.cwd, "docs/agents.md")
    me.git(me.cwd, "add", ".")
    me.git(me.cwd, "commit", "-m", "Add notes, because we keep forgetting")
    me.app.add_workspace(me.project)
    me.app.refresh()
    waiting = every_channel(me, "a")
    assert "3 team memories waiting" in waiting["rules"] and me.status.waiting == 3
    assert [name for name, text in waiting.items() if "zebra" in text] == [] and found(me, "zebra") == []
    assert b"zebra ledger" not in me.every_byte()

    me.trust()
    given = every_channel(me, "b")
    assert [name for name, text in given.items() if "zebra" not in text] == []
    assert all("team" in given[name] for name in ("rules", "file", "command", "failure", "subagent"))
    assert "waiting" not in given["rules"] and len(found(me, "zebra")) == 3
    assert (
        b"zebra" not in objects(me.home.repository)
        and "zebra" not in ExportJob(me.app, me.project, True).as_json()
    )
    other = me.checkout("code/other", "git@example.com:acme/other.git")
    assert "zebra" not in me.given("zebra", cwd=other) and found(me, "zebra", other, all_projects=True) == []

    me.trust(False)
    assert [name for name, text in every_channel(me, "c").items() if "zebra" in text] == []


def test_trust_is_not_inherited_by_a_strangers_repository(me):
    me.type_file("a.md", ZEBRA)
    me.trust()
    fork = me.folder / "code/fork"
    me.git(me.folder, "clone", me.cwd, fork)
    me.git(fork, "remote", "set-url", "origin", "git@example.com:stranger/shop.git")
    me.git(fork, "remote", "add", "upstream", "git@example.com:acme/shop.git")
    me.type_file("a.md", ZEBRA, cwd=fork)
    assert not me.theirs(cwd=fork)
    for url, is_trusted in (("acme/store", True), ("stranger/store", False)):
        me.git(me.cwd, "remote", "set-url", "origin", f"git@example.com:{url}.git")
        me.app.add_workspace(me.project)
        assert bool(me.theirs()) == is_trusted


def test_each_checkout_has_its_own_files_and_a_change_is_noticed_by_the_next_chat(me):
    me.store.configure("context_budget", 100)  # so that they come by recall
    me.type_file(
        "limit-t00000000001.md", "Uploads to the bucket may be 10 MB at most, as the gateway refuses more."
    )
    me.git(me.cwd, "add", ".")
    me.git(me.cwd, "commit", "-m", "Add")
    me.trust()
    feature = me.folder / "code/feature"
    me.git(me.cwd, "worktree", "add", feature)
    file = feature / FOLDER / "limit-t00000000001.md"
    file.write_text(file.read_text().replace("10", "25"))
    me.app.add_workspace(me.app.projects.at(feature))
    me.app.refresh()
    ask = {"prompt": "how large may uploads to the bucket be?"}
    for chat, (folder, size, other) in enumerate([(me.cwd, "10 MB", "25 MB"), (feature, "25 MB", "10 MB")]):
        for text in (
            hook(me, "UserPromptSubmit", chat=f"c{chat}", cwd=folder, **ask),
            *found(me, "uploads", folder),
        ):
            assert size in text and other not in text
    file.write_text(file.read_text().replace("25", "99"))  # in place, and no worker has seen it
    told = hook(me, "UserPromptSubmit", chat="c9", cwd=feature, **ask)
    assert "99 MB" in told and "25 MB" not in told


def test_a_bad_file_is_skipped_and_named_and_the_rest_are_read(me):
    me.type_file("good.MD", PNPM)
    me.type_file("bad.md", "---\nkind: [\n---\nHello.")
    me.trust()
    assert list(me.theirs()) == [PNPM]
    assert me.status.skipped == {f"{FOLDER}/bad.md": "its front matter is not YAML"}


def test_what_has_expired_lost_its_code_or_was_replaced_is_not_given(me):
    me.type_file("old-t00000000001.md", ZEBRA)
    me.type_file("new.md", f"---\nreplaces: t0000000\n---\n{PNPM}")
    me.type_file("freeze.md", "---\nuntil: 2020-01-01\n---\nThe zebra freeze lasts.")
    me.type_file("cache.md", "---\nkind: fact\ncode:\n- path: gone.py\n---\nThe zebra cache is warm.")
    me.trust()
    assert "zebra" not in me.given("zebra refunds ledger freeze cache") and list(me.theirs()) == [PNPM]
    assert sorted(entry.status for entry in me.theirs(True).values()) == [
        "active",
        "elsewhere",
        "expired",
        "superseded",
    ]


def test_forget_mutes_for_good_and_can_be_undone(me):
    file = me.type_file("zebra.md", ZEBRA)
    me.trust()
    name = me.theirs()[ZEBRA].id
    (muted,) = changes.forget(me.app, me.project, [name[:8]])
    assert file.read_text() == ZEBRA and "zebra" not in me.given("zebra refunds") and found(me, "zebra") == []
    assert b"zebra" not in objects(me.home.repository).lower() and me.status.muted == 1
    file.write_text(ZEBRA.replace("go", "always go"))
    assert not me.theirs()
    file.write_text(ZEBRA)
    file = file.rename(file.with_name("renamed.md"))
    assert not me.theirs()
    undo.revert_commits(me.app, me.project, [muted.commits[0].commit.id])
    changes.forget(me.app, me.project, [me.theirs()[ZEBRA].id])
    assert team.unmute(me.app, me.project, me.theirs(True)[ZEBRA].id).entry.status == "active"
    assert ZEBRA in me.given()


def test_the_users_own_memory_leads_and_they_are_shown_both(me):
    me.type_file("pnpm.md", "Use pnpm.")
    me.trust()
    remembered = changes.remember(me.app, me.project, "Use yarn.", everywhere=True)
    own, (theirs,) = remembered.entry, remembered.ended
    assert theirs == me.theirs()["Use pnpm."]
    assert theirs.status == "overruled" and me.entry("yarn").status == "active"
    assert "yarn" in me.given() and "pnpm" not in me.given("shall I use pnpm?")
    assert [(each.own, each.team) for each in me.status.conflicts] == [(own.id, theirs.id)]
    team.unmute(me.app, me.project, theirs.id)
    assert me.given().index("yarn") < me.given().index("pnpm")
    for change in (changes.pin, changes.resolve, lambda *args: changes.edit(*args, "Use bun.")):
        with pytest.raises(GitmemError):
            change(me.app, me.project, theirs.id)
    assert all(not branch.startswith("team") for branch in me.store.repo.heads())


def test_the_teams_memories_never_push_the_users_out_of_the_rules(me):
    me.store.configure("context_budget", 500)
    rng = random.Random(0)
    for _ in range(8):
        me.note_down(sentence(rng, 8), kind="fact")
    before = reading.in_rules(me.app, me.project)
    for number in range(40):
        me.type_file(f"{number}.md", f"---\npinned: true\n---\nService {number} deploys alone.")
    me.trust()
    assert before < reading.in_rules(me.app, me.project) and len(before) == 8


def test_a_full_rules_file_and_a_subagent_still_have_the_teams_conventions(me):
    with me.app.changing():
        draft = me.project.draft(me.store)
        for number in range(200):
            source = Source(digest(str(number)), "user", stamp())
            draft.put(
                Memory(source.id, KINDS[number % 4], sentence(random.Random(number), 14), sources=[source])
            )
        draft.commit("Fill", "remember")
    me.type_file("long.md", sentence(random.Random(0), 250))
    me.type_file("pnpm.md", PNPM)
    me.trust()
    rules = me.given()
    assert "left out for space" in rules and PNPM in rules
    assert PNPM in hook(me, "SubagentStart", agent_id="a1")
    for number in range(100):
        me.type_file(f"{number}.md", f"Service {number} deploys alone.")
    own, _, theirs = me.given().partition("## The team's")
    assert theirs.count("deploys alone") > 10 and len(theirs) < len(own) / 3


def test_what_is_pulled_in_the_middle_of_a_chat_is_recalled_once(me):
    me.type_file("pnpm.md", PNPM)
    me.trust()
    assert PNPM in hook(me, "UserPromptSubmit", prompt="Hello.")
    me.type_file("zebra.md", ZEBRA)
    me.app.refresh()
    ask = {"prompt": "Do refunds go through the zebra ledger? And do I install packages with pnpm?"}
    first, second = (hook(me, "UserPromptSubmit", **ask) for _ in range(2))
    assert ZEBRA in first and PNPM not in first and ZEBRA not in second


def test_a_lesson_that_the_user_has_is_given_once_and_goes_when_they_forget_it(me):
    own = me.note_down(
        "The queue test deadlocks when two workers take the same row; select with FOR UPDATE SKIP LOCKED.",
        kind="lesson",
    )
    me.note_down(PNPM)
    me.type_file(
        "fixes/a.md",
        "Two workers taking the same row deadlock the queue test, so select FOR UPDATE SKIP LOCKED.",
    )
    me.type_file("b.md", PNPM.lower())
    me.type_file("c.md", ZEBRA)
    me.type_file("d.md", ZEBRA)
    me.trust()
    assert [me.given().count(word) for word in ("SKIP LOCKED", "pnpm", "zebra")] == [1, 1, 1]
    assert len(me.entries()) == 3 and me.entry("test deadlocks").id == own.id
    changes.forget(me.app, me.project, [me.entry("Install").id])
    assert "pnpm" not in me.given()


def test_the_agent_does_not_copy_a_team_memory_by_saying_it_again(me):
    me.type_file("zebra.md", ZEBRA)
    me.trust()
    me.chat().turn(
        "ok, do refunds through the zebra ledger like the team says",
        f"Done.\n\ngitmem rule: {ZEBRA}\ngitmem fact: Refunds always go through the zebra ledger.",
    )
    me.settle()
    assert [
        entry.scope for entry in me.entries(everything=True) if not entry.unsure or entry.by == "agent"
    ] == ["team"]


@pytest.mark.parametrize(
    ("editor", "claude_md", "times"),
    [("codex", "", 0), ("claude", "", 0), ("claude", "Be careful.", 1), ("claude", "See @AGENTS.md", 0)],
)
def test_a_rule_that_the_editor_loads_from_the_block_is_not_given_again(me, editor, claude_md, times):
    me.type_file("zebra.md", ZEBRA)
    team.write_blocks(me.cwd, None)
    me.type_file("pnpm.md", PNPM)  # not yet in the block
    if claude_md:
        checkouts.put(me.cwd / "CLAUDE.md", claude_md)
    me.trust()
    told = hook(me, "UserPromptSubmit", editor, prompt="How do refunds go through the zebra ledger?")
    assert (told.count("zebra"), told.count("pnpm")) == (times, 1)
    for kind, expected in (("general-purpose", times), ("Explore", 1)):
        told = hook(me, "SubagentStart", editor, agent_id=kind, agent_type=kind)
        assert (told.count("zebra"), told.count("pnpm")) == (expected, 1)
    assert "zebra" not in me.rules(me.cwd) and "pnpm" in me.rules(me.cwd)


def test_the_author_is_not_given_their_own_copy_of_a_rule_in_the_block_even_once_it_is_reformatted(me):
    me.share(me.note_down(PNPM))
    team.write_blocks(me.cwd, None)
    file = me.cwd / "AGENTS.md"
    file.write_bytes(file.read_bytes().replace(b"- Install packages ", b"*   Install packages\r\n    "))
    me.app.add_workspace(me.project)
    me.app.refresh()
    told = hook(me, "UserPromptSubmit", "codex", prompt="How do I install packages with pnpm?")
    assert "pnpm" not in told and "## " not in told
    file.unlink()
    assert hook(me, "UserPromptSubmit", "codex", chat="c2", prompt="Hello.").count(PNPM) == 1


def test_an_export_carries_trust_and_mutes_and_an_old_one_undoes_nothing(me, tmp_path):
    other = Colleague(tmp_path)
    for person in (me, other):
        person.type_file("zebra.md", ZEBRA)
        person.type_file("pnpm.md", PNPM)
    me.trust()
    changes.forget(me.app, me.project, [name := me.theirs()[ZEBRA].id])
    ExportJob(me.app, me.project, False).write_json(file := me.folder / "all.json")
    team.unmute(me.app, me.project, name)
    for person in (me, other):
        imports.run(person.app, *imports.plan(person.app, [file], None, quietly))
    assert list(other.theirs()) == [PNPM] and len(me.theirs()) == 2
    other.trust(False)
    imports.run(other.app, *imports.plan(other.app, [file], None, quietly))
    assert not other.status.trusted


def test_blame_and_status_tell_what_git_knows(me, tmp_path):
    me.git(me.cwd, "switch", "-c", "theirs")
    me.type_file("zebra.md", ZEBRA)
    me.git(me.cwd, "add", ".")
    me.git(me.cwd, "commit", "-m", "Note the ledger", "--author", "A Colleague <colleague@example.com>")
    commit = me.git(me.cwd, "rev-parse", "HEAD")
    me.git(me.cwd, "switch", "main")
    checkouts.commit(me.cwd, f"{FOLDER}/pnpm.md", PNPM)
    me.trust()
    assert me.status.pulled is None
    me.git(me.cwd, "pull", "--rebase", ".", "theirs")
    assert [me.status.pulled[name] for name in ("added", "changed", "removed")] == [1, 0, 0]
    full = reading.memory(me.app, me.project, me.theirs()[ZEBRA].id)
    ((_, revision),) = history.blame(me.app, me.project, full.entry.branch, full.memory)
    assert (revision.commit.id, revision.commit.author) == (commit, "A Colleague")
    assert Path(full.entry.path).name == "zebra.md"


@pytest.mark.parametrize(
    ("prompt", "is_muted"), [("Forget that zebra ledger rule.", True), ("Run the tests.", False)]
)
def test_the_agent_mutes_a_team_memory_only_when_the_user_asks(me, prompt, is_muted):
    me.type_file("zebra.md", ZEBRA)
    me.trust()
    name, chat = me.theirs()[ZEBRA].id, me.chat()
    chat.turn(prompt, f"Done.\n\ngitmem drop: {name[:8]}")
    me.settle()
    assert bool(me.theirs()) != is_muted
    team.unmute(me.app, me.project, name)
    chat.turn("Thanks.")
    me.settle()
    assert me.theirs()[ZEBRA].status == "active"


@pytest.mark.parametrize("how", ["reverted", "rewound"])
def test_undoing_the_turn_that_muted_a_team_memory_unmutes_it_once(me, how):
    me.type_file("zebra.md", ZEBRA)
    me.trust()
    name = me.theirs()[ZEBRA].id
    talk = Talk(me).say(
        ("Look around.", "Done."), ("Forget that zebra ledger rule.", f"gitmem drop: {name[:8]}")
    )
    assert not me.theirs()
    if how == "reverted":
        revert_chat(me.store, me.project, talk.editor.chat)
    else:
        talk.turns.pop()
        talk.say(("Show the cart.", "Here it is."))
    assert ZEBRA in me.theirs()
    changes.forget(me.app, me.project, [name])
    talk.say(("Thanks.", "Done."))
    assert not me.theirs()


def test_a_teams_fix_that_works_again_is_no_new_lesson(me):
    fix = (
        "The queue test deadlocks because two workers take the same row; select with FOR UPDATE SKIP LOCKED."
    )
    me.type_file("fixes/queue.md", fix)
    me.trust()
    failed = {"shell": "pytest -q", "output": "E   DeadlockDetected: deadlock detected\n1 failed", "exit": 1}
    steps = [failed, {"edit": "queue.py", "new": "x"}, failed | {"output": "10 passed", "exit": 0}]
    reply = "The cause was that two workers took the same row. I fixed it by using FOR UPDATE SKIP LOCKED."
    me.chat().turn("The queue test is failing, please fix it.", f"{reply}\n\ngitmem fix: {fix}", steps)
    me.settle()
    assert [entry.scope for entry in me.entries(everything=True)] == ["team"]
