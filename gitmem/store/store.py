"""The open store, and the draft through which every change becomes a commit."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from functools import cached_property

from gitmem import config
from gitmem.errors import GitmemError
from gitmem.files import shipped
from gitmem.home import Home
from gitmem.model import Memory, PartialNote
from gitmem.store import erasures, layout, records
from gitmem.store.branch_files import ProjectFile, check_writable, read_format, read_project, upgraded_format
from gitmem.store.catalog import Catalog
from gitmem.store.repo import Repo, blob_id, message
from gitmem.store.status import settle


class Store:
    """This machine's memory: its repository, the catalog over it, and the settings."""

    def __init__(self, home: Home) -> None:
        if not home.repository.exists():
            raise GitmemError(f"There is no memory in {home.path} yet. Run `gitmem init`.")
        self.home = home
        self.repo = Repo(home.repository)
        self.catalog = Catalog(self.repo, home.cache / "catalog.db", self.repo.head)

    @classmethod
    def create(cls, home: Home) -> "Store":
        """Open the store, making an empty one if there is none."""
        home.make_folders()
        with home.lock("store"):
            if not home.repository.exists():
                Repo.create(home.repository)
        return cls(home)

    @cached_property
    def config(self) -> config.Config:
        return config.load(self.home)

    def configure(self, key: str, value: object) -> None:
        """Save one setting, and have `config` show it."""
        config.save(self.home, key, value)
        self.reread_config()

    def reread_config(self) -> None:
        vars(self).pop("config", None)

    def lock(self) -> AbstractContextManager[None]:
        """Return the store's lock. Whoever moves a branch or writes state holds it, but never across the network."""
        return self.home.lock("store")

    def start_global_branch(self) -> None:
        """Make the branch for global memory, unless it exists."""
        with self.lock():
            if read_format(self.repo, self.repo.head(layout.GLOBAL)) is None:
                Draft(self, layout.GLOBAL).commit("Start gitmem memory", "start", even_if_empty=True)


class Draft:
    """A set of changes to one branch, gathered in memory until `commit` writes them all at once.

    The caller holds the store's lock from making the draft until committing it. With `project`, the commit also adds
    any of its aliases that project.md lacks.
    """

    def __init__(self, store: Store, branch: str, project: ProjectFile | None = None) -> None:
        if layout.is_team(branch):
            raise GitmemError(
                "That is the team's memory, which changes only with its file under .gitmem/memory/. "
                "`gitmem forget` mutes it for you, and what you `gitmem remember` comes before it."
            )
        self.store = store
        self.branch = branch
        self._project = project
        self._base = store.repo.head(branch)
        self._records: dict[layout.Key, records.Record] = {}
        self._files: dict[str, bytes | None] = {}

    @property
    def drafted(self) -> list[records.Record]:
        """The memories and notes that have been put in this draft."""
        return list(self._records.values())

    @property
    def memories(self) -> list[Memory]:
        """The memories that have been put in this draft."""
        return [record for record in self._records.values() if isinstance(record, Memory)]

    def memory(self, memory_id: str) -> Memory | None:
        """Return a memory as it would be after this draft."""
        drafted = self._records.get(("memory", memory_id))
        return drafted if isinstance(drafted, Memory) else self.store.catalog.memory(self.branch, memory_id)

    def put(self, record: records.Record) -> None:
        """Add or replace a memory or a note. A new one is given its path."""
        record.path = record.path or layout.new_path(record)
        if isinstance(record, Memory):
            settle(record)
        key = layout.key_of(record.path)
        assert key, record.path
        self._records[key] = record

    def put_file(self, path: str, content: bytes | None) -> None:
        """Write a file that is neither a memory nor a note. None deletes it."""
        if self.store.repo.read(self._base, path) != content:
            self._files[path] = content

    def commit(
        self,
        subject: str,
        action: str,
        *,
        body: Sequence[str] = (),
        chat: str = "",
        even_if_empty: bool = False,
        keeps_format: bool = False,
    ) -> str | None:
        """Commit the draft and move the branch. Return the commit, or None if nothing changes.

        With `keeps_format`, for a change that every release can read, an older branch is not upgraded.
        """
        repo = self.store.repo
        changes = self._changed_files()
        if not changes and not even_if_empty:
            return None
        check_writable(repo, self.branch, self._base)
        changes = ({} if keeps_format else self._branch_files()) | changes
        if not changes:
            return None
        parents = [self._base] if self._base else []
        commit = repo.write(parents, changes, message(subject, action, body=body, chat=chat))
        repo.move(self.branch, self._base, commit)
        return commit

    def _changed_files(self) -> dict[str, bytes | None]:
        """Return the files that really differ from the branch's, and those that a record no longer has."""
        changes = dict(self._files)
        for key, record in self._records.items():
            files, stored = records.files_of(record), self.store.catalog.files(self.branch, key)
            # Of a long chat only the end was read. Its earlier parts must not be taken for deleted.
            unread = record.parts_before if isinstance(record, PartialNote) else 0
            changes |= {
                old: None for old in stored.keys() - files if not 0 < layout.part_number(old) <= unread
            }
            changes |= {
                path: content for path, content in files.items() if stored.get(path) != blob_id(content)
            }
        return changes

    def _branch_files(self) -> dict[str, bytes | None]:
        """Return the files that describe the branch itself, where they are missing or out of date."""
        repo = self.store.repo
        files = upgraded_format(repo, self._base)
        if self._base is None:
            files |= erasures.for_new_branch(repo, self.branch)
        is_new = read_format(repo, self._base) is None
        if self.branch == layout.GLOBAL and is_new and repo.read(self._base, "README.md") is None:
            files["README.md"] = (shipped("templates") / "store-readme.md").read_bytes()
        if self._project:
            stored = read_project(repo, self._base) or ProjectFile(self._project.name, [])
            if not set(self._project.aliases) <= set(stored.aliases):
                stored.aliases = sorted({*stored.aliases, *self._project.aliases})
                files[layout.PROJECT_FILE] = stored.render()
        return files
