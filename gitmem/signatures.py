"""An error's *signature*: the words by which a line of output is known again, on another day and machine.

The tool hook works these out for every failed command, so this module does without `re`.
"""

from binascii import crc32

MOST_READ = 40_000  # characters from each end of an output
LONGEST_LINE = 400


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_TROUBLE = (
    *_words("error fail exception fatal panic denied cannot ✗ ✕"),
    "not found",
    "no such",
    "timed out",
)
_PYTEST_MARK = "e  "  # it opens the lines of an exception
# What tools print whatever went wrong.
_GENERIC = _words(
    """error errors err fail failed failure failures failing passed passing skipped warning warnings exception fatal
    test tests suite suites total command process task script build make makefile npm pnpm yarn elifecycle code
    exit exited status with in at to of the a and or on for see above more details due previous could not compile
    assert assertion assertionerror e execution lifecycle run found file files checked source result ok ignored
    measured filtered out finished aborting py js ts bin lib true false none null"""
)
_AROUND_PATHS = str.maketrans("'\"(\\", "   /")
_NOT_IN_WORDS = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) not in "_+#"}

Signature = tuple[str, ...]


def is_trouble(line: str) -> bool:
    """Whether a line of output may be about something that went wrong."""
    line = line[:LONGEST_LINE].strip().lower()
    return line.startswith(_PYTEST_MARK) or any(word in line for word in _TROUBLE)


def signatures(output: str) -> list[Signature]:
    """Return the distinctive words of each line that says what in particular went wrong."""
    if len(output) > 2 * MOST_READ:
        output = f"{output[:MOST_READ]}\n{output[-MOST_READ:]}"
    lowered, lines = output.lower(), list(dict.fromkeys(output.split("\n")))
    # An output has few of these words, and looking for those alone spares most lines the full test.
    likely = {
        line
        for word in (*_TROUBLE, _PYTEST_MARK)
        if word in lowered
        for line in lines
        if word in line.lower()
    }
    troubled = (line.strip()[:LONGEST_LINE] for line in lines if line in likely and is_trouble(line))
    found = (tuple(distinctive_words(line)[:16]) for line in troubled)
    return [signature for signature in dict.fromkeys(found) if len(signature) >= 2]


def mark(error: str) -> str:
    """Return a hash of a signature's words, by which a file knows the error without quoting it."""
    return f"{crc32(error.encode(errors='replace')):08x}"


def distinctive_words(error: str) -> list[str]:
    """Return the stable words of an error that tell it from other errors."""
    return [word for word in stable_words(error) if word not in _GENERIC]


def stable_words(error: str) -> list[str]:
    """Return an error's tokens, as `terms.tokens` makes them, less its colours, folders and numbers."""
    first, *coloured = error.split("\x1b[")
    plain = " ".join([first, *(part.lstrip("0123456789;").removeprefix("m") for part in coloured)])
    names = " ".join(chunk.rpartition("/")[2] for chunk in plain.translate(_AROUND_PATHS).split())
    if not names.isascii():
        names = "".join(char if char.isascii() or char.isalnum() else " " for char in names)
    found: list[str] = []
    for word in names.translate(_NOT_IN_WORDS).split():
        word = word.lstrip("+#")
        if word.isascii() and "+" not in word and "#" not in word:
            found += [] if _is_number(word) else _tokens_of(word)
        else:
            from gitmem.terms import WORD, tokens

            found += (token for each in WORD.findall(word) if not _is_number(each) for token in tokens(each))
    return found


def _is_number(word: str) -> bool:
    """Whether a word is a number, an address, a hash or a duration."""
    digits = (word[:-2] if word.endswith("ms") else word.removesuffix("s")).removeprefix("0x")
    return not digits.strip("0123456789abcdef") and not digits.isalpha() and bool(digits)


def _tokens_of(word: str) -> list[str]:
    """Return an ASCII identifier's parts, and then the parts run together."""
    parts = []
    for piece in filter(None, word.split("_")):
        start = 0
        for at in range(1, 0 if piece.islower() else len(piece)):
            before, char, after = piece[at - 1], piece[at], piece[at + 1 : at + 3]
            is_plural = after[:1] == "s" and not after[1:].islower()  # as in "URLs"
            starts_word = char.isupper() and (not before.isupper() or (after[:1].islower() and not is_plural))
            acronym = piece[start : at - 1] if before == "s" and at - start > 2 else before
            if starts_word or (acronym.isupper() and char.isdigit()):
                parts.append(piece[start:at].lower())
                start = at
        parts.append(piece[start:].lower())
    return [*parts, "".join(parts)] if len(parts) > 1 else parts
