"""What people do to the remote with plain git."""

import shutil

import pygit2
import pytest
from pygit2.enums import FileMode

from gitmem.errors import GitmemError
from gitmem.memory import edits, revert
from gitmem.store.branch_files import Format
from tests.checkouts import git, put
from tests.machines import write_transcript
from tests.sync.fleet import REWRITES

PORT, TABS, QUEUE = "Staging runs on port 8443.", "Always use tabs in Makefiles.", "The queue is Redis."
LATER = "Staging runs on port 9000."


def active(*texts):
    return dict.fromkeys(texts, "active")


@pytest.fixture
def seeded(fleet):
    """One memory that was remembered and one from a chat, on both machines."""
    one, other = fleet.members
    one.remember(PORT)
    one.take_in(write_transcript(fleet.folder / "past.jsonl", (TABS, "Done.")))
    one.sync()
    other.sync()
    return one, other, one.project.branch


def test_files_as_people_save_them(fleet, seeded):
    one, other, branch = seeded
    port = one.entry("8443")
    with fleet.by_hand(branch) as clone:
        put(clone / "Decisions" / "Queue.MD", f"\ufeff{QUEUE}\r\n")
        (clone / "wide.md").write_bytes("The office is in Malmö.".encode("utf-16"))
        text = (clone / port.path).read_text().replace("kind:", "Team: [ops]\nKind:").replace(PORT, LATER)
        put(clone / port.path, "\ufeff" + text.replace("\n", "\r\n"))
    other.do(edits.pin, port, True)
    assert fleet.converge() == active(LATER, TABS, QUEUE, "The office is in Malmö.")
    memory = one.catalog.memory(branch, port.id)
    assert memory.edited and memory.pinned and memory.extra == {"Team": ["ops"]}
    assert one.entry("Redis").kind == "decision"


def test_a_deleted_file_is_forgotten_over_an_edit_and_can_be_brought_back(fleet, seeded):
    one, other, branch = seeded
    with fleet.by_hand(branch) as clone:
        for word in ("8443", "tabs"):
            (clone / one.entry(word).path).unlink()
        (clone / "FORMAT.md").unlink()
        (clone / "project.md").unlink()
    other.do(edits.edit, other.entry("8443"), LATER)
    assert fleet.converge() == {}
    assert one.repo.read(one.repo.head(branch), "FORMAT.md") and one.project.name == "shop"
    one.do(revert.revert_commit, next(each for each in one.log() if not each.commit.action))
    assert fleet.converge() == active(LATER, TABS)


def test_renamed_moved_and_copied_files_keep_their_identity(fleet, seeded):
    one, other, branch = seeded
    port, tabs = one.entry("8443"), one.entry("tabs")
    with fleet.by_hand(branch) as clone:
        (clone / "decisions").mkdir()
        (clone / port.path).rename(clone / "decisions" / "port.md")
        (clone / one.note("past").path).rename(clone / "old chat.md")
        put(clone / "lessons" / (clone / tabs.path).name, QUEUE)
    other.do(edits.edit, port, LATER)
    assert fleet.converge() == active(LATER, TABS, QUEUE)
    assert (
        (one.entry("9000").id, one.entry("tabs").id) == (port.id, tabs.id) != (port.id, one.entry("Redis").id)
    )
    assert one.note("past").turns[0].prompt == TABS


def test_a_broken_file_is_named_and_loses_nothing(fleet, seeded):
    one, other, branch = seeded
    paths = [one.entry("8443").path, one.entry("tabs").path, one.note("past").path]
    port = one.entry("8443")
    with fleet.by_hand(branch) as clone:
        for path in paths:
            put(clone / path, (clone / path).read_text().replace("---\n", "---\nmine: [oops\n", 1))
        put(clone / "facts/torn.md", "<<<<<<< HEAD\nOne.\n=======\nTwo.\n>>>>>>> theirs\n")
    one.sync()
    assert sorted(path for path, _ in one.catalog.faults(branch)) == sorted([*paths, "facts/torn.md"])
    assert one.standing() == {} and one.repo.head(branch) == git(clone, "rev-parse", "HEAD").strip()

    one.take_in(write_transcript(fleet.folder / "past.jsonl", (TABS, "Done."), ("Rename it.", "Done.")))
    other.do(edits.edit, port, LATER)
    assert fleet.converge() == active(LATER)
    assert len(one.note("past").turns) == 2
    assert all(b"mine: [oops" in one.repo.read(one.repo.head(branch), path) for path in paths)

    with fleet.by_hand(branch) as clone:
        (clone / paths[1]).unlink()
        (clone / "facts/torn.md").unlink()
    fleet.converge()
    assert one.entry("tabs").status == "forgotten" and one.catalog.faults(branch) == []


