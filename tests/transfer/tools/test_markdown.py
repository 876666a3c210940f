"""A cursor-agent-memory hub, and plain Markdown."""

import pytest

from gitmem import known_secrets
from gitmem.app.purge import PurgeRequest, purge
from gitmem.editors.folder_names import name_of
from gitmem.memory import edits, revert
from gitmem.memory.history import Logged
from gitmem.redact import MASK
from gitmem.redact.registry import EVERYWHERE
from gitmem.transfer import export
from gitmem.transfer.pipeline import memory_source
from tests.machines import made_up, write_transcript
from tests.transfer.tools.sources import CENTS, PNPM, contents, extract, take, write

PROJECT_FILE = """# shop
_Last updated: 2025-03-02T10:00:00_

## Summary
- All good.

## Decisions
- Orders are archived after two years
- [extracted] Fix the broken basket page please.
- [auto] thumbnails are made by a nightly job
-

## Next step
- [curated] Write tests for the coupon form

## Open threads
- Refund emails have no template

## Recent
- 2025-03-02T10:00:00: distilled [Basket](one) (1 msgs)
"""


@pytest.fixture
def hub(tmp_path):
    files = {
        "context/GLOBAL_CONTEXT.md": "# Me\n\n## Me\n- Stack:\n- Style: (a hint)\n- Role: backend developer\n\n"
        "## Projects\n\n| Project | Details |\n|-|-|\n| blog | A private plan |\n",
        "context/conventions.md": "# Rules\nWhat this file is for.\n\n## Git\n- (yours)\n- Rebase before merging\n",
        "context/INDEX.md": "- An index line that is no memory\n",
        "feedback/wins.md": "# W\n## YYYY-MM Topic\n+  (what)\n## 2025-02 Builds\n+  Caching wheels halved it\n",
        "feedback/fails.md": "# F\n## 2025-02 Builds\n-  More runners changed nothing\n-  Merge commits\n"
        "  _superseded → conventions.md § Git_\n",
        "chats/projects/example.md": "## Decisions\n- A line of the template\n",
        "chats/projects/shop.md": PROJECT_FILE,
        "chats/manifest.json": "",
    }
    for name, text in files.items():
        write(tmp_path / "hub" / name, text)
    return tmp_path / "hub"


def test_a_hub_gives_its_memory_and_none_of_its_template(rig, hub):
    before = contents(hub)
    assert "manifest.json" in take(rig, hub).figures["skipped"][0]
    assert {(e.scope, e.kind, e.evidence, e.unsure, e.text) for e in rig.entries()} == {
        ("global", "fact", "", False, "Role: backend developer"),
        ("global", "preference", "", False, "Rebase before merging"),
        ("global", "lesson", "confirmed", False, "Builds: Caching wheels halved it"),
        ("global", "lesson", "failed", False, "Builds: More runners changed nothing"),
        ("project", "decision", "", False, "Orders are archived after two years"),
        ("project", "decision", "", True, "thumbnails are made by a nightly job"),
        ("project", "fact", "", False, "Still open: Refund emails have no template"),
    }
    assert {entry.by for entry in rig.entries()} == {"import"}
    assert rig.entry("Orders").said.startswith("2025-03-0")
    assert "Write tests for the coupon form" in rig.rules(rig.cwd)
    heads = rig.heads()
    take(rig, hub)
    assert (rig.heads(), contents(hub)) == (heads, before)


