"""The one place where a checkout's team files become memories, as this user is to see them.

`follow` reads the files that have changed, weighs them against the user's own memory, and lists the result in the
catalog under the checkout's team branch. The rules, the index and every lookup take it from there. An untrusted
repository's files are counted, and never opened.
"""

import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import FormatError
from gitmem.model import Memory, digest, has_expired, today
from gitmem.project.projects import Project
from gitmem.store import erasures, layout
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.status import links_of, successors_of, superseded
from gitmem.store.team_catalog import Mark, TeamFile
from gitmem.team.choices import Choices
from gitmem.team.folder import Listing, folder_stamp

_MOST_REJECTED = 5000


class Team(NamedTuple):
    """A checkout's team memory, in brief."""

    branch: str = ""  # its name in the catalog; empty if there is none, or it is not trusted
    waiting: int = 0  # files that are not trusted
    # By which a hook notices a change: the stamps of the folder and of its listing, and the number of files.
    stamps: tuple[str, str, int] = ("", "", 0)


def follow(catalog: Catalog, project: Project | None) -> Team:
    """Bring a checkout's team branch up to date. A catalog of the past has none."""
    if not project or not project.checkout or not catalog.is_live:
        return Team()
    top, branch = project.checkout.top, project.team_branch
    quick, listing = folder_stamp(str(top)), Listing(str(top))
    stamps = (quick, listing.stamp(), len(listing.stamps))
    choices = Choices(catalog, project) if stamps[1] else None
    if not choices or not choices.is_trusted:
        catalog.team.drop(branch)
        return Team("", len(listing.stamps) if project.checkout.git_folder else 0, stamps)
    own = map(catalog.memories_hash, (project.branch, layout.GLOBAL))
    inputs = digest(
        project.branch, stamps[1], *own, today(), *sorted(choices.muted), "", *sorted(choices.kept)
    )
    if catalog.team.inputs(branch) != inputs:
        files = _read(catalog, project, top, listing)
        memories = [each.memory for each in files.values() if each.memory]
        catalog.team.put(
            branch, project.branch, str(top), inputs, files, _marks(catalog, project, choices, memories)
        )
    return Team(branch, 0, stamps)


def drop_gone(catalog: Catalog) -> None:
    """Drop the team branches of checkouts that were removed."""
    for branch, top in catalog.team.tops().items():
        if not os.path.isdir(top):
            catalog.team.drop(branch)


def origin_of(own: Entry, shared_text: str) -> str:
    """Return hashes of a memory, of its version, and of its words as shared, for a team file made from it.

    They let its author's gitmem tell later whether the memory has changed since, or the file.
    """
    version = digest(own.kind, own.text, own.until, *own.files, length=6)
    return f"{_origin_id(own.id)} {version} {digest(shared_text, length=6)}"


def replaced_among(memories: list[Memory]) -> set[str]:
    """Return the ids of the team memories that others replace. A person may have given the start of an id."""
    by_start = {memory.id[:8]: memory.id for memory in memories}
    links = (link for memory in memories if memory.supersedes for link in links_of(memory))
    whole = (link._replace(target=by_start.get(link.target[:8], "")) for link in links)
    return superseded([link for link in whole if link.target not in ("", link.id)])


def _origin_id(own_id: str) -> str:
    return digest("origin", own_id, length=10)


def _read(catalog: Catalog, project: Project, top: Path, listing: Listing) -> dict[str, TeamFile]:
    """Read the files whose stamp is new, and parse those that no checkout of the project has had."""
    from gitmem.team import file

    stored, ids = catalog.team.files(project.team_branch), file.ids_of(listing.stamps)
    sibling = next(iter(catalog.team.heads(project.branch)), "")
    parsed = {each.checksum: each for each in (stored or catalog.team.files(sibling)).values()}
    files = {
        file.shown(path): TeamFile("", digest(why), "", None, why) for path, why in listing.skipped.items()
    }
    for path, stamp in listing.stamps.items():
        if path in stored and (stored[path].stamp, stored[path].id) == (stamp, ids[path]):
            files[path] = stored[path]
            continue
        try:
            data = file.read(top, path)
            checksum = digest(path, ids[path], hashlib.sha256(data).hexdigest(), length=20)
            memory = parsed[checksum].memory if checksum in parsed else file.parse(path, ids[path], data)
            files[path] = TeamFile(stamp, checksum, ids[path], memory)
        except FormatError as fault:
            files[file.shown(path)] = TeamFile(stamp, digest(str(fault)), ids[path], None, str(fault))
    return files


