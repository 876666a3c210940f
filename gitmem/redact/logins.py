"""A user's name and password given as a pair, such as `admin:X` or `jo@example.com / X`."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.literals import literal_at
from gitmem.redact.text import Span, Text
from gitmem.redact.words import word_set

_SEPARATOR = pattern(r"(?<=[a-z0-9])(?:[:/|]|[ ]/[ ])(?=[^\s/]{6})")
_USER = pattern(r"[a-z0-9_.+@\\-]*")
_ACCOUNTS = word_set("admin administrator root sa guest superuser elastic sysadmin")
# The name or the flag that the pair is given to.
_LOGIN_NAME = pattern(
    r"""(?:(?:login|logon|auth|cred(?:ential)?|account|user|userpass|userpwd|userinfo)s?\\?["']?[ ]?[:=][ ]?
        |(?:\s-u|--(?:user|login|creds?|credentials))[ =])\\?["'`]?$""",
    re.X,
)


def find(text: Text) -> Iterator[Span]:
    done = 0
    for separator in _SEPARATOR.finditer(text.lower):
        if separator.start() < done:
            continue
        before = text.before(separator.start(), 100)
        user = _USER.match(before[::-1])
        assert user
        name, lead = before[len(before) - user.end() :], before[: len(before) - user.end()]
        is_named = bool(_LOGIN_NAME.search(lead[-30:]))
        is_email = "@" in name and values.is_address(name) and not name.startswith("git@")
        is_account = (
            (name in _ACCOUNTS or is_email)
            and not lead.endswith(("/", ":"))
            and not re.search(r"\b(?:scp|rsync|sftp) ", lead)
        )
        if (is_named or is_account) and (value := literal_at(text.raw, separator.end())):
            done = value.end
            # After a bare slash, a name with a number is more likely a folder.
            is_folder = (
                separator[0] == "/"
                and not is_named
                and re.fullmatch(r"[A-Za-z_-]+[0-9]*|.*[./#{].*", value.text)
            )
            if (
                not is_folder
                and values.looks_chosen(value.text)
                and not re.search(r"@[\w.-]+\.\w|/.*/", value.text)
            ):
                yield value.span
