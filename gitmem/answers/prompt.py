"""The answer to a chat's start and to a prompt: the rules if the chat lacks them, and what bears on the prompt."""

import os
import time

from gitmem import instruction
from gitmem.answers import asking
from gitmem.answers.workspaces import current_tables, is_installed, workspaces_at
from gitmem.constants import TEAM_ID
from gitmem.editors import registry
from gitmem.project.position import read
from gitmem.recall import frame, given
from gitmem.recall.workspace import Workspace, withheld_in
from gitmem.rules.table import ids_for_prompt

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from gitmem.editors.payload import Payload
    from gitmem.editors.protocol import Editor

SEARCH_SECONDS = 1.0
# Errors that pass by themselves, and so are not worth reporting.
_TRANSIENT_ERRORS = ("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_INTERRUPT", "SQLITE_PROTOCOL")
_LEAST_ROOM = 200


def answer(
    home: str, host: str, payload: bytes, report: "Callable[[Exception], None]", moment: str = "prompt"
) -> bytes:
    """Return the reply to a prompt, or to a chat's start. A failure that spoils only part of it goes to `report`."""
    editor, sent = registry.EDITORS[host], registry.hook_payload(host, payload)
    chat, prompt, roots = sent.answered_chat, sent.prompt, sent.roots
    context = ""
    has = given.Context(home, chat) if chat and is_installed(home) else None
    is_due = has is not None and _are_rules_due(has)
    if has and (workspaces := workspaces_at(home, roots, host, thorough=is_due)):
        now = given.Delivery()
        lacks_file = bool(editor.rules_path) and is_due and any(_lacks_file(editor, w) for w in workspaces)
        if moment == "start" and editor.rules_path and not (lacks_file and sent.can_rely_on(home, moment)):
            return b""  # the first prompt sees to a file that is only new or out of date
        now.moment = moment
        now.heads = given.heads_of(workspaces)
        rules = _rules(editor, sent, workspaces, now) if is_due else ""
        now.unconfirmed = bool(rules) and lacks_file and not sent.can_rely_on(home, moment)
        if not is_due and not editor.rules_path:  # the chat lacks what a pull has put in the rules since
            for workspace in workspaces:
                workspace.in_rules = [name for name in workspace.in_rules if not name.startswith(TEAM_ID)]
        recalled = ""
        if prompt:
            tables = current_tables(home, workspaces)
            bound = ids_for_prompt(prompt, sent.folder, sent.attachments, tables)
            recalled = recall(home, chat, prompt, workspaces, has.memories, now, report, bound)
        now.reminded = (
            not instruction.found_in(rules)
            and frame.size(recalled + asking.REMINDER) < frame.MOST_RECALLED
            and asking.is_reminder_due(prompt, has.recent)
            and asking.is_asked(sent, workspaces[0].rules)
        )
        context = "\n".join(filter(None, [rules, recalled, asking.REMINDER * now.reminded]))
        now.characters, now.rules_characters = len(context), len(rules)
        try:
            if context or is_due:
                given.record(home, chat, now)
        except OSError as error:
            report(error)
    return sent.reply(context) if moment == "prompt" else sent.tool_reply(context)


def answer_start(home: str, host: str, payload: bytes, report: "Callable[[Exception], None]") -> bytes:
    """Return the reply to the start of a chat: the rules, unless the editor has them in a file."""
    if registry.hook_payload(host, payload).has_forgotten():
        note_compaction(home, host, payload)
    return answer(home, host, payload, report, "start")


def note_compaction(home: str, host: str, payload: bytes) -> None:
    """Record that the editor has shortened a chat or a subagent's, so that what it was given may be given again."""
    sent = registry.hook_payload(host, payload)
    if sent.chat and not sent.is_relayed and (has := given.Context(home, sent.chat, sent.agent)).recent:
        now = given.Delivery()
        now.compacted, now.agent = True, has.agent
        given.record(home, sent.chat, now)


def owed_rules(host: str, sent: "Payload", workspaces: list[Workspace]) -> given.Offer:
    """Return the rules, for a tool hook to give to a chat that they have not surely reached."""
    offer = given.Offer("rules", "", [])
    for workspace in workspaces:
        workspace.editor = host
    offer.text = _rules(registry.EDITORS[host], sent, workspaces, offer.delivery, trusts_file=False)
    offer.delivery.characters = offer.delivery.rules_characters = len(offer.text)
    return offer


