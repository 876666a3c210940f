import json
import re

from gitmem.doctor.findings import Installation
from gitmem.doctor.rival_checks import other_tools
from tests.transfer.tools.sources import CENTS, PNPM, exported, session, take, write


def test_cleanup_asks_keeps_what_was_taught_stays_done_and_reverts(rig, tmp_path):
    blog = rig.checkout("code/blog", "git@example.com:acme/blog.git")
    file = exported(
        tmp_path, session("old", "shop", PNPM), session("far", "blog", CENTS, f"edit {blog}/a.py")
    )
    take(rig, file)
    rig.chat(chat="new").turn("Look at the basket", "Done.")
    rig.settle()
    backup = write(tmp_path / "backup.json", rig.ok("export"))
    note, texts, heads = rig.note("old"), rig.texts(), rig.heads()
    assert "--yes" in rig.fails("cleanup", "--keep-days", "30")
    preview = rig.ok("cleanup", "--keep-days", "30", "--dry-run", "--all-projects")
    assert "all projects" in preview and "blog: 1 chat" in preview and rig.heads() == heads
    undo = re.search("gitmem (revert .*)", rig.ok("cleanup", "--keep-days", "30", "--yes"))
    take(rig, file)
    take(rig, backup)
    assert not rig.note("old").visible_turns and rig.texts() == texts
    assert rig.note("new").visible_turns and rig.note("far", blog).visible_turns
    rig.ok(*undo[1].split())
    assert rig.note("old") == note


def test_export_covers_this_project_unless_told_otherwise(rig, tmp_path):
    blog = rig.checkout("code/blog", "git@example.com:acme/blog.git")
    take(rig, write(blog / "CLAUDE.md", f"- {CENTS}"))
    take(rig, write(rig.cwd / "CLAUDE.md", f"- {PNPM}"))
    assert [project["name"] for project in json.loads(rig.ok("export"))["projects"]] == ["global", "shop"]
    assert rig.json("export", "--all-projects", "--format", "markdown", tmp_path / "out")["files"] == 2
    assert rig.ok("export", "--agents-md", rig.entry("pnpm").id[:6]).endswith(f"\n- {PNPM}\n")


def test_doctor_notices_other_tools(rig, temporary_home):
    def found():
        return [
            (finding.state, finding.message) for finding in other_tools(Installation(rig.home, str(rig.cwd)))
        ]

    hooks = temporary_home / ".cursor" / "hooks.json"
    write(hooks, json.dumps({"hooks": {"stop": [{"command": "/opt/cursor-memo/run"}]}}))
    assert [state for state, _ in found()] == ["ok"]
    write(
        hooks, "// mine\n" + json.dumps({"hooks": {"stop": [{"command": "py -m cursor_mem.hook_handler"}]}})
    )
    write(hooks.with_name("mcp.json"), json.dumps({"mcpServers": {"cursor-mem": {}}}))
    write(rig.cwd / ".cursor" / "rules" / "cursor-mem.mdc", "")
    write(temporary_home / ".cursor" / "plugins" / "local" / "agent-memory" / "README.md", "")
    (_, first), (state, second) = found()
    assert all(name in first for name in ("hooks.json", "mcp.json", "cursor-mem.mdc"))
    assert state == "problem" and second.startswith("cursor-agent-memory")


def test_a_cleaned_up_chat_comes_back_neither_by_sync_nor_by_import_elsewhere(pair, tmp_path):
    one, other = pair
    file = exported(tmp_path, session("old", "shop", PNPM))
    one.ok("import", file)
    for machine in pair:
        machine.ok("sync")
    other.remember(CENTS)
    one.ok("cleanup", "--keep-days", "5", "--yes")
    for machine in (one, other, one):
        machine.ok("sync")
    other.ok("import", file)
    assert one.json("chats") == other.json("chats") == []
    assert len(one.texts()) == len(other.texts()) == 2
