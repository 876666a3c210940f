import dataclasses
import re
import subprocess
import sys

import pytest

from gitmem import patterns

USE = """
import dataclasses, pathlib, re, sys
from gitmem import patterns
re.compile = None  # the fallback, which would hide that this Python's patterns cannot be cached
with patterns.cached_in(pathlib.Path(sys.argv[1])):
    print(patterns.pattern(r"(?P<tool>p?npm) (\\w+)", re.I).search("Use PNPM here").group("tool", 2))
"""


def use(folder):
    return subprocess.run([sys.executable, "-c", USE, folder], capture_output=True, text=True).stdout.strip()


@pytest.mark.parametrize("source", [r"(?i)(?P<a>straße|[一-鿿]+)(\d)?", r"(?<!\w)(?:a|b)+$", r"(x)\1|^y"])
def test_a_pattern_matches_as_one_from_re(source):
    ours, theirs = patterns.pattern(source, re.M), re.compile(source, re.M)
    text = "STRAßE1 你好 ab\ny xx"
    assert ours.findall(text) == theirs.findall(text) != []
    assert (ours.flags, ours.groupindex) == (theirs.flags, theirs.groupindex)


def test_a_dataclass_from_the_cache_keeps_its_own_defaults(tmp_path):
    def point(start):
        return dataclasses.make_dataclass("Point", [("x", int, start)], frozen=True)()

    with patterns.cached_in(tmp_path):
        assert [repr(point(1)), repr(point(2))] == ["Point(x=1)", "Point(x=2)"]
    assert b"__init__" in (tmp_path / "patterns").read_bytes() and "exec" not in vars(dataclasses)


def test_the_cache_is_written_once_and_again_when_damaged(tmp_path):
    assert use(tmp_path) == "('PNPM', 'here')"
    file = tmp_path / "patterns"
    whole, written = file.read_bytes(), file.stat().st_mtime_ns
    assert (use(tmp_path), file.stat().st_mtime_ns) == ("('PNPM', 'here')", written)
    file.write_bytes(whole[:-9])
    assert (use(tmp_path), file.read_bytes()) == ("('PNPM', 'here')", whole)
