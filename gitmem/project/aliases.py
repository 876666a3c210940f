"""The aliases in project.md: what a project is known by, and which of those names it has left behind."""

from collections.abc import Collection, Iterable

_MOVED, _LINKED, _TO = "moved:", "linked:", " -> "


def moved(old: str, new: str) -> str:
    """The record that a checkout went from one alias to another."""
    return f"{_MOVED}{old}{_TO}{new}"


def linked(alias: str) -> str:
    """The record that the user declared this remote to belong to the project."""
    return _LINKED + alias


def moves(aliases: Iterable[str]) -> list[tuple[str, str]]:
    parts = (alias.removeprefix(_MOVED).partition(_TO) for alias in aliases if alias.startswith(_MOVED))
    return [(old, new) for old, _, new in parts]


def former(aliases: Iterable[str]) -> set[str]:
    """Those left behind. They find no project, since every new clone of a template begins with its URL."""
    return {old for old, _ in moves(aliases)}


def current(aliases: Collection[str]) -> set[str]:
    return set(aliases) - former(aliases)


def identities(aliases: Collection[str]) -> set[str]:
    """Those by which a checkout finds the project."""
    return {alias for alias in current(aliases) if not alias.startswith((_MOVED, _LINKED))}


def leading_to(alias: str, aliases: Collection[str]) -> set[str]:
    """The alias and all that it was before."""
    found = {alias}
    while earlier := {old for old, new in moves(aliases) if new in found} - found:
        found |= earlier
    return found


def only_of(alias: str, aliases: Collection[str]) -> set[str]:
    """What a clone with this alias takes along when it leaves: its own names, and the records of its moves."""
    theirs = {each for other in identities(aliases) - {alias} for each in leading_to(other, aliases)}
    ours = leading_to(alias, aliases) - theirs
    return ours | {moved(old, new) for old, new in moves(aliases) if new in ours}


def has_rival(alias: str, aliases: Collection[str]) -> bool:
    """Whether two machines, unknown to each other, took one project to different remotes."""
    ours = leading_to(alias, aliases)
    if alias not in identities(aliases) or any(linked(each) in aliases for each in ours):
        return False
    return any(ours & leading_to(other, aliases) for other in identities(aliases) - ours)
