"""Reads the libraries that a checkout's manifests name. Nothing in them is run, and no other file is followed."""

import configparser
import json
import os
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from gitmem.git import ask
from gitmem.text import decode

MOST_MANIFESTS, LARGEST_MANIFEST, MOST_FOLDERS = 200, 1 << 20, 2000
_OTHERS_CODE = {"node_modules", "vendor", "third_party", "site-packages", "fixtures", "testdata", "venv"}
# What builds the docs or runs an example is not something that the project depends on.
_SIDE_WORK = re.compile(
    r"(?i)(?:^|/|requirements[_.-])(?:docs?|documentation|examples?|samples?|benchmarks?|rtd)(?:$|/|\.txt|\.in|[_-]req)"
)
_NAME = re.compile(r"@?[A-Za-z0-9][\w./-]{0,150}")
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~;#]|@\s|@\w+[+:])")
_GRADLE = re.compile(
    r"^[ \t]*\w*(?:[iI]mplementation|[aA]pi|[cC]ompile(?:Only)?|[rR]untimeOnly|Processor|kapt|ksp)\b"
    r"[^\n'\"]{0,40}(?:['\"][\w.-]+:|['\"][\w.-]+['\"], *name *[:=] *['\"])([\w.-]+)",
    re.MULTILINE,
)


def read(top: Path) -> tuple[dict[str, list[str]], list[str]]:
    """Return the libraries of each manifest, and a sentence about each manifest that could not be read."""
    paths = sorted(filter(_reader, set(_listed(top))), key=lambda path: (path.count("/"), path))
    libraries, problems = {}, []
    if len(paths) > MOST_MANIFESTS:
        problems.append(f"Of {len(paths):,} manifests, the {MOST_MANIFESTS} nearest the top were read.")
    for path in paths[:MOST_MANIFESTS]:
        file, reader = top / path, _reader(path)
        try:
            if reader and file.is_file() and file.resolve().is_relative_to(top.resolve()):
                libraries[path] = sorted(set(filter(_NAME.fullmatch, reader(_text(file)))))
        except OverflowError:
            problems.append(f"{path} was not read: it is larger than 1 MB.")
        except OSError as error:
            problems.append(f"{path} was not read: {error.strerror}.")
        except (ValueError, TypeError, AttributeError, SyntaxError, RecursionError, configparser.Error):
            problems.append(f"{path} was not read: it is not valid. Its own tool can say where.")
    return libraries, problems


def _listed(top: Path) -> Iterator[str]:
    patterns = [f":(glob,icase)**/{pattern}" for pattern in _READERS]
    listed = ask(top, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *patterns)
    if listed is not None:
        yield from listed.split("\0")
        return
    for folder, folders, files in islice(os.walk(top), MOST_FOLDERS):
        inside = Path(folder).relative_to(top)
        wanted = (name for name in folders if name not in _OTHERS_CODE and not name.startswith("."))
        folders[:] = sorted(wanted) if len(inside.parts) < 3 else []
        yield from ((inside / name).as_posix() for name in files)


def _reader(path: str) -> Callable[[str], Iterable[str]] | None:
    parts = PurePosixPath(path.lower()).parts
    if (
        not path.isprintable()
        or _OTHERS_CODE.intersection(parts)
        or ".venv" in parts
        or _SIDE_WORK.search(path)
    ):
        return None
    endings = ("/".join(parts[-1:]), "/".join(parts[-2:]))
    readers = (
        reader for pattern, reader in _READERS.items() if fnmatchcase(endings[pattern.count("/")], pattern)
    )
    return next(readers, None)


def _text(file: Path) -> str:
    with file.open("rb") as stream:
        data = stream.read(LARGEST_MANIFEST + 1)
    if len(data) > LARGEST_MANIFEST:
        raise OverflowError
    return decode(data).replace("\r\n", "\n")


def _at(data: Any, *paths: str) -> list[Any]:
    """Return the members of the lists and the keys of the tables at these dotted paths. `*` is any group."""
    members: list[Any] = []
    for path in paths:
        found = [data]
        for key in path.split("."):
            tables = [each for each in found if isinstance(each, dict)]
            found = [value for table in tables for name, value in table.items() if _is_wanted(name, key)]
        members += (member for each in found if isinstance(each, dict | list) for member in each)
    return members


