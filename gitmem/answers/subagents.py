"""What a subagent starts with: the general rules, and the trusted memories that bear on its brief.

The hook that starts a subagent is not told the brief. So the hook of the tool call that hands it over notes the ids
of those memories in the chat's record, and the start takes them from there. Claude Code links the two only once the
subagent runs. So when several start at once, each gets what all their briefs share, and the rest with its first tool
call. That call also serves a subagent at whose start no hook ran, and reads the brief from its transcript.
"""

from gitmem.answers.prompt import recall
from gitmem.answers.workspaces import current_tables, is_installed, workspaces_at
from gitmem.editors import registry
from gitmem.editors.json_values import text_in
from gitmem.editors.tool_use import ToolUse, brief_in
from gitmem.recall import frame, given
from gitmem.recall.given import Context, Delivery, Offer
from gitmem.recall.workspace import Workspace
from gitmem.rules.table import ids_for_prompt, short_hash

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gitmem.editors.payload import Payload

    Report = Callable[[Exception], None]

MOST_BYTES = 1800  # 600 tokens, even of code or of a script that takes a token for each character
_FOR_BRIEF = 800  # of those
_MOST_WAIT_SECONDS = 120  # between a brief and its subagent's start, where nothing else links the two
_WITHOUT_INSTRUCTIONS = ("Explore", "Plan")
# A hook can take nothing out of the copy of its parent's chat that a forked subagent starts with.
FORKED = "You are a subagent. Leave the chat's open work, and the saving of memory, to your parent."


def note_brief(home: str, host: str, payload: bytes, use: ToolUse, report: "Report") -> None:
    """Record which memories bear on the brief of the subagent that this call is about to start."""
    sent = registry.hook_payload(host, payload)
    if not (sent.answered_chat and is_installed(home) and (workspaces := workspaces_at(home, sent.roots))):
        return
    # Codex may encrypt the message, and then the task's name is all that can be read.
    task = text_in(use.arguments, "task_name")
    brief = f"{task.replace('_', ' ')}\n{text_in(use.arguments, 'prompt', 'message')}".strip()
    noted = Delivery()
    noted.moment, noted.recalled = given.BRIEF, _bearing_on(home, brief, workspaces, report)
    noted.call = short_hash(task or text_in(sent.fields, "tool_use_id"))
    noted.inherits = not str(use.arguments.get("fork_turns")).isdigit()  # the last few turns lack the rules
    given.record(home, use.chat, noted)


def answer_subagent(home: str, host: str, payload: bytes) -> bytes:
    """Return the reply to a subagent's start. One that is resumed already has what it needs."""
    sent = registry.hook_payload(host, payload)
    if sent.is_relayed or not (sent.chat and sent.agent and is_installed(home)):
        return b""
    context, workspaces = Context(home, sent.chat, sent.agent), workspaces_at(home, sent.roots)
    if context.is_opened or not workspaces:
        return b""
    record = given.deliveries(home, sent.chat, with_briefs=True)
    call, is_fork = sent.subagent_origin()
    briefs = _briefs_of(record, call) if call else _waiting(record)
    shared = [
        name for brief in briefs[:1] for name in brief.recalled if all(name in b.recalled for b in briefs)
    ]
    is_open = not call and (not briefs or any(brief.recalled != shared for brief in briefs))
    inherits = is_fork and all(brief.inherits for brief in briefs)
    room = MOST_BYTES - _FOR_BRIEF if is_open and briefs else MOST_BYTES
    offered = _offer(home, workspaces, context, shared, room, inherits, _in_block(host, sent, workspaces))
    offered.delivery.unconfirmed = is_open
    return sent.reply(offered.text) if context.add(offered, workspaces) else b""


