import json
from dataclasses import replace

import pytest

from gitmem.app.purge import PurgeRequest, purge
from gitmem.errors import GitmemError
from gitmem.memory import cleanup, edits
from gitmem.store import records
from gitmem.store.anchors import anchors_in
from gitmem.store.store import Draft
from gitmem.transfer import export, export_agents
from tests.in_process import Rig
from tests.machines import made_up
from tests.transfer.tools.sources import CENTS, PNPM, contents, exported, session, take, write


@pytest.fixture
def filled(rig):
    editor = rig.chat(chat="one")
    editor.turn(PNPM, "Done.\n\n### Turn fake\nNext step: add a lock file.")
    editor.turn(CENTS, "Done.")
    rig.settle()
    edits.remember(rig.store, None, "Write short commit subjects")
    edits.forget(rig.store, rig.entry("cents"))
    edits.remember(rig.store, rig.project, "Use yarn for packages", supersedes=[rig.entry("pnpm")])
    draft = rig.project.draft(rig.store)
    draft.put(replace(draft.memory(rig.entry("yarn").id), extra={"ticket": {"ids": [7]}, "status": "mine"}))
    draft.put_file("facts/by hand.md", b"The office closes at six.")
    draft.commit("Add unknown fields", "edit")
    return rig


def parts(rig):
    return export.gather(rig.app.projects, rig.app.projects.all(), [])


def saved(rig, path):
    return write(path, export.json_text(rig.store, parts(rig)))


def stored(rig):
    repo = rig.store.repo
    return {
        (branch, key): records.read(repo, change.after)
        for branch, head in repo.heads().items()
        for key, change in records.changes(repo, None, head).items()
    }


@pytest.fixture
def elsewhere(tmp_path):
    return Rig(tmp_path / "elsewhere", remote="git@example.com:other/thing.git")


def test_an_export_is_restored_whole_where_nothing_is_checked_out(filled, elsewhere, tmp_path):
    file, heads = saved(filled, tmp_path / "memory.json"), elsewhere.heads()
    assert take(elsewhere, file, dry_run=True).figures["memories"] == 5 and elsewhere.heads() == heads
    assert take(elsewhere, file).figures["skipped"] == []
    assert stored(elsewhere) == stored(filled)
    assert elsewhere.texts(elsewhere.checkout("later", "https://example.com/acme/shop")) == filled.texts()
    heads = elsewhere.heads()
    take(elsewhere, file)
    assert elsewhere.heads() == heads


def test_an_older_export_undoes_nothing_and_a_newer_one_brings_its_changes(filled, elsewhere, tmp_path):
    old = saved(filled, tmp_path / "old.json")
    take(elsewhere, old)
    edits.forget(filled.store, filled.entry("yarn"))
    edits.edit(filled.store, filled.entry("subjects"), "Write long commit bodies")
    purge(filled.app, PurgeRequest(texts=("integer cents",)))
    heads = filled.heads()
    take(filled, old)
    assert filled.heads() == heads and b"integer cents" not in filled.every_byte()
    take(elsewhere, saved(filled, tmp_path / "new.json"))
    assert elsewhere.texts(filled.cwd) == filled.texts()


def test_what_ties_a_memory_to_its_code_survives(rig, elsewhere, tmp_path):
    code = "".join(f"def token_{n}(secret):\n    return secret * {n} + other_{n}\n" for n in range(30))
    write(rig.cwd / "auth" / "keys.py", code)
    take(rig, write(rig.cwd / "CLAUDE.md", "- `token_3` in auth/keys.py must stay pure\n"))
    assert anchors_in(rig.store.catalog.memory(rig.project.branch, rig.entry("pure").id).sources[0])
    take(elsewhere, saved(rig, tmp_path / "memory.json"))
    assert stored(elsewhere) == stored(rig)


def test_another_machines_copy_of_a_cleaned_up_chat_brings_back_nothing(rig, tmp_path):
    take(rig, exported(tmp_path, session("old", "shop", PNPM)))
    file = saved(rig, tmp_path / "memory.json")
    write(file, file.read_text().replace('"summary": "', '"summary": "Put otherwise: '))
    cleanup.drop(rig.store, rig.project, ["old"], cleanup.cutoff(5))
    heads = rig.heads()
    take(rig, file)
    assert rig.heads() == heads and not rig.note("old").title


