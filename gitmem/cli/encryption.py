"""The options of `init` and `projects remote` for an encrypted remote, and the prompts for its key."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from gitmem.cli.output import can_ask, say
from gitmem.errors import GitmemError
from gitmem.sync.encrypted import keys
from gitmem.sync.encrypted.enrol import Wish
from gitmem.sync.encrypted.keys import Key
from gitmem.text import decode

AllowPublicOption = Annotated[
    bool, typer.Option("--allow-public", help="Accept a remote that anyone can read.")
]
EncryptOption = Annotated[
    bool | None,
    typer.Option(
        "--encrypt/--no-encrypt",
        help="Keep the remote unreadable without a key. After one encrypted remote, it is the default.",
        show_default=False,
    ),
]
KeyFileOption = Annotated[
    str | None,
    typer.Option("--key-file", metavar="PATH|-", help=f"The remote's key; or set {keys.VARIABLE}."),
]
KeyOption = Annotated[
    str | None,
    typer.Option("--key", metavar="KEY", help="The key itself. Your shell's history will keep it."),
]
RepairOption = Annotated[
    bool, typer.Option("--repair", help="Write a damaged encrypted remote again, from this machine.")
]
_MOST_BYTES = 1 << 16


def wish_from(encrypt: bool | None, key: str | None, key_file: str | None, repair: bool) -> Wish:
    """Turn the options into what the user wants of a remote, with ways to ask for its key and to show it."""
    if key is not None and key_file is not None:
        raise GitmemError("Give --key or --key-file, not both.")
    given = _read(key_file) if key_file is not None else Key(key) if key is not None else None
    return Wish(encrypt, given, repair, _ask if can_ask() else None, _show)


def _read(path: str) -> Key:
    if path == "-" and can_ask():
        return _ask()
    try:
        with open(
            sys.stdin.fileno() if path == "-" else Path(path).expanduser(), "rb", closefd=path != "-"
        ) as file:
            content = file.read(_MOST_BYTES)
    except OSError as error:  # the path is not quoted, since it may be the key itself
        raise GitmemError(
            f"The file given to --key-file cannot be read: {error.strerror}. Check its path."
        ) from None
    return Key(decode(content))


def _ask() -> Key:
    return Key(typer.prompt("The remote is encrypted. Its key", hide_input=True, err=True))


def _show(key: Key, command: str) -> None:
    say(
        "This is the remote's key. Keep it in a password manager: without it, nobody can read the remote.",
        "",
        f"    {key.text}",
        "",
        f"On another machine, run this and paste the key (or give --key-file PATH, or set {keys.VARIABLE}):",
        "",
        f"    {command} --encrypt",
        "",
    )
