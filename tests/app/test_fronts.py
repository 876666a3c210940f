"""The fronts leave the store and its locks to the operations. An import contract cannot see attributes."""

import ast
from pathlib import Path

import pytest

import gitmem

ALLOWED = {
    "home",
    "config",
    "find_project",
    "project_named",
    "project_around",
    "privacy",
    "refuse_if_kept_out",
    "resume_abandoned_work",
}


def is_the_app(node):
    """Whether an expression is `app`, `something.app` or `open_app()`."""
    node = node.func if isinstance(node, ast.Call) else node
    return getattr(node, "id", getattr(node, "attr", "")) in ("app", "open_app")


@pytest.mark.parametrize("front", ["cli", "mcp", "viewer"])
def test_a_front_takes_no_lock_and_does_not_reach_into_the_store(front):
    uses = [
        (f"{file.name}:{node.lineno}", node.attr)
        for file in (Path(gitmem.__file__).parent / front).glob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute) and (is_the_app(node.value) or node.attr == "lock")
    ]
    assert uses and [use for use in uses if use[1] not in ALLOWED] == []
