"""The one judgement of what is wrong, which `status`, `doctor` and the viewer share.

Its checks only read a few files. `doctor` adds slow ones, which run programs and reach the network.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from gitmem import config, health
from gitmem.app.core import Core
from gitmem.background import START_ERRORS
from gitmem.capture import spool
from gitmem.doctor import registration
from gitmem.doctor.findings import CannotCheck, Check, Finding, Patient, problem
from gitmem.editors import registry
from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.project.remote_url import without_credentials
from gitmem.store.purges import PurgeProgress, refusal
from gitmem.store.repo import SUSPECT
from gitmem.text import count, shorten

# The check under which doctor shows a recorded failure, by its area. The rest are under "worker".
_CHECK_OF_AREA = {"capture": "spool", "sync": "remote", "rules": "rules", "index": "index"}


def problems(core: Core, project: Project | None) -> list[str]:
    """Each problem in a sentence or two, with the next step."""
    patient = Patient.of(core, project)
    names = dict.fromkeys([*_CHECK_OF_AREA.values(), "worker", *_QUICK])
    told = (
        found.message if "`gitmem " in found.message else f"{found.message} {found.advice}".strip()
        for name in names
        for found in judge(patient, name)
    )
    return list(dict.fromkeys(told))


def judge(patient: Patient, name: str) -> list[Finding]:
    """The problems that belong under one of doctor's checks."""
    found = list(_recorded(patient, name))
    try:
        found.extend(_QUICK[name](patient) if name in _QUICK else ())
    except CannotCheck:
        pass
    except (GitmemError, OSError) as error:
        found.append(problem(health.explained(error)))
    return found


def _recorded(patient: Patient, name: str) -> Iterator[Finding]:
    for failure in health.problems(patient.home):
        if _CHECK_OF_AREA.get(failure.area.partition(" ")[0], "worker") != name:
            continue
        # The slow checks have the fixes for their own areas. Only a purge ends a warning about a secret.
        if name != "worker" or failure.area.startswith("secret"):
            yield problem(failure.message)
        else:
            advice = "Run `gitmem doctor --fix` once you have read this." if failure.is_over else ""
            yield problem(failure.message, advice, partial(_try_again, patient, failure.area))


def _try_again(patient: Patient, area: str) -> None:
    """What cannot be tried from here is recorded anew if it fails again."""
    home = patient.home
    if area == "upkeep":
        from gitmem.app import upkeep
        from gitmem.store import packing

        with home.lock("pack"):
            packing.remove_leftovers(home.repository)
            upkeep.keep_up(patient.core)
    elif area == "worker":
        patient.core.refresh()
    elif area == "purge":
        patient.core.finish_purge()
    elif area == "hook":
        for marker in home.state.glob("hook-failed.*"):
            marker.unlink(missing_ok=True)
    health.clear(home, area)


def _settings(patient: Patient) -> list[Finding]:
    config.load(patient.home)
    return []


def _repository(patient: Patient) -> Iterator[Finding]:
    if (patient.home.repository / SUSPECT).exists():
        yield problem(f"{patient.home.repository} is damaged.", "Run `gitmem doctor --fix`.")


def _events(patient: Patient) -> Iterator[Finding]:
    """A long turn's events are old too, so only a boundary that no worker has taken is a problem."""
    home, waiting = patient.home, spool.waiting(patient.home)
    printed = b""
    with suppress(FileNotFoundError):
        printed = (home.state / START_ERRORS).read_bytes()
    errors = [line for line in printed.decode(errors="replace").splitlines() if "error" in line.lower()]
    if errors:
        told = (
            f"The worker that the hooks start cannot load, so chats are not saved: {shorten(errors[-1], 200)}"
        )
        yield problem(f"{told.rstrip('.')}.", fix=partial(_use_this_gitmem, patient))
    elif not patient.recorded("capture") and any(
        event.event in spool.BOUNDARIES and spool.is_abandoned(event) for event in waiting
    ):
        told = f"{count(len(waiting), 'event')} waiting, and no worker has taken them."
        yield problem(told, fix=partial(drain, patient))


def _use_this_gitmem(patient: Patient) -> None:
    """This one loads. If the hooks still fail after that, the next worker records it again."""
    for editor in registry.present():
        for scope in registration.registered(patient, editor):
            editor.installer.install(patient.home.path, scope)
    drain(patient)
    (patient.home.state / START_ERRORS).write_bytes(b"")


def drain(patient: Patient) -> None:
    with patient.core.changing():
        failures = patient.core.drain().failures
    if failures:
        raise GitmemError(failures[0])


def _purge_again(patient: Patient, url: str) -> None:
    from gitmem.sync.purge.side_refs import SideRefs

    SideRefs(patient.core.store, url).erase()
    patient.core.finish_purge()
    patient.core.refresh()


def _remotes(patient: Patient) -> Iterator[Finding]:
    projects, project = patient.core.projects, patient.project
    for url in projects.store.config.remotes:
        if left := PurgeProgress.load(patient.home).refused.get(digest(url)):
            yield Finding(
                "problem", refusal(without_credentials(url), left), fix=partial(_purge_again, patient, url)
            )
    if project and projects.store.config.remotes and projects.privacy(project) == "synced":
        from gitmem.sync.remotes import routing_for

        routing = routing_for(projects)
        if not routing.remote_of(project) and routing.is_apart(project):
            yield problem(
                f"{project.name} has a remote of its own, which this machine does not know, so it is not pushed.",
                "Run `gitmem projects remote URL` here.",
            )


def skipped_files(patient: Patient, branches: list[str] | None = None) -> Iterator[Finding]:
    for branch in branches or lookup.branches_of(patient.project):
        for path, fault in patient.core.store.catalog.faults(branch):
            yield problem(
                f"{path} on {branch} is skipped: {fault}.",
                "Mend or delete it in a clone of your memory, push, and run `gitmem sync`.",
            )


def _model(patient: Patient) -> Iterator[Finding]:
    settings = patient.core.store.config
    if settings.ai_enabled:
        from gitmem.llm.report import report

        if (standing := report(patient.home, settings, "synced")) and standing.problem:
            yield problem(standing.problem)


_QUICK: dict[str, Check] = {
    "config": _settings,
    "store": _repository,
    "interpreter": registration.cursor_interpreter,
    "hooks": registration.cursor_hooks,
    "editors": registration.other_hooks,
    "spool": _events,
    "remote": _remotes,
    "files": skipped_files,
    "model": _model,
}
