"""Parsing the URL of a git remote, in any of its spellings."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from gitmem.patterns import pattern

_URL = pattern(r"([a-z][a-z0-9+.-]*)://(?:(.*)@)?(\[[^\]]*\]|[^/:]*)(:\d*)?([^?#]*)", re.IGNORECASE)
_SCP = pattern(r"(?:([^/]*)@)?(\[[^\]]*\]|[^/\\:]{2,}):(.*)")


@dataclass(frozen=True)
class RemoteUrl:
    """A remote's URL in parts, without its credentials. A folder has the scheme `file`."""

    scheme: str  # ssh, https, file and so on
    host: str
    port: str  # with its colon
    path: str

    @classmethod
    def parse(cls, url: str) -> "RemoteUrl":
        if match := _URL.match(url):
            scheme = "ssh" if "ssh" in match[1].lower() else match[1].lower()
            return cls(scheme, match[3].lower(), match[4] or "", match[5])
        if match := _SCP.match(url):
            return cls("ssh", match[2].lower(), "", match[3])
        return cls("file", "", "", url)

    @property
    def web_address(self) -> str:
        """The address at which the same repository answers over http or https."""
        if self.scheme in ("http", "https"):
            return f"{self.scheme}://{self.host}{self.port}{self.path}"
        return f"https://{_web_host(self.host)}/{self.path.lstrip('/')}"


def normalised(url: str, relative_to: Path) -> str:
    """Return one spelling, without credentials, for all the ways to reach a repository."""
    remote = RemoteUrl.parse(url.strip())
    path = unquote(remote.path)
    if remote.scheme == "file":
        path = Path(os.path.realpath(relative_to / os.path.expanduser(path))).as_posix()
    path = re.sub("/+", "/", path).lower().rstrip("/").removesuffix(".git").strip("/")
    host = _web_host(remote.host)
    if host == "dev.azure.com":
        path = path.removeprefix("v3/").replace("/_git/", "/")
    return (
        f"{host}/{path.removeprefix('scm/').removeprefix('~/')}"  # Bitbucket Server has scm/ over https only
    )


def without_credentials(text: str) -> str:
    """Remove credentials from a URL, or from a message that may quote one. An ssh user's name stays."""
    text = re.sub(r"(?i)\b(https?://)[^\s'\"]*@", r"\1", text)
    return re.sub(r"(://[^\s/:@]*):[^\s/@]*@", r"\1@", text)


def _web_host(host: str) -> str:
    return re.sub(r"^(?:ssh|altssh|www)\.(?=.*\.)", "", host)
