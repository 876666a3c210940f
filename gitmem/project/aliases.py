"""Aliases: the names in project.md by which a checkout finds its project.

An *identity* is `remote:URL`, `root:COMMIT` or `folder:HASH`. The same list also holds two kinds of history:
`moved:OLD -> NEW`, when a checkout changed its identity, and `linked:ALIAS`, when the user joined two projects. A
move adds an entry and removes none, so that two machines' lists merge as sets.
"""

from collections.abc import Collection, Iterable

_MOVED, _LINKED, _TO = "moved:", "linked:", " -> "


def moved(old: str, new: str) -> str:
    """Return the entry which says that a checkout went from one alias to another."""
    return f"{_MOVED}{old}{_TO}{new}"


def linked(alias: str) -> str:
    """Return the entry which says that the user declared this alias to belong to the project."""
    return _LINKED + alias


def moves(aliases: Iterable[str]) -> list[tuple[str, str]]:
    """Return the old and the new alias of each recorded move."""
    parts = (alias.removeprefix(_MOVED).partition(_TO) for alias in aliases if alias.startswith(_MOVED))
    return [(old, new) for old, _, new in parts]


def former(aliases: Iterable[str]) -> set[str]:
    """Return the aliases that were left behind. They find no project, since a template's next clone has its URL too."""
    return {old for old, _ in moves(aliases)}


def current(aliases: Collection[str]) -> set[str]:
    """Return every entry except the aliases that were left behind."""
    return set(aliases) - former(aliases)


def identities(aliases: Collection[str]) -> set[str]:
    """Return the aliases by which a checkout finds the project now."""
    return {alias for alias in current(aliases) if not alias.startswith((_MOVED, _LINKED))}


def leading_to(alias: str, aliases: Collection[str]) -> set[str]:
    """Return an alias, and every earlier one that moves have led to it from."""
    found = {alias}
    while earlier := {old for old, new in moves(aliases) if new in found} - found:
        found |= earlier
    return found


def only_of(alias: str, aliases: Collection[str]) -> set[str]:
    """Return what a clone with this alias takes along when it leaves: the aliases and moves that are its alone."""
    theirs = {each for other in identities(aliases) - {alias} for each in leading_to(other, aliases)}
    ours = leading_to(alias, aliases) - theirs
    return ours | {moved(old, new) for old, new in moves(aliases) if new in ours}


def has_rival(alias: str, aliases: Collection[str]) -> bool:
    """Return whether two machines, unknown to each other, took one project to different remotes."""
    ours = leading_to(alias, aliases)
    if alias not in identities(aliases) or any(linked(each) in aliases for each in ours):
        return False
    return any(ours & leading_to(other, aliases) for other in identities(aliases) - ours)
