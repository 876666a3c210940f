"""Renaming a project, and declaring two to be one. The caller holds the store's lock."""

from dataclasses import replace

from gitmem.errors import GitmemError
from gitmem.project import aliases
from gitmem.project.projects import Project, Projects
from gitmem.redact import redact
from gitmem.store import layout
from gitmem.store.branch_files import ProjectFile, read_project
from gitmem.text import one_line, printable

MAX_NAME = 80


def rename(projects: Projects, project: Project, name: str) -> Project:
    """Give a project a new name. Its branch keeps the old one, so that no machine loses track of it."""
    name = one_line(redact(printable(name)))
    if not 0 < len(name) <= MAX_NAME or name == layout.UNFILED:
        raise GitmemError(f"A project's name has 1 to {MAX_NAME} characters, and is not {layout.UNFILED}.")
    repo = projects.store.repo
    stored = read_project(repo, repo.head(project.branch)) or ProjectFile(name, project.aliases)
    draft = project.draft(projects.store)
    draft.put_file(layout.PROJECT_FILE, replace(stored, name=name).render())
    draft.commit(f"Rename {project.name} to {name}", "link")
    return projects.current(project.branch)


def link(projects: Projects, project: Project, other: Project) -> Project:
    """Join two projects, so that from now on they share one memory under the name of `other`."""
    if layout.UNFILED in (project.branch, other.branch):
        raise GitmemError("Chats with no folder cannot be linked. Use `gitmem import PATH --project NAME`.")
    if project.branch == other.branch:
        raise GitmemError(f"Both are {project.name} already. `gitmem projects` lists the others.")
    shared = {*project.aliases, *other.aliases}
    identities = aliases.identities(project.aliases) | aliases.identities(other.aliases)
    for each in (project, other):  # one may still have the URL that the other has left
        projects.drop_aliases(each, lambda alias: bool(aliases.former([alias]) & identities))
    shared = {alias for alias in shared if not aliases.former([alias]) & identities}
    both = replace(other, aliases=sorted({*shared, *map(aliases.linked, identities)}))
    both.draft(projects.store).commit(f"Link {project.name} to {other.name}", "link", even_if_empty=True)
    projects.join()
    return rename(projects, projects.current(other.branch), other.name)
