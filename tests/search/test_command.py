"""gitmem search, as a user runs it."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest

from gitmem.model import Memory, Source, Step


def test_hits_as_json_and_as_text(shelf):
    old = shelf.memory("Jobs go in Redis.")
    new = shelf.memory("Jobs go in Postgres.", supersedes=[old])
    first, second = shelf.rig.json("search", "redis")
    assert (first["id"], first["kind"], first["text"], first["chat"]) == (
        new,
        "decision",
        "Jobs go in Postgres.",
        None,
    )
    assert first["score"] > second["score"] and second["successor"] == new
    assert f"(superseded by {new[:8]})\n    Jobs go in Redis." in shelf.rig.ok("search", "redis")
    assert shelf.rig.json("search", "xqzvkw") == []


def test_filters_and_their_mistakes(shelf):
    rig = shelf.rig
    shelf.chat("first-chat", ["Push with --force.", Step("edit", "src/app.py")], day="2026-01-05")
    shelf.chat("second-chat", "Never force it.", day="2026-03-05")

    def chats(*words):
        return [hit["chat"] for hit in rig.json("search", *words)]

    assert chats("--kind", "prompts", "--order", "oldest") == ["first-chat", "second-chat"]
    assert chats("force", "--since", "2026-02-01") == chats("force", "--chat", "second") == ["second-chat"]
    assert chats("force", "--file", rig.cwd / "src") == ["first-chat"]
    assert "Push with" in rig.ok("search", "--until", "2026-02-01", "--", "--force")
    assert "The kinds are" in rig.fails("search", "force", "--kind", "poem")
    assert "is not a date" in rig.fails("search", "force", "--since", "beef")


def test_other_projects_only_when_asked_and_never_those_kept_out(shelf):
    rig = shelf.rig
    shelf.memory("Deploy the shop on Mondays.")
    shelf.memory("Deploy nothing untested.", branch="main")
    other = rig.checkout("code/blog", "git@example.com:acme/blog.git")
    rig.remember("Deploy the blog by hand.", cwd=other)

    def found(*words, cwd=None):
        return sorted(hit["project"] or "global" for hit in rig.json("search", "deploy", *words, cwd=cwd))

    assert found() == ["global", "shop"]
    assert found(cwd=rig.folder) == ["global"]
    assert found("--all-projects") == ["blog", "global", "shop"]
    rig.store.configure("ignore", [str(other)])
    assert found("--all-projects") == ["global", "shop"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_progress_bar_and_highlights(shelf):
    sources = [Source(f"{number:012x}", said="2026-01-01T00:00:00.000Z") for number in range(120)]
    shelf.put(*(Memory(source.id, "fact", "The webhook retries.", sources=[source]) for source in sources))
    screen, terminal = os.openpty()
    shown = b""
    with subprocess.Popen(
        [sys.executable, "-m", "gitmem", "search", "webhook"],
        cwd=shelf.rig.cwd,
        env=shelf.rig.environment | {"TERM": "xterm", "NO_COLOR": ""},
        stdin=subprocess.DEVNULL,
        stdout=terminal,
        stderr=terminal,
    ):
        os.close(terminal)
        with suppress(OSError):  # Linux reports the end as an error
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    assert b"Indexing" in shown and b"The \x1b[31mwebhook\x1b[0m retries." in shown
