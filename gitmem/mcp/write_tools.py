"""Words the answers of the tools that write."""

from gitmem.app import agent, reading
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
    if entry.scope == "team":
        return f"The team's memory has that already, as {entry.id}, so nothing was saved."
    if projects and entry.scope == "project":
        call.note_printed(projects[0], [entry.id])
    lines = [
        f"{'Saved as' if saved.is_new else 'Already known as'} {entry.id} ({entry.kind}, {entry.scope}): {entry.text}"
    ]
    if entry.unsure:
        lines.append(_unsure(call, entry))
    elif everywhere and entry.scope != "global":
        lines.append("It is kept in this project, since only the user's words make a memory global.")
    lines += [f"It supersedes {', '.join(saved.superseded)}."] if saved.superseded else []
    if saved.disputed:
        lines.append(
            f"It contradicts {', '.join(saved.disputed)}, which you cannot replace unless the user asks, so that is "
            "marked disputed. Ask the user which holds; `gitmem resolve` with its id settles it."
        )
    return "\n".join(lines)


def forget(call: ToolCall, name: str) -> str:
    forgotten = agent.forget(call.app, call.project(name), name)
    if isinstance(forgotten, Entry) and forgotten.scope == "team":
        return f"Muted {forgotten.id} for this user. The team keeps its file, and `gitmem team unmute` undoes that."
    if isinstance(forgotten, Entry):
        return f"Forgot {forgotten.id}. The user can undo that with `gitmem revert`."
    chat, turn = forgotten
    return f"Forgot {'that turn of ' if turn else ''}chat {chat}, with what it taught. `gitmem revert` undoes that."


def next_step(call: ToolCall, text: str) -> str:
    entry = agent.set_next_step(call.app, call.project(), text)
    if entry is None:
        return "Your earlier next step is closed."
    told = _unsure(call, entry) if entry.unsure else f"The next chat will be told: {entry.text}"
    return f"{told}\nSaved as {entry.id}."


def _unsure(call: ToolCall, entry: Entry) -> str:
    return (
        f"It is kept as unsure, and no later chat is told it: {reading.why_unsure(call.app, entry)}. "
        f"The user can trust it with `gitmem keep {entry.id[:8]}`."
    )
