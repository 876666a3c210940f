"""Words the answers of the tools that write."""

from gitmem.app import agent
from gitmem.errors import GitmemError
from gitmem.mcp.session import ToolCall
from gitmem.store.catalog import Entry

MOST_NAMED = 20


def remember(
    call: ToolCall, text: str, kind: str, scope: str, supersedes: list[str], files: list[str]
) -> str:
    if scope.lower() not in ("project", "global"):
        raise GitmemError(f"There is no scope {scope[:40]!r}. Give project or global.")
    if max(len(supersedes), len(files)) > MOST_NAMED:
        raise GitmemError(f"Name at most {MOST_NAMED} files, and as many memories.")
    everywhere = scope.lower() == "global"
    projects = call.open_projects() if everywhere else [call.project(*supersedes)]
    saved = agent.remember(
        call.app, projects, text, kind or None, everywhere=everywhere, supersedes=supersedes, files=files
    )
    entry = saved.entry
    if not everywhere:
        call.note_printed(projects[0], [entry.id])
    lines = [
        f"{'Saved as' if saved.is_new else 'Already known as'} {entry.id} ({entry.kind}, {entry.scope}): {entry.text}"
    ]
    lines += [f"It supersedes {', '.join(saved.superseded)}."] if saved.superseded else []
    if saved.disputed:
        lines.append(
            f"It contradicts the user's own words in {', '.join(saved.disputed)}, which you cannot replace, so both "
            f"are marked disputed. Tell the user: `gitmem resolve {entry.id[:8]}` settles it for the new one."
        )
    return "\n".join(lines)


def forget(call: ToolCall, name: str) -> str:
    forgotten = agent.forget(call.app, call.project(name), name)
    if isinstance(forgotten, Entry):
        return f"Forgot {forgotten.id}. The user can undo that with `gitmem revert`."
    chat, turn = forgotten
    return f"Forgot {'that turn of ' if turn else ''}chat {chat}, with what it taught. `gitmem revert` undoes that."


def next_step(call: ToolCall, text: str) -> str:
    entry = agent.set_next_step(call.app, call.project(), text)
    return f"The next chat will be told: {entry.text}" if entry else "Your earlier next step is closed."
