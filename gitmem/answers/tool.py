"""The tool hooks' answer: a warning for a command, a file's memories, the fix for a failure, or rules still owed.

Nearly every call needs none. That is found out from the workspace's table and the chat's record alone, without
`json`, `re` or `sqlite3`. Only a hook that has something to say checks that the table is current, and loads the rest.
"""

import os

from gitmem.editors.payload import MOST_ROOTS
from gitmem.editors.tool_use import ToolUse
from gitmem.rules.table import Table, bound_to

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from gitmem.recall.given import Context, Offer
    from gitmem.recall.workspace import Workspace

CURSORS_RULES = ".cursor/rules/gitmem.mdc"  # named again, since Cursor's own module is slow to load
_MOST_ATTEMPTS = 4


def answer_tool(
    home: str, editor: str, payload: bytes, has_run: bool, report: "Callable[[Exception], None]"
) -> bytes:
    """Return the reply to a tool call, or nothing. No reply decides whether the call may run."""
    use = ToolUse(editor, payload)
    if not use.chat:
        return b""
    if use.starts_subagent and not has_run:
        from gitmem.answers.subagents import note_brief

        note_brief(home, editor, payload, use, report)
        return b""
    call = _Call(home, editor, use, has_run)
    tables = [Table(home, os.path.realpath(root)) for root in use.roots[:MOST_ROOTS] if "\0" not in root]
    output = use.failed_output() if has_run else ""
    failure = output if output and any(table.may_know(output) for table in tables) else ""
    if not (failure or call.lacks_rules(tables) or call.warning(tables) or call.file_memories(tables)):
        return b""
    return _answer(call, payload, tables, failure, report)


class _Call:
    """One tool call, and what the tables have for it that its chat lacks."""

    def __init__(self, home: str, editor: str, use: ToolUse, has_run: bool) -> None:
        self.home, self.editor, self.use, self.has_run = home, editor, use, has_run
        self.withheld: Collection[str] = ()
        self._context: Context | None = None

    @property
    def context(self) -> "Context":
        if self._context is None:
            from gitmem.recall.given import Context

            self._context = Context(self.home, self.use.chat, self.use.agent)
        return self._context

    def warning(self, tables: list[Table]) -> "Offer | None":
        if not self.use.commands:
            return None
        from gitmem.answers.commands import warning

        return warning(self.use, tables, lambda: self.context, self.withheld)

    def file_memories(self, tables: list[Table]) -> "Offer | None":
        files = self.use.files() if self.has_run and any(table.stamp for table in tables) else []
        if not (bound := bound_to(files, tables)):
            return None
        from gitmem.answers import files as at_files

        held = {*self.withheld, *self.context.memories}
        return at_files.offer(bound, held.union(self.from_file(tables)), self.context)

    def from_file(self, tables: list[Table]) -> list[str]:
        """The memories that a chat of Cursor's has from the rules file, if no hook has recorded them."""
        if self.editor != "cursor" or self.context.is_opened:
            return []
        return [name for table in tables if _has_whole_file(table) for name in table.get("rules") or ()]

    def lacks_rules(self, tables: list[Table]) -> bool:
        """Whether the rules never surely reached this context, or a compaction dropped them and no hook follows it."""
        if not self.has_run or not (self.use.agent or self.editor == "cursor"):
            return False
        context = self.context
        if context.is_opened:
            return context.awaits_rules
        if self.use.agent and any(each.moment == "subagent" for each in context.past):
            return True
        if not self.use.agent and any(table.has_rules and not _has_whole_file(table) for table in tables):
            return True
        # No hook runs at a subagent's start in Cursor, or among the hooks that an earlier release registered.
        return (
            self.is_subagent
            and any(table.stamp for table in tables)
            and bool(self.use.subagents_transcript())
        )

    @property
    def is_subagent(self) -> bool:
        """Cursor's subagents have a chat of their own, in which only tool hooks run."""
        return bool(self.use.agent) or not any(
            each.moment in ("start", "prompt") for each in self.context.past
        )

    def give(self, find: "Callable[[], Offer | None]", workspaces: "list[Workspace]") -> str:
        """Record an offer and return its text. If a hook that runs alongside was first to give it, look again."""
        for _ in range(_MOST_ATTEMPTS):
            if (offer := find()) is None:
                break
            if self.context.add(offer, workspaces):
                return offer.text
        return ""


def _answer(
    call: _Call, payload: bytes, unchecked: list[Table], failure: str, report: "Callable[[Exception], None]"
) -> bytes:
    from gitmem.answers.workspaces import current_tables, is_installed, workspaces_at
    from gitmem.editors import registry

    for table in unchecked:  # on Windows, an open one could not be replaced
        table.close()
    home, sent = call.home, registry.hook_payload(call.editor, payload)
    workspaces = workspaces_at(home, sent.roots) if sent.answered_chat and is_installed(home) else []
    # Codex names the folder that a command ran in, which may be another project's.
    branches = {branch for each in call.context.past for branch in each.heads}
    if call.editor == "codex" and branches:
        workspaces = [workspace for workspace in workspaces if workspace.branch in branches]
    if not workspaces:
        return b""
    tables = current_tables(home, workspaces)
    call.withheld = {name for workspace in workspaces for name in workspace.left_out}

    def rules() -> "Offer | None":
        if not call.lacks_rules(tables):
            return None
        from gitmem.answers import prompt, subagents

        if call.is_subagent:
            loaded, transcript = call.from_file(tables), call.use.subagents_transcript()
            return subagents.owed(
                home, call.editor, sent, workspaces, call.context, transcript, loaded, report
            )
        return prompt.owed_rules(call.editor, sent, workspaces)

    def fix() -> "Offer | None":
        if not failure:
            return None
        from gitmem.recall.fixes import fix_for

        return fix_for(home, call.context, failure, workspaces)

    finders = (rules, fix, lambda: call.warning(tables), lambda: call.file_memories(tables))
    text = "\n".join(filter(None, [call.give(find, workspaces) for find in finders]))
    return sent.tool_reply(text) if text else b""


def _has_whole_file(table: Table) -> bool:
    """Whether the rules file is there, and holds memory."""
    try:
        with open(os.path.join(table.folder, CURSORS_RULES), "rb") as file:
            return b"\n## " in file.read(1 << 16)
    except OSError:
        return False
