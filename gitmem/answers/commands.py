"""The warning for a command that repeats a known mistake. `rules/mistakes.py` finds those in memory."""

import os

from gitmem.editors import shell

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from gitmem.editors.tool_use import ToolUse
    from gitmem.recall.given import Context, Offer
    from gitmem.rules.table import Table

_MOST_COMMANDS = 30  # of one line
_LONGEST = 480  # characters of a memory, so that the line stays within 600
_ONLY_ASKS = {"--version", "--help", "--dry-run"}
_V_FOR_VERSION = {
    "npm",
    "npx",
    "pnpm",
    "yarn",
    "bun",
    "node",
    "docker",
    "podman",
    "git",
    "ruby",
    "mvn",
    "gradle",
}


def warning(
    use: "ToolUse", tables: "list[Table]", context: "Callable[[], Context]", withheld: "Collection[str]"
) -> "Offer | None":
    """Return one line on the first mistake that the chat has not been warned of.

    A memory that is in the chat's rules counts too: the agent has just shown that it missed it there.
    """
    ran = use.commands[:_MOST_COMMANDS]
    for at, command in enumerate(ran):
        for table in [] if _is_question(command) else tables:
            repeated = _repeated(table, ran[: at + 1], use.folder)
            told = context().warned if repeated else set()
            new = [name for name in repeated if name not in withheld]
            if new and told.isdisjoint(new) and (row := table.get(f"text {new[0]}")):
                from gitmem.recall import frame
                from gitmem.recall.given import Offer

                text = row[0] if len(row[0]) <= _LONGEST else f"{row[0][:_LONGEST]}…"
                return Offer("command", frame.warning(f"{text} [{new[0][:8]}]"), new[:1], passed=new[1:])
    return None


def _is_question(command: shell.Command) -> bool:
    """Whether it only asks for help or a version. `pytest -v` and `psql -h db` do not."""
    program, arguments = command.innermost()
    is_short = arguments in (["-h"], ["-V"]) or (arguments == ["-v"] and program in _V_FOR_VERSION)
    return is_short or not _ONLY_ASKS.isdisjoint(command.words)


def _repeated(table: "Table", ran: list[shell.Command], start: str) -> list[str]:
    """Return the memories that warn against the last of these commands, best first."""
    command = ran[-1]
    options = [word.partition("=")[0] for word in command.words[:20] if word.startswith("--")]
    names = dict.fromkeys([*(name for name, _ in command.programs()), *options])
    rows = [row for name in names for row in table.get(f"run {name}") or ()]
    if not rows:
        return []
    folder = table.relative(os.path.realpath(command.folder_from(start)))
    if folder is None:  # it runs outside this project
        return []
    own, line = shell.compared([command]), shell.compared(ran)
    # An earlier command may have set a variable, or gone to the folder where the variant works.
    own |= {word for word in line if word.endswith("=")}
    line |= {"cd", folder, folder.rpartition("/")[2]} if folder else set()
    return list(
        dict.fromkeys(
            memory
            for memory, words, is_chain, unless, within in rows
            if (line if is_chain else own).issuperset(words)
            if not any((own if len(signs) == 1 else line).issuperset(signs) for signs in unless)
            if not within or any(f"{folder}/".startswith(f"{place}/") or place in own for place in within)
        )
    )
