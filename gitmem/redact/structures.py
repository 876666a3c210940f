"""Finds secrets by their place in a document: a Kubernetes Secret, a record, an argument list or a table."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import assignments, commands, outline, values
from gitmem.redact.literals import Value, is_secret
from gitmem.redact.names import Holds, holds, is_harmless
from gitmem.redact.outline import Node
from gitmem.redact.text import MASK, Span, Text, merged
from gitmem.redact.words import CODE, word_set

_MANIFEST = pattern(
    r"""kind\\*["']?\s?[:=]\s?\\*["']?secret\b|kubernetes_secret|secretgenerator|stringdata"""
)
_VALUE = pattern(
    r"""(?:value|default)\\*["']?[ ]{0,40}[:=>]|(?:secrets|passwords|credentials|tokens|keys)\\*["']?[ ]?[:=]"""
)
_SECRET_WORD = pattern(
    r"pass|pw|secret(?!\])|secure|sensitive|token|key|auth|cred|masked|concealed|encrypted"
)
_FLAG_ITEM = pattern(r"""(?:["']|-[ ]|,[ ]?)--?[a-z]|["' ](?:auth|add_user|change_password)\\*["'\n]""")
# Only this much on each side of a cue is read.
_MANIFEST_REACH, _REACH = 200_000, 1500
_PAYLOADS = word_set("data stringdata binarydata binary_data string_data")
_PROGRAM_KEYS = ("", "command", "cmd", "entrypoint")
_NAME_KEYS = word_set("name key parameterkey parametername optionname variable field id")
_VALUE_KEYS = word_set("value parametervalue default defaultvalue currentvalue initialvalue")
# A field and its value that declare the record's own value secret.
_DECLARED = {
    "type": ("securestring", "secret", "password", "secret_text", "concealed", "sensitive", "encrypted"),
    **dict.fromkeys(
        ("secret", "issecret", "is_secret", "sensitive", "secure", "secured", "masked"), ("true",)
    ),
}
_FROM_LITERAL = pattern(r"""--from-literal[= ]["']?([\w.-]{1,100})=(?:'([^'\n]*)'|"([^"\n]*)"|([^\s"']+))""")


def find(text: Text) -> Iterator[Span]:
    """The spans of the secrets in the mappings and lists of a text."""
    for left, right in merged(_regions(text)):
        yield from ((left + start, left + end) for start, end in _in_region(text.raw[left:right]))
    if "--from-literal" in text.raw:
        yield from _created(text)


def _regions(text: Text) -> Iterator[Span]:
    """The parts of the text that are worth parsing, which are those around a cue."""

    def around(cue: re.Match[str], reach: int) -> Span:
        left = max(cue.start() - reach, 0)
        line = text.raw.rfind("\n", max(left - 500, 0), left)
        right = cue.end() + reach
        return left if line < 0 else line + 1, max(text.raw.find("\n", right, right + 8000), right)

    if "secret" in text.lower or "stringdata" in text.lower:
        yield from (around(cue, _MANIFEST_REACH) for cue in _MANIFEST.finditer(text.lower))
    for cue in _VALUE.finditer(text.lower):
        if _SECRET_WORD.search(text.lower, max(cue.start() - 500, 0), cue.end() + 500):
            yield around(cue, _REACH)
    yield from (around(cue, _REACH) for cue in _FLAG_ITEM.finditer(text.lower))


def _in_region(region: str) -> Iterator[Span]:
    secrets: set[int] = set()  # the nodes that are a Secret or a generator of them, by their ids
    program: list[Value] = []
    for node in list(outline.nodes(region)):  # a parent comes before its children
        fields = {key: value.text for key, value in node.values}
        in_secret = id(node.parent) in secrets
        if fields.get("kind") == "Secret" or re.search("kubernetes_secret|secretgenerator", node.key):
            secrets.add(id(node))
            yield from _inline_payloads(node)
        if node.key == "stringdata" or (in_secret and node.key in _PAYLOADS):
            yield from (value.span for key, value in node.values if _is_payload(key, value))
        elif in_secret and node.key == "literals":
            yield from _literals(node)
        yield from _record(node, fields)
        yield from _collection(node)
        items = [value for key, value in node.values if not key]
        if items and items[0].text.startswith("-"):  # the program is named in the list before, or beside
            follows_command = program and node.key.endswith("args")
            items = (program if follows_command else _program_beside(node, items[0])) + items
        program = items[:20] if node.key.endswith(_PROGRAM_KEYS[1:]) else []
        yield from _arguments(items)


