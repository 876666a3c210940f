"""Lists the files of a checkout that are its own docs: not private, vendored, generated or boilerplate."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

from pathspec import GitIgnoreSpec

from gitmem.git import ask
from gitmem.project.checkout import Checkout
from gitmem.redact.paths import IGNORE_FILES, PrivatePaths
from gitmem.redact.words import word_set
from gitmem.text import printable

MOST_FILES = 500
LARGEST_FILE = 256_000  # bytes
MOST_BYTES = 2_000_000  # of all the docs of a checkout
ALL_IGNORE_FILES = (".gitignore", ".gitattributes", *IGNORE_FILES)
MARKDOWN = (".md", ".markdown", ".mdx")

_MOST_CONSIDERED = 4 * MOST_FILES
_MOST_FOLDERS = 300
_PLAIN = (".rst", ".adoc", ".txt")  # these count only as a README or in a folder of docs
_RECORD_FOLDERS = word_set("adr adrs decisions decision-records decision_records rfc rfcs")
_DOC_FOLDERS = _RECORD_FOLDERS | word_set("doc docs documentation design architecture wiki")
_NOT_OURS = word_set("""
    node_modules bower_components vendor vendors vendored _vendor third_party third-party thirdparty 3rdparty
    site-packages venv pods generated _generated __generated__ _build _site fixtures __fixtures__ testdata
    __snapshots__
""")
_NOT_OURS_AT_TOP = word_set("build dist target out deps external extern")
_BOILERPLATE = re.compile(
    r"(?:licen[cs]e|copying|notice|authors|contributors|change-?log|changes|code.of.conduct|third.party.*"
    r"|requirements.*\.txt|cmakelists\.txt|gitmem\.mdc?)(?:\.|-mit|-apache|$)"
)
_LOADED_BY_EDITOR = word_set("agents.md claude.md claude.local.md gemini.md")


def is_decision_record(path: str) -> bool:
    """Whether a doc is an ADR or an RFC, to judge by its path."""
    *folders, name = path.lower().split("/")
    return not _RECORD_FOLDERS.isdisjoint(folders) or bool(re.match(r"adr[-_ ]?\d", name))


def is_loaded_by_editor(path: str) -> bool:
    """Whether editors give this doc to the agent by themselves, so that recall need not."""
    return path.lower().rpartition("/")[2] in _LOADED_BY_EDITOR


class DocFiles:
    """The docs of one checkout.

    `paths` has them, relative to its top and most important first. `folders` must be watched to notice a new one.
    """

    def __init__(self, checkout: Checkout) -> None:
        self._top = checkout.top
        self._in_git = checkout.git_folder is not None
        self._private: dict[PurePosixPath, PrivatePaths | None] = {}
        self._ignored: dict[PurePosixPath, GitIgnoreSpec] = {}
        walked = dict(islice(self._walk(), _MOST_FOLDERS))
        listed = self._from_git() if self._in_git else [path for paths in walked.values() for path in paths]
        found = sorted(filter(_is_doc, set(listed)), key=_priority)[:_MOST_CONSIDERED]
        self.folders = {*walked, *(str(folder) for path in found for folder in PurePosixPath(path).parents)}
        refused = self._refused_by_git(found) if self._in_git and found else set()
        allowed = (path for path in found if path not in refused and not self.is_private(path))
        self.paths = list(islice(self._within_limits(allowed), MOST_FILES))

    def is_private(self, path: str) -> bool:
        """Whether a path is hidden by a built-in pattern, or by an ignore file in any folder above it."""
        for folder in PurePosixPath(path).parents:
            below, place = str(PurePosixPath(path).relative_to(folder)), self._top / folder
            if folder not in self._private:
                has_patterns = place == self._top or any(
                    os.path.lexists(place / name) for name in IGNORE_FILES
                )
                self._private[folder] = PrivatePaths(place) if has_patterns else None
                self._ignored[folder] = _spec([] if self._in_git else _lines(place / ".gitignore"))
            private = self._private[folder]
            if (private and private.matches(below)) or self._ignored[folder].match_file(below):
                return True
        return False

    def _walk(self) -> Iterator[tuple[str, list[str]]]:
        """Yield the top folder and the folders of docs under it, each with its files."""
        for folder, below, names in os.walk(self._top):
            place = PurePosixPath(Path(folder).relative_to(self._top).as_posix())
            below[:] = sorted(
                name for name in below if (_is_ours(name) if place.parts else name.lower() in _DOC_FOLDERS)
            )
            yield str(place), [str(place / name) for name in names]

    def _from_git(self) -> list[str]:
        patterns = [f":(icase)*{ending}" for ending in (*MARKDOWN, *_PLAIN, "readme")]
        options = ("-z", "--cached", "--others", "--exclude-standard")
        return (ask(self._top, "ls-files", *options, "--", *patterns) or "").split("\0")

    def _refused_by_git(self, paths: list[str]) -> set[str]:
        """Return the paths that git ignores although they are tracked, or knows as generated or vendored."""
        real = (path for path in paths if self._is_plain_file(path))  # git gives up at a path through a link
        given = b"".join(os.fsencode(f"./{path}") + b"\0" for path in real)
        ignored = ask(self._top, "check-ignore", "--no-index", "-z", "--stdin", given=given) or ""
        asked = ("linguist-generated", "linguist-vendored")
        fields = (ask(self._top, "check-attr", "-z", "--stdin", *asked, given=given) or "").split("\0")
        declared = [
            p for p, value in zip(fields[::3], fields[2::3], strict=False) if value in ("set", "true")
        ]
        return {path.removeprefix("./") for path in (*ignored.split("\0"), *declared)}

    def _is_plain_file(self, path: str) -> bool:
        """Whether it is a file with no link on its way. A link may lead out of the checkout, or to an ignored file."""
        file = self._top / path
        return os.path.isfile(file) and Path(os.path.realpath(file)) == file

    def _within_limits(self, paths: Iterator[str]) -> Iterator[str]:
        room = MOST_BYTES
        for path in filter(self._is_plain_file, paths):
            with suppress(OSError):
                if (size := (self._top / path).stat().st_size) <= min(LARGEST_FILE, room):
                    room -= size
                    yield path


def _is_ours(folder: str) -> bool:
    return not folder.startswith(".") and folder.lower() not in _NOT_OURS


def _is_doc(path: str) -> bool:
    *folders, name = path.lower().split("/")
    if not all(map(_is_ours, folders)) or _NOT_OURS_AT_TOP.intersection(folders[:1]):
        return False
    if _BOILERPLATE.match(name) or printable(path) != path or "\n" in path:
        return False
    is_expected = name.startswith("readme") or not _DOC_FOLDERS.isdisjoint(folders)
    return name == "readme" or name.endswith(MARKDOWN) or (is_expected and name.endswith(_PLAIN))


def _priority(path: str) -> tuple[bool, bool, bool, int, str]:
    """A sort key: the top folder first, then decision records, then folders of docs, then the least deep."""
    in_docs = not _DOC_FOLDERS.isdisjoint(path.lower().split("/"))
    return "/" in path, not is_decision_record(path), not in_docs, path.count("/"), path


def _lines(file: Path) -> list[str]:
    return file.read_text("utf-8-sig", "replace").splitlines() if os.path.isfile(file) else []


def _spec(lines: list[str]) -> GitIgnoreSpec:
    """Compile the lines of an ignore file, skipping invalid ones as git does."""
    valid = []
    for line in lines:
        with suppress(ValueError, re.error):
            GitIgnoreSpec.from_lines([line])
            valid.append(line)
    return GitIgnoreSpec.from_lines(valid)
