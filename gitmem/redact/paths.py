"""Decides which files are private, so that their content is never stored, and which output would show them."""

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gitmem.patterns import pattern
from gitmem.redact import shell
from gitmem.redact.text import PRIVATE
from gitmem.redact.words import word_set
from gitmem.text import decode

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitmemignore", ".cursorignore")

# By the file's own name, so that a virtual environment in a folder `.env` is not one of them.
_NAMES = word_set("""
    .env .env.* .env-* .env_* .env~ *.env .envrc .flaskenv .dev.vars *.pem *.key *.p8 *.p12 *.pfx *.ppk
    *.jks *.keystore *.kdbx *.keytab *.ovpn id_rsa* id_dsa* id_ecdsa* id_ed25519* .npmrc .yarnrc.yml
    .pypirc .netrc _netrc .pgpass pgpass.conf .my.cnf .htpasswd .git-credentials .dockercfg .s3cfg .boto
    .vault-token .vault_pass* .terraformrc *.tfvars *.tfvars.json *.tfstate *.tfstate.* kubeconfig
    *.kubeconfig .secrets credentials.json credentials.toml credentials.y*ml *credentials.json
    secrets.json secrets.toml secrets.y*ml secret.y*ml client_secret*.json service?account*.json
    serviceaccount*.json *adminsdk*.json auth.json local.settings.json key.properties .*_history
""")
_NOT_SECRET = pattern(
    r".*[._-](?:example|sample|template|dist|pub|d\.ts)$|(?:process|meta|c|deno|bun|this)\.env$"
)
_NAME = pattern("|".join(map(fnmatch.translate, sorted(_NAMES))))
_PLACES = pattern(
    r"""(?:^|/)(?:\.(?:aws|ssh|gnupg|azure|secrets|password-store)(?:/|$)|\.kube/config|\.docker/config\.json
      |\.config/(?:gcloud/|gh/hosts|rclone/|sops/)|\.(?:gem|cargo)/credentials|\.m2/settings\.xml|huggingface/token
      |\.cursor/mcp\.json|run/secrets/)|^/etc/g?shadow|^/proc/[^/]+/environ|^(?:\./)?secrets/[^/]+(?<!\.py|\.ts|\.js|\.go|\.rs|\.md)$""",
    re.X,
)
# What a wildcard is tried against, since the files may be gone, or on another machine.
_USUAL = (
    ".env",
    ".env.local",
    ".env.production",
    ".npmrc",
    ".netrc",
    "id_rsa",
    "secrets.yaml",
    "credentials.json",
)
_HOME = pattern(r"^(?:~|\$home|\$\{home\}|%userprofile%|\$env:userprofile)(?=/|$)", re.I)
_DRIVE = pattern(r"^(?://\?/|/mnt/(?=[a-z]/)|/)?([a-z])(?::|(?=/))(?=/|$)")
_PATH_IN_WORD = pattern(r"""[^\s=:,@<>(){}\[\];|&`]+""")
_CHANGE_FOLDER = ("cd", "pushd", "chdir", "set-location", "sl")
_LONGEST_PATH = 1024
_MOST_MATCHES = 200


