"""Reads a command line for the programs that it runs and the files that it reads or changes.

It knows enough of sh and PowerShell to tell a command from the text of an argument, and expands no variable. The
tool hook runs it on every command, so it does without `re` and `shlex`.
"""

import os

from gitmem.editors.payload import tool_path

MOST_STEPS = 8000  # characters outside quotes and here-documents; the rest of a longer line is not read
_MOST_NESTING = 2  # of `sh -c` within `sh -c`


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_KEYWORDS = _words("if then elif else while until do ! { }")
_SHELLS = _words("sh bash zsh dash pwsh powershell cmd")
_CHANGES_FOLDER = _words("cd pushd chdir set-location push-location")
# These run the program that follows them, and the pairs the one that follows both words.
_LAUNCHERS = _words("sudo env time timeout nice nohup exec xargs npx bunx pnpx uvx corepack")
_RUNNERS = _words("uv:run poetry:run pdm:run pipenv:run hatch:run pnpm:exec pnpm:dlx yarn:dlx bundle:exec")
_FILTERS = _words("sed awk grep egrep rg perl jq yq")  # their first argument is a pattern or a script
_REMOVERS = _words("mv rm del move-item remove-item")  # the file is gone by the time that the hook runs
_READERS = _words(
    "cat tac head tail nl less more bat cut sort diff tee cp patch ed vi vim nano type gc get-content "
    "set-content add-content out-file select-string"
)
_SAME_WORDS = {"i": "install", "-f": "--force"}
_PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Command:
    """One simple command of a line: what stands between two of `;`, `|`, `&&` and the like."""

    def __init__(self, folder: str) -> None:
        self.folder = folder  # where the line's own `cd`s have led, from where it started
        self.words: list[str] = []
        self.redirected: list[str] = []  # the files after `<` and `>`

    def folder_from(self, start: str) -> str:
        """Returns the folder that it runs in. Once a line has run, Claude Code gives its last folder as `start`."""
        folder = os.path.join(start, self.folder)
        return folder if os.path.isdir(folder) else start

    def programs(self) -> list[tuple[str, list[str]]]:
        """Returns each program's name and arguments. `sudo python -m pip install` has three, the outermost first."""
        found: list[tuple[str, list[str]]] = []
        words, at = self.words, 0
        while at < len(words) and len(found) < 6:
            word, at = words[at], at + 1
            is_launchers_own = found and (word.startswith("-") or word[:1].isdigit())
            if word in _KEYWORDS or is_assignment(word) or is_launchers_own:
                continue
            name, following = program_name(word), "".join(words[at : at + 1])
            found.append((name, words[at:]))
            if f"{name}:{following}" in _RUNNERS or (following == "-m" and name.startswith("py")):
                at += 1
            elif name not in _LAUNCHERS:
                break
        return found

    def innermost(self) -> tuple[str, list[str]]:
        """Returns the program that does the work, and its arguments. The name is empty if there is none."""
        return (self.programs() or [("", [])])[-1]


def is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def program_name(word: str) -> str:
    name = word.replace("\\", "/").rpartition("/")[2].lower()
    name = name[:-4] if name.endswith((".exe", ".cmd", ".bat")) else name
    return {"pip3": "pip", ".": "source"}.get(name, name)


def commands(line: str, folder: str = "", nesting: int = 0) -> list[Command]:
    """Splits a line into its simple commands, with those that it hands to `sh -c`."""
    found: list[Command] = []
    outer_folders: list[str] = []  # a `cd` between brackets ends with them
    command, is_redirect = Command(folder), False
    for token, is_word in _tokens(line):
        if is_word:
            (command.redirected if is_redirect else command.words).append(token)
        elif token not in "<>":
            name, arguments = command.innermost()
            found += [command] if name or command.words or command.redirected else []
            if name in _CHANGES_FOLDER:
                folder = os.path.join(folder, tool_path((_operands(arguments) or ["~"])[-1]))
            elif name in _SHELLS and nesting < _MOST_NESTING:
                found += commands(_script(name, arguments), folder, nesting + 1)
            if token == "(":
                outer_folders.append(folder)
            elif token == ")" and outer_folders:
                folder = outer_folders.pop()
            command = Command(folder)
        is_redirect = not is_word and token in "<>"
    return found


def compared(ran: list[Command]) -> set[str]:
    """Returns the words of these commands in a form in which two spellings of one command are equal."""
    found: set[str] = set()
    for command in ran:
        starts = {len(command.words) - len(arguments) - 1: name for name, arguments in command.programs()}
        found.update(f"git {_git_verb(arguments)}" for name, arguments in command.programs() if name == "git")
        for at, word in enumerate(command.words):
            if at in starts:
                found.add(starts[at])
                # .venv/bin/pytest may work where pytest fails.
                found.update(
                    [tool_path(word).removeprefix("./")] if "/" in tool_path(word).strip("./") else []
                )
            elif is_assignment(word):
                found.add(word.partition("=")[0] + "=")
            elif word[:1] == "-" and word[1:].isalpha() and len(word) <= 5:
                found.update(f"-{letter}" for letter in word[1:])
            else:
                parts = word.split("=", 1) if word.startswith("--") else [tool_path(word).removeprefix("./")]
                found.update(part.rstrip("/") for part in parts)
    return {_SAME_WORDS.get(word, word) for word in found} - {"git "}


