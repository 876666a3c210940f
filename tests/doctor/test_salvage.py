"""Damage to any object or pack, with no remote: what can be read is saved, and what was undone stays so."""

import random
import shutil

import pytest

from gitmem import health
from gitmem.app.core import App
from gitmem.home import Home
from gitmem.memory import edits, lookup
from gitmem.repair import recover
from gitmem.store import packing
from gitmem.store.store import Store
from tests.machines import write_transcript

TABS, PNPM, TESTS = (
    "Always indent with tabs.",
    "Always use pnpm, never npm.",
    "Always run the tests with pytest.",
)
EDITED, FRENCH = "Always wrap lines at 100 columns.", "Always write in French."
HOLDING = {TABS, PNPM, TESTS, EDITED}


@pytest.fixture
def branch(rig):
    """A project in which one memory was replaced, one edited and one forgotten, beside another project."""
    said = [
        TABS,
        "Always use npm, never pnpm.",
        "Never use lodash.",
        "Always wrap lines at 80 columns.",
        PNPM,
        TESTS,
    ]
    for text in said:
        rig.chat().turn(text)
        rig.settle()
    rig.chat(rig.checkout("code/blog", "git@example.com:acme/blog.git")).turn(FRENCH)
    rig.settle()
    edits.edit(rig.store, rig.entry("80 columns"), EDITED)
    edits.forget(rig.store, rig.entry("lodash"))
    assert set(rig.texts()) == HOLDING
    return rig.project.branch


def copy_of(rig, tmp_path, with_cache):
    home = Home(tmp_path / f"copy-{len(list(tmp_path.iterdir()))}")  # libgit2 remembers a pack by its path
    shutil.copytree(rig.home.path, home.path, ignore=None if with_cache else shutil.ignore_patterns("cache"))
    return home


def overwrite(file, content):
    file.chmod(0o600)
    file.write_bytes(content)


def mended(rig, home, branch):
    """What holds afterwards. It must be nothing that was undone, and nothing of the other project."""
    recover.mend_if_damaged(home)
    rig.git(home.repository, "fsck", "--strict")
    app = App(Store(home))
    holding = {entry.text for entry in lookup.memories(app.store.catalog, app.projects.current(branch))}
    assert holding <= HOLDING
    assert holding == HOLDING or any("Not readable" in found.message for found in health.problems(home))
    return holding


@pytest.mark.slow_variants
@pytest.mark.parametrize("with_cache", [True, False])
def test_any_one_object_costs_at_most_its_own_memory(rig, branch, tmp_path, with_cache):
    listed = rig.git(rig.home.repository, "rev-list", "--objects", f"{branch}~2..{branch}").splitlines()
    listed += rig.git(rig.home.repository, "rev-list", "--objects", "--no-walk", branch).splitlines()
    for name, path in {line[:40]: line[41:] for line in listed}.items():
        home = copy_of(rig, tmp_path, with_cache)
        overwrite(home.repository / "objects" / name[:2] / name[2:], b"damaged")
        is_memory = path.startswith("preferences/") and path.endswith(".md")
        assert len(mended(rig, home, branch)) >= len(HOLDING) - is_memory, path
        assert Store(home).catalog.count_chats(branch) >= 6 - (
            path.startswith("chats/") and path.endswith(".md")
        )


def test_a_pack_with_bad_bytes_or_cut_short(rig, branch, tmp_path):
    rig.git(rig.home.repository, "repack", "-adq")
    chance, saved = random.Random(0), []
    for trial in range(9):
        home = copy_of(rig, tmp_path, with_cache=True)
        (pack,) = packing.packs(home.repository)
        data = pack.read_bytes()
        at = chance.randrange(len(data))
        overwrite(pack, data[:at] + (chance.randbytes(8) + data[at + 8 :] if trial % 3 else b""))
        holding = mended(rig, home, branch)
        saved += [len(holding)] if trial % 3 else []
    assert min(saved) > 0 and max(saved) == len(HOLDING)


@pytest.mark.parametrize("index", [None, b"", b"damaged" * 400])
def test_a_lost_index_costs_nothing(rig, branch, index):
    rig.git(rig.home.repository, "repack", "-adq")
    (file,) = rig.home.repository.glob("objects/pack/*.idx")
    overwrite(file, index or b"")
    if index is None:
        file.unlink()
    heads = rig.store.repo.heads()
    assert mended(rig, rig.home, branch) == HOLDING and rig.store.repo.heads() == heads


def test_export_saves_the_rest_and_names_what_is_lost_and_capture_goes_on(rig, branch):
    path = rig.entry("tabs").path
    name = rig.git(rig.home.repository, "rev-parse", f"{branch}:{path}")
    overwrite(rig.home.repository / "objects" / name[:2] / name[2:], b"damaged")
    done = rig.gitmem("export", cwd=rig.cwd)
    assert done.returncode == 0 and path in done.stderr
    assert all(text in done.stdout for text in HOLDING - {TABS})
    rig.app = App(Store(rig.home))
    rig.chat().turn("Never use jQuery.")
    rig.settle()
    assert "jQuery" in rig.rules(rig.cwd)


@pytest.mark.parametrize("lost", [".earlier", ".earlier/0001.md"])
def test_a_long_chat_keeps_the_turns_of_its_other_files(rig, lost):
    turns = [[f"Explain step {number}.", f"Step {number} is long. " * 300] for number in range(12)]
    rig.take_in(write_transcript(rig.folder / "long.jsonl", *turns))
    branch, note = rig.project.branch, rig.note("long")
    name = rig.git(rig.home.repository, "rev-parse", f"{branch}:{note.path.removesuffix('.md')}{lost}")
    content = rig.git(rig.home.repository, "show", name)
    overwrite(rig.home.repository / "objects" / name[:2] / name[2:], b"damaged")
    recover.mend_if_damaged(rig.home)
    saved = {turn.key for turn in Store(rig.home).catalog.note(branch, "long").visible_turns}
    assert len(saved) > 6 and saved == {turn.key for turn in note.turns if turn.key not in content}
