"""Giving search hits the status that their memories have in one checkout."""

from dataclasses import replace

from gitmem.code.judge import Judge
from gitmem.index.query import Hit
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.catalog import Catalog


def mark_hits(catalog: Catalog, project: Project | None, hits: list[Hit]) -> list[Hit]:
    """The same hits, with `elsewhere` or `stale` as the status of a memory whose code is not checked out."""
    stored = {hit.id: hit.status for hit in hits if _is_in(project, hit) and hit.position < 0}
    if not project or not stored:
        return hits
    changed = Judge(catalog, project).changed_statuses(stored)
    return [
        replace(hit, status=changed[hit.id], successor="")
        if _is_in(project, hit) and hit.id in changed
        else hit
        for hit in hits
    ]


def _is_in(project: Project | None, hit: Hit) -> bool:
    return project is not None and hit.branch in (project.branch, layout.TEAM)
