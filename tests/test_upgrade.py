"""Stores and remotes that the released gitmem made, and machines that still run it."""

import json

import pytest

from gitmem import health
from tests import released
from tests.machines import DATA, objects, write_transcript
from tests.mcp_client import connected

pytestmark = pytest.mark.slow

PNPM, TABS, CENTS = "Use pnpm here, never npm.", "Always use tabs in Makefiles.", "Money is integer cents"


@pytest.fixture(scope="module")
def old_python(tmp_path_factory):
    return released.install(tmp_path_factory.mktemp("release"))[0]


def long_chat(machine, turns):
    said = ([f"Look at part {at} of quibnar{at}x.", f"Part {at} reads well. " * 100] for at in range(turns))
    return write_transcript(machine.folder / "long.jsonl", [PNPM, "Done."], *said)


def version(machine, repository, branch):
    return int(machine.git(repository, "show", f"{branch}:FORMAT.md").split()[2])


def project_branch(machine):
    return machine.git(machine.home.repository, "branch", "--list", "project/*").strip()


@pytest.fixture
def old_pair(new_machine, remote, old_python):
    machines = new_machine("laptop"), new_machine("desktop")
    for machine in machines:
        released.run_release(machine, old_python)
        machine.cwd = machine.checkout("shop", "git@example.com:acme/shop.git")
        machine.ok("init", "--remote", remote)
    return machines


def test_one_machine_upgrades_and_the_other_loses_nothing_meanwhile(old_pair, remote):
    one, other = old_pair
    one.ok("import", long_chat(one, 40), "--project", one.cwd)
    one.ok("forget", one.remember("Lunch is at noon"))
    one.ok("export", one.folder / "export.json")
    one.ok("sync")
    other.ok("sync")
    before, branch = (one.json("list", "--all"), one.turns("long")), project_branch(one)

    released.upgrade(one)
    for now, then in zip(one.json("list", "--all"), before[0], strict=True):
        assert now.items() >= then.items()  # today's listing has more fields
    assert one.turns("long") == before[1]
    assert version(one, remote, branch) == 1  # reading changes nothing
    one.ok("import", long_chat(one, 41), "--project", one.cwd)
    one.remember(CENTS)
    one.ok("purge", "--text", "quibnar3x", "--yes")
    assert version(one, remote, branch) == 2
    assert ".earlier/0001.md" in one.git(remote, "ls-tree", "-r", "--name-only", branch)
    upgraded = one.git(remote, "rev-parse", branch)

    other.say(TABS)
    other.ok("forget", next(memory["id"] for memory in other.json("list") if memory["text"] == PNPM))
    assert "Upgrade gitmem" in other.fails("sync")
    assert other.texts() == [TABS] and TABS in other.rules(other.cwd)
    assert one.git(remote, "rev-parse", branch) == upgraded

    released.upgrade(other)
    other.ok("sync")
    one.ok("sync")
    other.ok("import", one.folder / "export.json")
    for machine in old_pair:
        assert machine.texts() == [TABS, CENTS]
        turns = machine.turns("long")
        assert len(turns) == 42 and turns[:4] + turns[5:41] == before[1][:4] + before[1][5:]
    other.ok("sync")
    assert b"quibnar3x" not in objects(other.home.repository)
    assert "quibnar3x" not in one.git(remote, "log", "--all", "-p")


def test_an_encrypted_remote_of_the_release_opens(new_machine, remote, old_python):
    old, new = new_machine("laptop"), new_machine("desktop")
    released.run_release(old, old_python)
    for machine in (old, new):
        machine.cwd = machine.checkout("shop", "git@example.com:acme/shop.git")
    printed = old.ok("init", "--remote", remote, "--encrypt")
    old.remember(CENTS)
    old.ok("sync")
    (new.folder / "key.txt").write_text(
        next(word for word in printed.split() if word.startswith("AGE-SECRET"))
    )
    new.ok("init", "--remote", remote, "--key-file", new.folder / "key.txt")
    new.remember(TABS)
    new.ok("sync")
    released.upgrade(old)
    old.ok("sync")
    assert old.texts() == new.texts() == [TABS, CENTS]