def _program_beside(node: Node, first: Value) -> list[Value]:
    """The program of an argument list, as in `spawn("redis-cli", [...])` or `{"command": "mysql", "args": [...]}`."""
    siblings = node.parent.values[-20:] if node.parent else []
    return [value for key, value in siblings if key in _PROGRAM_KEYS and value.start < first.start][-1:]


def _inline_payloads(node: Node) -> Iterator[Span]:
    """The values of `data: {db: X}`, in a document that is otherwise indented."""
    for key, inline in node.values:
        for inner in outline.nodes(inline.text) if key in _PAYLOADS else ():
            for name, value in inner.values:
                if name and _is_payload(name, value) and not value.text.startswith("{"):
                    yield inline.start + value.start, inline.start + value.end


def _is_payload(key: str, value: Value) -> bool:
    text = value.text
    is_plain = text.lower() in CODE or (text.isdigit() and len(text) < 6) or text.startswith(("ENC[", "#"))
    return not (is_harmless(key) or is_plain or values.is_placeholder(text))


def _literals(node: Node) -> Iterator[Span]:
    """The values in the `literals` of a Kustomize secret generator."""
    for _, item in node.values:
        name, sign, rest = item.text.partition("=")
        value = Value(item.start + len(name) + 1, item.end, rest, True)
        if sign and _is_payload(name, value):
            yield value.span


def _created(text: Text) -> Iterator[Span]:
    """The values given to `kubectl create secret`, but not to `create configmap`."""
    for match in _FROM_LITERAL.finditer(text.raw):
        before, group = text.lower[max(0, match.start() - 1000) : match.start()], match.lastindex or 0
        value = Value(*match.span(group), match[group], True)
        if before.rpartition("create ")[2].startswith("secret") and _is_payload(match[1], value):
            yield value.span


def _record(node: Node, fields: dict[str, str]) -> Iterator[Span]:
    """A value whose name is in another field, before or after it."""
    if _VALUE_KEYS.isdisjoint(fields):
        return
    names = (fields[key] for key in _NAME_KEYS & fields.keys())
    kinds = [holds(name) for name in [*names, node.key] if len(name) <= 200 and " " not in name]
    is_declared = any(fields.get(key, "").lower() in words for key, words in _DECLARED.items())
    kind = Holds.PASSWORD if is_declared else max(kinds, default=Holds.NOTHING)
    for key, value in node.values:
        if not value.quoted and re.fullmatch("[A-Za-z_]+", value.text):
            continue  # a variable
        is_syntax = (
            value.text.lower() in CODE or value.text.startswith(("{", "[", "!")) or values.is_code(value.text)
        )
        if (
            key in _VALUE_KEYS
            and value.text
            and kind > Holds.MAYBE
            and not is_syntax
            and is_secret(value, kind)
        ):
            yield value.span


def _collection(node: Node) -> Iterator[Span]:
    """The entries under a name such as `secrets`, which have names of their own."""
    if node.key.endswith("s") and " " not in node.key and holds(node.key) >= Holds.TOKEN:
        for key, value in node.values:
            if key and key != "key" and not is_harmless(key) and values.looks_chosen(value.text):
                yield value.span


def _arguments(items: list[Value]) -> Iterator[Span]:
    """Joins a list into the command line that it stands for, and maps that line's secrets back to the items."""
    if len(items) < 2 or not any(
        item.text.startswith("-") or item.text.lower() in commands.VERBS for item in items
    ):
        return
    parts, starts, position = [], [], 0
    for item in items:
        quote = "'" if " " in item.text and not item.text.startswith("-") else ""
        parts.append(f"{quote}{item.text}{quote}")
        starts.append(position + len(quote))
        position += len(parts[-1]) + 1
    line = Text(" ".join(parts))
    for start, end in [*commands.find(line), *assignments.find(line)]:
        at = max(bisect_right(starts, start) - 1, 0)
        item = items[at]
        if item.text.startswith("-") and start <= starts[at]:
            continue  # the next flag
        if item.text != MASK and (
            item.quoted or not re.fullmatch(r"[A-Za-z_.]+", item.text)
        ):  # not a variable
            yield item.start + max(start - starts[at], 0), min(item.start + end - starts[at], item.end)