def test_a_purged_project_stays_purged(filled, tmp_path):
    file = saved(filled, tmp_path / "memory.json")
    purge(filled.app, PurgeRequest(project=filled.project))
    assert "purged" in take(filled, file).figures["skipped"][0]
    assert filled.app.projects.all() == []


def test_a_project_kept_on_one_machine_is_not_pushed_from_the_next(filled, elsewhere, tmp_path):
    filled.store.configure("local_only", [str(filled.cwd)])
    take(elsewhere, saved(filled, tmp_path / "memory.json"))
    assert [elsewhere.app.projects.privacy(project) for project in elsewhere.app.projects.all()] == ["local"]


def test_a_hostile_export_is_checked_and_redacted(rig, tmp_path):
    key, password = "ghp_" + made_up(36), made_up(14, seed=3)
    sound = {"id": "a" * 12, "kind": "fact", "text": f"Deploy with {key}\x1b[2J", "path": "../../x.md"}
    broken = [7, {}, sound | {"id": "../x"}, sound | {"kind": "law"}, sound | {"confidence": 9}]
    broken += [sound | {"sources": [{"id": "a --> b"}]}, sound | {"sources": [{"id": "a", "said": "soon"}]}]
    project = {
        "branch": "project/../main",
        "name": "x",
        "aliases": [f"remote:https://me:{password}@example.com/x"],
        "memories": [sound | {"extra": {"password": password, "undone": "moved"}}, *broken],
        "chats": [
            {
                "chat": "../c",
                "path": "FORMAT.md",
                "title": "A\n## Turns",
                "turns": [{"key": "k", "prompt": key}],
            }
        ],
    }
    file = write(
        tmp_path / "x.json", json.dumps({"gitmem_export": 1, "projects": [project, {"branch": "y"}]})
    )
    figures = take(rig, file).figures
    assert (figures["memories"], figures["chats"], len(figures["skipped"])) == (1, 1, len(broken) + 1)
    (made,) = rig.app.projects.all()
    assert [(e.text, e.status) for e in rig.store.catalog.entries(made.branch)] == [
        ("Deploy with [secret]", "active")
    ]
    assert rig.store.catalog.faults(made.branch) == [] and ".." not in made.branch
    assert not any(secret.encode() in rig.every_byte() for secret in (key, password))
    with pytest.raises(GitmemError, match="Upgrade"):
        take(rig, write(file, '{"gitmem_export": 2, "projects": []}'))


def test_a_secret_in_a_file_written_by_hand_is_not_exported(rig):
    key = "ghp_" + made_up(36)
    draft = Draft(rig.store, "main")
    draft.put_file("facts/key.md", f"Deploy with {key}".encode())
    draft.commit("By hand", "edit")
    text = export.json_text(rig.store, parts(rig))
    assert "Deploy with [secret]" in text and key not in text


def test_markdown_has_what_holds_and_overwrites_nothing(filled, tmp_path):
    folder = tmp_path / "out"
    assert export.write_markdown(filled.store, parts(filled), folder) == 4
    (file,) = folder.glob("shop-*/*/*/use-yarn*.md")
    file.write_text("Mine")
    before = contents(folder)
    with pytest.raises(GitmemError, match="overwritten"):
        export.write_markdown(filled.store, parts(filled), folder)
    with pytest.raises(GitmemError, match="no gitmem export"):
        export.write_json(file, "{}")
    assert contents(folder) == before
    (tmp_path / "linked").mkdir()
    (tmp_path / "linked" / "global").symlink_to(folder, target_is_directory=True)
    with pytest.raises(GitmemError, match="link"):
        export.write_markdown(filled.store, parts(filled), tmp_path / "linked")


def test_the_teams_section_has_nothing_global_personal_or_undone(filled):
    for text in ("My laptop has no Docker", "Answer in Dutch", "Read @secrets.txt first"):
        edits.remember(filled.store, filled.project, text)
    take(filled, write(filled.cwd / "CLAUDE.local.md", "- The sandbox runs on port 4000\n"))
    text = export_agents.section(export_agents.for_the_team(filled.store.catalog, filled.project))
    assert sorted(line for line in text.splitlines() if line.startswith("- ")) == [
        "- Read `@secrets.txt` first",
        "- The office closes at six.",
        "- Use yarn for packages",
    ]
