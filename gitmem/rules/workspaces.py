"""Keeping each workspace's rules file in step with memory and with its checkout.

A workspace is a folder that an editor has had open. Its entry in state/workspaces.json says what its rules were made
from, so that they are rendered again only when one of these has changed:

    written       the heads of memory, what has expired, the settings and the line on failures
    fingerprint   what decides the folder's project and privacy
    position      the code branch and commit that are checked out
    code          the files that memories are anchored to
    team_stamps   the team's files

Every turn moves a head, and few change the rules. So `shown` hashes just the part of the heads that the rules show.

The entry also has `off` for a project that is kept out, the name of the rules' `copy`, the stamp of the tool hooks'
`table`, and all that `describe` gives.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem import health, state
from gitmem.code.judge import Judge
from gitmem.editors.cursor import channels
from gitmem.editors.registry import DEFAULT, EDITORS
from gitmem.editors.rules_file import RULES_PATH, is_wanted, packaging_has_changed, remove_rules, write_rules
from gitmem.errors import GitmemError
from gitmem.files import write_if_changed
from gitmem.home import Home
from gitmem.model import digest, has_expired, today
from gitmem.project.checkout import Checkout
from gitmem.project.position import position
from gitmem.project.projects import Project, Projects
from gitmem.rules import moments, render
from gitmem.rules.saved import fingerprint, rules_copy, without_memories
from gitmem.rules.table import Table, errors_file, table_file
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.team import choices, view
from gitmem.team.folder import Listing


def describe(catalog: Catalog, project: Project, rendered: render.Rules) -> dict[str, Any]:
    """Returns what the prompt hook needs to know of the rules.

    The hook recalls no memory that is `in_rules` already, or `left_out` because the checkout lacks its code.
    """
    team = rendered.team
    last_days = (
        day
        for name in filter(None, (project.branch, layout.GLOBAL, team.branch))
        for day in catalog.last_days(name).values()
    )
    return {
        "branch": project.branch,
        # The last day of the memory that expires next.
        "until": min((day for day in last_days if day >= today()), default=""),
        "name": project.name,
        "heads": {name: catalog.head_of(name) for name in (project.branch, layout.GLOBAL)},
        "in_rules": [entry.id for entry in rendered.given],
        "left_out": rendered.absent,
        "anchored": " ".join(rendered.anchored),  # one string is quicker for the hook to pass over
        "follows_code": rendered.follows_code,
        "team": [team.branch, catalog.team.heads(project.branch).get(team.branch, "")],
        "team_stamps": list(team.stamps),
        "loaded": {editor: " ".join(_loaded_by(editor, project, rendered)) for editor in EDITORS},
    }


def file_text(home: Home, project: Project, rendered: render.Rules) -> str:
    """Returns the rules as Cursor's file has them."""
    return _as_file(home, rendered.text, _loaded_by(DEFAULT.name, project, rendered))


def _as_file(home: Home, rules: str, loaded: list[str]) -> str:
    return without_memories(rules, loaded) + channels.rules_line(str(home.path))


def _loaded_by(editor: str, project: Project, rendered: render.Rules) -> list[str]:
    """Returns the ids of the rules that an editor loads by itself, from the team's block in AGENTS.md."""
    if not rendered.team.branch or not project.checkout:
        return []
    from gitmem.editors.instruction_files import loaded_by
    from gitmem.team.block import listed_in

    return listed_in(loaded_by(editor, project.checkout.top, project.checkout.folder), rendered.eligible)


def warn_in_rules_files(home: Home) -> None:
    """Adds the line on failures to every rules file. It needs neither store nor settings, which may be broken."""
    if not (line := render.health_line(home)):
        return
    with home.lock("store"):
        known = state.WORKSPACES.read(home)
        # Forget what they were written from, so that the next refresh renders them all and takes the line out.
        state.WORKSPACES.write(home, {folder: entry | {"written": ""} for folder, entry in known.items()})
        for folder in map(Path, known):
            with suppress(GitmemError, OSError, ValueError):
                write_rules(
                    folder, render.with_health_line((folder / RULES_PATH).read_bytes().decode(), line)
                )


