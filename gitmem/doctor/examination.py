"""Running the checks, and their fixes. To add a check, write a function and name it in CHECKS."""

from collections.abc import Iterator
from dataclasses import replace

from gitmem import health
from gitmem.doctor import (
    cursor_checks,
    editor_checks,
    judgement,
    memory_checks,
    outside_checks,
    rival_checks,
    store_checks,
)
from gitmem.doctor.findings import CannotCheck, Check, Finding, Patient, problem
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.remote_url import without_credentials
from gitmem.redact import redact
from gitmem.text import one_line, printable, shorten

# In this order, so that each fix finds what it needs already mended.
CHECKS: list[tuple[str, Check]] = [
    ("git", outside_checks.git),
    ("config", store_checks.settings),
    ("store", store_checks.repository),
    ("state", store_checks.state),
    ("index", memory_checks.index),
    ("interpreter", cursor_checks.interpreter),
    ("hooks", cursor_checks.hooks),
    ("mcp", cursor_checks.server),
    ("editors", editor_checks.others),
    ("other tools", rival_checks.other_tools),
    ("spool", store_checks.spool),
    ("remote", outside_checks.remotes),
    ("rules", memory_checks.rules_files),
    ("files", memory_checks.skipped_files),
    ("ignore", memory_checks.ignore_files),
    ("model", outside_checks.model),
    ("worker", store_checks.background),
]


def examine(home: Home, named: str | None, fix: bool) -> Iterator[tuple[str, Finding]]:
    """A problem counts as fixed only when its check, run again, no longer finds it."""
    for name, check in CHECKS:
        found = _run(name, check, Patient(home, named))
        if fix and (fixable := [finding for finding in found if finding.fix]):
            failures = [failure for finding in fixable for failure in _apply(finding)]
            found = _run(name, check, Patient(home, named))
            left = {finding.message for finding in found}
            fixed = [Finding("fixed", f.message) for f in fixable if f.message not in left and not failures]
            found = [*fixed, *found, *(failure for failure in failures if failure.message not in left)]
        yield from ((name, replace(finding, message=_fit_to_share(finding.message))) for finding in found)


def _run(name: str, check: Check, patient: Patient) -> list[Finding]:
    """What the slow check finds, and each problem of the shared judgement that it has not already told."""
    found = _guarded(check, patient)
    shared = _guarded(lambda _: judgement.judge(patient, name), patient)
    if not shared:
        return found
    found = [finding for finding in found if finding.state == "problem"]
    return [each for each in shared if not any(each.message in told.message for told in found)] + found


def _guarded(check: Check, patient: Patient) -> list[Finding]:
    found: list[Finding] = []
    try:
        found.extend(check(patient))
    except CannotCheck as reason:
        found.append(Finding("skipped", str(reason)))
    except Exception as error:
        found.append(_failure(error))
    return found


def _apply(finding: Finding) -> list[Finding]:
    try:
        if finding.fix:
            finding.fix()
    except Exception as error:
        return [_failure(error)]
    return []


def _failure(error: Exception) -> Finding:
    if isinstance(error, GitmemError | OSError | CannotCheck):
        return problem(health.explained(error))
    return problem(
        f"It failed with {type(error).__name__}: {error}.",
        "Mend the other problems first. If this one stays, it is a bug in gitmem: please report it.",
    )


def _fit_to_share(message: str) -> str:
    return shorten(one_line(redact(without_credentials(printable(message)))), 800)