def send(machine, editor, file, event, **changes):
    """Runs the hooks that Claude Code or Codex has for an event, and returns what they printed."""
    sample = json.loads((DATA / f"{editor}-payloads" / f"{event}.json").read_bytes())
    payload = json.dumps(sample | {"cwd": str(machine.cwd), "session_id": editor} | changes).encode()
    groups = json.loads((machine.folder / file).read_bytes())["hooks"][event]
    commands = [hook["command"] for group in groups for hook in group["hooks"]]
    return b"".join(machine.chat(machine.cwd).run(command, payload).stdout for command in commands).decode()


@pytest.mark.parametrize("layout", ["checkout", "wheel"])
def test_what_the_release_registered_works_with_new_code_in_its_place(new_machine, tmp_path, layout):
    python, source = released.install(tmp_path / "installed")
    lay_out = released.lay_out_as_wheel if layout == "wheel" else lambda source: None
    lay_out(source)
    machine = new_machine("laptop")
    released.run_release(machine, python)
    terminal_editors = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
    for editor in terminal_editors:
        (machine.folder / f".{editor}").mkdir()
    machine.cwd = machine.checkout("shop", "git@example.com:acme/shop.git")
    machine.ok("init")
    machine.say(PNPM, chat="before")
    files = [".cursor/hooks.json", ".cursor/mcp.json", *terminal_editors.values()]
    registered = [(machine.folder / file).read_bytes() for file in files]
    machine.stop_workers()

    released.replace_code(source)
    lay_out(source)

    # No command runs before the end, since it could do the hooks' work for them.
    machine.say(TABS, "The quibnar queue stalled because its lease had expired.", chat="after")
    assert PNPM in machine.rules(machine.cwd) and TABS in machine.rules(machine.cwd)
    assert health.problems(machine.home) == []  # the first prompt met the release's index
    for editor, file in terminal_editors.items():
        rule = {"claude": "Never commit generated files.", "codex": "Always write dates in UTC."}[editor]
        assert TABS in send(machine, editor, file, "SessionStart")
        send(machine, editor, file, "UserPromptSubmit", prompt=rule)
        send(machine, editor, file, "Stop")
        machine.settle()
        assert rule in machine.rules(machine.cwd)
    recalled = machine.chat(machine.cwd).prompt("Why did the quibnar queue stall? Was it the lease?")
    assert "lease had expired" in json.dumps(recalled)
    with connected(machine, roots=[machine.cwd]) as agent:
        assert PNPM in agent.ok("search", query="pnpm")
        agent.ok("remember", text=CENTS)
    assert CENTS in machine.texts()
    assert machine.json("status")["problems"] == []
    assert [(machine.folder / file).read_bytes() for file in files] == registered


def test_what_the_released_rules_wrongly_trusted_becomes_unsure_however_it_arrives(old_pair, new_machine):
    one, other = old_pair
    joke, order = "We should just use pydantic lol.", "Always --no-fix then."
    for prompt in (PNPM, joke, "we should just use tox lol"):
        one.say(prompt)
    one.ok("pin", next(memory["id"] for memory in one.json("list") if "tox" in memory["text"]))
    one.ok("sync")
    other.ok("sync")
    assert f"- {joke}" in one.rules(one.cwd)

    def unsure(machine):
        return sorted(memory["text"] for memory in machine.json("list", "--unsure"))

    released.upgrade(one)
    assert unsure(one) == [joke] and joke not in one.rules(one.cwd)
    other.say(order)
    other.ok("export", other.folder / "export.json")
    assert f"- {order}" in other.rules(other.cwd)
    texts = other.texts()
    for machine in (one, other, one):
        machine.ok("sync")
    assert f"- {joke}" not in other.rules(other.cwd)
    assert unsure(one) == [order, joke] and order not in one.rules(one.cwd)

    released.upgrade(other)
    for machine in (other, one, other, one):
        machine.ok("sync")
    heads = one.heads()
    for machine in (other, one):
        machine.ok("sync")
        assert (machine.heads(), machine.texts(), unsure(machine)) == (heads, texts, [order, joke])

    third = new_machine("third")
    third.cwd = third.checkout("shop", "git@example.com:acme/shop.git")
    third.ok("init")
    for machine in (third, one):
        machine.ok("import", other.folder / "export.json")
        assert (machine.texts(), unsure(machine)) == (texts, [order, joke])
