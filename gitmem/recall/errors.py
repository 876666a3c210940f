"""Knowing an error again, on another day, line and machine."""

import re

from gitmem.index.terms import terms

Signature = tuple[str, ...]
MOST_READ = 40_000  # characters from each end of an output

_TROUBLE = re.compile(r"(?i)error|fail|exception|fatal|panic|denied|not found|no such|cannot|timed out|^E  ")
_FOLDERS = re.compile(r"(?<![^\s'\"(])[^\s'\"(]{0,300}[/\\]")
_VARYING = re.compile(r"\x1b\[[0-9;]*m|\b(?:0x)?[0-9a-f]*[0-9][0-9a-f]*(?:m?s)?\b")
# What tools print whatever went wrong.
_GENERIC = frozenset(
    terms(
        "error errors err fail failed failure failures failing passed passing skipped warning warnings exception fatal "
        "test tests suite suites total command process task script build make makefile npm pnpm yarn ELIFECYCLE code "
        "exit exited status with in at to of the a and or on for see above more details due previous could not compile "
        "assert assertion AssertionError e execution lifecycle run found file files checked source result ok ignored "
        "measured filtered out finished aborting py js ts bin lib true false none null"
    )
)


def signatures(output: str) -> list[Signature]:
    """One for each line that says what in particular went wrong, without its folders and numbers."""
    if len(output) > 2 * MOST_READ:
        output = f"{output[:MOST_READ]}\n{output[-MOST_READ:]}"
    lines = (line.strip()[:400] for line in output.split("\n") if _TROUBLE.search(line[:400].strip()))
    found = (tuple(words_of(line)[:16]) for line in lines)
    return [signature for signature in dict.fromkeys(found) if len(signature) >= 2]


def words_of(text: str) -> list[str]:
    return [term for term in terms(_VARYING.sub(" ", _FOLDERS.sub("", text))) if term not in _GENERIC]