class PrivatePaths:
    """The private files of one checkout: credentials files, and those that its ignore files name.

    Letter case is ignored, as it is by the file systems of macOS and Windows.
    """

    def __init__(self, root: Path, ignore_files: tuple[str, ...] = IGNORE_FILES) -> None:
        """With no `ignore_files`, it matches only the built-in patterns, which name files of credentials."""
        self._root = root
        self._prefixes = {
            _normal(spelling).rstrip("/") + "/" for spelling in (str(root), os.path.realpath(root))
        }
        # Apart, so that a `!` in one file cannot undo the other.
        self._specs = [spec for name in ignore_files if (spec := _read_spec(root / name))]
        self._verdicts: dict[str, bool] = {}

    def matches(self, path: str) -> bool:
        """Whether the file is private, or is a link to one that is."""
        return self._is_named(path) or self._is_named(self._target(path))

    def exposed_by(self, command: str) -> bool:
        """Whether the command's output may hold a private file or a credential."""
        return shell.dumps_credentials(command) or any(map(self._is_exposed, set(paths_in(command))))

    def without_private_lines(self, output: str) -> str:
        """The output of a diff or a search, without what it shows of private files."""
        return without_private_lines(output, self._is_named)

    def _is_named(self, path: str) -> bool:
        if path not in self._verdicts:
            self._verdicts[path] = bool(path.strip()) and self._judge(_normal(path[-_LONGEST_PATH:]))
        return self._verdicts[path]

    def _judge(self, path: str) -> bool:
        path = self._relative(path)
        name = posixpath.basename(path)
        if (_NAME.match(name) or _PLACES.search(path)) and not _NOT_SECRET.match(name):
            return True
        inside = self._outside(path) if path.startswith(("/", "../")) else path
        return path != "." and any(self._is_ignored(spec, inside) for spec in self._specs)

    def _outside(self, path: str) -> str:
        """A spelling of a path outside the checkout, which patterns like `/a` and the root's own folders miss."""
        above = {folder for prefix in self._prefixes for folder in prefix.split("/")}
        return "/".join(["outside", *(part for part in path.split("/") if part not in above)])

    def _is_ignored(self, spec: "GitIgnoreSpec", path: str) -> bool:
        return spec.match_file(path) or (spec.match_file(path + "/") and os.path.isdir(self._root / path))

    def _relative(self, path: str) -> str:
        for prefix in self._prefixes:
            full = posixpath.normpath(posixpath.join(prefix, path))
            if (full + "/").startswith(prefix):
                return full[len(prefix) :] or "."
        return path

    def _target(self, path: str) -> str:
        """Where a link leads."""
        if len(path) <= _LONGEST_PATH and not path.startswith(("//", "\\\\")):  # a share would be contacted
            with suppress(OSError, ValueError):
                return os.path.realpath(self._root / os.path.expanduser(path))
        return ""

    def _is_exposed(self, path: str) -> bool:
        """Whether a path or a wildcard in a command names a private file."""
        if self.matches(path):
            return True
        if not re.search(r"[*?\[]", path) or len(path) > 200 or path.count("*") > 4:
            return False
        name = posixpath.basename(path)
        if not name.startswith(("*", "?", "[")) and any(fnmatch.fnmatch(usual, name) for usual in _USUAL):
            return True
        return any(map(self._is_named, self._expanded(path)))

    def _expanded(self, wildcard: str) -> list[str]:
        if not wildcard.startswith(("/", "\\")):
            with suppress(OSError, ValueError):
                return list(islice(glob.iglob(wildcard, root_dir=self._root), _MOST_MATCHES))
        return []


def paths_in(command: str) -> Iterator[str]:
    """Every part of a command that could be a path, from where `cd` has led."""
    folder = ""
    for words in shell.simple_commands(command):
        if words[0].lower() in _CHANGE_FOLDER and len(words) > 1:
            folder = posixpath.join(folder, words[-1].replace("\\", "/"))[-_LONGEST_PATH:]
            yield folder
            continue
        for index, word in enumerate(words):
            if index and words[index - 1] in ("--exclude", "--exclude-dir"):
                continue
            if word.startswith(("--exclude", ":!", "http://", "https://")):
                continue
            for path in {word, *_PATH_IN_WORD.findall(word)}:
                if not path.startswith("-") and (index or re.search(r"[./]", path)):
                    yield posixpath.join(folder, path.replace("\\", "/"))


def _normal(path: str) -> str:
    """The path in one spelling: lower case, forward slashes, and `/c/` for a drive."""
    path = path.strip().strip("\"'")
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    home = os.path.expanduser("~").replace("\\", "/")
    path = _HOME.sub(lambda _: home, path.replace("\\", "/"))
    return posixpath.normpath(_DRIVE.sub(r"/\1", path.lower()))