def files(line: str, ran: list[Command], start: str) -> list[str]:
    """Returns the files that a line's commands have read or changed, given the folder where it started."""
    found: list[str] = []
    for command in ran:
        folder = command.folder_from(start)
        name, arguments = command.innermost()
        if name == "git" and arguments[:1] in (["mv"], ["rm"]):
            name, *arguments = arguments
        operands = _operands(arguments)
        if name in ("apply_patch", "applypatch"):
            found += patched_files(line, folder)
        elif name in _REMOVERS:
            found += [os.path.join(folder, tool_path(word)) for word in operands]
        is_read = name in _READERS or name in _FILTERS
        for word in command.redirected + (operands[name in _FILTERS :] if is_read else []):
            found += _existing(os.path.join(folder, tool_path(word))) or (
                _existing(os.path.join(start, tool_path(word))) if ".." in command.folder else []
            )
    return found


def patched_files(patch: str, folder: str) -> list[str]:
    """Returns the files that a patch in Codex's format names."""
    headings = (line.strip() for line in patch.split("\n") if line.startswith(_PATCH_HEADINGS))
    return [os.path.join(folder, tool_path(line.partition(": ")[2])) for line in headings]


def _git_verb(arguments: list[str]) -> str:
    """Returns git's subcommand, by which `git stash push` is no `git push`."""
    pairs = zip(["", *arguments], arguments, strict=False)
    return next(
        (word for before, word in pairs if not word.startswith("-") and before not in ("-C", "-c")), ""
    )


def _existing(path: str) -> list[str]:
    """Returns the path if it is a file, or the files that match it if its last part has a `*`."""
    folder, name = os.path.split(path)
    if "*" not in name:
        return [path] if os.path.isfile(path) else []
    start, end = name.partition("*")[0], name.rpartition("*")[2]
    try:
        names = sorted(each for each in os.listdir(folder) if each.startswith(start) and each.endswith(end))
    except (OSError, ValueError):
        return []
    return [path for each in names[:50] if os.path.isfile(path := os.path.join(folder, each))]


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if not word.startswith("-")]


def _script(shell: str, arguments: list[str]) -> str:
    """Returns the line that a shell is told to run, if any."""
    for at, word in enumerate(arguments):
        if shell in ("pwsh", "powershell", "cmd") and word.lower() in ("-c", "-command", "/c"):
            return " ".join(arguments[at + 1 :])
        if word[:1] == "-" and word[1:].isalpha() and word.islower() and word.endswith("c"):
            return "".join(arguments[at + 1 : at + 2])
    return ""


def _tokens(line: str) -> list[tuple[str, bool]]:
    """Returns each word without its quotes, and each operator, with whether it is a word. The last is a `;`."""
    tokens: list[tuple[str, bool]] = []
    word: list[str] = []
    documents: list[str] = []  # the lines that will end the here-documents which have been announced
    line, at = line + "\n", 0
    for _ in range(MOST_STEPS):
        if at >= len(line):
            break
        char, at = line[at], at + 1
        if char in "'\"":
            end = _closing_quote(line, at, char)
            word.append(line[at:end])
            at = end + 1
        elif char == "\\" and line[at] in " \n\"'$;&|()<>`":  # before anything else it parts a Windows path
            word += line[at].strip("\n")
            at += 1
        elif char == "#" and not word:
            at = line.find("\n", at)
        elif char not in " \t\r\n;&|()<>`":
            word.append(char)
        else:
            if word and not (char in "<>" and "".join(word).isdigit()):
                tokens.append(("".join(word), True))
            word = []
            if line.startswith("<<<", at - 1):
                at += 2
            elif line.startswith("<<", at - 1):
                delimiter, at = _delimiter(line, at + 1)
                documents.append(delimiter)
            elif char not in " \t\r" and not (char == "&" and (line[at - 2] in "<>" or line[at] == ">")):
                tokens.append((char, False))
            while char == "\n" and documents:
                at = _after_document(line, at - 1, documents.pop(0))
    return [*tokens, (";", False)]


def _closing_quote(line: str, start: int, quote: str) -> int:
    if line[start - 2] == "@" and line[start] in "\r\n":  # PowerShell's here-string
        end = line.find(f"\n{quote}@", start)
        return end + 1 if end >= 0 else len(line)
    at = start
    while (end := line.find(quote, at)) >= 0 and quote == '"':
        # Agents write a commit's message as "$(cat <<EOF ...)", and that may have quotes of its own.
        opening = line.find("$(", at, end)
        if opening >= 0 and (announced := line.find("<<", opening, end)) >= 0:
            delimiter, at = _delimiter(line, announced + 2)
            at = _after_document(line, at, delimiter)
        elif (end - at - len(line[at:end].rstrip("\\"))) % 2:
            at = end + 1
        else:
            break
    return end if end >= 0 else len(line)


def _delimiter(line: str, at: int) -> tuple[str, int]:
    """Reads the word after `<<`, and returns it with the place after it."""
    while line[at] in "- \t":
        at += 1
    end = at
    while line[end] not in " \t\r\n;&|()<>":
        end += 1
    return line[at:end].strip("'\"\\"), end


def _after_document(line: str, at: int, delimiter: str) -> int:
    """Returns the place after the line that ends a here-document, which starts on the line after `at`."""
    at = line.find("\n", at)
    while delimiter and at >= 0 and (found := line.find(delimiter, at)) >= 0:
        start, at = line.rfind("\n", 0, found), line.find("\n", found)
        if line[start:at].strip() == delimiter:
            return at + 1
    return len(line)