_LONGEST_ROW = 2000
_LONGEST_HEADING = 30
_TABLE_CUE = pattern(r"pass|pwd?\b|secret|token|key|credential")
_SEPARATORS = "|\t,;"
_WRAPPING = " \t`*\"'"
_RULER = pattern(r"[\s|+:=-]+")
_HEADING = pattern(r"[\w -]*")
_ACCOUNT_HEADINGS = word_set("user username login account email")


def find_table_cells(text: Text) -> Iterator[Span]:
    """The cells of Markdown, SQL and CSV tables whose column or row is named as a secret."""
    position = 0
    while cue := _TABLE_CUE.search(text.lower, position):
        start = max(text.raw.rfind("\n", position, cue.start()) + 1, position)
        end = _end_of_line(text.raw, cue.start())
        position = end + 1
        separator = next((mark for mark in _SEPARATORS if mark in text.raw[start:end]), "")
        if not separator or end - start > _LONGEST_ROW:
            continue
        cells = _cells(text.raw, start, end, separator)
        words = [text.raw[left:right] for left, right in cells]
        named = {
            at: _heading_holds(word) for at, word in enumerate(words) if _heading_holds(word) >= Holds.TOKEN
        }
        if separator == "|":
            yield from (
                cells[at + 1] for at in named if _is_secret_cell("".join(words[at + 1 : at + 2]), Holds.TOKEN)
            )
        # Arguments over several lines are indented or end in a comma; a CSV heading does neither.
        is_code = separator in ",;" and (text.raw[start].isspace() or not words[-1])
        if named and not is_code and all(map(_HEADING.fullmatch, words)):
            lists_accounts = not _ACCOUNT_HEADINGS.isdisjoint(map(str.lower, words))
            for row in _rows(text.raw, position, separator, len(cells)):
                yield from (
                    row[at]
                    for at, kind in named.items()
                    if _is_secret_cell(text.raw[row[at][0] : row[at][1]], kind, lists_accounts)
                )


def _heading_holds(heading: str) -> Holds:
    is_name = len(heading) <= _LONGEST_HEADING and heading.count(" ") < 3 and _HEADING.fullmatch(heading)
    return holds(heading.replace(" ", "_")) if is_name else Holds.NOTHING


def _rows(raw: str, start: int, separator: str, width: int) -> Iterator[list[Span]]:
    """The cells of each row, up to a line of another shape or another heading."""
    while start < len(raw):
        end = _end_of_line(raw, start)
        if not _RULER.fullmatch(raw, start, end):
            cells = _cells(raw, start, end, separator) if end - start <= _LONGEST_ROW else []
            words = [raw[left:right] for left, right in cells]
            if len(cells) != width or (
                all(map(_HEADING.fullmatch, words)) and max(map(_heading_holds, words)) >= Holds.TOKEN
            ):
                return
            yield cells
        start = end + 1


def _end_of_line(raw: str, at: int) -> int:
    end = raw.find("\n", at)
    return len(raw) if end < 0 else end


def _cells(raw: str, start: int, end: int, separator: str) -> list[Span]:
    cells = []
    for cell in raw[start:end].split(separator):
        left = start + len(cell) - len(cell.lstrip(_WRAPPING))
        cells.append((left, left + len(cell.strip(_WRAPPING))))
        start += len(cell) + 1
    return cells


def _is_secret_cell(value: str, kind: Holds, lists_accounts: bool = False) -> bool:
    """Whether a cell holds a secret. In a table of accounts, even a plain word is taken for a password."""
    if " " in value or any(
        check(value) for check in (values.is_placeholder, values.is_code, values.is_path, values.is_term)
    ):
        return False
    if kind == Holds.PASSWORD:
        if lists_accounts and value.isalpha() and len(value) >= 6 and not values.is_vocabulary(value):
            return True
        return values.is_password_like(value) or values.is_generated(value) or values.is_unwordlike(value)
    return values.is_generated(value) or values.is_random(value)
