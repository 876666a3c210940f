"""The errors that stop an encrypted sync. `shown` is the remote's URL, and `setup` the command that sets it up."""

from gitmem.errors import GitmemError
from gitmem.store.layout import ENCRYPTED_BRANCH
from gitmem.sync.encrypted.keys import SETTING, VARIABLE

_SAFE = "Nothing was pushed, and memory is safe on this machine."


def _give_key(setup: str) -> str:
    return (
        f"`gitmem config get {SETTING}` shows the key on a machine that has it. Then run "
        f"`{setup} --encrypt` here, with --key-file PATH, with {VARIABLE} set, or in a terminal, which asks for it."
    )


def key_needed(shown: str, setup: str) -> GitmemError:
    return GitmemError(f"{shown} is encrypted, and its key is needed. Nothing was pushed. {_give_key(setup)}")


def no_key_here(shown: str, setup: str) -> GitmemError:
    return GitmemError(
        f"The encryption key for {shown} is missing. {_SAFE} {_give_key(setup)} "
        "For a remote that is meant to be readable, give --no-encrypt instead."
    )


def wrong_key(shown: str, setup: str) -> GitmemError:
    return GitmemError(
        f"That is the wrong key: {shown} is encrypted with another. {_SAFE} {_give_key(setup)}"
    )


def damaged(shown: str, setup: str, how: str) -> GitmemError:
    return GitmemError(
        f"The encrypted memory on {shown} is damaged: {how}. {_SAFE} "
        f"Run `{setup} --repair` on a machine that has the memory."
    )


def partly_clear(shown: str) -> GitmemError:
    return GitmemError(
        f"{shown} should be encrypted, but holds memory in the clear, perhaps from a machine without the key. "
        f"{_SAFE} Give that machine the key, delete every branch there but {ENCRYPTED_BRANCH}, and run `gitmem sync`."
    )


def already_clear(shown: str) -> GitmemError:
    return GitmemError(
        f"{shown} already holds memory in the clear, which encrypting would not hide. Fetch it first if this "
        "machine lacks it (--no-encrypt). Then give --encrypt with a new, empty repository, and delete the old one."
    )
