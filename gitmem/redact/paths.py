"""Files whose content is never kept, and commands that would show it."""

import fnmatch
import glob
import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from gitmem.patterns import pattern
from gitmem.redact import listings, shell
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
    """Letter case is ignored, as it is by the file systems of macOS and Windows."""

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
        return self._is_named(path) or self._is_named(self._target(path))

    def exposed_by(self, command: str) -> bool:
        """Whether the command's output may hold a private file or a credential."""
        return shell.dumps_credentials(command) or any(map(self._is_exposed, set(paths_in(command))))

    def without_private_lines(self, output: str) -> str:
        return listings.without_private_lines(output, self._is_named)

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
        """A spelling that anchored patterns miss. A pattern `tmp/` does not mean a folder above the root."""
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
    """One spelling: lower case, forward slashes, and `/c/` for a drive."""
    path = path.strip().strip("\"'")
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
    home = os.path.expanduser("~").replace("\\", "/")
    path = _HOME.sub(lambda _: home, path.replace("\\", "/"))
    return posixpath.normpath(_DRIVE.sub(r"/\1", path.lower()))


def _read_spec(path: Path) -> "GitIgnoreSpec | None":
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
