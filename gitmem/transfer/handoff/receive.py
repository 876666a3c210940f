"""Imports a colleague's hand-off as open work on one code branch.

Each statement becomes a record of the kind `next`. Those are in no list, index or dispute, so none can touch the
user's own memories. The steps close as pinned ones do, and the rest is shown only while a step is open.
"""

import re
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from gitmem.code.work_tree import WorkTree
from gitmem.distill.same import normal_form
from gitmem.distill.team import overlap_of
from gitmem.errors import FormatError, GitmemError
from gitmem.model import (
    AGENT_CONFIDENCE,
    BACKGROUND,
    HANDED_OVER,
    MAX_STATEMENT,
    Memory,
    Source,
    Undone,
    digest,
    stamp,
)
from gitmem.project.projects import Project
from gitmem.redact import Redactor, redact
from gitmem.redact.registry import Registry
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.store.store import Draft
from gitmem.text import printable, sanitized, shorten, visible
from gitmem.transfer.destination import Destination
from gitmem.transfer.handoff import document
from gitmem.transfer.handoff.branch import CodeBranch
from gitmem.transfer.handoff.document import Handoff
from gitmem.transfer.tally import Tally
from gitmem.transfer.tools import source_files

# The sections that are the steps' background, with the word that opens each of their records.
LABELS = {"goal": "Goal", "dead_ends": "Dead end", "decisions": "Decision", "notes": "Note"}
MOST_CHARACTERS, MOST_STATEMENTS = 2000, 16
_MOST_MB = 1
_ANY_STEP = "Review this branch, and finish what it lacks."


def recognises(path: Path) -> bool:
    return document.parse(source_files.opening_of(path, _MOST_MB << 20)) is not None


def read(path: Path, secrets: Registry) -> Handoff:
    handoff = document.parse(source_files.text_of(path, _MOST_MB))
    if not handoff:
        raise FormatError("it changed while it was being read")
    redactor = Redactor("", registry=secrets)
    handoff.branch = redact(visible(printable(handoff.branch)))
    for name, texts in handoff.sections.items():
        cleaned = (
            sanitized(redactor.scrub(visible(printable(text)))) for text in texts[: 2 * MOST_STATEMENTS]
        )
        handoff.sections[name] = [shorten(text, MAX_STATEMENT) for text in cleaned if re.search(r"\w", text)]
    return handoff


def receive(
    destination: Destination, handoff: Handoff, given: Project | None, current: Project | None
) -> Tally:
    """Store a hand-off in the project that was `given`, or else in the `current` one if it is for that."""
    project = given or current
    if not project or not (given or _is_for(project, handoff)):
        origin = redact(shorten(handoff.repository, 100)) or "a repository that it does not name"
        raise GitmemError(
            f"That hand-off is for {origin}. Import it in a checkout of that, or name a project with --project."
        )
    destination.refuse_if_kept_out(project)
    tally = Tally("a hand-off", destination.dry_run)
    code_branch = _code_branch(project, handoff)
    with destination.store.lock():
        project = destination.open(project)
        offered = _records(handoff, code_branch)
        offered = [memory for memory in offered if memory.id not in destination.erased.memories]
        offered = _within_limits(offered, destination.store.catalog, project, tally)
        draft = project.draft(destination.store)
        added, dropped = _replace_earlier(draft, offered, code_branch, handoff, tally)
        if (added or dropped) and not destination.dry_run:
            draft.commit(shorten(f"Import a hand-off of {code_branch}", 100), "import")
    tally.add(project, memories=len(added), merged=dropped)
    tally.known = len(offered) - len(added)
    if added:
        tally.remarks.append(f"Chats on the branch {code_branch} are told this, as a colleague's account:")
        tally.remarks += [f"- {'' if memory.evidence else 'Next: '}{memory.text}" for memory in added]
    return tally


def _is_for(project: Project, handoff: Handoff) -> bool:
    """Whether it names this repository, or a fork of it whose commit has been fetched."""
    checkout, named = project.checkout, handoff.repository
    if not checkout or not named:
        return False
    if named in checkout.remotes or f"remote:{named}" in project.aliases:
        return True
    if "/" not in named:
        return named == checkout.root_commit()[:12] or _has_commit(project, handoff)
    is_namesake = any(each.rpartition("/")[2] == named.rpartition("/")[2] for each in checkout.remotes)
    return is_namesake and _has_commit(project, handoff)


def _has_commit(project: Project, handoff: Handoff) -> bool:
    if not project.checkout or not re.fullmatch("[0-9a-f]{7,64}", handoff.commit):
        return False
    return bool(WorkTree(project.checkout).resolve(handoff.commit))