def _read_spec(path: Path) -> "GitIgnoreSpec | None":
    """The patterns of an ignore file, or None if there is none. Invalid lines are skipped."""
    if not os.path.isfile(path):
        return None
    from pathspec import GitIgnoreSpec  # slow to import, and most projects have no ignore file

    try:
        data = path.read_bytes()
    except OSError:
        return GitIgnoreSpec.from_lines(["*"])  # any file may be one that it names
    lines = (
        line.strip().removeprefix(".") if line.startswith(("./", ".\\")) else line.strip()
        for line in decode(data).lower().splitlines()
    )
    return GitIgnoreSpec.from_lines(
        filter(_is_valid, (re.sub(r"\\(?![ #!\[\]])", "/", line) for line in lines))
    )


def _is_valid(line: str) -> bool:
    from pathspec import GitIgnoreSpec

    try:
        GitIgnoreSpec.from_lines([line])
    except (ValueError, re.error):
        return False
    return True


IsPrivate = Callable[[str], bool]

_COLOUR = pattern(r"\x1b\[[0-9;]*[mK]")
_DIFF = pattern(r'diff (?:--git "?\w/(.+?)"? "?\w/(.+?)"?|--git (\S+) (\S+)|--cc (.+)|-\S+ .*?(\S+) (\S+))')
_DIFF_SIDE = pattern(r'(?:---|\+\+\+) "?(?:[ab]/)?([^\t"]+)"?(?:\t.*)?')
_DIFF_BODY = pattern(r"[-+ @\\]|$|index |(?:new|old|deleted) (?:file )?mode|similarity|rename |copy ")
_BANNER = pattern(r"==> (.+) <==")
_NUMBERED = pattern(r"\s*[0-9]+[:-]|--$")
_SEPARATOR = pattern(r"[:\0-]")
_LINE_START = 400


def without_private_lines(output: str, is_private: IsPrivate) -> str:
    """Output that covers many files, such as a diff or a search, with `[private]` for each run of private lines."""
    lines = output.split("\n")
    plain = [_COLOUR.sub("", line).rstrip("\r")[:_LINE_START] for line in lines]
    verdicts = zip(*(rule(plain, is_private) for rule in (_in_diff, _under_banner, _in_search)), strict=True)
    kept: list[str] = []
    for line, hidden in zip(lines, verdicts, strict=True):
        if not any(hidden) or (not line and kept[-1:] != [PRIVATE]):
            kept.append(line)
        elif kept[-1:] != [PRIVATE]:
            kept.append(PRIVATE)
    return "\n".join(kept)


def _in_diff(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    """For each line, whether it is in the diff of a private file."""
    hidden = announced = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if header := _DIFF.fullmatch(line):
            hidden = announced = any(map(is_private, filter(None, header.groups())))
        elif line.startswith("--- ") and following.startswith("+++ "):
            sides = filter(None, map(_DIFF_SIDE.fullmatch, (line, following)))
            hidden = announced or any(is_private(side[1]) for side in sides)
        elif not announced and not _DIFF_BODY.match(line):
            hidden = False
        elif line.startswith("commit "):
            hidden = announced = False
        yield hidden


def _under_banner(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    """For each line, whether it is under the `==> path <==` that `head` and `tail` print for a private file."""
    hidden = False
    for line in lines:
        if banner := _BANNER.fullmatch(line):
            hidden = is_private(banner[1])
        yield hidden


def _in_search(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    """For each line, whether it is a match in a private file: `path:12:text`, or numbered under a path."""
    heading = ""
    for line in lines:
        if _NUMBERED.match(line) and heading:
            yield is_private(heading)
        else:
            heading = line.strip()
            yield any(map(is_private, _leading_paths(line)))


def _leading_paths(line: str) -> Iterator[str]:
    line = line.lstrip("> ")
    revision = line.find(":") + 1
    for separator, _ in zip(_SEPARATOR.finditer(line), range(8), strict=False):
        path = line[: separator.start()]
        if separator[0] == "-" and not re.search(r"[./]", path):
            continue  # more likely a hyphen
        for candidate in {path, path[revision:]}:
            if candidate and not re.search(r"[=\"(]|^\s| .* .* ", candidate):
                yield candidate
