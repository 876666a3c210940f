"""Finding the commands that build, test and check the project, among those that lately passed in its chats."""

import re

from gitmem.model import Note
from gitmem.patterns import pattern
from gitmem.store import layout, records
from gitmem.store.catalog import Catalog

MOST_CHATS = 20
MOST_FILES = 6  # of a long chat, the latest
MOST_BYTES = 2 << 20  # of notes read in all
# A command is an optional folder and variables, an optional runner, one of the roles' commands, and options.
_SETTING = r"(?:cd [\w.][\w./-]* && )?(?:[A-Z_]+=[\w.:/-]+ )*"
_RUNNER = (
    r"(?:(?:uv|poetry|pdm|pipenv|hatch) run |(?:bundle|pnpm|yarn) exec |npx |bunx )?(?:[\w./]*python3? -m )?"
)
_TASKS = (
    r"(?:(?:npm|pnpm|yarn|bun|deno)(?: run| task)?|make|just|task|cargo|go|dotnet|mix|swift|bazel|rake"
    r"|(?:\./)?(?:mvnw?|gradlew?))"
)
_ROLES = {
    "Test": rf"{_TASKS} (?:test|verify|nextest run)"
    r"|(?:[\w./]+/)?(?:pytest|unittest|tox|nox|jest|vitest|rspec|phpunit|ctest)",
    "Build": rf"{_TASKS} (?:build|compile|package|assemble)|uv build|cmake --build [\w./-]+|make$",
    "Check": rf"{_TASKS} (?:lint|check|typecheck|clippy|vet)"
    r"|(?:[\w./]+/)?(?:ruff check|mypy|pyright|eslint|tsc|rubocop)",
}
# Nothing may follow that picks one test, or that hides the exit code, as a pipe does.
_OPTIONS = (
    r"(?: (?!-k\b|-t\b|--lf|--(?:last|filter|grep|watch|version|help|collect|testName))"
    r"(?:-[\w=:,-]+|\.|\./\.\.\.|run|src/?|tests?/?))*"
)
_PATTERNS = {
    role: pattern(rf"{_SETTING}{_RUNNER}(?:{command}){_OPTIONS}") for role, command in _ROLES.items()
}
_ANY_CHECK = pattern(
    rf"{_SETTING}{_RUNNER}(?:{'|'.join(_ROLES.values())})(?::[\w:-]+)?"
    r"(?: (?!/|--(?:watch|version|help|collect|co\b|fix|list|dry-run))[\w./:=,@+-]+)*"
)


def as_typed(command: str) -> str:
    """Returns a command as a person would type it, without what agents put around it."""
    return command.removeprefix("cd . && ").removesuffix(" 2>&1")


def only_checks(command: str) -> bool:
    """Whether a command tests, builds or checks some of the project, and its exit code says how that went."""
    parts = command.split(" && ")
    checks = [part for part in parts if not re.fullmatch(r"cd [\w.][\w./-]*", part)]
    return len(command) <= 200 and bool(checks) and all(map(_ANY_CHECK.fullmatch, checks))


def known_commands(catalog: Catalog, branch: str) -> list[str]:
    """Returns a line for the rules, or none. For each role it has the shortest command of the latest chat."""
    known: dict[str, str] = {}
    room = MOST_BYTES
    for chat in catalog.chats(branch, MOST_CHATS):
        files = catalog.files(branch, ("note", layout.note_key(chat.chat)))
        for path in sorted(files, key=layout.reading_order, reverse=True)[:MOST_FILES]:
            blob = files[path]
            size = catalog.repo.size(blob)
            if size <= room and len(known) < len(_ROLES):
                room -= size
                if b"**Ran** (ok" in catalog.repo.blob(blob):  # far quicker than parsing the note
                    note = records.read(catalog.repo, {path: blob})
                    known = (_passing(note) if isinstance(note, Note) else {}) | known
    line = " ".join(f"{role}: `{known[role]}`." for role in _ROLES if role in known)
    return [line] if line else []


def _passing(note: Note) -> dict[str, str]:
    """Returns, for each role, the shortest command that passed in this note."""
    steps = (step for turn in note.visible_turns for step in turn.steps)
    passed = {
        as_typed(step.text)
        for step in steps
        if step.kind == "run" and step.outcome == "ok" and len(step.text) <= 100
    }
    plainest_last = sorted(passed, key=lambda command: (-len(command), command))
    return {
        role: command
        for command in plainest_last
        for role, expected in _PATTERNS.items()
        if expected.fullmatch(command)
    }
