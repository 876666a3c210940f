"""Every operation on three machines in any order, and what must hold once they have synced.

The model knows nothing of merging. It watches what each operation does on its own machine, and demands that
syncing neither takes away what nobody removed nor brings back what somebody did. Subclass it to add a rule.

Each seed gives one sequence of steps, and CONVERGENCE_RUNS=500 tries more seeds. Hypothesis does not draw
the steps: a third of its first examples repeat a single rule, and a run costs too much to waste.
"""

import os
import random
from collections import defaultdict
from contextlib import contextmanager
from itertools import combinations

import pytest

from gitmem.memory import agent_edits, edits, next_steps, revert
from gitmem.model import digest
from gitmem.project import rename
from gitmem.store import records
from tests.machines import write_transcript
from tests.sync.fleet import REWRITES, Fleet, cut

SAID = (
    "Always use tabs in Makefiles.",
    "Use pnpm here, never npm.",
    "In all my projects, always write commit messages in English.",
    "Use npm here, never pnpm.",
)
STEPS = 25
QUICK_RUNS = 2
SEEDS = [
    pytest.param(seed, marks=[pytest.mark.slow] if seed >= QUICK_RUNS else [])
    for seed in range(int(os.environ.get("CONVERGENCE_RUNS", 36)))
]


def one_of(*values):
    return lambda chance: chance.choice(values)


def some_machines(most=3):
    return lambda chance: chance.sample(range(3), chance.randint(1, most))


def rule(**arguments):
    """Makes a method a possible step of a run. Each argument is a function that draws its value."""

    def mark(method):
        method.arguments = arguments
        return method

    return mark


machines = one_of(0, 1, 2)
choices = one_of(*range(6))
booleans = one_of(False, True)
scopes = one_of("shop", "shop", "cart", None)


def chosen(items, choice):
    return items[choice % len(items)] if items else None


