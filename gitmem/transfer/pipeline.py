"""The one entry point of `gitmem import`: plan what to take from each source, then take it."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.errors import FormatError, GitmemError
from gitmem.project.projects import Project, Projects
from gitmem.redact.registry import Registry
from gitmem.rules.workspaces import Workspaces
from gitmem.transfer import restore
from gitmem.transfer.chats.plan import Plan, Planner, Progress, quietly
from gitmem.transfer.chats.run import import_chats
from gitmem.transfer.destination import Destination
from gitmem.transfer.handoff import receive
from gitmem.transfer.handoff.document import Handoff
from gitmem.transfer.project_match import Ask
from gitmem.transfer.tally import Tally
from gitmem.transfer.tools import cursor_mem, hub, plain
from gitmem.transfer.tools.found import ToolMemory
from gitmem.transfer.tools.writer import write_memory


@dataclass(frozen=True)
class MemorySource:
    """A format that holds memory which is not an editor's chat. Sources are only ever read."""

    recognises: Callable[[Path], bool]
    read: Callable[[Path, Registry], ToolMemory | restore.Export | Handoff]  # given the secrets to mask


# The first that recognises a path reads it. Chats are read by the editors themselves: see `chats.sources`.
MEMORY_SOURCES = (
    MemorySource(restore.recognises, restore.read),
    MemorySource(cursor_mem.recognises, cursor_mem.read),
    MemorySource(hub.recognises, hub.read),
    MemorySource(receive.recognises, receive.read),
    MemorySource(plain.recognises, plain.read),
)


@dataclass
class Outcome:
    """What an import did."""

    chats: Tally
    others: list[Tally] = field(default_factory=list)  # one for each path of `Plan.memory`
    refusals: list[str] = field(default_factory=list)  # a path that cannot be imported does not stop the rest


class Import:
    """One run of `gitmem import`.

    The caller holds no lock. It drains the spool first, since what the hooks know of a chat decides where it
    goes. Afterwards it refreshes the rules and starts the worker, even if the import was interrupted.
    """

    def __init__(
        self,
        projects: Projects,
        workspaces: Workspaces,
        *,
        project: Project | None = None,
        dry_run: bool = False,
        progress: Progress = quietly,
        ask: Ask | None = None,
    ) -> None:
        """`project` receives all that is in the paths. With no paths, only its chats are imported."""
        self._destination = Destination(projects, workspaces, dry_run)
        self._project = project
        self._progress = progress
        self._ask = ask
        self._current: Project | None = None

    def plan(
        self,
        paths: list[Path],
        current: Project | None = None,
        days: int | None = None,
        limit: int | None = None,
    ) -> Plan:
        """Finds what `paths` hold, or with none this machine's chats. No memory changes here.

        A chat in `paths` that names no folder goes to `current`.
        """
        self._current = current
        planner = Planner(self._destination, self._progress)
        if paths:
            plan = planner.for_paths(paths, self._project, current)
            _find_memory(plan, paths)
        else:
            plan = planner.for_this_machine(only=self._project)
        if plan.memory and (days is not None or limit is not None):
            raise GitmemError(
                f"--days and --limit choose among chats, but {plan.memory[0]} is another tool's memory, "
                "which is imported whole. Import it without them."
            )
        plan.narrow(days, limit)
        return plan

    def run(self, plan: Plan) -> Outcome:
        """Carries out a plan. It can be stopped anywhere and repeated."""
        outcome = Outcome(import_chats(self._destination, plan, self._progress))
        for path in plan.memory:
            try:
                outcome.others.append(self._import_memory(path.absolute()))
            except GitmemError as refusal:
                outcome.refusals.append(str(refusal))
        return outcome

    def _import_memory(self, path: Path) -> Tally:
        if self._project:
            self._destination.refuse_if_kept_out(self._project)
        try:
            if not (source := memory_source(path)):
                raise FormatError("it changed while it was being read")
            content = source.read(path, self._destination.secrets)
            if isinstance(content, ToolMemory):
                return write_memory(self._destination, content, self._project, self._ask)
            if isinstance(content, Handoff):
                return receive.receive(self._destination, content, self._project, self._current)
            return restore.restore(self._destination, content, self._project)
        except FormatError as fault:
            raise GitmemError(f"Cannot import {path}: {fault}. Mend it, or give another copy.") from None


def memory_source(path: Path) -> MemorySource | None:
    """The format of a path, judged by its content. None for a chat, and for what cannot be read."""
    try:
        return next((source for source in MEMORY_SOURCES if source.recognises(path)), None)
    except OSError:
        return None


def _find_memory(plan: Plan, paths: list[Path]) -> None:
    """Sorts the paths that hold no chat into those with memory and those to report as skipped."""
    for path in plan.chatless:
        prefix = f"{os.path.abspath(path)}: "
        if memory_source(path):
            plan.memory.append(path)
            plan.skipped = [line for line in plan.skipped if not line.startswith(prefix)]
        elif not any(line.startswith(prefix) for line in plan.skipped):
            plan.skipped.append(f"{prefix}it holds no chat and no memory")
    # A hub may have transcripts in it as well as memory.
    plan.memory += [path for path in paths if path not in plan.memory and hub.recognises(path)]
