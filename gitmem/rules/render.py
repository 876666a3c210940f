"""Rendering the rules. Apart from the line on failures, they depend only on memory, checkout, settings and expiry."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from string import Template
from typing import NamedTuple

from gitmem import health, instruction
from gitmem.code.judge import Judge
from gitmem.code.places import Binding
from gitmem.config import Config
from gitmem.distill.same import normal_form
from gitmem.files import shipped
from gitmem.home import Home
from gitmem.patterns import pattern
from gitmem.project.projects import Project
from gitmem.rules.commands import known_commands
from gitmem.rules.ranking import ranked
from gitmem.rules.recent_work import FROM_COLLEAGUE, open_steps
from gitmem.rules.saved import ELSEWHERE, TEAM_HEADING, in_doubt
from gitmem.store import layout
from gitmem.store.catalog import Catalog, Entry
from gitmem.team.view import Team, follow
from gitmem.text import as_rule_text, count, shorten

CHARACTERS_PER_TOKEN = 4
WORK = "Where work stopped"
# Each section is first given its share of the room, so that no kind crowds out the rest.
_SHARES = {
    WORK: 0.3,
    "Disputed: ask the user once which holds, then `gitmem drop: ID` or say it again": 0.2,
    "Disputed and left open: weigh what was said later": 0.1,
    "Preferences": 0.3,
    "Decisions": 0.18,
    "Facts": 0.1,
    "Fixes that worked": 0.1,
    "Dead ends: do not try again": 0.06,
    "Commands that work": 0.06,
    TEAM_HEADING: 0.2,  # and beyond that, only what room the user's own memories leave
}
_, _TO_SETTLE, _LEFT_OPEN, _PREFERENCES, _DECISIONS, _FACTS, _FIXES, _DEAD_ENDS, _COMMANDS, _ = _SHARES
_FOOTER_ROOM = 70
_HEALTH_ROOM = 100
_LEAST_MEMORY = 120  # characters
_NOT_LETTERS = bytes(byte for byte in range(128) if not chr(byte).isalnum())
_HEALTH_LINE = pattern(r"\ngitmem has failed to .*\n\Z")


@dataclass(frozen=True)
class Rules:
    """The rendered rules, with an account of which memories are in them and why others are not."""

    text: str
    given: list[Entry]  # the memories that are in the text
    left_out: list[tuple[Entry, str]]  # with the reason
    absent: list[str]  # the ids of the memories whose code is not checked out
    anchored: list[str]  # the ids of all that depend on the checkout
    follows_code: bool  # another checkout of the project could get other rules
    eligible: list[Entry]  # all that could be in the text, best first, whether or not there was room
    bindings: dict[str, Binding]  # of those that are bound to files, by id
    team: Team
    chats: "FromChats"


class FromChats(NamedTuple):
    """All that the rules take from the chats' notes. Most turns change none of it."""

    work: list[str]
    commands: list[str]
    asked: list[str]  # the disputed memories that a chat has been asked to settle
    has_steps_on_code_branches: bool


def from_chats(catalog: Catalog, branch: str, config: Config, code_branch: str) -> FromChats:
    return FromChats(
        [step.line for step in open_steps(catalog, branch, config.max_sessions_in_context, code_branch)],
        known_commands(catalog, branch),
        sorted(_already_asked(catalog, branch)),
        catalog.has_steps_on_code_branches(branch),
    )


class _Page:
    """The sections of the rules while they are filled, within a budget of characters."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.sections: dict[str, dict[int, str]] = {section: {} for section in _SHARES}
        self._used = dict.fromkeys(_SHARES, 0)
        self._whole = room

    def add(self, section: str, rank: int, line: str, within_share: bool) -> bool:
        """Adds a line if it fits the page and, if `within_share`, its section's share. Returns whether it did."""
        size = len(line) + 3 + (0 if self.sections[section] else len(section) + 6)
        if size > self.room or (within_share and self._used[section] + size > _SHARES[section] * self._whole):
            return False
        self.sections[section][rank] = line
        self._used[section] += size
        self.room -= size
        return True

    def text(self) -> str:
        return "".join(
            f"\n## {section}\n\n" + "".join(f"- {lines[rank]}\n" for rank in sorted(lines))
            for section, lines in self.sections.items()
            if lines
        )