class Workspaces:
    """The workspaces on this machine. A caller that changes anything holds the store's lock."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._store = projects.store
        self._home = projects.store.home
        self._visited: dict[
            str, Project
        ] = {}  # by folder: those to check at the next refresh, changed or not
        self._open_in_cursor: set[str] = set()

    def folders(self, branch: str | None = None) -> list[Path]:
        return [Path(at) for at, entry in self._read().items() if branch in (None, entry["branch"])]

    def branch_by_folder(self) -> dict[Path, str]:
        return {Path(folder): entry["branch"] for folder, entry in self._read().items()}

    def branches(self) -> set[str]:
        return {entry["branch"] for entry in self._read().values()}

    def in_rules(self, project: Project) -> list[str] | None:
        """Returns the ids in a checkout's rules as last written, or None if those may be out of date."""
        folder = project.checkout and project.checkout.folder
        entry = self._read().get(str(folder))
        if (
            folder
            and entry
            and self._is_current(folder, entry, fingerprint(str(self._home.path), str(folder)))
        ):
            return list(entry.get("in_rules", []))
        return None

    def add(self, project: Project | None, in_cursor: bool = False) -> None:
        """Registers a checkout. The next refresh checks its rules file even if nothing changed, as it may be gone."""
        if project and project.checkout and project.checkout.folder.is_dir():
            folder = str(project.checkout.folder)
            self._visited[folder] = project
            self._open_in_cursor |= {folder} if in_cursor else set()
            known = self._read()
            if folder not in known:
                state.WORKSPACES.write(
                    self._home, known | {folder: {"branch": project.branch, "written": ""}}
                )

    def refresh(self) -> None:
        """Rewrites the rules files that are out of date, and forgets the workspaces that are gone."""
        if state.UNINSTALLED.exists(self._home):
            return
        known = self._read()
        current = {}
        for folder, entry in known.items():
            identity = fingerprint(str(self._home.path), folder)
            if folder not in self._visited and self._is_current(Path(folder), entry, identity):
                current[folder] = entry
            elif not Path(folder).is_dir():
                health.clear(self._home, f"rules {folder}")
            elif project := self._visited.get(folder) or self._projects.at(Path(folder)):
                project = self._projects.register(project)
                top = str(project.checkout.top) if project.checkout else folder
                if self._only_chats_have_changed(Path(folder), project, entry, identity):
                    current[folder] = self._write(Path(folder), project, entry)
                    continue
                # Taken first, so that a change during the writing is noticed afterwards.
                checkout_state = {
                    "position": position(folder),
                    "top": top,
                    "code": self._hash_code(project.branch, top),
                    "fingerprint": identity,
                }
                current[folder] = self._write(Path(folder), project) | checkout_state
        view.drop_gone(self._store.catalog)
        self._visited.clear()
        self._open_in_cursor.clear()
        if current != known:
            self._save(current)

    def forget(self, folder: Path) -> bool:
        """Forgets a workspace and removes its rules file. Returns whether it had one."""
        removed = remove_rules(folder)
        health.clear(self._home, f"rules {folder}")
        self._save({at: entry for at, entry in self._read().items() if Path(at) != folder})
        return removed

    def set_installed(self, installed: bool) -> None:
        """Records an install or an uninstall. After an uninstall, no command brings rules files back."""
        if installed:
            state.UNINSTALLED.remove(self._home)
        else:
            state.UNINSTALLED.touch(self._home)

    def _read(self) -> dict[str, Any]:
        return state.WORKSPACES.read(self._home)

    def _hash_inputs(self, branch: str) -> str:
        return self._hash_with(branch, self._store.repo.head)

    def _hash_shown(self, project: Project, chats: render.FromChats) -> str:
        catalog, branch = self._store.catalog, project.branch
        team = choices.made_by(catalog.repo, catalog.head_of(branch)), catalog.team.heads(branch)
        return digest(self._hash_with(branch, catalog.memories_hash), project.name, repr(chats), repr(team))

    def _hash_with(self, branch: str, version_of: Callable[[str], str | None]) -> str:
        branches = (self._projects.current(branch).branch, layout.GLOBAL)
        versions = [(version_of(each), len(self._store.catalog.expired(each))) for each in branches]
        lines = render.health_line(self._home), channels.rules_line(str(self._home.path))
        return digest(repr(versions), repr(self._store.config), *lines)

    def _hash_code(self, branch: str, top: str) -> str:
        project = Project(branch, "", checkout=Checkout(Path(top), Path(top)))
        return Judge(self._store.catalog, project).signature()

    def _is_current(self, folder: Path, entry: dict[str, Any], identity: str) -> bool:
        is_written = entry["written"] == self._hash_inputs(entry["branch"])
        return is_written and self._is_same_checkout(folder, entry, identity)

    def _only_chats_have_changed(
        self, folder: Path, project: Project, entry: dict[str, Any], identity: str
    ) -> bool:
        """Whether the heads have moved by nothing that the rules show.

        A visit with no new commit, as at a chat's start, is not that: it renders all again, and so binds new files.
        """
        if not project.checkout or "shown" not in entry or entry["branch"] != project.branch:
            return False
        if entry["written"] in ("", self._hash_inputs(project.branch)):
            return False
        if not self._is_same_checkout(folder, entry, identity):
            return False
        store = self._store
        chats = render.from_chats(store.catalog, project.branch, store.config, project.checkout.branch())
        return bool(entry["shown"] == self._hash_shown(project, chats))

    def _is_same_checkout(self, folder: Path, entry: dict[str, Any], identity: str) -> bool:
        """Whether the checkout, and what was saved for it, are as the entry describes them."""
        if entry.get("fingerprint") != identity:
            return False
        if entry.get("position") != position(str(folder)) or has_expired(entry.get("until", "")):
            return False
        if entry.get("code") != self._hash_code(entry["branch"], entry.get("top", "")):
            return False
        return bool(entry["off"]) or (
            Listing(entry["top"]).stamp() == entry.get("team_stamps", ["", ""])[1]
            and self._copy(entry["copy"]).exists()
            and Table(str(self._home.path), str(folder)).stamp == entry.get("table")
            and not packaging_has_changed(folder)
        )

    def _write(self, folder: Path, project: Project, kept: dict[str, Any] | None = None) -> dict[str, Any]:
        """Writes the rules file and returns its entry. The prompt hook gets its copy even if the file is refused.

        Given the entry whose rules are to be `kept`, it renders nothing.
        """
        entry: dict[str, Any] = {"branch": project.branch, "off": self._projects.privacy(project) == "off"}
        store = self._store
        try:
            if entry["off"]:
                remove_rules(folder)
            else:
                if kept:
                    entry = kept | {"heads": {name: store.repo.head(name) for name in kept["heads"]}}
                else:
                    entry |= self._render(folder, project)
                moments.save_errors(self._home, str(folder), store.catalog, project)
                if str(folder) in self._open_in_cursor or is_wanted(folder):
                    text, loaded = self._copy(entry["copy"]).read_bytes().decode(), entry["loaded"]
                    write_rules(folder, _as_file(self._home, text, loaded[DEFAULT.name].split()))
        except GitmemError as refusal:
            health.report(self._home, f"rules {folder}", refusal)
            return entry | {"written": ""}
        health.clear(self._home, f"rules {folder}")
        return entry | {"written": self._hash_inputs(project.branch)}

    def _render(self, folder: Path, project: Project) -> dict[str, Any]:
        """Saves a copy of the rules and the table, and returns the entry's fields for them."""
        store = self._store
        rendered = render.render(store.catalog, project, store.config, render.health_line(store.home))
        entry = describe(store.catalog, project, rendered) | {"copy": digest(rendered.text)}
        self._home.cache.mkdir(0o700, exist_ok=True)
        write_if_changed(self._copy(entry["copy"]), rendered.text)
        entry["table"] = moments.save(self._home, str(folder), project, rendered)
        return entry | {"shown": self._hash_shown(project, rendered.chats)}

    def _save(self, entries: dict[str, Any]) -> None:
        """Saves the entries and deletes unused copies of the rules, and unused tables.

        A copy's name is a hash of its text, so an entry's lists of ids always describe the copy that it names.
        """
        state.WORKSPACES.write(self._home, entries)
        needed = {self._copy(entry["copy"]) for entry in entries.values() if "copy" in entry}
        folders = [folder for folder, entry in entries.items() if not entry.get("off")]
        needed |= {
            Path(file(str(self._home.path), at)) for at in folders for file in (table_file, errors_file)
        }
        tables = Path(table_file(str(self._home.path), "any")).parent
        for copy in (*self._copy("any").parent.glob("*"), *tables.glob("[!.]*")):
            if copy not in needed:
                with suppress(OSError):  # Windows refuses while a hook reads it
                    copy.unlink()

    def _copy(self, name: str) -> Path:
        return Path(rules_copy(str(self._home.path), name))
