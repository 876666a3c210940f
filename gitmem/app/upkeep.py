"""The worker's housekeeping, each part of which is done only when there is enough of it to be worth the time."""

import time
from contextlib import suppress

from gitmem import state
from gitmem.app.core import App
from gitmem.home import Home
from gitmem.recall import given
from gitmem.store import packing

SECONDS_BETWEEN_SWEEPS = 86_400
WORTH_EMBEDDING = 300  # items; a search embeds fewer than this faster than a worker loads the model


def keep_up(app: App) -> None:
    """Remove leftovers, pack the repository and embed new items. The caller holds the lock `pack`."""
    _sweep(app.home)
    if packing.is_due(app.home.repository):
        packing.pack(app.home.repository)
    for branch in app.workspaces.branches():
        if is_worth_embedding(app, branch):
            from gitmem.search.vectors import embed_missing

            embed_missing(app.indexes.of(branch))


def is_worth_embedding(app: App, branch: str) -> bool:
    return bool(
        app.indexes.of(branch).use(lambda db: db.execute(_UNEMBEDDED).fetchone()[0]) >= WORTH_EMBEDDING
    )


_UNEMBEDDED = "SELECT count(*) FROM items WHERE number > (SELECT coalesce(max(number), 0) FROM vectors)"


def _sweep(home: Home) -> None:
    """Remove the temporary files that killed processes left behind, at most once a day."""
    if abs(time.time() - state.SWEPT.modified(home)) < SECONDS_BETWEEN_SWEEPS:
        return
    packing.remove_leftovers(home.repository)
    hook_failures = [marker.path(home) for marker in state.HOOK_FAILED.existing(home)]
    for file in [*home.state.rglob(".*.tmp"), *hook_failures]:
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > SECONDS_BETWEEN_SWEEPS:
                file.unlink()
    given.prune(str(home.path))
    state.SWEPT.touch(home)