def _marks(catalog: Catalog, project: Project, choices: Choices, memories: list[Memory]) -> dict[str, Mark]:
    """Say why each team memory that is not to be given is held back."""
    from gitmem.distill.same import normal_form

    marks = dict.fromkeys(replaced_among(memories), Mark("superseded"))
    current = [each for each in memories if each.id not in marks and not has_expired(each.until)]
    marks |= {each.id: Mark("forgotten") for each in current if choices.mutes(each.id, each.text)}
    own = _OwnMemories(catalog, project, [memory.text for memory in memories])
    said: set[tuple[str, ...]] = set()
    for memory in (each for each in current if each.id not in marks):
        found = (
            mark
            for mark in own.marks_for(memory)
            if mark.status == "duplicate" or memory.id not in choices.kept
        )
        saying = (normal_form(memory.text), *memory.sources[0].paths)
        if mark := next(found, Mark("duplicate") if saying in said else None):
            marks[memory.id] = mark
        said.add(saying)
    return marks


class _OwnMemories:
    """The user's own memories, in this project and everywhere, compared with the team's."""

    def __init__(self, catalog: Catalog, project: Project, team_texts: list[str]) -> None:
        from gitmem.team import overlap

        branches = (project.branch, layout.GLOBAL)
        entries = sorted(
            (e for name in branches for e in catalog.entries(name)), key=lambda e: e.status != "forgotten"
        )
        self._by_id = {entry.id: entry for entry in entries if entry.text}  # a moved one is on both branches
        purges = erasures.known(catalog.repo, filter(None, map(catalog.head_of, branches))).values()
        self._by_origin = {
            _origin_id(name): name for name in {*self._by_id, *erasures.union(purges).memories}
        }
        self._rejected = {text for name in branches for text in catalog.rejected(name, _MOST_REJECTED)}
        links = (link for name in branches for link in catalog.links(name))
        current = successors_of(links, lambda name: name in self._by_id and self._by_id[name].holds)
        self._successors = {old: self._by_id[new] for old, new in current.items()}
        by_text: dict[str, list[Entry]] = defaultdict(list)
        for entry in self._by_id.values():
            if not (entry.unsure and entry.holds):
                by_text[entry.text].append(entry)
        self._related: dict[str, list[tuple[Entry, str]]] = defaultdict(list)
        pairs = overlap.between_cached(catalog.cache_folder, project.branch, set(team_texts), by_text)
        for theirs, ours, how in sorted(pairs):
            self._related[theirs] += [(entry, how) for entry in by_text[ours]]

    def marks_for(self, memory: Memory) -> Iterator[Mark]:
        """Yield each reason to hold a team memory back, the one that counts first."""
        origin = memory.extra.get("origin", "").split()
        made_from = self._by_origin.get(origin[0], "") if len(origin) == 3 else ""
        source, related = self._by_id.get(made_from), self._related[memory.text]
        if made_from and not source and digest(memory.text, length=6) == origin[2]:
            yield Mark("forgotten", made_from)  # it was purged
        if source:
            _, version, wording = origin_of(source, memory.text).split()
            now = self._successors.get(source.id, source)
            if wording != origin[2]:
                pass  # a colleague has reworded it, so it is weighed like any other
            elif now.holds and (now is not source or version != origin[1]):
                yield Mark("outdated", now.id)
            elif source.holds and not source.unsure:
                yield Mark("duplicate", source.id)
            else:
                related = [(source, "identical"), *related]
        for entry, how in related:
            are_lessons = entry.kind == memory.kind == "lesson" and (entry.evidence == "failed") == (
                memory.evidence == "failed"
            )
            repeats = how in ("identical", "same") or (how == "within" and are_lessons)
            if repeats and entry.holds and not entry.unsure and _covers(entry, memory):
                yield Mark("duplicate", entry.id)
        for entry, how in related:
            is_choice = (
                entry.status == "active"
                and not entry.agents_own
                and "lesson" not in (entry.kind, memory.kind)
            )
            if how == "reverses" and is_choice and _covers(entry, memory):
                yield Mark("overruled", entry.id)
            elif how == "identical" and entry.id in self._successors:
                yield Mark("overruled", self._successors[entry.id].id)
            elif (
                how == "identical"
                and not entry.holds
                and (entry.status == "superseded" or entry.text in self._rejected)
            ):
                # What the user undid does not come back as the team's.
                yield Mark("forgotten", made_from if entry is source else "")


def _covers(own: Entry, theirs: Memory) -> bool:
    """Whether the user's memory applies wherever the team's does. One for fewer files is only an exception."""
    paths = theirs.sources[0].paths
    return not own.files or (bool(paths) and all(_is_under(path, own.files) for path in paths))


def _is_under(path: str, places: tuple[str, ...]) -> bool:
    return any(f"{path}/".startswith(f"{place.rstrip('/')}/") for place in places)