def test_one_file_for_two_workspaces_is_taken_apart(rig, hub):
    one, other = (
        rig.checkout(f"code/{name}", f"git@example.com:a/{name}") for name in ("web-api", "pay-api")
    )
    extract(hub, "one", one, "api", PNPM, "The gallery thumbnails load slowly", decision=PNPM[:20])
    extract(hub, "two", other, "api", CENTS)
    lines = ["[extracted] " + PNPM[:28], "Gallery thumbnails load lazily", "Releases are tagged by hand"]
    write(hub / "chats/projects/api.md", "# api\n## Decisions\n- " + "\n- ".join(lines))
    skipped = take(rig, hub).figures["skipped"]
    web, pay = ([e.text for e in rig.entries(cwd=cwd) if e.scope == "project"] for cwd in (one, other))
    assert sorted("pnpm" in text for text in web) == [False, True] and lines[1] in web
    assert len(pay) == 1 and "cents" in pay[0]
    assert any(line.startswith("1 item that may be of") for line in skipped)


def test_a_step_copied_from_a_chat_goes_with_that_chat(rig, hub):
    extract(hub, "one", rig.cwd, "shop", "Later we must rename the coupon table")
    write(hub / "chats/projects/shop.md", "# shop\n## Next step\n- rename the coupon table\n")
    take(rig, hub)
    assert "Next (pinned): rename the coupon table" in rig.rules(rig.cwd)
    purge(rig.app, PurgeRequest(chats=("one",)))
    take(rig, hub)
    assert b"coupon" not in rig.every_byte()


def test_an_old_next_step_does_not_displace_newer_work(rig, hub):
    rig.chat().turn("Look at the basket", "Done.")
    rig.settle()
    take(rig, hub)
    assert rig.entry("coupon").unsure and "coupon" not in rig.rules(rig.cwd)


CLAUDE_MD = """# Shop

@docs/more.md

## Conventions
- **Errors** are returned, and
  not raised
- Before a release:
  - bump the version

## Never
- Push to main

## Commands
```sh
make check
```

| Folder | Holds |
|---|---|
| web | the pages |
"""


@pytest.mark.parametrize(
    "saved", [CLAUDE_MD, "\ufeff" + CLAUDE_MD.replace("\n", "\r\n")], ids=["plain", "windows"]
)
def test_each_statement_makes_sense_alone(rig, saved):
    take(rig, write(rig.cwd / "CLAUDE.md", saved))
    assert rig.texts() == [
        "Before a release: bump the version",
        "Commands: Folder: web; Holds: the pages",
        "Commands: `make check`",
        "Errors are returned, and not raised",
        "Never: Push to main",
    ]


def test_claude_codes_folders_say_where_memory_belongs(rig, temporary_home):
    other = rig.checkout("code/blog", "git@example.com:acme/blog.git")
    folder = temporary_home / ".claude" / "projects" / f"-{name_of(other)}" / "memory"
    write(folder / "MEMORY.md", "- [Mocks](mocks.md) — on mocks\n- Drafts live in `_drafts`\n")
    write(
        folder / "mocks.md",
        "---\ndescription: a: b\ntype: feedback\n---\nNo mocks.\n\n**Why:** they hid a bug.",
    )
    take(rig, folder)
    take(rig, write(temporary_home / ".claude" / "CLAUDE.md", "- Write short commit subjects\n"))
    assert [(entry.scope, entry.text) for entry in rig.entries()] == [
        ("global", "Write short commit subjects")
    ]
    assert {"Drafts live in `_drafts`", "No mocks. Why: they hid a bug."} < set(rig.texts(other))


def test_secrets_that_span_lines_or_recur_are_redacted(rig):
    key, body = made_up(20), made_up(64, seed=2)
    pem = "-----{} PRIVATE KEY-----"
    text = f"- Log in with {key}\n- DB_PASSWORD={key}\n\n{pem.format('BEGIN')}\n{body}\n{pem.format('END')}\n"
    take(rig, write(rig.cwd / "MEMORY.md", text + "\n<private>\n\n- I am job hunting\n\n</private>\n"))
    assert "Log in with [secret]" in rig.texts()
    assert not any(secret.encode() in rig.every_byte() for secret in (key, body, "hunting"))


