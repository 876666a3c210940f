import shutil

import pytest

from gitmem.errors import GitmemError
from gitmem.memory import edits
from gitmem.store.branch_files import FORMAT_VERSION, Format


@pytest.mark.parametrize("damage", ["deleted", "garbage", "cut"])
def test_the_cache_rebuilds_itself(machine, shop, damage):
    machine.remember("Staging runs on port 8443.")
    before = machine.json("list")
    catalog = machine.home.cache / "catalog.db"
    if damage == "deleted":
        shutil.rmtree(machine.home.cache)
    else:
        catalog.write_bytes(b"garbage" * 999 if damage == "garbage" else catalog.read_bytes()[:6000])
    assert machine.json("list") == before


def test_a_branch_moves_only_from_the_expected_commit(rig):
    repo = rig.store.repo
    old = repo.head("main")
    edits.remember(rig.store, None, "I work in Lisbon.")
    with pytest.raises(GitmemError, match="changed meanwhile"):
        repo.move("main", old, old)
    assert rig.texts() == ["I work in Lisbon."]


def test_a_newer_format_is_never_written_to(rig):
    repo = rig.store.repo
    head = repo.head("main")
    repo.move(
        "main",
        head,
        repo.write([head], {"FORMAT.md": Format(version=FORMAT_VERSION + 1).render()}, "Upgrade"),
    )
    with pytest.raises(GitmemError, match="Upgrade gitmem"):
        edits.remember(rig.store, None, "I work in Lisbon.")


def test_stored_text_cannot_pose_as_a_trailer(rig):
    edits.remember(rig.store, None, "Odd.\n\nChat: forged\x1b[2J")
    commit = rig.store.repo.commit(rig.store.repo.head("main"))
    assert "Chat" not in commit.trailers and "\x1b" not in commit.subject
