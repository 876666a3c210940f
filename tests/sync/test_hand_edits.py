"""A memory file that a person edited means what it looks like."""

import re

import pytest

from gitmem.app.reading import catalog_at
from gitmem.memory import edits
from tests.checkouts import git

OLD, NEW, MORE = "Always use pnpm, never npm.", "Switch to yarn, never use pnpm again.", "Except in legacy/."
REWORDED = "Use yarn 4 for everything."


def body(text):
    return text.split("---\n")[2]


@pytest.fixture
def edit(rig):
    """Pushes each rewrite of the newer rule's file straight into the store, and returns what then holds."""
    rig.say(OLD)
    rig.say(NEW)
    entry, clone = rig.entry("yarn"), rig.folder / "clone"

    def edit(*rewrites):
        git(rig.folder, "clone", "-q", "-b", entry.branch, str(rig.home.repository), str(clone))
        (file,) = clone.rglob(f"*{entry.id}.md")
        for rewrite in rewrites:
            if isinstance(rewrite, str):
                file.rename(clone / rewrite)
            else:
                file.write_text(rewrite(file.read_text()))
            git(clone, "add", "-A")
            git(clone, "commit", "-qm", "Edit")
        git(clone, "push", "-q")
        return sorted(e.text for e in catalog_at(rig.app, rig.project, None).entries(entry.branch) if e.holds)

    return edit


@pytest.mark.slow_variants
@pytest.mark.parametrize(
    ("rewrites", "statement"),
    [
        ([lambda text: REWORDED], REWORDED),
        ([lambda text: f"---\nkind: preference\n---\n{REWORDED}"], REWORDED),
        ([body, lambda text: text.replace(NEW, REWORDED, 1)], REWORDED),
        ([lambda text: text.replace("---\n", "")], NEW),
        ([lambda text: re.sub("<!--.*\n", "", text).replace(NEW, REWORDED, 1)], REWORDED),
        ([lambda text: f"{text}\n{MORE}\n<!-- ask Ops -->\n"], f"{NEW} {MORE}"),
        ([lambda text: text.replace("-->\n", f"-->\n{MORE}\n")], f"{NEW} {MORE}"),
        ([lambda text: f"{MORE}\n\n{text}"], f"{MORE} {NEW}"),
    ],
)
def test_the_statement_is_what_it_reads_as_and_nothing_else_is_lost(rig, edit, rewrites, statement):
    before = rig.store.catalog.memory(rig.project.branch, rig.entry("yarn").id)
    assert edit(*rewrites) == [statement]
    after = rig.store.catalog.memory(rig.project.branch, before.id)
    assert (after.kind, after.sources, after.edited) == (before.kind, before.sources, statement != NEW)


def test_a_broken_file_revives_nothing(edit):
    assert edit(lambda text: text.replace("kind:", "[kind:")) == []


def test_removing_only_the_link_revives_what_it_replaced(edit):
    assert edit(lambda text: re.sub("supersedes:\n.*\n", "", text)) == [OLD, NEW]


@pytest.mark.parametrize(
    ("rewrite", "holding"),
    [
        (lambda text: REWORDED, []),
        (lambda text: text.replace("undone: forgotten\n", ""), [NEW]),
        ("preferences/yarn.md", [NEW]),
    ],
)
def test_a_forgotten_memory_returns_only_when_its_mark_is_taken_off(rig, edit, rewrite, holding):
    edits.forget(rig.store, rig.entry("yarn"))
    assert edit(rewrite) == holding
