"""Writes what was read from another tool to the store."""

import os
from collections import Counter
from copy import deepcopy
from dataclasses import replace

from gitmem.capture.alignment import merge_transcript
from gitmem.capture.chat import Chat, chat_id
from gitmem.capture.timeline import Timeline
from gitmem.editors.events import Activity, Transcript
from gitmem.ledger import Ledger
from gitmem.model import Note, digest
from gitmem.project.projects import Project
from gitmem.state import DamagedState
from gitmem.store import layout
from gitmem.store.store import Draft
from gitmem.text import count, one_line
from gitmem.transfer.destination import GLOBAL_MEMORY, Destination
from gitmem.transfer.project_match import Ask, Matcher, Origin
from gitmem.transfer.tally import Tally
from gitmem.transfer.tools.found import Statement, ToolChat, ToolMemory
from gitmem.transfer.tools.statements import Importer


def write_memory(
    destination: Destination, found: ToolMemory, given: Project | None, ask: Ask | None
) -> Tally:
    """Stores a tool's chats, oldest first, and then its statements. All goes to `given`, except what is global."""
    writer = _Writer(destination, found, given, ask)
    chats, statements = writer.place()  # every question comes before the first change
    for chat, project in chats:
        writer.add_chat(chat, project)
    for project, theirs in statements.values():
        writer.add_statements(theirs, project)
    return writer.tally


class _Writer:
    """Places and stores one tool's memory, and keeps the tally."""

    def __init__(
        self, destination: Destination, found: ToolMemory, given: Project | None, ask: Ask | None
    ) -> None:
        self.tally = Tally(found.tool, destination.dry_run, skipped=list(found.faults))
        self._destination, self._store = destination, destination.store
        self._found, self._given, self._dry_run = found, given, destination.dry_run
        self._erased = destination.erased
        self._stored_in = {
            heading.chat: project.branch
            for project in destination.projects.all()
            for heading in destination.store.catalog.chats(project.branch)
        }
        branches: dict[Origin, set[str]] = {s.origin: set() for s in found.statements if s.origin}
        for chat in found.chats:
            chat.chat = chat_id(chat.chat)
            branches.setdefault(chat.origin, set()).update(filter(None, [self._stored_in.get(chat.chat)]))
        self._matcher = Matcher(destination, given, ask, branches)
        self._left_out: Counter[str] = Counter()
        folders = {each.label for origin in branches for each in origin.one_of or [origin]}
        if given and len(folders) > 1:
            self.tally.remarks.append(
                f"It names {len(folders)} projects; --project takes them as {given.name}."
            )

    def place(self) -> tuple[list[tuple[ToolChat, Project]], dict[str, tuple[Project, list[Statement]]]]:
        """Returns each chat with its project, and the statements by branch. A stored chat stays where it is."""
        chats = []
        for chat in sorted(self._found.chats, key=lambda chat: (chat.turns[0].said, chat.chat)):
            stored_in = None if self._given else self._stored_in.get(chat.chat)
            if stored_in and chat.origin.one_of:
                self.tally.known += 1
            elif project := self._project_for(chat.origin, chat.turns[0].prompt or chat.chat):
                if stored_in in (None, project.branch):
                    chats.append((chat, project))
                else:
                    self.tally.known += 1
        statements: dict[str, tuple[Project, list[Statement]]] = {}
        for statement in self._found.statements:
            origin = statement.origin
            if project := self._project_for(origin, statement.text) if origin else GLOBAL_MEMORY:
                statements.setdefault(project.branch, (project, []))[1].append(statement)
        self.tally.skipped += [f"{count(number, 'item')} {why}" for why, number in self._left_out.items()]
        return chats, statements

    def add_chat(self, past: ToolChat, project: Project) -> None:
        with self._store.lock():  # one chat at a time, so that live chats are not kept waiting
            project = self._destination.open(project)
            note = self._store.catalog.note(project.branch, past.chat)
            turns = _relocated(past, project)
            turns = _extending(note, self._found.tool, turns) if note else turns
            if not turns or self._erased.has_chat(past.chat):
                self.tally.known += 1
            elif self._dry_run:
                self.tally.add(project, chats=1)
            else:
                self._commit_chat(past.chat, turns, project)

    def add_statements(self, statements: list[Statement], project: Project) -> None:
        with self._store.lock():
            project = self._destination.open(project)
            is_global = project.branch == layout.GLOBAL
            draft = Draft(self._store, layout.GLOBAL) if is_global else project.draft(self._store)
            importer = Importer(draft, self._found.tool, project.checkout, self._erased)
            importer.take(statements)
            learned, merged = importer.learned, importer.confirmed
            if not self._dry_run:
                subject = (
                    f"Import {count(len(learned + merged), 'memory', 'memories')} from {self._found.tool}"
                )
                draft.commit(subject, "import")
        self.tally.known += importer.known
        self.tally.add(project, memories=len(learned), merged=len(merged))

    def _commit_chat(self, name: str, turns: list[Activity], project: Project) -> None:
        try:
            ledger = Ledger.load(self._store.home, name)
        except DamagedState as fault:
            self.tally.skipped.append(f"a chat. {fault}".rstrip("."))
            return
        chat = Chat(self._destination.projects, name, self._found.tool, ledger, [project])
        chat.add_transcript(Transcript(name, self._found.tool, turns), turns[0].said)
        made = [distilled for distilled in chat.commit() if distilled.commit]
        self.tally.known += not made
        self.tally.add(project, chats=bool(made), memories=sum(len(d.learned) for d in made))

    def _project_for(self, origin: Origin, sample: str) -> Project | None:
        """Returns the project for an item, or counts the item under the reason why it has none."""
        is_kept_out = self._matcher.is_kept_out(origin)
        project = None if is_kept_out else self._matcher.project_for(origin, sample)
        if is_kept_out or (project and self._destination.is_kept_out(project)):
            why = "of a project that is kept out of gitmem"
        elif project and not self._given and digest(project.branch) in self._erased.branches:
            why = f"of {project.name}, which was purged. To import it all the same, give --project"
        elif project:
            return project
        elif origin.one_of:
            folders = " or ".join(each.label for each in origin.one_of)
            why = f"that may be of {folders}. Import again in a terminal, to be asked"
        else:
            why = (
                f"of {origin.label}, which matches no project for certain. "
                "Import again in its folder, or in a terminal to be asked"
            )
        self._left_out[why] += 1
        return None


