"""Tells what is about one person or their machine, and takes local paths out of what goes to a team."""

import getpass
import re
import socket
from contextlib import suppress
from functools import cache
from pathlib import Path

from gitmem.model import Memory
from gitmem.patterns import pattern
from gitmem.project.checkout import Checkout

_OWN_TASTE = pattern(
    r"(?i)\b(?:I (?:prefer|like|love|hate|dislike|am)|I['’]?m|personally|(?:to|for|call|ask|tell|show|give) me"
    r"|my (?:name|machine|laptop|editor|shell|e-?mail|setup))\b"
)
_PERSONAL = pattern(
    r"\b(?:I|i['’]m|[Mm]e|[Mm]y|[Tt]he user(?:['’]s| is| prefers| likes| wants| has| works)"
    r"|^User (?:is|prefers|likes|wants))\b(?![/-])|~[/\\]|(?<![\w.])/home/\w"
    r"|(?<![\w/.:-])(?:/(?:Volumes|root|mnt/[a-z]|(?:private/)?var/folders)/|[A-Z]:\\)"
    r"|(?i:^(?:always |never |don't |do not )?(?:answer|reply|respond|speak|talk|explain|apologi[sz]e)\b"
    r"|\b(?:your|keep) (?:answers|replies|explanations)\b|\bbe (?:brief|concise|terse)\b"
    r"|\bthis (?:machine|laptop|computer|mac(?:book)?|pc|workstation)\b"
    r"|\b(?:ich|mein\w{0,2}|je|moi|yo|soy|meu|minha|я|мне|мо[йяёеи]\w?)\b(?![.-]\w))|我(?!们|們)|私[はのが]"
)
# Another folder under /home may be a server's, where `~` would be wrong. That is only asked about.
_HOME = pattern(r"""(?<![\w/.:-])(?:/Users/|(?i:[a-z]:[\\/]Users[\\/]))[^\s/\\`'"]+(?=[/\\])""")
_COMMON_NAMES = pattern("(?i)root|user|admin|ubuntu|runner|node|localhost|build|test|work|home")


def is_personal(memory: Memory, checkout: Checkout | None = None) -> bool:
    """Whether a memory is about the user or their machine. Its sources count too: distilling drops an "I prefer"."""
    text = without_local_paths(memory.text, checkout)
    if memory.personal or _PERSONAL.search(text) or _own_names().search(text):
        return True
    return memory.kind == "preference" and any(_OWN_TASTE.search(s.quote) for s in memory.standing_sources)


def without_local_paths(text: str, checkout: Checkout | None) -> str:
    """Make the paths in a text relative to the checkout, and write any home folder as `~`."""
    if "/" not in text and "\\" not in text:
        return text
    tops = {checkout.top, checkout.place} if checkout else set()
    for folder, short in [*((top, ".") for top in sorted(tops, reverse=True)), (Path.home(), "~")]:
        for spelling in {str(folder), folder.as_posix(), str(folder.resolve())} if folder.name else ():
            text = re.sub(rf"(?<![\w/.-]){re.escape(spelling)}(?![\w-])", short, text)
    return _HOME.sub("~", text)


@cache
def _own_names() -> re.Pattern[str]:
    """Match this machine's name, and the user's login where it is used as one."""
    host, login = socket.gethostname().partition(".")[0], ""
    with suppress(OSError, KeyError):
        login = getpass.getuser()
    names = [rf"\b{re.escape(host)}\b"] if len(host) > 3 and not _COMMON_NAMES.fullmatch(host) else []
    names += [rf"\b{re.escape(login)}@"] if login and not _COMMON_NAMES.fullmatch(login) else []
    return re.compile("|".join(names) or "(?!)", re.IGNORECASE)