class Machines:
    favoured = ("sync",)  # rules that are drawn more often than the others

    def __init__(self, folder):
        self.fleet = Fleet(folder.resolve())
        self.members = self.fleet.members
        self.written = {}  # each wording, with the passages behind it
        self.removed = set()  # wordings and passages that some operation took out of use
        self.undone, self.revived = set(), set()  # passages
        self.turns = set()
        self.movers = defaultdict(set)  # by passage
        self.outlived_reset = set()  # passages of global memories, in turns that a reset hid
        self.reset_turns = set()
        self.moved_from_turn = defaultdict(
            set
        )  # wordings, by a turn that their mover did not know to be reset
        self.count = 0

    def run(self, seed):
        """Takes random steps and checks the outcome. The steps are printed, for pytest to show on a failure."""
        chance = random.Random(seed)
        rules = [name for name in dir(type(self)) if hasattr(getattr(self, name), "arguments")]
        self.start(shared=chance.random() < 0.75)
        for name in chance.choices([*rules, *self.favoured * 3], k=STEPS):
            step = getattr(self, name)
            arguments = {argument: draw(chance) for argument, draw in step.arguments.items()}
            print(name, arguments)
            step(**arguments)
        self.check()

    def fresh(self):
        self.count += 1
        return f"Port {self.count} is for {digest(str(self.count), length=6)}."

    def view(self, member):
        """Each memory, with the passages that it cites and those of them that count."""
        seen = []
        for entry in member.everything():
            memory = member.catalog.memory(entry.branch, entry.id)
            cited = {source.id for source in memory.sources} or {memory.id}
            void = cited if memory.undone else {source.id for source in memory.sources if source.undone}
            seen.append((entry, cited, cited - void))
        return seen

    @contextmanager
    def on(self, machine, may_revive=False):
        member = self.members[machine]
        before = self.view(member)
        yield member
        after = self.view(member)
        held, holding = ([row for row in rows if row[0].holds] for rows in (before, after))
        texts, ids = {row[0].text for row in holding}, {row[0].id for row in holding}
        for entry, cited, _ in held:
            self.removed |= ({entry.text} - texts) | (set() if entry.id in ids else cited)
        known = {row[0].id for row in before}
        for entry, cited, _ in after:
            if entry.id not in known and not entry.holds:  # learned and superseded in one import
                self.removed |= cited
        for entry, cited, _ in holding:
            self.written.setdefault(entry.text, set()).update(cited)
        counted, counting = (set().union(*(row[2] for row in rows)) for rows in (before, after))
        back = (counting - counted) & set().union(*(row[1] for row in before))
        assert may_revive or not back
        self.revived |= back
        self.undone |= counted - counting
        self.removed |= counted - counting
        for branch in member.branches():
            for chat in member.catalog.chats(branch):
                self.turns |= {(chat.chat, turn.key) for turn in member.catalog.note(branch, chat.chat).turns}

    def hidden_turns(self, member):
        branch = member.project.branch
        notes = [member.catalog.note(branch, chat.chat) for chat in member.catalog.chats(branch)]
        return {turn.key for note in notes for turn in note.turns if turn.hidden}

    def pick(self, member, choice, status=None):
        held = [entry for entry in member.everything() if entry.holds and entry.kind != "next"]
        return chosen(sorted((e for e in held if status in (None, e.status)), key=lambda e: e.id), choice)

    def start(self, shared):
        for _ in range(2):
            with self.on(0) as member:
                member.remember(self.fresh())
        for member in self.members if shared else ():
            member.sync()

    @rule(machine=machines, said=choices)
    def chat(self, machine, said):
        with self.on(machine) as member, member.acting():
            member.chat(chat=f"live-{machine}").turn(f"{chosen(SAID, said)} {self.fresh()}")
            assert member.app.drain().failures == []

    @rule(machine=machines, chat=one_of(0, 1), length=one_of(1, 2, 3))
    def import_transcript(self, machine, chat, length):
        turns = [(said, "Done.") for said in SAID[chat : chat + length]]
        file = write_transcript(self.fleet.folder / f"past-{chat}.jsonl", *turns)
        os.utime(file, (1_770_000_000 + chat * 86_400,) * 2)
        with self.on(machine) as member:
            member.take_in(file)

    @rule(machine=machines, scope=scopes)
    def remember(self, machine, scope):
        with self.on(machine) as member:
            member.do(edits.remember, scope and member.named(scope), self.fresh(), "fact")

    @rule(machines=some_machines(), choice=choices)
    def edit(self, machines, choice):
        for machine in sorted(machines):
            with self.on(machine) as member:
                if entry := self.pick(member, choice):
                    member.do(edits.edit, entry, self.fresh())

    @rule(machine=machines, choice=choices, by=one_of("user", "agent"))
    def supersede(self, machine, choice, by):
        with self.on(machine) as member:
            if entry := self.pick(member, choice):
                project = None if entry.scope == "global" else member.projects.current(entry.branch)
                if by == "user":
                    member.do(edits.remember, project, self.fresh(), "fact", supersedes=[entry])
                else:
                    member.do(agent_edits.remember, project, self.fresh(), "fact", [entry], [])

    @rule(machine=machines, choice=choices, scope=scopes)
    def move(self, machine, choice, scope):
        with self.on(machine) as member:
            if entry := self.pick(member, choice):
                for passage in self.written.get(entry.text, ()):
                    self.movers[passage].add(machine)
                for source in member.catalog.memory(entry.branch, entry.id).sources:
                    if source.turn not in self.hidden_turns(member):
                        self.moved_from_turn[source.turn].add(entry.text)
                member.do(edits.move, entry, scope and member.named(scope))

    @rule(machine=machines, choice=choices, how=one_of("pin", "keep"))
    def vouch(self, machine, choice, how):
        with self.on(machine) as member:
            if entry := self.pick(member, choice):
                member.do(edits.pin, entry, not entry.pinned) if how == "pin" else member.do(
                    edits.keep, entry
                )

    @rule(machine=machines, choice=choices, by_user=booleans)
    def forget(self, machine, choice, by_user):
        with self.on(machine) as member:
            if entry := self.pick(member, choice):
                member.do(edits.forget if by_user or entry.pinned else agent_edits.forget, entry)

    @rule(machine=machines, step=one_of(next_steps.pin_next_step, agent_edits.set_next_step, None))
    def next_step(self, machine, step):
        with self.on(machine) as member:
            if step:
                member.do(step, member.project, self.fresh())
            else:
                member.do(next_steps.finish_next_steps, member.project)

    @rule(sides=some_machines(), choice=choices)
    def resolve(self, sides, choice):
        for machine in sides:
            with self.on(machine) as member:
                if entry := self.pick(member, choice + machine, "disputed"):
                    assert member.do(edits.resolve, entry).status == "active"

    @rule(machine=machines, choice=choices, times=one_of(1, 2))
    def revert_commit(self, machine, choice, times):
        for again in range(times):
            with self.on(machine, may_revive=True) as member:
                own = [each for each in member.log() if not again or each.commit.subject.startswith("Revert")]
                if logged := chosen(own, 0 if again else choice):
                    member.do(revert.revert_commit, logged)

    @rule(machine=machines, choice=choices)
    def revert_to(self, machine, choice):
        with self.on(machine, may_revive=True) as member:
            if logged := chosen(member.log(), choice):
                member.do(revert.revert_to, logged.branch, logged.commit.id, "then")
                self.reset_turns |= self.hidden_turns(member)  # as a reset does, for the later turns

    @rule(machine=machines, choice=choices)
    def revert_chat(self, machine, choice):
        with self.on(machine) as member:
            if chat := chosen(member.catalog.chats(member.project.branch), choice):
                member.do(revert.revert_chat, member.project, chat.chat)

    @rule(machine=machines)
    def reset(self, machine):
        with self.on(machine) as member:
            member.do(revert.reset, member.project)
            self.reset_turns |= self.hidden_turns(member)
            for entry, cited, _ in self.view(member):
                self.outlived_reset |= cited if entry.scope == "global" and entry.chat else set()

    @rule(machine=machines, link=booleans)
    def rename_or_link(self, machine, link):
        with self.on(machine) as member, member.acting(), member.store.lock():
            if link and member.named("cart").branch != member.project.branch:
                rename.link(member.projects, member.named("cart"), member.project)
            else:
                rename.rename(member.projects, member.project, f"shop-{machine}")

    @rule(machine=machines, choice=choices, how=one_of("add", "reword", "delete", "rename"))
    def edit_by_hand(self, machine, choice, how):
        """On what that machine has just pushed, so that the model can see the effect when it pulls."""
        self.members[machine].sync()
        with self.on(machine) as member:
            if entry := self.pick(member, choice):
                with self.fleet.by_hand(entry.branch) as clone:
                    file, text = clone / entry.path, self.fresh()
                    memory = records.parse(entry.path, file.read_bytes())
                    if how == "add":
                        (file.parent / f"Note {self.count}.md").write_text(text)
                    elif how == "reword":
                        file.write_bytes(file.read_bytes().replace(memory.text.encode(), text.encode(), 1))
                    elif how == "rename":
                        file.rename(file.with_name(f"renamed {self.count}.md"))
                    else:
                        file.unlink()
                member.sync()
                now = {each.id: each for each in member.catalog.with_id(entry.branch, "")}
                assert now[entry.id].holds == (how != "delete")
                assert (text in member.standing()) == (how in ("add", "reword"))

    @rule(choice=choices, how=one_of(*REWRITES))
    def rewrite_remote(self, choice, how):
        if branch := chosen(sorted(self.fleet.remote_heads()), choice):
            self.fleet.rewrite(branch, how)

    @rule(order=some_machines())
    def sync(self, order):
        for machine in order:
            self.members[machine].sync()

    @rule(machine=machines, point=one_of("fetched", "pushing", "pushed"))
    def interrupted_sync(self, machine, point):
        self.members[machine].sync(**{point: cut})

    @rule(machine=machines)
    def overtaken_sync(self, machine):
        self.members[machine].sync(pushing=self.members[machine - 1].sync)

    def check(self):
        standing = self.fleet.converge()
        member = self.members[0]
        held = [row for row in self.view(member) if row[0].holds]
        # What is moved into a project while another machine resets it ends as if the move had come first.
        self.removed |= self.outlived_reset & self.movers.keys()
        # A move that crosses a reset counts as having come first. See the table in docs/format.md.
        self.removed.update(*(self.moved_from_turn[turn] for turn in self.reset_turns))
        for text, cited in self.written.items():
            assert text in standing or self.removed & {text, *cited}, f"lost: {text}"
        # What two machines moved may be in two scopes, and each copy is then a memory of its own.
        copied = {passage for passage, movers in self.movers.items() if len(movers) > 1}
        for entry, _, counting in held:
            assert not counting <= self.undone - self.revived - copied, f"came back: {entry}"
        for chat, key in self.turns:
            assert key in [turn.key for turn in member.catalog.note(member.project.branch, chat).turns]
        self.check_disputes(member, [row[0] for row in held])
        self.fleet.check_repositories()

    def check_disputes(self, member, held):
        for one, other in combinations(held, 2):
            if one.branch == other.branch and one.text != other.text:
                first, second = (member.catalog.memory(each.branch, each.id) for each in (one, other))
                rivals = set(first.supersedes) & set(second.supersedes) or other.id in first.disputes
                for side, stored, rival in ((one, first, other), (other, second, one)):
                    settled = [
                        *stored.settles,
                        *(name for each in stored.standing_sources for name in each.settles),
                    ]
                    assert not rivals or side.status == "disputed" or rival.id in settled, (one, other)
        shown = "".join(part for part in member.rules_text().split("\n## ") if part.startswith("Disputed"))
        for entry in held:
            if entry.status == "disputed" and entry.kind != "next" and entry.branch == member.project.branch:
                assert entry.text in shown or sum(other.text == entry.text for other in held) > 1
        settled = False
        while entry := self.pick(member, 0, "disputed"):
            assert member.do(edits.resolve, entry).status == "active"
            settled = True
        if settled:
            self.fleet.converge()
            assert self.pick(self.members[-1], 0, "disputed") is None
