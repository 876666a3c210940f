"""Machines with skewed clocks around one real remote, in one process, and a person with a plain clone."""

import shutil
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import pygit2

from gitmem.app.purge_cleanup import finish_purges
from gitmem.errors import GitmemError
from gitmem.memory import edits
from gitmem.memory.history import History
from gitmem.model import stamp
from gitmem.rules import render
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.sync.remotes import routing_for
from gitmem.sync.sync import sync
from tests.checkouts import git
from tests.in_process import Rig

SKEWS = (timedelta(0), timedelta(days=-40), timedelta(days=400))


class Cut(BaseException):
    """The process was killed here."""


class Interrupted:
    """A transport that calls `at[point]` after a fetch, before a push or after it, once."""

    def __init__(self, transport, at):
        self._transport, self._at = transport, at
        self.known = transport.known

    def fetch(self):
        heads = self._transport.fetch()
        self._at.pop("fetched", tuple)()
        return heads

    def push(self, heads, leases):
        self._at.pop("pushing", tuple)()
        self._transport.push(heads, leases)
        self._at.pop("pushed", tuple)()


def cut():
    raise Cut


class Member(Rig):
    def __init__(self, fleet, name, skew):
        self.fleet, self.skew = fleet, skew
        with self.acting():
            super().__init__(fleet.folder / name)
        self.store.configure("remote", str(fleet.remote))
        self.catalog, self.repo, self.projects = self.store.catalog, self.store.repo, self.app.projects
        self._first = {"shop": super().project}

    @contextmanager
    def acting(self):
        """By its own clock, which makes every id and commit the same in each run."""
        fleet, signature = self.fleet, pygit2.Signature

        def now():
            fleet.time += timedelta(seconds=1)
            return fleet.time + self.skew

        clock = SimpleNamespace(time_ns=lambda: int(now().timestamp()) * 10**9, sleep=lambda _: None)
        with (
            patch(
                "gitmem.model.datetime",
                SimpleNamespace(now=lambda _: now(), fromtimestamp=datetime.fromtimestamp),
            ),
            patch("tests.in_process.time", clock),
            patch("gitmem.demo.editor.uuid", SimpleNamespace(uuid4=lambda: now().isoformat())),
            patch("pygit2.Signature", lambda *who: signature(*who[:2], int(now().timestamp()), 0)),
        ):
            yield

    def do(self, operation, *args, **options):
        with self.acting(), self.store.lock():
            return operation(self.store, *args, **options)

    @property
    def project(self):
        return self.named("shop")

    def named(self, name):
        if name not in self._first:
            folder = self.checkout(f"code/{name}", f"git@example.com:acme/{name}.git")
            self._first[name] = self.projects.at(folder)
        first = self._first[name]
        owner = next((each for each in self.projects.all() if first.aliases[-1] in each.aliases), None)
        return owner or replace(first, checkout=None)

    def branches(self):
        return [layout.GLOBAL, *(project.branch for project in self.projects.all())]

    def everything(self):
        return sorted(entry for branch in self.branches() for entry in self.catalog.with_id(branch, ""))

    def standing(self):
        return {entry.text: entry.status for entry in self.everything() if entry.holds}

    def entry(self, word):
        found = [entry for entry in self.everything() if word in entry.text]
        (entry,) = [entry for entry in found if entry.holds] or found
        return entry

    def remember(self, text, **options):
        return self.do(edits.remember, self.project, text, "fact", **options)

    def take_in(self, file):
        with self.acting():
            self.import_into(self._first["shop"], file)

    def log(self):
        return list(History(self.repo, self.branches()).log())

    def rules_text(self):
        return render.render(self.catalog, self.project, self.store.config).text

    def view(self):
        """What all must agree on. Each reads a time in its own future by its own clock, so the rules get one clock."""
        with patch("gitmem.store.future_times.stamp", lambda moment=None: stamp(moment or self.fleet.time)):
            text = render.render(
                Catalog(self.repo, None, self.repo.head), self.project, self.store.config
            ).text
        return [entry._replace(said="", doubt="") for entry in self.everything()], text

    def sync(self, **at):
        routing = routing_for(self.projects)
        routing.remotes = [
            replace(each, transport=Interrupted(each.transport, at)) for each in routing.remotes
        ]
        with self.acting(), suppress(Cut):
            try:
                sync(self.projects, routing)
            except GitmemError:
                finish_purges(self.projects)
                raise
            finish_purges(self.projects)


class Fleet:
    """To try another transport, override `remote_heads` and `member`."""

    def __init__(self, folder, size=3):
        self.folder, self.remote = folder, folder / "remote.git"
        self.time = datetime(2026, 6, 1, tzinfo=UTC)
        git(folder, "init", "--bare", "--initial-branch=main", str(self.remote))
        self.members = [self.member(f"machine{at}", SKEWS[at]) for at in range(size)]

    def member(self, name, skew):
        return Member(self, name, skew)

    def remote_heads(self):
        listed = git(self.remote, "for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in listed.splitlines())

    def clone(self, branch):
        clone = self.folder / "clone"
        shutil.rmtree(clone, ignore_errors=True)
        git(self.folder, "clone", "--branch", branch, str(self.remote), str(clone))
        return clone

    @contextmanager
    def by_hand(self, branch, *options):
        """What is done to the clone is committed, with these options, and pushed."""
        clone = self.clone(branch)
        yield clone
        git(clone, "add", "--all")
        git(clone, "commit", "--allow-empty", *(options or ("-m", "By hand")))
        git(clone, "push", "--force", "origin", f"HEAD:refs/heads/{branch}")

    def rewrite(self, branch, how):
        if how == "deleted":
            git(self.remote, "update-ref", "-d", f"refs/heads/{branch}")
        elif how == "reset":
            line = git(self.remote, "rev-list", "--first-parent", "-3", branch).split()
            git(self.remote, "update-ref", f"refs/heads/{branch}", line[-1])
        else:
            with self.by_hand(branch, *(("--amend", "--no-edit") if "amended" in how else ())) as clone:
                if "emptied" in how:
                    git(clone, "rm", "-r", "--ignore-unmatch", ".")
                if how == "squashed":
                    git(
                        clone, "reset", "--soft", git(clone, "rev-list", "--first-parent", "HEAD").split()[-1]
                    )
                if "unrelated" in how:
                    git(clone, "checkout", "--orphan", "afresh")

    def converge(self):
        """One round gathers everything and the next spreads it. What all then hold is returned."""
        first, *others = self.members
        for member in [*self.members, *self.members[:-1]]:
            member.sync()
        heads = self.remote_heads()
        first.sync()
        assert self.remote_heads() == heads, "a further sync made a commit"
        for member in self.members:
            assert member.repo.heads() == heads
        for member in others:
            assert member.view() == first.view()
        return first.standing()

    def check_repositories(self):
        for repository in (self.remote, *(member.repo.path for member in self.members)):
            git(repository, "fsck", "--strict", "--no-dangling")
        for head in self.remote_heads().values():
            repo = self.members[0].repo
            assert not any(b"<<<<<<<" in repo.blob(blob) for _, _, blob in repo.diff(None, head))


REWRITES = (
    "deleted",
    "emptied",
    "reset",
    "squashed",
    "amended",
    "emptied and amended",
    "unrelated",
    "emptied and unrelated",
)
