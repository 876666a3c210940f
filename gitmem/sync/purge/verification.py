"""Checking the whole store: git's integrity, the format of its files, and all history for secrets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from gitmem import health, known_secrets
from gitmem.errors import FormatError
from gitmem.git import ask_bare
from gitmem.ledger import Ledger
from gitmem.model import Memory, digest
from gitmem.redact import Redactor, redact
from gitmem.redact.known import SHORTEST
from gitmem.redact.scan import secrets_in
from gitmem.redact.text import merged
from gitmem.store import erasures, layout, optional_fields, records
from gitmem.store.anchors import anchors_in
from gitmem.store.branch_files import FORMAT_VERSION, read_format
from gitmem.store.store import Store
from gitmem.sync.purge.versions import versions
from gitmem.text import printable

# The file names that gitmem makes. Their words are scanned anyway, and strung together they look like a key.
_OUR_NAME = re.compile(r"(?:undone/)?(?:chats/[a-z0-9/-]+|[a-z0-9/-]+[0-9a-f]{12})\.md")


@dataclass(frozen=True)
class Secret:
    """A secret that was found in history."""

    name: str  # from where it is, so that it tells nothing of the value
    branch: str
    where: str
    commit: str
    value: str = field(repr=False)


class _Text(NamedTuple):
    """One text to scan, and how to tell the user where it is."""

    where: str
    words: str
    chat: str = ""  # whose own secrets apply to it


def damage(store: Store) -> list[str]:
    """Return what to tell the user if git finds the repository damaged."""
    repo = store.repo
    if ask_bare(repo.path, "fsck", "--full", "--no-dangling", "--no-progress") is None:
        return [f"git fsck finds damage in {repo.path}. Run `gitmem doctor --fix`."]
    return []


def bad_files(store: Store) -> Iterator[str]:
    """Yield a message for each file at a branch's head that cannot be read."""
    repo = store.repo
    for branch, head in repo.heads().items():
        found = read_format(repo, head)
        if found is None or found.version > FORMAT_VERSION:
            cause = (
                f"is in format {found.version}. Upgrade gitmem"
                if found
                else "has no sound FORMAT.md. Restore it"
            )
            yield f"{branch} {cause}."
        for path, _, blob in repo.diff(None, head):
            try:
                if blob and layout.key_of(path):
                    records.parse(path, repo.blob(blob))
            except FormatError as fault:
                yield redact(f"{path} on {branch} cannot be read: {fault}. Mend or delete it in a clone.")


def secrets(store: Store) -> list[Secret]:
    """Find every secret in history, by its looks or by a fingerprint that this machine has.

    Each value is given once, where it first appears. Having read all history, this also raises or withdraws the
    warning that a known secret is in it.
    """
    warned = known_secrets.warnings(store.home)
    registry = known_secrets.registry(store.home)

    @lru_cache(64)
    def redactor(chat: str) -> Redactor:
        ledger = Ledger.load(store.home, chat, even_if_lost=True)
        return Redactor(ledger.salt, ledger.secrets, registry, chat)

    found: dict[str, Secret] = {}
    has_known = False
    for branch, commit, (where, text, chat) in _history(store):
        known = redactor(chat).find_known(text)
        has_known |= bool(known)
        for start, end in [*secrets_in(text), *merged(known)]:
            if end - start < SHORTEST:
                continue  # a purge refuses so short a text
            name = digest(branch, where, str(start), store.repo.commit(commit).time, length=8)
            name += "x" * sum(other.name.startswith(name) for other in found.values())  # two in like places
            found.setdefault(text[start:end], Secret(name, branch, where, commit, text[start:end]))
    if has_known:
        known_secrets.warn(store.home)
    for area in warned:
        if not has_known or area != known_secrets.WARNING_AREA:
            health.clear(store.home, area)
    return list(found.values())


def _history(store: Store) -> Iterator[tuple[str, str, _Text]]:
    """Yield every distinct text of every version, with its branch and commit."""
    scanned: set[str] = set()
    for branch, head in sorted(store.repo.heads().items()):
        for version in versions(store.repo, [head]):
            described = store.repo.raw(version.commit).partition(b"\n\n")[2]
            texts = [
                text for path, blob in version.changes.items() if blob for text in _texts(store, path, blob)
            ]
            for text in [*texts, _Text("a commit message", described.decode(errors="replace"))]:
                if (seen := digest(text.chat, text.words, length=20)) not in scanned:
                    scanned.add(seen)
                    yield branch, version.commit, text


def _texts(store: Store, path: str, blob: str) -> Iterator[_Text]:
    """Yield what people and agents wrote in a file, each text with a description that quotes none of it."""
    if path == layout.FORMAT_FILE or path.startswith(erasures.FOLDER + "/"):
        return
    data = store.repo.raw(blob)
    try:
        record = records.parse(path, data) if layout.key_of(path) else None
    except FormatError:
        record = None
    file = f"the file {redact(printable(path))}"
    if not (record and _OUR_NAME.fullmatch(path)):
        yield _Text(f"the name of {file}", path.removesuffix(".md").replace("/", " "))
    if record is None or records.render(record) != data:  # it was written by hand
        yield _Text(file, data.decode(errors="replace"))
    yield from (
        _Text(file, f"{name}: {value}")
        for name, value in (optional_fields.written(record) if record else {}).items()
    )
    if isinstance(record, Memory):
        for text in (record.text, *(source.quote for source in record.sources)):
            yield _Text(f"memory {record.id[:8]}", text)
    elif record:
        chat = f"chat {redact(record.chat)}"
        yield from (
            _Text(chat, text, record.chat) for text in (record.title, record.summary, record.next_step)
        )
        for turn in record.turns:
            work = (text for step in turn.steps for text in (step.text, step.detail))
            code = (name for anchor in anchors_in(turn) for name in anchor)
            for text in (turn.prompt, *work, *code):
                yield _Text(f"{chat}, turn {turn.key}", text, record.chat)
