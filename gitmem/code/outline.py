"""Listing the symbols that a file defines: with tree-sitter where it has a grammar, and otherwise by patterns."""

import importlib
import posixpath
import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from gitmem.patterns import pattern

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

# For each suffix, the package `tree_sitter_<name>` and its function that gives the grammar.
GRAMMARS = {
    **dict.fromkeys([".py", ".pyi"], ("python", "language")),
    **dict.fromkeys([".js", ".jsx", ".mjs", ".cjs"], ("javascript", "language")),
    **dict.fromkeys([".ts", ".mts", ".cts"], ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
    ".java": ("java", "language"),
}
PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc", ".html")
_SAME_FAMILY = {"typescript": "javascript", ".yml": ".yaml"}
_DATA = (".csv", ".tsv", ".lock", ".log", ".jsonl", ".svg", ".snap", ".sum")
_LONGEST_NAME = 120
# Kinds of syntax node that define a symbol. A leaf is not searched further, while an owner's members are symbols too.
_LEAVES = pattern(
    "(?:generator_)?function_(?:definition|declaration|item|signature_item)|method_(?:definition|declaration)"
    "|(?:abstract_)?method_signature|constructor_declaration|type_(?:spec|alias|alias_declaration|item)"
    "|(?:const|var)_spec|(?:const|static|struct|enum|union)_item|macro_definition|variable_declarator"
    "|(?:public_)?field_definition"
)
_OWNERS = pattern(
    "class_definition|(?:abstract_class|class|interface|enum|record|annotation_type)_declaration"
    "|trait_item|mod_item|internal_module"
)
_ANONYMOUS = ("arrow_function", "function_expression")
_WRAPPERS = ("decorated_definition", "export_statement")
_KEYWORD = (
    rb"^[ \t]*(?:(?:export|default|pub|async|public|private|internal|static|final|abstract) +)*"
    rb"(?:def|class|function|fn|func|fun|struct|interface|enum|trait|module|message) +([A-Za-z_]\w*)"
)
# Without a grammar: a keyword, SQL's CREATE, a key or shell function, or a function in the style of C.
_BY_LAYOUT = (
    _KEYWORD + rb"|^[ \t]*(?i:create (?:or replace |unique )?\w+ (?:if not exists )?)\"?([A-Za-z_]\w*)"
    rb"|^[ \t]*(?:export )?[\"']?([A-Za-z_][\w-]{2,60})[\"']?[ \t]*(?:[:=](?![=/:])|\(\) *\{)"
    rb"|^(?:[A-Za-z_][\w:<>]{0,60}[ *&]{1,3}){1,5}([A-Za-z_]\w*)\([^;\n]*$"
)


class Symbol(NamedTuple):
    """A definition, and where it is in its file."""

    name: str  # with its owners, as `Class.method`
    start: int  # in bytes
    end: int


class Outline(NamedTuple):
    """A file's symbols in order, each owner before its members."""

    symbols: list[Symbol]
    is_sound: bool  # else the parser may have missed some


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def family_of(path: str) -> str:
    """Names the file's language broadly. Code can move between the files of one family, as from .js to .ts."""
    suffix = suffix_of(path)
    family = GRAMMARS[suffix][0] if suffix in GRAMMARS else suffix
    return _SAME_FAMILY.get(family, family)


def plainly_defined(data: bytes) -> set[str]:
    """Finds the names that follow a keyword such as `def`. That is most definitions, and needs no parser."""
    return {name.decode() for name in re.findall(_KEYWORD, data, re.MULTILINE)}


def outline(path: str, data: bytes) -> Outline:
    suffix = suffix_of(path)
    if suffix in PROSE or suffix in _DATA:
        return Outline([], True)
    if suffix not in GRAMMARS:
        matches = re.finditer(_BY_LAYOUT, data, re.MULTILINE)
        found = [(match[match.lastindex or 0].decode(), match.start()) for match in matches]
        ends = [*(start for _, start in found[1:]), len(data)]
        symbols = [Symbol(name, start, end) for (name, start), end in zip(found, ends, strict=False)]
        return Outline([symbol for symbol in symbols if len(symbol.name) <= _LONGEST_NAME], True)
    try:
        root = _parser(*GRAMMARS[suffix]).parse(data).root_node
    except (ImportError, ValueError):  # a grammar that is missing, or built for another tree-sitter
        return Outline([], False)
    return Outline(_symbols_under(root), not root.has_error)


@cache
def _parser(package: str, function: str) -> "Parser":
    from tree_sitter import Language, Parser

    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{package}"), function)()))


def _symbols_under(root: "Node") -> list[Symbol]:
    """Walks the syntax tree without recursion, since a generated file may nest very deeply."""
    symbols = []
    stack = [(root, "", 0, False)]
    while stack:
        node, owner, start, is_local = stack.pop()
        kind = node.type
        if kind == "impl_item":
            owner += _type_name(node.child_by_field_name("type")) + "."
        elif (name := _name_of(node)) and not (is_local and _is_plain_variable(node)):
            if len(owner + name) <= _LONGEST_NAME:
                symbols.append(Symbol(owner + name, start, node.end_byte))
            if not _OWNERS.fullmatch(kind):
                continue
            owner += name + "."
        is_local = is_local or kind in _ANONYMOUS
        for child in reversed(node.named_children):
            stack.append((child, owner, start if kind in _WRAPPERS else child.start_byte, is_local))
    return symbols


def _name_of(node: "Node") -> str:
    """Returns the name that a node defines, or nothing. A Go method is named after its receiver."""
    kind = node.type
    if kind in ("assignment", "assignment_expression"):
        name = _text(node.child_by_field_name("left"))
        if kind == "assignment_expression":
            name = "".join(re.findall(r"^(?:module\.)?exports\.([\w$]+)$", name))
    elif _LEAVES.fullmatch(kind) or _OWNERS.fullmatch(kind):
        name = _text(node.child_by_field_name("name") or node.child_by_field_name("property"))
    else:
        return ""
    if not re.fullmatch(r"#?[\w$]+", name):
        return ""
    receiver = node.child_by_field_name("receiver")
    if receiver and receiver.named_children:
        return f"{_type_name(receiver.named_children[0].child_by_field_name('type'))}.{name}"
    return name


def _is_plain_variable(node: "Node") -> bool:
    value = node.child_by_field_name("value")
    return node.type == "variable_declarator" and not (value and value.type in _ANONYMOUS)


def _type_name(node: "Node | None") -> str:
    """Returns a type's name without its pointer, path and parameters."""
    return "".join(re.findall(r"\w+", re.split(r"[<\[]", _text(node))[0])[-1:])


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