def owed(
    home: str,
    host: str,
    sent: "Payload",
    workspaces: list[Workspace],
    context: Context,
    transcript: str,
    loaded: list[str],
    report: "Report",
) -> Offer:
    """Return what a running subagent lacks of its page. It has the memories `loaded` from a rules file."""
    call, is_fork = sent.subagent_origin()
    noted = _briefs_of(given.deliveries(home, sent.chat, with_briefs=True), call)
    for_brief = noted[0].recalled if noted else _bearing_on(home, brief_in(transcript), workspaces, report)
    room = _FOR_BRIEF if context.is_opened else MOST_BYTES
    inherits, in_block = is_fork and not context.past, _in_block(host, sent, workspaces)
    offered = _offer(home, workspaces, context, for_brief, room, inherits, in_block, loaded)
    offered.delivery.moment = "rules" if context.is_opened else "subagent"
    return offered


def _in_block(host: str, sent: "Payload", workspaces: list[Workspace]) -> list[str]:
    """Return the team's rules that a subagent loads from AGENTS.md, unless Claude Code keeps its kind lean."""
    editor = "" if text_in(sent.fields, "agent_type") in _WITHOUT_INSTRUCTIONS else host
    return [name for workspace in workspaces for name in workspace.loaded_by(editor)]


def _bearing_on(home: str, brief: str, workspaces: list[Workspace], report: "Report") -> list[str]:
    """Return the ids of what recall finds for a brief, and of the memories of the files that it names."""
    if not brief:
        return []
    for workspace in workspaces:
        workspace.in_rules = []  # the subagent may have no rules file
    found = Delivery()
    recall(home, "", brief, workspaces, set(), found, report)
    bound = ids_for_prompt(brief, workspaces[0].folder, [], current_tables(home, workspaces))
    return list(dict.fromkeys([*found.recalled, *bound]))[:20]


def _offer(
    home: str,
    workspaces: list[Workspace],
    context: Context,
    for_brief: list[str],
    room: int,
    inherits: bool,
    in_block: list[str],
    loaded: "Sequence[str]" = (),
) -> Offer:
    """Return a subagent's page, less what it has. The lines have no ids, since it may lack the tools."""
    tables, has = current_tables(home, workspaces), Context(home, context.chat) if inherits else context
    held = {
        *has.memories,
        *loaded,
        *in_block,
        *(name for workspace in workspaces for name in workspace.left_out),
    }
    opening = [FORKED] if inherits and has.is_opened else []
    lines: dict[str, str] = {}

    def fill(names: list[str], most: int) -> None:
        for name in names:
            row = next(filter(None, (table.get(f"text {name}") for table in tables)), None)
            if row and name not in held and name not in lines:
                page = frame.for_subagent([*opening, *lines.values(), line := frame.inert(row[0])])
                if len(page.encode(errors="replace")) <= most:
                    lines[name] = line

    fill(for_brief, _FOR_BRIEF)
    general = (
        [] if has.is_opened or loaded else [name for table in tables for name in table.get("general") or ()]
    )
    fill(general + for_brief, room)
    text = frame.for_subagent([*opening, *lines.values()])
    offered = Offer(
        "subagent", text, [name for name in lines if name in for_brief], passed=[*loaded, *in_block]
    )
    offered.delivery.rules = [name for name in lines if name not in for_brief]
    offered.delivery.inherits = inherits
    return offered


def _briefs_of(record: list[Delivery], call: str) -> list[Delivery]:
    """Return the latest brief that this call handed over, if there is one."""
    return [each for each in record if each.moment == given.BRIEF and each.call == short_hash(call)][-1:]


def _waiting(record: list[Delivery]) -> list[Delivery]:
    """Return the recent briefs that may be a starting subagent's: all since each earlier one had its start."""
    waiting: list[Delivery] = []
    known: set[str] = set()
    started = 0
    for each in record:
        if each.moment == given.BRIEF and each.is_within(_MOST_WAIT_SECONDS):
            waiting.append(each)
        elif each.moment == "subagent" and each.agent not in known:
            known.add(each.agent)
            started += 1
            if started >= len(waiting):
                waiting, started = [], 0
    return waiting
