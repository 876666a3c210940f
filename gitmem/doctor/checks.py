"""The table of checks, and the two ways to run it. To add a check, write a function and add a row to CHECKS.

`gitmem doctor` runs all of it through `examine`. `status` and the viewer run only the quick part, through
`problems`, so all three name the same problems.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gitmem import health, state
from gitmem.app.core import App
from gitmem.doctor import channel_checks
from gitmem.doctor import editor_checks as editors
from gitmem.doctor import line_checks as lines
from gitmem.doctor import memory_checks as memory
from gitmem.doctor import outside_checks as outside
from gitmem.doctor import rival_checks as rivals
from gitmem.doctor import store_checks as store
from gitmem.doctor.findings import CannotCheck, Installation, Result, ok, problem
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.projects import Project
from gitmem.project.remote_url import without_credentials
from gitmem.text import one_line, printable, shorten

Probe = Callable[[Installation], Iterable[Result]]


class Check(NamedTuple):
    """One line of `gitmem doctor`."""

    name: str
    full: Probe  # may run programs and reach the network
    quick: Probe = lambda _: ()  # only reads files, and imports little
    areas: tuple[str, ...] = ()  # whose background failures, as `health` records them, are shown here
    full_needs_quick: bool = False  # the full probe is pointless while a problem is known


# In this order, so that each fix finds what it needs already repaired.
CHECKS = [
    Check("git", outside.git),
    Check("config", store.settings, quick=store.settings, full_needs_quick=True),
    Check("store", store.repository, quick=store.suspected_damage),
    Check("state", store.state_files),
    Check("index", memory.index, areas=("index",)),
    Check("embeddings", memory.embeddings),
    Check("interpreter", editors.try_interpreter, quick=editors.read_interpreter),
    Check("hooks", editors.try_hooks, quick=editors.read_hooks, full_needs_quick=True),
    Check("mcp", editors.try_server),
    Check("editors", editors.compare_other_editors, quick=editors.read_other_hooks, full_needs_quick=True),
    Check("other tools", rivals.other_tools),
    Check("spool", store.spool, quick=store.stalled_events, areas=("capture",)),
    Check("remote", outside.remotes, quick=outside.unsent_changes, areas=("sync",)),
    Check("rules", memory.rules_files, areas=("rules",), full_needs_quick=True),
    Check("channels", channel_checks.last_result),
    Check("lines", lines.closing_lines),
    Check("files", memory.skipped_files, quick=memory.skipped_here),
    Check("ignore", memory.ignore_files),
    Check("model", outside.model, quick=outside.model_failure),
    Check("worker", lambda _: [ok("Nothing else has failed in the background.")]),  # shows every other area
]
_CHECK_OF_AREA = {area: check.name for check in CHECKS for area in check.areas}


def problems(app: App, project: Project | None) -> list[str]:
    """What the quick probes find: each problem in a sentence or two, with the next step."""
    here = Installation.of(app, project)
    sentences = (
        found.message if "`gitmem " in found.message else f"{found.message} {found.advice}".strip()
        for check in sorted(CHECKS, key=lambda check: not check.areas and check.name != "worker")
        # The worker retries the failures of a check's own areas by itself, so no fix is offered for them.
        for found in _quick_problems(check, here, with_fixes=not check.areas)
    )
    return list(dict.fromkeys(sentences))


def examine(home: Home, named: str | None, fix: bool) -> Iterator[tuple[str, Result]]:
    """Each check's name with each of its results. A problem is fixed only if a second run no longer finds it."""
    for check in CHECKS:
        found = _run(check, Installation(home, named))
        if fix and (fixable := [each for each in found if each.fix]):
            failures = [failure for each in fixable for failure in _apply_fix(each)]
            found = _run(check, Installation(home, named))
            left = {each.message for each in found}
            fixed = [Result("fixed", f.message) for f in fixable if f.message not in left and not failures]
            found = [*fixed, *found, *(failure for failure in failures if failure.message not in left)]
        yield from ((check.name, replace(each, message=_safe_to_share(each.message))) for each in found)


def _run(check: Check, here: Installation) -> list[Result]:
    known = _quick_problems(check, here)
    if not known:
        return _guarded(check.full, here)
    full = [] if check.full_needs_quick else _guarded(check.full, here)
    more = [each for each in full if each.state == "problem"]
    # Where both probes find a problem, the full one has the fix.
    return [each for each in known if not any(each.message in other.message for other in more)] + more


def _quick_problems(check: Check, here: Installation, with_fixes: bool = True) -> list[Result]:
    found = _guarded(partial(_recorded, check, with_fixes), here) + _guarded(check.quick, here)
    return [each for each in found if each.state == "problem"]


def _recorded(check: Check, with_fixes: bool, here: Installation) -> Iterator[Result]:
    """The background failures that belong under this check."""
    for failure in health.problems(here.home):
        area, _, subject = failure.area.partition(" ")
        if _CHECK_OF_AREA.get(area, "worker") != check.name:
            continue
        if area.startswith("secret") or not with_fixes:  # only a purge ends a warning about a secret
            yield problem(failure.message)
        else:
            advice = "Run `gitmem doctor --fix` once you have read this." if failure.is_over else ""
            yield problem(failure.message, advice, partial(_try_again, here, area, subject))


def _try_again(here: Installation, area: str, subject: str) -> None:
    """Repeats the work that failed in the background. What cannot be repeated here is dismissed until it recurs."""
    home = here.home
    match area:
        case "capture":
            store.drain(here)
        case "sync":
            here.app.sync()
        case "rules":
            memory.rewrite_rules(here, Path(subject))
        case "index":
            memory.rebuild_indexes(here)
        case "upkeep":
            store.run_upkeep(here)
        case "worker":
            here.app.refresh()
        case "purge":
            here.app.finish_purge()
        case "hook":
            for marker in state.HOOK_FAILED.existing(home):
                marker.remove(home)
    if area not in _CHECK_OF_AREA:  # those clear their own record when they succeed
        health.clear(home, f"{area} {subject}".strip())


def _guarded(probe: Probe, here: Installation) -> list[Result]:
    """The probe's results. Whatever it raises becomes one more, so that the other checks still run."""
    found: list[Result] = []
    try:
        found.extend(probe(here))
    except CannotCheck as reason:
        found.append(Result("skipped", str(reason)))
    except Exception as error:
        found.append(_failure(error))
    return found


def _apply_fix(finding: Result) -> list[Result]:
    try:
        if finding.fix:
            finding.fix()
    except Exception as error:
        return [_failure(error)]
    return []


def _failure(error: Exception) -> Result:
    if isinstance(error, GitmemError | OSError | CannotCheck):
        return problem(health.explained(error))
    return problem(
        f"It failed with {type(error).__name__}: {error}.",
        "Repair the other problems first. If this one stays, it is a bug in gitmem: please report it.",
    )


def _safe_to_share(message: str) -> str:
    """People paste this output into bug reports."""
    from gitmem.redact import redact

    return shorten(one_line(redact(without_credentials(printable(message)))), 800)
