"""Predicts Python's build back ends. Only hatchling takes a whole project unasked."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gitmem.editors.packaging.candidate import Candidate, Exposure, globs, lines, read, table, verdict

# Settings under [tool] that take a file whatever git ignores.
_INCLUDES = {
    "flit.sdist": ["include"],
    "maturin": ["include"],
    "pdm.build": ["includes", "source-includes"],
    "poetry": ["include"],
    "scikit-build.sdist": ["include"],
    "uv.build-backend": ["source-include"],
}


def exposures(candidate: Candidate) -> Iterator[Exposure]:
    yield from _manifest(candidate)
    project_file = candidate.root / "pyproject.toml"
    if not os.path.isfile(project_file):
        return
    project = _toml(project_file)
    system = table(project, "build-system")
    backend = str(system.get("build-backend", ""))
    # A back end of the project's own may wrap hatchling, and a file that is being edited may not parse.
    if "hatchling" in (str(system) if project else read(project_file)) or (
        not backend and table(project, "tool.hatch.build")
    ):
        yield from _hatchling(candidate, project)
    elif backend and not backend.startswith("setuptools") and _is_among_sources(candidate, project):
        yield Exposure(
            backend.partition(".")[0], f"open {candidate.root} in the editor, not a folder inside it"
        )
    for name, settings in _INCLUDES.items():
        for setting in settings:
            for glob in filter(candidate.is_under, globs(table(project, f"tool.{name}").get(setting))):
                yield _narrowing(name.partition(".")[0], glob, setting, project_file)


def _toml(file: Path) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(read(file).removeprefix("\ufeff"))
    except (ValueError, RecursionError):
        return {}


def _narrowing(packer: str, glob: str, setting: str, file: Path) -> Exposure:
    return Exposure(packer, f"narrow `{glob}` under `{setting}` in {file}")


def _is_among_sources(candidate: Candidate, project: dict[str, Any]) -> bool:
    """Whether the file is in a folder that is packed whole, with no regard for ignore files."""
    top = candidate.path.partition("/")[0]
    package = str(table(project, "project").get("name", "")).partition(".")[0].replace("-", "_").lower()
    return top.lower() in ("src", "tests", package) or os.path.isfile(candidate.root / top / "__init__.py")


def _manifest(candidate: Candidate) -> Iterator[Exposure]:
    """Checks setuptools, which follows MANIFEST.in and also keeps whatever its last build listed."""
    manifest = candidate.root / "MANIFEST.in"
    earlier = (
        listing for at in ("", "src") for listing in (candidate.root / at).glob("*.egg-info/SOURCES.txt")
    )
    is_project = any(os.path.isfile(candidate.root / name) for name in ("pyproject.toml", "setup.py"))
    taken = is_project and any(candidate.path in lines(listing) for listing in earlier)
    commands = re.sub(r"\\\r?\n", " ", re.sub(r"#.*", "", read(manifest).removeprefix("\ufeff")))
    for command, *words in filter(None, map(str.split, commands.splitlines())):
        if command in ("graft", "prune"):
            words = [f"{words[0]}/**"] if len(words) == 1 else []
        elif command.startswith("global-"):
            words = [f"**/{glob}" for glob in words]
        elif command.startswith("recursive-"):
            words = [f"{words[0]}/**/{glob}" for glob in words[1:]]
        if command.endswith(("include", "graft")):
            taken = taken or any(map(candidate.is_matched_by, words))
        elif command in ("prune", "exclude", "global-exclude", "recursive-exclude"):
            # Other spellings of the root may not be understood there.
            plain = (glob for glob in words if not glob.startswith(("./", "/")))
            taken = taken and not any(map(candidate.is_matched_by, plain))
    if taken:
        yield Exposure("setuptools", f"add the line `global-exclude {candidate.file.name}` to {manifest}")


def _hatchling(candidate: Candidate, project: dict[str, Any]) -> Iterator[Exposure]:
    """Checks both of hatchling's targets, and words the remedy that would work with these settings."""
    own = _toml(candidate.root / "hatch.toml")
    has_own = "build" in own
    build = table(own, "build") if has_own else table(project, "tool.hatch.build")
    settings_file = candidate.root / ("hatch.toml" if has_own else "pyproject.toml")
    gitignore = _only_gitignore(candidate.root)
    ignored = lines(gitignore)
    line = candidate.relative if gitignore.parent == candidate.workspace else f"**/{candidate.relative}"
    for target in ("sdist", "wheel"):
        particular = table(build, f"targets.{target}")
        settings = build | particular
        forced = [
            *(
                ("force-include", glob)
                for glob in globs(settings.get("force-include"))
                if candidate.is_under(glob)
            ),
            *(
                ("only-include", glob)
                for glob in globs(settings.get("only-include"))
                if glob == candidate.path
            ),
            *(
                ("artifacts", glob)
                for glob in globs(settings.get("artifacts"))
                if verdict([glob], candidate.path)
            ),
        ]
        if forced:
            yield _narrowing("hatchling", forced[0][1], forced[0][0], settings_file)
        if not _is_selected(candidate, settings, target == "sdist" or _is_among_sources(candidate, project)):
            continue
        # It drops the whole .gitignore when that matches the project's own absolute path.
        reads_gitignore = not settings.get("ignore-vcs") and not verdict(ignored, str(candidate.root))
        excluded = globs(settings.get("exclude"))
        if verdict([*(ignored if reads_gitignore else []), *excluded], candidate.path):
            continue
        if reads_gitignore and verdict([line, *excluded], candidate.path):
            yield Exposure("hatchling", f"add the line `{line}` to {gitignore}")
        else:
            section = ("build" if has_own else "tool.hatch.build") + (
                f".targets.{target}" if "exclude" in particular else ""
            )
            yield Exposure(
                "hatchling", f'add "{candidate.file.name}" to `exclude` under [{section}] in {settings_file}'
            )


def _is_selected(candidate: Candidate, settings: dict[str, Any], by_default: bool) -> bool:
    if only := globs(settings.get("only-include")) or globs(settings.get("packages")):
        return any(map(candidate.is_under, only))
    if included := globs(settings.get("include")):
        return bool(verdict(included, candidate.path))
    return by_default


def _only_gitignore(root: Path) -> Path:
    """Finds the one .gitignore that hatchling reads, as if it were the root's: the nearest at or above it."""
    for folder in (root, *root.parents):
        if os.path.isfile(folder / ".gitignore"):
            return folder / ".gitignore"
        if os.path.exists(folder / ".git"):
            break
    return root / ".gitignore"
