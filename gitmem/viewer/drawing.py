"""Placing the graph. Each connected part is a tree on a grid, so that no label covers another."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field

from gitmem.graph.view import Graph, Link, Node

WIDTH, GAP, HEIGHT, ROW, MARGIN = 1040, 104, 44, 54, 8
NARROWEST, WIDEST, LETTER, PADDING = 182, 380, 6.7, 36


@dataclass(frozen=True)
class Box:
    node: Node
    x: int
    y: int
    width: int
    lines: list[str]


@dataclass(frozen=True)
class Line:
    link: Link
    path: str
    label: tuple[int, int] | None  # only the links of the tree have room for one


@dataclass
class Drawing:
    width: int = WIDTH
    height: int = MARGIN
    boxes: list[Box] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    unlinked: list[Node] = field(default_factory=list)


def draw(graph: Graph) -> Drawing:
    nodes = {node.id: node for node in graph.nodes}
    near: dict[str, list[str]] = defaultdict(list)
    for link in sorted(graph.links, key=lambda link: link.type):
        near[link.start].append(link.end)
        near[link.end].append(link.start)
    drawing = Drawing(
        unlinked=[node for node in graph.nodes if node.id not in near and node.id != graph.centre]
    )
    boxes: dict[str, Box] = {}
    parents: dict[str, str] = {}
    roots = [name for name in nodes if name in near or name == graph.centre]
    for root in sorted(roots, key=lambda name: (name != graph.centre, -len(near[name]))):
        if root not in boxes:
            children = _tree(root, near)
            parents |= {child: parent for parent, some in children.items() for child in some}
            boxes |= _boxes(_cells(root, children), nodes, drawing.height)
            drawing.height = max(box.y for box in boxes.values()) + ROW + 2 * MARGIN
    drawing.boxes = list(boxes.values())
    drawing.width = max([WIDTH, *(box.x + box.width for box in drawing.boxes)]) + GAP // 3
    for link in graph.links:
        ends = ((link.start, link.end), (link.end, link.start))
        child = next((one for one, other in ends if parents.get(one) == other), None)
        parents.pop(child or "", None)  # a second link between the two gets no label
        drawing.lines.append(_line(link, boxes[link.start], boxes[link.end], boxes[child] if child else None))
    return drawing


def _tree(root: str, near: dict[str, list[str]]) -> dict[str, list[str]]:
    children: dict[str, list[str]] = {root: []}
    waiting = [root]
    for name in waiting:
        children[name] = [other for other in dict.fromkeys(near[name]) if other not in children]
        children |= {child: [] for child in children[name]}
        waiting += children[name]
    return children


def _cells(root: str, children: dict[str, list[str]]) -> dict[str, tuple[int, float]]:
    """Column and row. A star spreads to both sides; a deeper tree grows to the right."""
    leaves = children[root]
    if len(leaves) == len(children) - 1 > 1:
        half = -(-len(leaves) // 2)
        sides = {name: (2 * (at // half), float(at % half)) for at, name in enumerate(leaves)}
        return {root: (1, (half - 1) / 2)} | sides
    cells: dict[str, tuple[int, float]] = {}
    waiting, row = [(root, 0)], 0
    while waiting:
        name, column = waiting.pop()
        cells[name] = (column, row)
        row += not children[name]
        waiting += [(child, column + 1) for child in reversed(children[name])]
    for name in reversed(cells):
        if some := children[name]:
            cells[name] = (cells[name][0], (cells[some[0]][1] + cells[some[-1]][1]) / 2)
    return cells


def _boxes(cells: dict[str, tuple[int, float]], nodes: dict[str, Node], top: int) -> dict[str, Box]:
    gaps = max(column for column, _ in cells.values())
    width = min(max((WIDTH - gaps * GAP) // (gaps + 1), NARROWEST), WIDEST)
    left = MARGIN + max(WIDTH - gaps * (width + GAP) - width, 0) // 2
    return {
        name: Box(
            nodes[name],
            left + column * (width + GAP),
            top + int(row * ROW),
            width,
            _lines(nodes[name], width),
        )
        for name, (column, row) in cells.items()
    }


def _lines(node: Node, width: int) -> list[str]:
    """At most two. A path that is too long keeps its end."""
    room, name = int((width - PADDING) / LETTER), node.name.replace("`", "")
    if node.kind in ("file", "symbol") and _fitting(name, room) != name:
        cut = max(name.rfind("/"), name.rfind(":")) + 1
        folder = _fitting(name[:cut][::-1], room)[::-1]
        folder = folder if folder == name[:cut] else f"…{folder[1:]}"
        return [*filter(None, [folder]), _shortened(name[cut:], room)]
    first = _fitting(name, room)
    if first != name and (space := first.rfind(" ")) > len(first) / 2:
        first = first[:space]
    return [first, *filter(None, [_shortened(name[len(first) :].strip(), room)])]


def _shortened(text: str, room: int) -> str:
    return text if _fitting(text, room) == text else _fitting(text, room - 1).rstrip() + "…"


def _fitting(text: str, room: float) -> str:
    for at, letter in enumerate(text):
        room -= 2 if unicodedata.east_asian_width(letter) in "WF" else 1.3 if letter.isupper() else 1
        if room < 0:
            return text[:at]
    return text


def _line(link: Link, start: Box, end: Box, child: Box | None) -> Line:
    from_y, to_y = start.y + HEIGHT // 2, end.y + HEIGHT // 2
    if start.x == end.x:
        x, bend = start.x + start.width, start.x + start.width + GAP // 3
        return Line(link, f"M{x} {from_y}C{bend} {from_y} {bend} {to_y} {x} {to_y}", None)
    from_x, to_x = (start.x + start.width, end.x) if start.x < end.x else (start.x, end.x + end.width)
    if child is None:
        bend = (from_x + to_x) // 2
        return Line(link, f"M{from_x} {from_y}C{bend} {from_y} {bend} {to_y} {to_x} {to_y}", None)
    # It bends beside the parent, and runs level to the child under its label.
    (px, py), (cx, cy) = ((from_x, from_y), (to_x, to_y))[:: 1 if child is end else -1]
    bend, level = px + (cx - px) // 4, px + (cx - px) * 2 // 5
    outward = f"M{px} {py}C{bend} {py} {px + (cx - px) // 10} {cy} {level} {cy}H{cx}"
    inward = f"M{cx} {cy}H{level}C{px + (cx - px) // 10} {cy} {bend} {py} {px + (cx - px) // 12} {py}H{px}"
    return Line(link, outward if child is end else inward, (px + (cx - px) * 13 // 20, cy - 7))
