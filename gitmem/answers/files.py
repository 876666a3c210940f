"""The memories that are given when a file is read or edited: its own, and then its folders', the nearest first."""

from gitmem.rules.table import Bound

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Collection

    from gitmem.recall.given import Context, Offer

MOST_CHARACTERS = 600  # for one tool call, the frame included
_LONGEST_PLACE = 70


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
