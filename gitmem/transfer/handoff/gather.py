"""Gathers a code branch's state for a colleague.

Only trusted memories go in, as with `share`. The language rules' guess at a next step, and their account of a fix,
are lifted from a reply or from a command's output, so those stay out until the user vouches for them.
"""

import re
from collections.abc import Iterator

from gitmem import known_secrets
from gitmem.code.judge import Judge
from gitmem.code.work_tree import WorkTree
from gitmem.distill import closing_lines
from gitmem.distill.extract.language import detect
from gitmem.model import BACKGROUND, HANDED_OVER, MAX_STATEMENT, Memory, Note, stamp
from gitmem.patterns import pattern
from gitmem.project.checkout import Checkout
from gitmem.project.projects import Project
from gitmem.rules.recent_work import handed_over, open_work
from gitmem.store.catalog import Entry
from gitmem.store.status import superseded
from gitmem.store.store import Store
from gitmem.team.personal import is_personal, without_local_paths
from gitmem.text import one_line, printable, shorten, visible
from gitmem.transfer.handoff.branch import CodeBranch
from gitmem.transfer.handoff.checks import verified
from gitmem.transfer.handoff.document import SECTIONS, Handoff
from gitmem.transfer.handoff.receive import LABELS

MOST_IN_SECTION = 12
_MOST_CHATS, _MOST_TURNS, _MOST_MEMORIES, _MOST_SUBJECTS, _MOST_OFFERED = 20, 100, 2000, 3, 5
# How a person types a dead end, which `remember` stores as a fact.
_TRIED = pattern(r"(?i)dead[ -]end\b|(?:we )?tried\b.*\b(?:but|failed|did(?: not|n['’]t) (?:work|help))\b")


def gather(store: Store, project: Project, checkout: Checkout, goal: str = "") -> tuple[Handoff, list[str]]:
    """Return the hand-off, and sentences for the user on what was left out of it."""
    gatherer = _Gatherer(store, project, checkout)
    return gatherer.handoff(goal), list(dict.fromkeys(gatherer.left_out))


def _section(entry: Entry) -> str:
    if entry.kind in ("decision", "preference"):
        return "decisions"
    is_dead_end = entry.evidence == "failed" or (not entry.evidence and _TRIED.match(entry.text))
    return "dead_ends" if is_dead_end else "notes"


def _has_reason(text: str) -> bool:
    return detect(text.lower()).cue("reason").search(text.lower()) is not None


