"""Erasing from all history, through the real commands."""

import unicodedata

import pytest

from gitmem.app.purge import PurgeRequest, purge
from gitmem.sync.purge import verification
from tests.machines import made_up, objects, write_transcript

NAME = "Project Nightjar"
TOLD = f"Never mention {NAME} in commit messages."
TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."


def everywhere(machine):
    machine.settle()
    rules = machine.cwd / ".cursor" / "rules" / "gitmem.mdc"
    return (machine.every_byte() + (rules.read_bytes() if rules.exists() else b"")).lower()


def on_remote(machine, remote):
    return (objects(remote) + machine.git(remote, "for-each-ref").encode()).lower()


def test_a_text_goes_from_every_machine_and_the_remote(pair, remote):
    laptop, desktop = pair
    editor = laptop.say(TOLD)
    editor.turn(TABS)
    edited = laptop.remember(f"The budget of {NAME.upper()} is fixed.", "--global")
    laptop.ok("edit", edited, "--text", "The budget is fixed.")
    laptop.ok("sync")
    desktop.ok("sync")
    assert desktop.json("search", "nightjar")
    away = remote.rename(remote.with_name("away"))
    desktop.say(PNPM)
    desktop.remember(f"{NAME} ships in May.")
    desktop.settle()
    away.rename(remote)

    heads = laptop.heads()
    assert "--yes" in laptop.fails("purge", "--text", "project\nnightjar") and laptop.heads() == heads
    said = laptop.ok("purge", "--text", NAME, "--text", "unheard of", "--yes")
    assert "[purged]" in said and "1 turn of chat" in said and "rotated" in said and "unreachable" in said
    assert b"nightjar" not in everywhere(laptop) + on_remote(laptop, remote)
    desktop.ok("sync")
    laptop.ok("sync")
    transcript = write_transcript(
        laptop.folder / f"{editor.chat}.jsonl", [TOLD, "Done."], [TABS, f"As for {NAME}, done."]
    )
    laptop.ok("import", transcript)
    laptop.ok("distill", "--again")
    laptop.ok("sync")
    desktop.ok("sync")
    assert laptop.texts() == desktop.texts() == [TABS, PNPM] and laptop.heads() == desktop.heads()
    assert b"nightjar" not in everywhere(laptop) + everywhere(desktop) + on_remote(laptop, remote)
    assert any(TABS in commit["subject"] for commit in desktop.json("log"))
    assert desktop.json("verify")["ok"]


def test_a_purged_memory_does_not_revive_what_it_replaced(machine, shop):
    old = machine.remember("Staging runs on port 8443.")
    new = machine.remember(f"Staging moved to {NAME}.", "--supersedes", old)
    machine.ok("purge", new[:8], "--yes")
    assert [memory["status"] for memory in machine.json("list", "--all")] == ["superseded"]
    assert b"nightjar" not in everywhere(machine)


def test_a_purged_chat_cannot_be_imported_again_anywhere(machine, shop):
    file = write_transcript(
        machine.folder / "nightjar-plans.jsonl", [TABS], ["In all my projects, use uv, never pip."]
    )
    machine.say(PNPM)
    machine.ok("import", file)
    machine.ok("purge", "--chat", "nightjar", "--yes")
    for folder in (shop, machine.checkout("code/web")):
        machine.ok("import", file, cwd=folder)
    assert machine.texts() == [PNPM] and len(machine.json("chats")) == 1
    assert not any(word in everywhere(machine) for word in (b"nightjar", b"makefiles", b"never pip"))


@pytest.mark.slow
def test_a_purged_project_goes_with_its_name_and_can_start_afresh(pair, remote):
    folders = [machine.checkout("work/nightjar", "git@example.com:globex/nightjar.git") for machine in pair]
    laptop, desktop = pair
    laptop.say(TABS, cwd=folders[0])
    laptop.remember(PNPM)
    laptop.ok("sync")
    desktop.ok("sync", cwd=folders[1])
    laptop.ok("purge", "--project", "nightjar", "--yes")
    desktop.ok("sync")
    for machine, folder in zip(pair, folders, strict=True):
        assert not any(word in everywhere(machine) for word in (b"nightjar", b"makefiles"))
        assert machine.texts() == [PNPM] and not (folder / ".cursor").exists()
    assert b"nightjar" not in on_remote(laptop, remote)
    desktop.remember("Dates are UTC.", cwd=folders[1])
    desktop.ok("sync")
    laptop.ok("sync")
    assert laptop.texts(cwd=folders[0]) == ["Dates are UTC."]


