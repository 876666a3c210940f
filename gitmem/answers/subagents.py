"""What a subagent starts with: the general rules, and the trusted memories that bear on its brief.

The hook that starts a subagent is not told the brief. So the hook of the tool call that hands it over notes the ids
of those memories in the chat's record, and the start takes them from there. Claude Code links the two only once the
subagent runs, so of several briefs a start takes the first that waits, and its first tool call mends a wrong guess.
"""

import os
import time

from gitmem.answers import files
from gitmem.answers.prompt import recall
from gitmem.answers.workspaces import current_tables, is_installed, workspaces_at
from gitmem.editors import registry
from gitmem.editors.json_values import text_in
from gitmem.recall import frame, given
from gitmem.recall.given import Context, Offer
from gitmem.rules.table import short_hash

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from gitmem.editors.payload import Payload
    from gitmem.editors.tool_use import ToolUse
    from gitmem.rules.table import Table

MOST_BYTES = 1800  # 600 tokens, even of code or of a script that takes a token for each character
_BRIEFS_SHARE = 0.45
_MOST_TOGETHER = 10
_MOST_WAIT_SECONDS = 120  # between a brief and its subagent's start, where nothing else links the two


def note_brief(
    home: str, host: str, payload: bytes, use: "ToolUse", report: "Callable[[Exception], None]"
) -> None:
    """Record which memories bear on the brief of the subagent that this call is about to start."""
    sent = registry.hook_payload(host, payload)
    if not (sent.answered_chat and is_installed(home) and (workspaces := workspaces_at(home, sent.roots))):
        return
    tables, task = current_tables(home, workspaces), text_in(use.arguments, "task_name")
    # Codex may encrypt the message, and then the task's name is all that can be read.
    brief = f"{task.replace('_', ' ')}\n{text_in(use.arguments, 'prompt', 'message')}".strip()
    for workspace in workspaces:
        workspace.in_rules = []  # the subagent has no rules file
    noted = given.Delivery()
    recall(home, "", brief, workspaces, set(), noted, report)
    words = (word.lstrip("`'\"(@").rstrip("`'\"),.;:?!").rsplit(":", 1) for word in brief[:8000].split())
    paths = [parts[0] if parts[-1][:1].isdigit() else ":".join(parts) for parts in words]  # less `:LINE`
    named = [os.path.join(workspaces[0].folder, path) for path in paths if "." in path or "/" in path]
    bound = files.bound_to([path for path in named if path.isprintable()], tables)
    noted.recalled = list(
        dict.fromkeys([*noted.recalled, *(name for file in bound for name in file.places)])
    )[:20]
    noted.moment, noted.heads = given.BRIEF, {}
    noted.call = short_hash(task or text_in(sent.fields, "tool_use_id"))
    given.record(home, use.chat, noted)


def answer_subagent(home: str, host: str, payload: bytes) -> bytes:
    """Return the reply to a subagent's start. One that is resumed already has what it needs."""
    sent = registry.hook_payload(host, payload)
    if sent.is_relayed or not (sent.chat and sent.agent and is_installed(home)):
        return b""
    context, workspaces = Context(home, sent.chat, sent.agent), workspaces_at(home, sent.roots)
    if context.is_opened or not workspaces:
        return b""
    call, inherits = sent.subagent_origin()
    tables = current_tables(home, workspaces)
    withheld = {name for workspace in workspaces for name in workspace.left_out}
    for _ in range(_MOST_TOGETHER):  # another that is starting may take the same brief first
        record = given.deliveries(home, sent.chat, with_briefs=True)
        brief, is_guess = (_brief_of(record, call), False) if call else _first_waiting(record)
        offered = _offer(tables, brief.recalled, Context(home, sent.chat) if inherits else context, withheld)
        now = offered.delivery
        now.call, now.inherits, now.unconfirmed = "" if call else brief.call, inherits, is_guess
        if context.add(offered, workspaces):
            return sent.reply(offered.text)
        if context.is_opened:
            break
    return b""


def owed(
    home: str, sent: "Payload", tables: "list[Table]", context: Context, withheld: "Collection[str]"
) -> Offer:
    """Return what a running subagent lacks of its page, for a tool hook to give."""
    record = given.deliveries(home, sent.chat, with_briefs=True)
    offered = _offer(tables, _brief_of(record, sent.subagent_origin()[0]).recalled, context, withheld)
    offered.delivery.moment = "rules" if context.is_opened else "subagent"
    return offered


def _offer(
    tables: "list[Table]", for_brief: list[str], context: Context, withheld: "Collection[str]"
) -> Offer:
    """Return a subagent's page, without what `context` has. The lines have no ids, since it may lack the tools."""
    lines: dict[str, str] = {}
    held = {*withheld, *context.memories}

    def fill(names: list[str], room: float) -> None:
        for name in names:
            row = next(filter(None, (table.get(f"text {name}") for table in tables)), None)
            if row and name not in held and name not in lines:
                line = frame.inert(row[0])
                if len(frame.for_subagent([*lines.values(), line]).encode(errors="replace")) <= room:
                    lines[name] = line

    fill(for_brief, MOST_BYTES * _BRIEFS_SHARE)
    general = [] if context.is_opened else [name for table in tables for name in table.get("general") or ()]
    fill(general + for_brief, MOST_BYTES)
    offered = Offer(
        "subagent", frame.for_subagent(list(lines.values())), [n for n in lines if n in for_brief]
    )
    offered.delivery.rules = [name for name in lines if name not in for_brief]
    return offered


def _brief_of(record: list[given.Delivery], call: str) -> given.Delivery:
    briefs = (each for each in record[::-1] if each.moment == given.BRIEF and each.call == short_hash(call))
    return next(briefs, given.Delivery())


def _first_waiting(record: list[given.Delivery]) -> tuple[given.Delivery, bool]:
    """Return the first recent brief that no subagent has taken, and whether another may be the right one."""
    taken = {each.call for each in record if each.moment == "subagent"}
    since = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(time.time() - _MOST_WAIT_SECONDS))
    briefs = [each for each in record if each.moment == given.BRIEF and each.time >= since]
    first = next((each for each in briefs if each.call not in taken), given.Delivery())
    return first, any(each.recalled != first.recalled for each in briefs)