def health_line(home: Home) -> str:
    """Returns a warning if gitmem has been failing for a day. It quotes no error, which may name a path or host."""
    failing = health.failing_for_a_day(home)
    if not failing:
        return ""
    what, since = " or ".join(problem.area for problem in failing), max(problem.since for problem in failing)
    return f"gitmem has failed to {what} since {since[:10]}. Tell the user to run `gitmem doctor`."


def with_health_line(text: str, line: str) -> str:
    """Replaces or removes the warning at the end of the rules."""
    return _HEALTH_LINE.sub("", text) + (f"\n{line}\n" if line else "")


def render(catalog: Catalog, project: Project, config: Config, health_line: str = "") -> Rules:
    """Renders the rules for one checkout of a project, within the user's `context_budget`."""
    template = Template((shipped("templates") / "rules.mdc").read_text(encoding="utf-8"))
    top = template.substitute(
        branch=re.sub("-+", "-", project.branch), name=as_rule_text(shorten(project.name, 40))
    )
    room = config.context_budget * CHARACTERS_PER_TOKEN - _FOOTER_ROOM
    if health_line or room > 10 * _HEALTH_ROOM:  # kept free, so that the line displaces no memory
        room -= _HEALTH_ROOM
    top = _opening(top, room, config)
    team = follow(catalog, project)
    waiting = _waiting_line(team.waiting)
    page = _Page(room - len(top) - len(waiting))
    judge = Judge(catalog, project)
    branches = filter(None, (project.branch, layout.GLOBAL, team.branch))
    entries = [entry for branch in branches for entry in catalog.entries(branch)]
    entries = catalog.in_project(project.branch, entries)
    chats = from_chats(catalog, project.branch, config, judge.code_branch)
    asked = set(chats.asked)
    eligible, left_out = _eligible(list(filter(judge.holds, entries)))
    left_out += [(entry, ELSEWHERE) for entry in entries if entry.holds and not judge.holds(entry)]
    left_out += [(entry, entry.doubt) for entry in entries if entry.status == "overruled"]
    work = [as_rule_text(line) for line in chats.work]
    given: dict[int, Entry] = {}

    def offer(candidates: list[tuple[int, Entry]], within_share: bool) -> None:
        """Puts on the page those of these ranked memories that fit."""
        full: set[str] = set()
        for rank, entry in candidates:
            if rank in given or len(entry.text) >= page.room:
                continue
            if (section := _section(entry, entry.id in asked)) not in full:
                if page.add(section, rank, _line(entry), within_share):
                    given[rank] = entry
                elif within_share and section != TEAM_HEADING:  # one long file shuts out no other
                    full.add(section)

    # Pinned memories come first. Then each section fills its share, and last the best of the rest fill the page.
    # What matters only at some files comes after all of that, since it is given when they are read.
    numbered, bindings = list(enumerate(eligible)), judge.bindings(eligible)
    local = {name for name, binding in bindings.items() if binding.is_local}
    general = [
        (rank, entry) for rank, entry in numbered if entry.id not in local or entry.status == "disputed"
    ]
    offer([item for item in numbered if item[1].pinned], within_share=False)
    work_left = [
        (at, line) for at, line in enumerate(work) if not page.add(WORK, at, line, within_share=at > 0)
    ]
    # The shares come to more than the page, so the team's is filled first. It is printed last.
    offer([item for item in general if item[1].scope == "team"], within_share=True)
    offer([item for item in general if not item[1].agents_own and item[1].scope != "team"], within_share=True)
    for at, line in enumerate(chats.commands):
        page.add(_COMMANDS, at, as_rule_text(line), within_share=False)
    # Beyond the section's share, a colleague's hand-off displaces none of the user's memories.
    theirs = [item for item in work_left if item[1].startswith(FROM_COLLEAGUE)]
    work_left = [item for item in work_left if item not in theirs and not page.add(WORK, *item, False)]
    offer([item for item in general if item[1].scope != "team"], within_share=False)
    work_left += [item for item in theirs if not page.add(WORK, *item, False)]
    offer(general, within_share=False)
    offer(numbered, within_share=False)
    over = [(entry, _over_budget(entry, bindings)) for rank, entry in numbered if rank not in given]
    missing = len(over) + len(work_left)
    footer = f"\n{count(missing, 'more item')} left out for space: see `gitmem list`.\n" if missing else ""
    text = with_health_line(top + page.text() + waiting + footer, health_line)
    follows_code = bool(judge.anchored) or chats.has_steps_on_code_branches
    return Rules(
        text,
        [given[rank] for rank in sorted(given)],
        over + left_out,
        sorted(judge.absent),
        judge.anchored,
        follows_code,
        eligible,
        bindings,
        team,
        chats,
    )