def test_a_purge_made_offline_reaches_a_project_that_is_no_longer_pushed(pair, remote):
    laptop, _ = pair
    laptop.remember(TOLD)
    laptop.ok("sync")
    laptop.ok("privacy", "local")
    laptop.remember(TABS)
    laptop.settle()
    away = remote.rename(remote.with_name("away"))
    assert "remote still has it" in laptop.fails("purge", "--text", NAME, "--yes")
    assert b"nightjar" not in everywhere(laptop)
    away.rename(remote)
    laptop.ok("sync")
    assert b"nightjar" not in everywhere(laptop) + on_remote(laptop, remote) and b"tabs" not in objects(
        remote
    )


def test_verify_names_a_secret_without_printing_it_and_its_command_erases_it(pair, remote):
    laptop, _ = pair
    laptop.say(TABS, steps=[{"shell": "git rev-parse HEAD", "output": "3f2a1c9e" * 5, "exit": 0}])
    laptop.ok("sync")
    assert "no secret" in laptop.ok("verify")
    token = "ghp_" + made_up(36)
    laptop.git(laptop.folder, "clone", remote, "clone")
    clone = laptop.folder / "clone"
    for name, text in {"deploy.md": f"Deploy with {token}.", "notes.txt": token, "bad.md": "---\n["}.items():
        (clone / name).write_text(text)
    laptop.git(clone, "add", ".")
    laptop.git(clone, "commit", "-m", f"Add {token}")
    laptop.git(clone, "push")
    laptop.ok("sync")
    done = laptop.gitmem("verify")
    assert done.returncode == 1 and token not in done.stdout and "bad.md" in done.stdout
    (command,) = (line.split()[1:] for line in done.stdout.splitlines() if line.startswith("  "))
    assert token not in laptop.ok(*command, "--yes")
    assert token.lower().encode() not in everywhere(laptop) + on_remote(laptop, remote)
    assert "Secret" not in laptop.gitmem("verify").stdout and laptop.texts() == [TABS]


@pytest.mark.parametrize("arguments", [[], ["--text", "ab"], ["--chat", "x"], ["--finding", "0"]])
def test_a_mistaken_purge_is_refused(machine, shop, arguments):
    assert machine.fails("purge", *arguments, "--yes").startswith("gitmem: ")


def test_an_agent_that_runs_a_purge_does_not_store_the_text_again(rig):
    rig.say("Erase it.", steps=[{"shell": f"gitmem purge --text '{NAME}' --yes", "output": NAME, "exit": 0}])
    assert b"gitmem purge" in rig.every_byte() and b"Nightjar" not in rig.every_byte()


def erase(rig, *texts):
    purge(rig.app, PurgeRequest(texts=texts))
    return rig.every_byte().decode(errors="replace").lower()


@pytest.mark.parametrize(
    ("stored", "given"),
    [
        (">>> connect('nightjar')\n>>> login()", ">>> connect('nightjar')\r\n>>> login()"),
        (unicodedata.normalize("NFD", "Ask at Café Nightjar."), "café nightjar"),
        (f"{TOLD} Can you look at the footer?", f"{TOLD} Can you look at the footer?"),
    ],
)
def test_a_text_is_found_however_it_was_stored(rig, stored, given):
    rig.say(stored)
    assert "nightjar" in rig.every_byte().decode(errors="replace").lower() and "nightjar" not in erase(
        rig, given
    )


def test_a_match_in_a_branch_name_or_in_the_format_costs_no_memory(rig):
    rig.git(rig.cwd, "switch", "-c", "feat/nightjar")
    editor = rig.say(PNPM)
    assert "nightjar" not in erase(rig, "Nightjar", "speaker")
    assert rig.texts() == [PNPM] and rig.note(editor.chat).turns[0].prompt == PNPM


def test_secrets_added_by_hand_anywhere_are_found_and_erased(rig):
    editor = rig.say(PNPM)
    tokens = ["ghp_" + made_up(36, seed) for seed in range(4)]
    draft, note = rig.project.draft(rig.store), rig.note(editor.chat)
    head = rig.store.repo.head(draft.branch)
    draft.put_file(f"facts/{tokens[0]}.md", b"Deploys are manual.")
    draft.put_file("facts/ci.md", f"---\n# {tokens[1]}\n---\nCI is slow.".encode())
    draft.put_file("project.md", rig.store.repo.read(head, "project.md") + tokens[2].encode())
    draft.put_file(
        note.path, rig.store.repo.read(head, note.path).replace(b"\n", f"\nkey: {tokens[3]}\n".encode(), 1)
    )
    draft.commit("By hand", "edit")
    found = verification.secrets(rig.store)
    assert {secret.value for secret in found} == set(tokens) and len({secret.name for secret in found}) == 4
    assert (
        "ghp_" not in erase(rig, *tokens) and verification.secrets(rig.store) == [] and rig.texts() == [PNPM]
    )
