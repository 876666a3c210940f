"""Reads the mappings and lists in a text, with the place of each value.

A chat holds fragments of YAML, JSON, HCL and XML: cut short, numbered, in a diff or amid prose. A real parser
refuses those, so this reads only indentation and brackets, in one pass, and never fails.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from gitmem.patterns import pattern
from gitmem.redact.literals import Value


@dataclass
class Node:
    """A mapping or a list."""

    key: str = ""  # under which its parent has it, in lower case
    parent: "Node | None" = None
    values: list[tuple[str, Value]] = field(default_factory=list)  # the key of a list's item is empty


_LINE = pattern(
    r"""^(?:[ ]*+\d++[→|\t]|>[ ]?)?                     # a line number or a quotation mark
        (?P<indent>\+?[ \t]*+)(?P<dash>-[ ]++)?
        (?:["']?(?P<key>[\w./-]{1,100}+)["']?:(?:[ \t]++|(?=\r?$)))?(?P<value>[^\r\n]*+)""",
    re.X | re.M,
)
_SCALAR = pattern(r""""((?:[^"\\]|\\.)*+)"|'([^']*+)'|((?:(?![ ]\#).)*+)""")
_BLOCK_SIGN = pattern(r"[|>][+-]?\s*")
_OPENER = pattern(r"[{\[]|(?<=\w)\(")
_FLOW_TOKEN = pattern(
    r"""(?:"((?:[^"\\\n]|\\.){0,8000}+)"|'([^'\n]{0,8000}+)'
          |(\[(?:secret|private)\]
            |(?:\$[{(][^{}()\n]{0,200}[})]|[^\s"'{}\[\](),:=])++(?:=++(?=[,}\]]))?))(?P<sign>[ ]{0,40}(?::|=>?))?
        |[{}\[\]()]""",
    re.X,
)
_TAG = pattern(r"<\w[^<>]{1,2000}+>")
_ATTRIBUTE = pattern(r"""\s([\w:-]{1,40})=(?:"([^"]*)"|'([^']*)')""")
_ELEMENT = pattern(r"\s{0,200}+<(\w{1,40})>([^<>]{0,2000}+)</\1>")
_ELEMENTS = pattern(r"(?:<(\w{1,40})>[^<>]{0,2000}+</\1>\s{0,200}+){2,}")
_ESCAPE = pattern(r'\\++[n"]?|"')


def nodes(text: str) -> Iterator[Node]:
    """Every mapping and list in the text, also inside JSON strings. A parent comes before its children."""
    views = [text, _ESCAPE.sub(_unescaped, text)] if "\\n" in text or '\\"' in text else [text]
    for view in views:
        yield from _indented(view)
        yield from _bracketed(view)
        yield from _tags(view)


def _unescaped(escape: re.Match[str]) -> str:
    """Shows what is inside JSON strings, padded so that every character keeps its offset."""
    if escape[0] == '"' or escape[0].endswith("n"):
        return "\n".rjust(len(escape[0]))
    return '"'.rjust(len(escape[0])) if escape[0].endswith('"') else escape[0]


def _literal(match: re.Match[str], *groups: int) -> Value:
    group = next(group for group in groups if match[group] is not None)
    value = match[group].rstrip()
    return Value(match.start(group), match.start(group) + len(value), value, True)


def _indented(text: str) -> list[Node]:
    """The nodes of YAML, told apart by indentation."""
    found: list[Node] = []
    stack: list[tuple[int, Node]] = []  # with the column of each one's entries
    key, block_column = "", None

    def enter(column: int, under: str) -> Node:
        if not stack or stack[-1][0] < column:
            found.append(Node(under, stack[-1][1] if stack else None))
            stack.append((column, found[-1]))
        return stack[-1][1]

    for line in _LINE.finditer(text):
        rest = line["value"].rstrip()
        if not (line["key"] or line["dash"]) and (not rest or rest.startswith("#")):
            continue
        # Doubled, since a list may stand in the column of its key and is still inside it.
        column = 2 * len(line["indent"])
        if block_column is not None and column > block_column:
            start, end = line.end("indent"), line.start("value") + len(rest)
            stack[-1][1].values.append((key, Value(start, end, text[start:end], True)))
            continue
        block_column = None
        column += bool(line["dash"])
        while stack and stack[-1][0] > column:
            stack.pop()
        if not (line["key"] or line["dash"]):
            if rest.startswith(("---", "```")) or not stack:
                stack.clear()
            elif stack[-1][0] < column:  # a value on the line below its key
                stack[-1][1].values.append((key, Value(line.start("value"), line.end(), rest, True)))
            continue
        node = enter(column, key)
        if line["dash"] and line["key"]:
            column += 2 * len(line["dash"]) - 1
            node = enter(column, node.key)
        key = (line["key"] or "").lower()
        if _BLOCK_SIGN.fullmatch(rest):
            block_column = column
        elif rest and (scalar := _SCALAR.match(text, *line.span("value"))):
            node.values.append((key, _literal(scalar, 1, 2, 3)))
    return found


def _bracketed(text: str) -> list[Node]:
    """The nodes of JSON, HCL and code, told apart by brackets."""
    found: list[Node] = []
    position = 0
    while opener := _OPENER.search(text, position):
        node: Node | None = None
        before = text[max(position, opener.start() - 80) : opener.start()].rpartition("\n")[2]
        key, position = before.strip(" :=\t").lower(), len(text)
        for token in _FLOW_TOKEN.finditer(text, opener.start()):
            if token[0] in "{[(":
                node = Node(key, node)
                found.append(node)
            elif node and token[0] in "}])":
                node = node.parent
            elif token["sign"]:
                key = _literal(token, 1, 2, 3).text.lower()
                continue
            elif node:
                node.values.append((key, _literal(token, 1, 2, 3)._replace(quoted=token[3] is None)))
            key = ""
            if not node:
                position = token.end()
                break
    return found


def _tags(text: str) -> Iterator[Node]:
    """The nodes of XML: a tag's attributes, or a row of simple elements."""
    for tag in _TAG.finditer(text):
        attributes = _ATTRIBUTE.finditer(text, *tag.span())
        yield Node(values=[(attribute[1].lower(), _literal(attribute, 2, 3)) for attribute in attributes])
    for row in _ELEMENTS.finditer(text):
        elements = _ELEMENT.finditer(text, *row.span())
        yield Node(values=[(element[1].lower(), _literal(element, 2)) for element in elements])