def _waiting_line(number: int) -> str:
    """Tells of team files that are not trusted, with no word of theirs."""
    if not number:
        return ""
    return (
        f"\n## Team memory\n\n{count(number, 'team memory', 'team memories')} waiting, unread until the user runs "
        "`gitmem team trust`. Leave that to them.\n"
    )


def _opening(top: str, room: int, config: Config) -> str:
    """Ends the template's text with how to save memory, as fully as the room allows.

    A small budget gets the short instruction, then loses the line on the tools, and last the instruction too.
    """
    bare = top[: top.index("Use the gitmem")]
    if not config.agent_notes:
        whole = f"{top}{instruction.BY_TOOL}\n"
        return whole if len(whole) <= room * 2 // 3 else bare
    full, short = instruction.wordings(config.learn_from_headless)
    if fitting := [text for text in (f"{top}{full}\n", f"{top}{short}\n") if len(text) <= room // 2]:
        return fitting[0]
    return f"{bare}{short}\n" if len(bare + short) + _LEAST_MEMORY <= room else bare


def _over_budget(entry: Entry, bindings: dict[str, Binding]) -> str:
    places = bindings[entry.id].places if entry.id in bindings and entry.status != "disputed" else ()
    return "over the budget" + (f"; given at {', '.join(places[:3])}" if places else "")


def _eligible(entries: list[Entry]) -> tuple[list[Entry], list[tuple[Entry, str]]]:
    """Returns the memories that may be in the rules, best first, and the others with the reason.

    The team's come after all of the user's own.
    """
    eligible: dict[str, Entry] = {}
    left_out = []
    own, teams = ([entry for entry in entries if (entry.scope == "team") is side] for side in (False, True))
    # Only texts with the same letters can say the same, which spares the rest the slow normal form.
    letters = {entry.text: _letters(entry.text) for entry in own}
    spellings = Counter(letters[entry.text] for entry in own)
    for entry in ranked(own) + ranked(teams):
        # The team's duplicates are gone already, and two that are left are for different files.
        may_repeat = entry.scope != "team" and spellings[letters[entry.text]] > 1
        if entry.unsure:
            left_out.append((entry, "unsure; `gitmem keep` trusts it"))
        elif eligible.setdefault(normal_form(entry.text) if may_repeat else entry.id, entry) is not entry:
            left_out.append((entry, "another memory says the same"))
    return list(eligible.values()), left_out


def _letters(text: str) -> bytes:
    return (
        unicodedata.normalize("NFKC", text).casefold().encode("ascii", "ignore").translate(None, _NOT_LETTERS)
    )


def _already_asked(catalog: Catalog, branch: str) -> set[str]:
    """Returns the disputed memories that a chat has been asked to settle: one has begun since the doubt arose."""
    doubts = catalog.doubts(layout.GLOBAL) | catalog.doubts(branch)
    latest = catalog.last_start(branch) if doubts else ""
    return {name for name, doubt in doubts.items() if not doubt.since or doubt.since < latest}


def _section(entry: Entry, was_asked: bool) -> str:
    if entry.scope == "team":
        return TEAM_HEADING
    if entry.status == "disputed":
        return _LEFT_OPEN if was_asked else _TO_SETTLE
    if entry.kind == "lesson":
        return _DEAD_ENDS if entry.evidence == "failed" else _FIXES
    return {"preference": _PREFERENCES, "decision": _DECISIONS}.get(entry.kind, _FACTS)


def _line(entry: Entry) -> str:
    author = " (agent's note)" if entry.agents_own else ""
    if entry.scope == "team":  # they share one section
        author = " (a dead end)" if entry.evidence == "failed" else ""
        author += f" (for {as_rule_text(shorten(', '.join(entry.files), 120))})" if entry.files else ""
    # An editor may read this file on a later day, before any hook could rewrite it.
    until = f" (only until {entry.until})" if entry.until else ""
    return f"{as_rule_text(entry.text + in_doubt(entry.doubt))}{until}{author} [{entry.id[:8]}]"