def _are_rules_due(has: given.Context) -> bool:
    """Whether the chat is new, or a compaction has dropped the rules that a hook gave it."""
    from_file = any(each.file_characters for each in has.past)
    return not has.is_opened and (not from_file or any(each.rules_characters for each in has.past))


def _rules(
    editor: "Editor",
    sent: "Payload",
    workspaces: list[Workspace],
    now: given.Delivery,
    trusts_file: bool = True,
) -> str:
    """Return the rules that the editor has not loaded from a file, and note in `now` which the chat has."""
    files = [_loaded_file(editor, workspace) for workspace in workspaces]
    loaded = {w.branch for w, text in zip(workspaces, files, strict=True) if text == w.rules}
    # A file that was written after the chat began may not have been loaded.
    if not trusts_file and len(loaded) == len(workspaces):
        loaded, files = set(), []
    lacking = {w.branch: w for w in workspaces if w.branch not in loaded}.values()
    now.file_characters = sum(len(workspace.rules) for workspace in workspaces if workspace.branch in loaded)
    texts: list[str] = []
    for workspace in lacking:
        room = (editor.most_characters - frame.MOST_RECALLED) // len(lacking)
        if editor.counts_bytes:
            room = room * len(workspace.rules) // len(workspace.rules.encode())
        # The instruction comes once, and a rules file has it even where it holds no memory.
        asks = not any(map(instruction.found_in, files + texts)) and asking.is_asked(sent, workspace.rules)
        texts.append(
            frame.rules(workspace.rules if asks else instruction.removed_from(workspace.rules), room)
        )
        workspace.in_rules = [name for name in workspace.in_rules if name[:8] in texts[-1]]
    now.rules = list(dict.fromkeys(name for workspace in workspaces for name in workspace.in_rules))
    now.passed = [name for workspace in workspaces for name in workspace.loaded_by(editor.name)]
    return "\n".join(filter(None, texts))


def _loaded_file(editor: "Editor", workspace: Workspace) -> str:
    """Return the text of the rules file, if it is old enough for the editor's cache of it to be current."""
    try:
        with open(os.path.join(workspace.folder, editor.rules_path), "rb") as file:
            settled = abs(time.time() - os.fstat(file.fileno()).st_mtime) > editor.rules_cache_seconds
            return file.read(1 << 20).decode(errors="replace") if settled else ""
    except OSError:
        return ""


def _lacks_file(editor: "Editor", workspace: Workspace) -> bool:
    """Whether the rules file is missing, or holds none of the memory that the rules do."""
    text = read(os.path.join(workspace.folder, editor.rules_path))
    return b"\n## " not in text and (not text or "\n## " in workspace.rules)


def recall(
    home: str,
    chat: str,
    prompt: str,
    workspaces: list[Workspace],
    held: set[str],
    now: given.Delivery,
    report: "Callable[[Exception], None]",
    bound: "Sequence[str]" = (),
) -> str:
    """Return what bears on the prompt in each workspace's project, less the ids `held`, and note its ids in `now`.

    `bound` has the ids of the memories of the prompt's files.
    """
    from gitmem.index.location import index_file
    from gitmem.index.schema import versioned_schema
    from gitmem.recall.choice import GIVEN, Choice
    from gitmem.recall.lookup import open_index
    from gitmem.store.schema_version import user_version

    deadline = time.monotonic() + SEARCH_SECONDS
    withheld = dict.fromkeys(held, GIVEN) | withheld_in(workspaces)
    projects = {workspace.branch: workspace for workspace in workspaces if workspace.searchable}
    lines: list[str] = []
    for branch, workspace in projects.items():
        heading = [f"In {frame.inert(workspace.name[:60])}:"] if len(projects) > 1 else []
        room = frame.MOST_RECALLED - frame.OVERHEAD - sum(frame.size(line) + 1 for line in lines + heading)
        file = index_file(home, branch)
        if room < _LEAST_ROOM or not os.path.exists(file):
            continue
        try:
            db = open_index(file, deadline, workspace.team)
            # The index may be half made, or an earlier release's. The next worker sees to both.
            if db.execute("PRAGMA user_version").fetchone()[0] != user_version(versioned_schema()):
                continue
            choice = Choice(db, prompt, withheld, chat, room, workspace.folder, bound)
        except Exception as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_TRANSIENT_ERRORS):
                report(error)
            continue
        lines += heading + choice.lines if choice.lines else []
        now.recalled += choice.ids
        now.why |= choice.whys
        now.heads |= choice.heads
        withheld |= dict.fromkeys(choice.ids, GIVEN)
    return frame.recalled(lines)