def _relocated(chat: ToolChat, project: Project) -> list[Activity]:
    """Returns the turns, with edits in a folder that is gone or was elsewhere as edits of the project's files."""
    folder = chat.origin.folder
    if not folder or (project.checkout and project.checkout.folder.as_posix() == folder):
        return chat.turns
    turns = deepcopy(chat.turns)
    for step in (step for turn in turns for step in turn.steps if step.kind == "edit"):
        path = step.text.replace("\\", "/")
        step.text = path if os.path.isdir(folder) else path.removeprefix(f"{folder}/")
    return turns


def _extending(note: Note, tool: str, turns: list[Activity]) -> list[Activity]:
    """Returns the turns to add to a stored chat: none, unless the chat has only grown since this tool gave it.

    Hooks and transcripts know more, and a partial account would look like the user withdrawing the rest.
    """
    if note.host != tool or any(turn.generation for turn in note.turns) or not note.visible_turns:
        return []
    turns = list(turns)
    for at, (known, offered) in enumerate(zip(note.turns, turns, strict=False)):
        if one_line(known.prompt).startswith(one_line(offered.prompt).removesuffix(" …")):
            turns[at] = replace(offered, prompt=known.prompt)
    ledger = Ledger()
    trial = Timeline(note.chat, deepcopy(note.turns), ledger, set())
    merge_transcript(trial, Transcript(note.chat, tool, turns))
    if trial.withdrawn or any(turn.key not in ledger.read for turn in note.turns):
        return []
    return turns if len(turns) > len(note.turns) or len(turns[-1].steps) > len(note.turns[-1].steps) else []
