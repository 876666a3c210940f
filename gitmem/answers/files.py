"""The memories that are given when a file is read or edited: its own, and then its folders', the nearest first."""

import os

from gitmem.rules.table import Table, file_key, short_hash

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.recall.given import Context, Offer

MOST_CHARACTERS = 600  # for one tool call, the frame included
_MOST_FILES = 30
_LONGEST_PLACE = 70


class Bound:
    """The memories of one file, each with the place that it is bound to: the file, or a folder above it."""

    def __init__(self, table: Table, path: str, places: dict[str, str]) -> None:
        self.table = table
        self.places = places  # by id
        # By this the chat's record knows the file again, until its memories change.
        self.visit = short_hash(" ".join([path, *sorted(places)]))


def bound_to(files: list[str], tables: list[Table]) -> list[Bound]:
    """Return the memories of each of these files that has any."""
    found = []
    innermost_first = sorted(tables, key=lambda table: -len(table.top))
    for file in list(dict.fromkeys(files))[:_MOST_FILES]:
        file = os.path.realpath(file)
        for table in innermost_first:
            if path := table.relative(file):
                places: dict[str, str] = {}
                place = path
                while place:
                    for name in table.get(file_key(place)) or ():
                        places.setdefault(name, place if place == path else f"{place}/")
                    place = place.rpartition("/")[0]
                found += [Bound(table, path, places)] if places else []
                break
    return found


def offer(files: list[Bound], held: "Collection[str]", context: "Context") -> "Offer | None":
    """Return as many as fit of those that the chat lacks. A file is served once, even if some did not fit."""
    # Those that this very chat taught are in its own words, unless it has been compacted since.
    own_chat = context.chat if not context.agent and context.past == context.recent else None
    wanted = [
        (rank, name, file, row[0])
        for file in files
        if file.visit not in context.passed
        for rank, name in enumerate(name for name in file.places if name not in held)
        if rank < 12 and (row := file.table.get(f"text {name}")) and row[1] != own_chat
    ]
    if not wanted:
        return None
    from gitmem.recall import frame
    from gitmem.recall.given import Offer

    lines: dict[str, list[str]] = {}  # by place
    given: list[str] = []
    for _, name, file, text in sorted(wanted, key=lambda each: each[0]):  # the files take turns
        place = frame.inert(file.places[name])
        place = place if len(place) <= _LONGEST_PLACE else "…" + place[-_LONGEST_PLACE:]
        line = f"{frame.inert(text)} [{name[:8]}]"
        excess = frame.size(frame.at_places(lines | {place: [*lines.get(place, ()), line]})) - MOST_CHARACTERS
        if name not in given and (excess <= 0 or not given):
            cut = f"{frame.inert(text)[: -excess - 1]}… [{name[:8]}]"
            lines.setdefault(place, []).append(cut if excess > 0 else line)
            given.append(name)
    served = {file.visit for _, name, file, _ in wanted if name in given}
    return Offer("file", frame.at_places(lines), given, passed=sorted(served))
