"""Predicts Docker and Podman, which copy from the build context and heed only their own ignore files."""

import json
import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gitmem.editors.packaging.candidate import (
    COMPOSE_FILE,
    DOCKERFILE,
    Candidate,
    Exposure,
    globs,
    read,
    table,
)

# A Dockerfile beside one of these is built from its own folder, unless it names a file of the root.
_PROJECT_FILES = (
    *(".dockerignore", "package.json", "pyproject.toml", "requirements.txt", "go.mod", "Cargo.toml"),
    *("pom.xml", "build.gradle", "Gemfile", "composer.json"),
)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]*)|[^}]*)\}|(\w+))")


@dataclass(frozen=True)
class _Build:
    """One build of an image, with what it copies."""

    context: Path
    dockerfile: Path
    sources: list[str]  # globs, relative to the context


def exposures(candidate: Candidate, files: list[Path]) -> Iterator[Exposure]:
    """Checks each build that these Dockerfiles and Compose files describe."""
    root = candidate.root
    builds = [each for file in files if COMPOSE_FILE.fullmatch(file.name) for each in _composed(file, root)]
    composed = {build.dockerfile for build in builds}
    for file in files:
        if DOCKERFILE.fullmatch(file.name):
            sources = _sources(read(file))
            if file.parent == root or (file not in composed and _is_built_from(root, file, sources)):
                builds.append(_Build(root, file, sources))
    for build in builds:
        if not candidate.file.is_relative_to(build.context):
            continue
        seen = Candidate(build.context, candidate.workspace, candidate.relative)
        for ignore_file in _ignore_files(build) if any(map(seen.is_under, build.sources)) else ():
            if not _is_ignored(seen, ignore_file):
                yield Exposure("docker", f"add the line `**/{seen.file.name}` to the end of {ignore_file}")


def _is_built_from(root: Path, dockerfile: Path, sources: list[str]) -> bool:
    """Whether a Dockerfile in a subfolder may be given the root as its context, with `-f`."""
    folder = dockerfile.parent
    named = [source for source in sources if source != "." and not re.search(r"[*?\[]", source)]
    local = [source for source in named if os.path.exists(folder / source)]
    if any(source not in local and os.path.exists(root / source) for source in named):
        return True
    only_local = any(not os.path.exists(root / source) for source in local)
    return not (only_local or any(os.path.isfile(folder / name) for name in _PROJECT_FILES))


def _composed(file: Path, root: Path) -> Iterator[_Build]:
    """Yields the builds that a Compose file describes."""
    import yaml

    try:
        services = table(yaml.load(read(file), Loader=yaml.BaseLoader), "services")  # it accepts `!reset`
    except (yaml.YAMLError, RecursionError):
        return  # its Dockerfiles are then judged by their place
    for service in services.values():
        given = _merged(service).get("build")
        if not isinstance(given, str | dict):
            continue
        build = {"context": given} if isinstance(given, str) else _merged(given)
        context = _place(file.parent, build.get("context", "."), root)
        dockerfile = _place(context, build.get("dockerfile", "Dockerfile"), context / "Dockerfile")
        inline = build.get("dockerfile_inline")
        text = inline if isinstance(inline, str) else read(dockerfile)
        yield _Build(context, dockerfile, _sources(text))
        others = build.get("additional_contexts")
        pairs = (
            others.items()
            if isinstance(others, dict)
            else (pair.partition("=")[::2] for pair in globs(others))
        )
        for name, path in pairs:
            yield _Build(_place(file.parent, path, root), dockerfile, _sources(text, name))


def _merged(settings: object, depth: int = 3) -> dict[str, object]:
    """Returns a YAML mapping together with those that its `<<` key brings in."""
    if not isinstance(settings, dict) or not depth:
        return {}
    bases = settings.get("<<", [])
    merged = dict(settings)
    for base in bases[:10] if isinstance(bases, list) else [bases]:
        merged = _merged(base, depth - 1) | merged
    return merged


def _place(folder: Path, given: object, in_doubt: Path) -> Path:
    path = _expanded(given, {}) if isinstance(given, str) else "*"
    return in_doubt if "*" in path else Path(os.path.normpath(folder / path))


def _sources(text: str, context_name: str = "") -> list[str]:
    """Returns what COPY and ADD take from the build's own context, or from the named one."""
    escape = "`" if re.search(r"(?im)^\W{0,3}#\s*escape\s*=\s*`", text) else "\\"
    lines = (line.strip() for line in text.removeprefix("\ufeff").splitlines())
    joined = "\n".join(line for line in lines if line and line[0] != "#").replace(f"{escape}\n", " ")
    sources: list[str] = []
    values: dict[str, str] = {}
    for verb, rest in re.findall(r"(?im)^(COPY|ADD|ARG|ENV)[ \t]+(.*)", joined):
        if verb.upper() in ("ARG", "ENV"):
            values |= {name: _expanded(value, values) for name, value in re.findall(r"(\w+)=(\S+)", rest)}
            continue
        flags, arguments = re.split(r"(?<!\S)(?!--)(?=\S)|$", rest, maxsplit=1)
        if "".join(re.findall(r"--from=(\S+)", flags)) == context_name:
            paths = (_expanded(path, values) for path in _arguments(arguments)[:-1])
            # No source can leave the context: `../x` means `x`.
            sources += [_glob(posixpath.normpath(f"/{path}").lstrip("/")) or "." for path in paths]
    return sources


def _arguments(text: str) -> list[str]:
    try:
        return globs(json.loads(text)) if text.startswith("[") else text.split()
    except (ValueError, RecursionError):
        return text.split()


def _expanded(text: str, values: dict[str, str]) -> str:
    """Replaces each variable with its default, or with `**` if it has none."""
    return _VARIABLE.sub(lambda used: values.get(used[1] or used[3]) or used[2] or "**", text)[:500].strip(
        "\"'"
    )


def _glob(pattern: str) -> str:
    """Translates Docker's pattern to the form that `Candidate` reads."""
    return re.sub(r"\*\*(?=[^/*])", "**/*", pattern).replace("[^", "[!")


def _ignore_files(build: _Build) -> list[Path]:
    """Returns the ignore file of each builder. Podman prefers `.containerignore`, which Docker does not know."""
    own = Path(f"{build.dockerfile}.dockerignore")
    if os.path.isfile(own):
        return [own]
    docker, podman = build.context / ".dockerignore", build.context / ".containerignore"
    if not os.path.isfile(podman):
        return [docker]
    return [podman] if "containerfile" in build.dockerfile.name.lower() else [docker, podman]


def _is_ignored(candidate: Candidate, ignore_file: Path) -> bool:
    """Applies an ignore file. Unlike in git, patterns start at the root, and `!` works inside an ignored folder."""
    ignored = False
    for line in read(ignore_file).removeprefix("\ufeff").splitlines():
        restores = line.strip().startswith("!")
        pattern = posixpath.normpath(line.strip().removeprefix("!").strip()).lstrip("/")
        # A backslash separates folders only on Windows, so it is trusted to bring back but not to ignore.
        counts = not line.startswith("#") and pattern not in ("", ".") and (restores or "\\" not in pattern)
        if counts and candidate.is_under(_glob(pattern)):
            ignored = not restores
    return ignored