def _is_wanted(name: str, key: str) -> bool:
    return name == key or (key == "*" and not _SIDE_WORK.search(name))


def _required(lines: Iterable[object]) -> list[str]:
    matches = (_REQUIREMENT.match(line) for line in lines if isinstance(line, str))
    return [match[1] for match in matches if match and not match[1].endswith((".whl", ".gz", ".zip"))]


def _requirements(text: str) -> list[str]:
    """Read a requirements file. Of a compiled one, only what the project asked for itself counts."""
    entries = re.split(r"\n(?=\S)", text)
    direct = (
        entry
        for entry in entries
        if not re.search(r"\n +# via", entry) or re.search(r"#.{0,9} -r |\.(?:toml|py|cfg)\)", entry)
    )
    return _required(line for entry in direct for line in entry.split("\n"))


def _pyproject(text: str) -> list[str]:
    data = tomllib.loads(text)
    listed = _at(data, "project.dependencies", "project.optional-dependencies.*", "dependency-groups.*")
    listed += _at(data, "tool.uv.dev-dependencies", "tool.pdm.dev-dependencies.*")
    listed += _at(
        data.get("tool", {}).get("poetry"), "dependencies", "dev-dependencies", "group.*.dependencies"
    )
    own = str(data.get("project", {}).get("name", "")).lower()  # one extra may include another
    return [name for name in _required(listed) if name.lower() not in ("python", own)]


def _setup_cfg(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return _required(parser.get("options", "install_requires", fallback="").split("\n"))


def _package_json(text: str) -> list[str]:
    names = _at(
        json.loads(text), "dependencies", "devDependencies", "peerDependencies", "optionalDependencies"
    )
    return [name for name in names if not name.startswith("@types/")]


def _cargo(text: str) -> list[str]:
    tables = ("dependencies", "dev-dependencies", "build-dependencies")
    places = (f"{owner}{table}" for owner in ("", "workspace.", "target.*.") for table in tables)
    return _at(tomllib.loads(text), *places)


def _go_mod(text: str) -> Iterator[str]:
    block = ""
    for line in text.split("\n"):
        words = line.partition("//")[0].replace("(", " ( ").split()
        if words[-1:] in (["("], [")"]):
            block = words[0] if words[-1] == "(" else ""
        elif len(entry := [block, *words] if block else words) == 3 and entry[0] == "require":
            yield from [] if "// indirect" in line else [entry[1].strip('"')]


def _pom(text: str) -> list[str]:
    if "<!ENTITY" in text:  # they can expand without bound
        raise ValueError
    found = ElementTree.fromstring(text.lstrip()).iterfind(".//{*}dependency/{*}artifactId")
    return [(element.text or "").strip() for element in found]


def _version_catalog(text: str) -> Iterator[str]:
    for entry in tomllib.loads(text).get("libraries", {}).values():
        module = entry if isinstance(entry, str) else entry.get("module") or f":{entry.get('name', '')}"
        yield from module.split(":")[1:2]


def _gradle(text: str) -> list[str]:
    return _GRADLE.findall(re.sub(r"(?s)(?<!\S)/\*.*?(?:\*/|\Z)", "", text))


def _dotnet(text: str) -> list[str]:
    bare = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", text)
    return re.findall(r"<PackageReference\s[^<>]{0,200}?Include=\"([^\"<>]+)", bare)


_READERS: dict[str, Callable[[str], Iterable[str]]] = {
    "pyproject.toml": _pyproject,
    "*requirements*.txt": _requirements,
    "requirements*.in": _requirements,
    "requirements/*.txt": _requirements,
    "setup.cfg": _setup_cfg,
    "pipfile": lambda text: _at(tomllib.loads(text), "packages", "dev-packages"),
    "package.json": _package_json,
    "composer.json": lambda text: [
        name for name in _at(json.loads(text), "require", "require-dev") if "/" in name
    ],
    "cargo.toml": _cargo,
    "go.mod": _go_mod,
    "pom.xml": _pom,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
    "libs.versions.toml": _version_catalog,
    "gemfile": lambda text: re.findall(r"(?m)^[ \t]*gem[ (]+['\"]([\w.-]+)", text),
    "*.csproj": _dotnet,
}