class _Gatherer:
    """Collects each section from one checkout's memory."""

    def __init__(self, store: Store, project: Project, checkout: Checkout) -> None:
        self._store, self._catalog, self._project, self._checkout = store, store.catalog, project, checkout
        self._tree = WorkTree(checkout)
        self._branch = CodeBranch(self._tree)
        self._sections: dict[str, list[str]] = {name: [] for name in SECTIONS}
        self.left_out: list[str] = []
        # A chat is listed under the branch of its last prompt, so the latest of other branches are read too.
        chats = self._catalog.chats(project.branch, _MOST_CHATS)
        for name in self._branch.names:
            chats += self._catalog.chats_on(project.branch, name, _MOST_CHATS)
        self._chats = {chat.chat: chat for chat in sorted(chats, key=lambda chat: chat.updated, reverse=True)}
        notes = (self._catalog.note(project.branch, chat, _MOST_TURNS) for chat in self._chats)
        self._notes = [note for note in notes if note and any(map(self._branch.has, note.turns))]

    def handoff(self, goal: str) -> Handoff:
        self._add_memories()
        self._add_next_steps()
        self._pass_on()
        repo = self._store.repo
        for text in verified(repo, repo.head(self._project.branch), self._notes, self._branch, self._tree):
            self._add("verified", text)
        for name, texts in self._sections.items():
            if texts[MOST_IN_SECTION:]:
                self.left_out.append(
                    f'Left out for length: all but {MOST_IN_SECTION} under "{SECTIONS[name]}".'
                )
            self._sections[name] = texts[:MOST_IN_SECTION]
        goal = self._cleaned(goal) or next(iter(self._sections["goal"]), "") or self._goal_from_git()
        self._sections["goal"] = [goal] if goal else []
        name, commit = self._cleaned(self._branch.name), self._branch.commit[:12]
        return Handoff(self._repository(), name, commit, stamp()[:19], self._sections)

    def _repository(self) -> str:
        """Return the remote or, if that would tell of this machine, the first commit."""
        remote = next(iter(self._checkout.remotes), "")
        is_public = remote[:1].isalnum() and self._cleaned(remote) == remote and self._is_fit(remote)
        return remote if is_public else self._checkout.root_commit()[:12]

    def _goal_from_git(self) -> str:
        """Word a goal from the branch's name and first commits, which its reader can see anyway."""
        subjects = [text for text in map(self._cleaned, self._branch.subjects()[:20]) if self._is_fit(text)]
        name = "" if self._branch.is_trunk else self._cleaned(self._branch.name).rpartition("/")[2]
        name = re.sub(r"_|(?<![A-Z])-|-(?!\d)", " ", name).strip()  # a ticket such as SHOP-12 stays whole
        self.left_out.append('Say what the work is for with --goal "...": no chat is quoted for it.')
        commits = "; ".join(subject.rstrip(".") for subject in subjects[:_MOST_SUBJECTS])
        parts = [name and f"{name[0].upper()}{name[1:]}.", commits and f"Begun with: {commits}."]
        return shorten(" ".join(filter(None, parts)), MAX_STATEMENT)

    def _add_memories(self) -> None:
        branch = self._project.branch
        here = set().union(*(self._catalog.said_on(branch, name) for name in self._branch.names))
        entries = [
            entry
            for entry in self._catalog.entries(branch)
            if entry.kind != "preference" or _has_reason(entry.text)  # else it is no news of this work
            if entry.id in here or entry.strength > 1 or not self._branch.name
        ]
        judged = Judge(self._catalog, self._project).judged(entries)
        latest_first = sorted(judged, key=lambda entry: entry.said, reverse=True)
        unvouched: list[Entry] = []
        for entry, memory in self._said_here(latest_first[:_MOST_MEMORIES]):
            section = _section(entry)
            was_typed = any(each.speaker == "user" and not each.chat for each in memory.standing_sources)
            is_lifted = memory.by == "rules" and not (memory.is_vouched_for or was_typed)
            if entry.unsure or (is_lifted and (entry.kind, section) == ("lesson", "notes")):
                unvouched.append(entry)
            else:
                self._add(section, entry.text + (f" (until {entry.until})" if entry.until else ""), memory)
        self.left_out += [
            f"Left out until you vouch for it with `gitmem keep {entry.id[:8]}`: {shorten(entry.text, 80)}"
            for entry in unvouched[:_MOST_OFFERED]
        ]

    def _said_here(self, entries: list[Entry]) -> Iterator[tuple[Entry, Memory]]:
        for entry in entries:
            memory = self._catalog.memory(entry.branch, entry.id) if entry.status == "active" else None
            if memory and any(map(self._branch.has, memory.standing_sources)):
                yield entry, memory

    def _add_next_steps(self) -> None:
        branch = self._project.branch
        pinned = [step for step in self._catalog.pinned_steps(branch) if step.by != HANDED_OVER]
        for entry, memory in self._said_here([step for step in pinned if not step.unsure]):
            self._add("next", entry.text, memory)
        replaced = superseded(self._catalog.links(branch))
        for note in self._notes:
            heading = self._chats[note.chat]
            if not note.next_step or not open_work(self._catalog, branch, heading, replaced):
                continue
            if self._has_written_step(note):
                self._add("next", note.next_step)
            elif heading.branch in self._branch.names:
                self.left_out.append(
                    'Left out, being a chat\'s own words (`gitmem next "..."` says it in yours): '
                    + shorten(note.next_step, 80)
                )

    def _has_written_step(self, note: Note) -> bool:
        """Whether a chat's next step is that of a closing line on this branch."""
        turns = filter(self._branch.has, note.visible_turns)
        lines = (line for turn in turns for line in closing_lines.parse(turn.reply) if line.label == "next")
        return any(one_line(shorten(line.text, MAX_STATEMENT)) == note.next_step for line in lines)

    def _pass_on(self) -> None:
        """Add what is still open of a hand-off that the user took over."""
        sections = {label: name for name, label in LABELS.items()}
        for name in self._branch.names:
            for entry in handed_over(self._catalog, self._project.branch, name):
                label, _, text = entry.text.partition(": ")
                if entry.evidence != BACKGROUND:
                    self._add("next", entry.text)
                elif label in sections:
                    self._add(sections[label], text)

    def _add(self, section: str, text: str, memory: Memory | None = None) -> None:
        text = self._cleaned(text)
        if not self._is_fit(text) or (memory and is_personal(memory, self._checkout)):
            self.left_out.append(
                f"Left out, as it seems to be about you or your machine: {shorten(text, 80)}"
            )
        elif text not in self._sections[section]:
            self._sections[section].append(text)

    def _cleaned(self, text: str) -> str:
        text = visible(printable(without_local_paths(text, self._checkout)))
        return one_line(known_secrets.scrub(self._store.home, text))

    def _is_fit(self, text: str) -> bool:
        names_chat = any(len(chat) >= 8 and chat in text for chat in self._chats)
        return not names_chat and not is_personal(Memory("", "fact", text), self._checkout)