@pytest.mark.slow_variants
@pytest.mark.parametrize("worked_meanwhile", [False, True])
def test_what_is_no_plain_file_is_ignored(fleet, seeded, worked_meanwhile):
    one, _, branch = seeded
    remote = pygit2.Repository(str(fleet.remote))
    head = remote.branches[branch].peel(pygit2.Commit)
    text = remote.create_blob(b"An odd one.")
    entries = {entry.raw_name: (entry.filemode, entry.id) for entry in head.tree} | {
        b"facts": (FileMode.LINK, text),
        b"link.md": (FileMode.LINK, text),
        b"module.md": (FileMode.COMMIT, head.id),
        b"decisions": (FileMode.BLOB, text),
        b"huge.md": (FileMode.BLOB, remote.create_blob(b"x" * (65 << 20 if worked_meanwhile else 2 << 20))),
        **dict.fromkeys([b"..\\up.md", b"two\nlines.md", b"\xff.md", b".git", b".."], (FileMode.BLOB, text)),
    }
    rows = sorted(entries.items(), key=lambda row: row[0] + b"/" * (row[1][0] == FileMode.TREE))
    raw = b"".join(b"%o %s\0%s" % (mode, name, oid.raw) for name, (mode, oid) in rows)
    tree = remote.odb.write(pygit2.enums.ObjectType.TREE, raw)
    remote.create_commit(f"refs/heads/{branch}", head.author, head.author, "Oddities", tree, [head.id])
    if not worked_meanwhile:
        one.sync()
    one.do(edits.remember, one.project, QUEUE, "decision")
    assert fleet.converge() == active(PORT, TABS, QUEUE)


@pytest.mark.parametrize("version", [b"3", b"3.0.1"])
def test_a_newer_format_holds_up_only_its_branch(fleet, seeded, version):
    one, _, branch = seeded
    with fleet.by_hand(branch) as clone:
        (clone / "FORMAT.md").write_bytes(Format().render().replace(b"format: 2", b"format: " + version))
        shutil.rmtree(clone / "facts")
    newer = fleet.remote_heads()[branch]
    one.remember(QUEUE)
    one.do(edits.remember, None, "I work in Lisbon.", "fact")
    with pytest.raises(GitmemError, match="Upgrade gitmem"):
        one.sync()
    assert fleet.remote_heads() == {branch: newer, "main": one.repo.head("main")}
    assert one.standing() == active(PORT, TABS, QUEUE, "I work in Lisbon.")


@pytest.mark.slow_variants
@pytest.mark.parametrize("how", REWRITES)
def test_an_emptied_or_rewritten_remote_costs_nothing(fleet, seeded, how):
    one, other, branch = seeded
    one.do(edits.remember, None, "I work in Lisbon.", "fact")
    one.do(edits.edit, one.entry("8443"), "Staging runs on port 1.")
    one.do(edits.forget, one.entry("tabs"))
    one.sync()
    for each in (branch, "main"):
        fleet.rewrite(each, how)
    one.do(revert.revert_commit, one.log()[0])
    one.do(edits.edit, one.entry("port 1"), LATER)
    other.remember(QUEUE)
    other.sync()
    assert fleet.converge() == active(LATER, TABS, QUEUE, "I work in Lisbon.")


def test_a_deletion_pushed_straight_into_the_store_is_forgotten(fleet, seeded):
    one, _, branch = seeded
    clone = fleet.folder / "local"
    git(fleet.folder, "clone", "--branch", branch, str(one.repo.path), str(clone))
    git(clone, "rm", one.entry("tabs").path)
    git(clone, "commit", "-m", "No tabs")
    git(clone, "push")
    one.sync()
    assert one.entry("tabs").status == "forgotten"
