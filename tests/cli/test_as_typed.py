"""Commands do what was typed, or refuse."""

import pytest

from gitmem.cli.main import main
from gitmem.errors import GitmemError
from gitmem.memory import edits
from gitmem.memory.history import History
from gitmem.memory.revert import revert_commit


@pytest.fixture
def run(rig, monkeypatch, capsys):
    """The exit code and all output of the command line, in this process."""
    monkeypatch.chdir(rig.cwd)

    def run(*words):
        monkeypatch.setattr("sys.argv", ["gitmem", *words])
        code = 0
        try:
            main()
        except SystemExit as stop:
            code = stop.code
        return code, "".join(capsys.readouterr())

    return run


def test_an_option_that_would_be_ignored_is_refused(rig, run):
    name = edits.remember(rig.store, rig.project, "Dates are UTC.").id
    (rig.cwd / "CLAUDE.md").write_text("- Use uv.\n")
    heads = rig.heads()
    for words, code, cause in [
        (["edit", name, "--text", "One.", "-t", "Two."], 2, "--text was given more than once"),
        (["list", "--kind", "fact", "--kind", "lesson"], 2, "--kind was given more than once"),
        (["reset", "--yes", "--project", ""], 1, "--project is empty"),
        (["list", "--at", ""], 1, "--at is empty"),
        (["edit", name, "--global", "--scope", "project"], 1, "do not go together"),
        (["remember", "Be brief.", "--global", "--project", "shop"], 1, "do not go together"),
        (["cleanup", "--all-projects", "--project", "shop"], 1, "do not go together"),
        (["log", "--patch", "--oneline"], 1, "do not go together"),
        (["import", "CLAUDE.md", "--days", "7"], 1, "imported whole"),
        (["revert", "HEAD", "--global"], 1, "--global goes with --to"),
        (["next", "--done", "Something new"], 1, "No open step"),
    ]:
        got, told = run(*words)
        assert got == code and cause in told, words
    assert rig.heads() == heads


def test_nothing_done_is_not_reported_as_done(rig, run):
    old = edits.remember(rig.store, rig.project, "Staging is on port 80.")
    new = edits.remember(rig.store, rig.project, "The port is 443.", supersedes=[old])
    assert run("edit", new.id, "--text", new.text)[1].startswith("Nothing changed")
    assert run("pin", new.id, "--off")[1].startswith("Already unpinned")
    for words in (["pin", old.id], ["edit", old.id, "--global"]):
        code, told = run(*words)
        assert code == 1 and "is superseded" in told
    assert [run("forget", new.id)[1].split()[0] for _ in range(2)] == ["Forgot", "Already"]


def test_done_closes_only_the_step_that_is_meant(rig, run):
    chats = [
        rig.say(f"Look at {n}.", f"Done.\n\nNext step: write the {n} page.")
        for n in ("cart", "login", "profile")
    ]
    assert run("next", "--done", "page")[0] == 1
    run("next", "--done", chats[0].chat[:8])
    run("next", "--done", "write the login page")
    assert [chat.chat for chat in rig.store.catalog.open_steps(rig.project.branch)] == [chats[2].chat]
    rig.git(rig.cwd, "switch", "-qc", "feature")
    run("next", "Finish the CSV export")
    rig.git(rig.cwd, "switch", "-qc", "other")
    assert "No step was open" in run("next", "--done")[1]
    rig.git(rig.cwd, "switch", "-q", "--detach")
    run("next", "Find the bad commit")
    assert all(step in run("next")[1] for step in ("CSV export", "profile page", "bad commit"))


def test_every_named_chat_is_reverted_or_none(rig, run):
    one, two = (rig.say(f"Always use {tool} here.").chat for tool in ("pnpm", "ruff"))
    assert run("revert", "--chat", one, "--chat", "missing")[0] == 1 and len(rig.texts()) == 2
    assert run("revert", "--chat", one, "--chat", two)[0] == 0 and rig.texts() == []


@pytest.mark.parametrize("half", [0, 1])
def test_a_revert_follows_a_memory_that_has_moved(rig, half):
    history = History(rig.store.repo, [rig.app.open_for_writing(rig.project).branch, "main"])
    old = edits.remember(rig.store, rig.project, "Merge with a merge commit.")
    new = edits.remember(rig.store, rig.project, "Always squash.", supersedes=[old])
    added = history.commit("HEAD")
    edits.move(rig.store, new, None)
    revert_commit(rig.store, added)
    assert rig.texts() == [old.text]
    revert_commit(rig.store, history.commit(f"HEAD~{half}"))
    assert [(entry.text, entry.scope) for entry in rig.entries()] == [(new.text, "global")]


def test_a_long_rule_is_given_whole_or_refused(rig):
    text = "Release steps: " + "check one more thing, then " * 60 + "never deploy on Friday."
    edits.remember(rig.store, rig.app.open_for_writing(rig.project), text)
    rig.app.refresh()
    assert text in rig.rules(rig.cwd)
    with pytest.raises(GitmemError, match="Split it up"):
        edits.remember(rig.store, rig.project, text * 2)


@pytest.mark.parametrize(
    ("given", "told"), [("\udcff", "not valid UTF-8"), ("word " * 2000, "no memory")], ids=["bytes", "long"]
)
def test_an_argument_that_can_be_no_id_gets_a_short_refusal(machine, shop, given, told):
    message = machine.fails("keep", given)
    assert told in message and len(message) < 500


def test_no_agents_file_is_written_outside_a_checkout(machine):
    assert "no checkout" in machine.fails("team", "agents-md")
    assert not (machine.folder / "AGENTS.md").exists()