@pytest.mark.parametrize("known_before", [False, True])
@pytest.mark.parametrize("how", ["forget", "purge"])
def test_a_line_that_was_undone_stays_so_when_its_file_changes(rig, how, known_before):
    if known_before:
        edits.remember(rig.store, rig.project, PNPM)
    take(rig, write(rig.cwd / "CLAUDE.md", f"- {PNPM}\n"))
    entry = rig.entry("pnpm")
    assert entry.strength == 1 + known_before
    edits.forget(rig.store, entry) if how == "forget" else purge(rig.app, PurgeRequest(memories=(entry.id,)))
    take(rig, write(rig.cwd / "AGENTS.md", f"- {CENTS}\n- {PNPM}\n"))
    assert rig.texts() == [CENTS]


def test_a_reverted_import_stays_reverted(rig):
    file = write(rig.cwd / "CLAUDE.md", f"- {PNPM}\n")
    take(rig, file)
    branch = rig.project.branch
    revert.revert_commit(rig.store, Logged(branch, rig.store.repo.commit(rig.store.repo.head(branch))))
    take(rig, file)
    assert rig.texts() == []


def test_a_file_replaces_its_own_earlier_line_but_not_the_users_word(rig):
    take(rig, write(rig.cwd / "CLAUDE.md", "- Use npm for packages\n"))
    take(rig, write(rig.cwd / "CLAUDE.md", "- Use yarn for packages\n"))
    assert rig.texts() == ["Use yarn for packages"]
    edits.remember(rig.store, rig.project, "Use pnpm for packages")
    take(rig, write(rig.cwd / "CLAUDE.md", "- Use yarn for packages\n- Use bun for packages\n"))
    assert {entry.status for entry in rig.entries()} == {"disputed"} and len(rig.entries()) == 3


def test_chats_and_other_files_are_not_taken_for_memory(tmp_path):
    write(tmp_path / "chats" / "a.md", "# Chat\n\n**User**\n\n- a list in a prompt\n")
    write_transcript(tmp_path / "memory" / "a.jsonl", [PNPM])
    write(tmp_path / "memory" / "MEMORY.md", "- A line\n")
    write(tmp_path / "a.json", '{"session": 1}')
    for name in ("chats", "chats/a.md", "memory", "memory/a.jsonl", "a.json", "absent.md"):
        assert not memory_source(tmp_path / name), name


def test_a_secret_that_the_machine_knows_is_masked_in_files_and_exports(rig, tmp_path):
    secret = "".join(["plum", "7Tiger", "cart9"])
    line = f"Staging opens with {secret} on weekdays"
    take(rig, write(rig.cwd / "CLAUDE.md", f"- {line}\n"))
    assert rig.texts() == [line]
    known_secrets.registry(rig.home).add([(secret, EVERYWHERE)])
    file = write(rig.cwd / "AGENTS.md", f"- Never paste {secret} into tickets\n")
    take(rig, file)
    assert f"Never paste {MASK} into tickets" in rig.texts()
    exported = export.json_text(rig.store, export.gather(rig.app.projects, [rig.project], []))
    assert "Staging opens" in exported and secret.lower() not in exported.lower()


def test_a_file_in_a_checkout_that_git_cannot_read_does_not_go_to_the_current_project(rig):
    blog = rig.checkout("code/blog")
    (blog / ".git" / "config").write_text("[broken")
    tally = take(rig, write(blog / "CLAUDE.md", f"- {PNPM}\n"))
    assert "matches no project for certain" in tally.lines[-1] and rig.texts() == []


def test_items_that_share_a_heading_are_not_taken_for_repeats(rig):
    page = "## Things to avoid\n- Call the API from views.\n- Push to the release branch.\n"
    take(rig, write(rig.cwd / "CLAUDE.md", page))
    take(rig, write(rig.cwd / "AGENTS.md", "## Things to avoid\n- Edit old migrations.\n"))
    assert sorted(text.rpartition(": ")[2] for text in rig.texts()) == [
        "Call the API from views.",
        "Edit old migrations.",
        "Push to the release branch.",
    ]