def _code_branch(project: Project, handoff: Handoff) -> str:
    """Return the branch that it names, or the one checked out if that is the same under another name."""
    name = handoff.branch
    if project.checkout and (here := CodeBranch(tree := WorkTree(project.checkout))).name:
        upstream = tree.git_if_any("config", f"branch.{here.name}.merge").removeprefix("refs/heads/")
        is_same = name in (upstream, *here.names) or (
            here.commit[:12] == handoff.commit and not here.is_trunk
        )
        if not name or (is_same and not tree.resolve(f"refs/heads/{name}")):
            return redact(here.name)
    if not name:
        raise GitmemError(
            "That hand-off names no branch. Switch to the one that it is for, and import it again."
        )
    return name


def _records(handoff: Handoff, code_branch: str) -> list[Memory]:
    """Return a record for each statement. The sections take turns, so that a long one crowds out no other."""
    sections = [
        [(f"{label}: {text}", BACKGROUND) for text in handoff.sections[name]]
        for name, label in LABELS.items()
    ]
    steps = handoff.sections["next"] or ([_ANY_STEP] if any(sections) else [])
    rounds = zip_longest([(text, "") for text in steps], *sections)
    statements = dict.fromkeys(statement for each in rounds for statement in each if statement)
    places = {text: at for at, (text, _) in enumerate(s for each in sections for s in each)}
    records = []
    for text, evidence in statements:
        name = digest(HANDED_OVER, code_branch, text)
        # The milliseconds keep the hand-off's order.
        place = len(steps) + places[text] if evidence else steps.index(text)
        source = Source(name, "colleague", f"{_written(handoff)}.{place:03}Z", branch=code_branch)
        records.append(Memory(name, "next", text, HANDED_OVER, AGENT_CONFIDENCE, evidence, sources=[source]))
    return records


def _written(handoff: Handoff) -> str:
    return min(source_files.time_in(handoff.written, utc=True) or stamp(), stamp())[:19]


def _within_limits(records: list[Memory], catalog: Catalog, project: Project, tally: Tally) -> list[Memory]:
    """Leave out what is past the limits, what the user has undone, and a decision that goes against their memory."""
    entries = [entry for branch in (project.branch, layout.GLOBAL) for entry in catalog.entries(branch)]
    rejected = {text for branch in (project.branch, layout.GLOBAL) for text in catalog.rejected(branch, -1)}
    ended = {normal_form(e.text) for e in entries if e.status == "superseded" or e.text in rejected}
    ended -= {normal_form(entry.text) for entry in entries if entry.holds}
    kept: list[Memory] = []
    room, is_cut = MOST_CHARACTERS, False
    for memory in records:
        text = memory.text.removeprefix(f"{LABELS['decisions']}: ")
        branches = (project.branch, layout.GLOBAL) if text != memory.text else ()
        near = (entry for branch in branches for entry in catalog.sharing_words(branch, text, 8))
        trusted = (entry for entry in near if not entry.unsure and not entry.agents_own)
        if own := next((entry for entry in trusted if overlap_of(text, entry.text) == "reverses"), None):
            tally.skipped.append(f'"{text}", since your own {own.id[:8]} says otherwise')
        elif memory.evidence and normal_form(memory.text.partition(": ")[2]) in ended:
            tally.skipped.append("a statement that you have removed from memory, or replaced")
        elif len(memory.text) > room or len(kept) == MOST_STATEMENTS:
            is_cut = True
        else:
            kept.append(memory)
            room -= len(memory.text)
    if is_cut:
        tally.skipped.append(
            f"the last statements, since the agent is told at most {MOST_CHARACTERS:,} characters"
        )
    return kept


def _replace_earlier(
    draft: Draft, offered: list[Memory], code_branch: str, handoff: Handoff, tally: Tally
) -> tuple[list[Memory], int]:
    """Put a hand-off in place of the branch's earlier one. Return what is new, and how many statements it ended.

    A step that was finished stays so. What was reverted comes back only in a hand-off that has something new.
    """
    entries = draft.store.catalog.handed_over(draft.branch, code_branch)
    stored = {entry.id: memory for entry in entries if (memory := draft.memory(entry.id))}
    times = (each.said for old in stored.values() if old.undone != Undone.REVERTED for each in old.sources)
    if max(times, default="")[:19] > _written(handoff):
        tally.remarks.append("A later hand-off of that branch was imported before.")
        return [], 0
    was = {memory.id: stored[memory.id].undone for memory in offered if memory.id in stored}
    if len(was) == len(offered) and Undone.REVERTED in was.values():
        return [], 0
    added = [m for m in offered if was.get(m.id, Undone.RETRACTED) in (Undone.RETRACTED, Undone.REVERTED)]
    dropped = [memory for memory in stored.values() if memory.id not in was and not memory.undone]
    for memory in dropped:
        draft.put(
            replace(memory, sources=[replace(each, undone=Undone.RETRACTED) for each in memory.sources])
        )
    for memory in offered:
        if memory in added:
            draft.put(replace(memory, path=stored[memory.id].path) if memory.id in stored else memory)
        elif not was[memory.id]:
            draft.put(replace(stored[memory.id], sources=memory.sources))
    return sorted(added, key=lambda memory: memory.last_said), len(dropped)
