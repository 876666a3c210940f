"""What recall needs to know about a folder that is open in the editor."""

from gitmem.rules.saved import ELSEWHERE, without_memories

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from typing import Any

IN_RULES = "already in the rules file"


class Workspace:
    """A folder with its project and its rules. `entry` comes from `gitmem.rules.workspaces.describe`."""

    def __init__(self, folder: str, entry: "dict[str, Any]", rules: str) -> None:
        self.folder = folder
        self._rules = rules
        self.branch: str = entry["branch"]  # the project's memory branch
        self.name: str = entry["name"]
        self.heads: dict[str, str | None] = entry["heads"]
        self.in_rules: list[str] = entry["in_rules"]  # ids of memories
        self.left_out: list[str] = entry["left_out"]  # ids of memories whose code is not in this checkout
        self.table: str = entry.get("table", "")  # the stamp of the table that goes with these rules
        self.searchable: bool = entry.get("searchable", True)  # false while its index is behind
        self.team: list[str] = entry.get("team", ["", ""])  # the checkout's team branch, and its head
        self.loaded: dict[str, str] = entry.get("loaded", {})  # by editor: team rules that it loads by itself
        self.editor = ""  # once it is set, those are left out

    @property
    def rules(self) -> str:
        """The text of its rules."""
        return without_memories(self._rules, self.loaded_by(self.editor))

    def loaded_by(self, editor: str) -> list[str]:
        """Return the ids of the team's rules that an editor loads by itself, from a file such as AGENTS.md."""
        return self.loaded.get(editor, "").split()


def withheld_in(workspaces: list[Workspace]) -> dict[str, str]:
    """Return the ids that must not be recalled in these workspaces, each with the reason."""
    withheld = {name: IN_RULES for workspace in workspaces for name in workspace.in_rules}
    withheld |= {name: IN_RULES for each in workspaces for name in each.loaded_by(each.editor)}
    return withheld | {name: ELSEWHERE for workspace in workspaces for name in workspace.left_out}
