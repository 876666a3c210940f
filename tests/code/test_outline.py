import pytest

from gitmem.code.outline import outline
from gitmem.model import Step, Turn
from gitmem.store.anchors import tests_of as result_of


@pytest.mark.parametrize(
    ("path", "source", "names"),
    [
        ("a.py", "MAX = 1\n@x\nclass A:\n  def f(self):\n    y = 1\nasync def g(): pass", "MAX A A.f g"),
        (
            "a.js",
            "export const f = () => { let y };\nclass A { m() {} }\nexports.g = function () {}",
            "f A A.m g",
        ),
        ("a.js", "describe('x', () => { const y = 1; function helper() {} })", "helper"),
        (
            "a.ts",
            "interface I { m(): void }\ntype T = 1;\nexport abstract class A { n = 1 }",
            "I I.m T A A.n",
        ),
        ("A.TSX", "export default function Page() { return <b>hi</b> }", "Page"),
        ("a.go", "package a\ntype S[T any] struct{}\nfunc (s *S[T]) Run() {}\nfunc New() {}", "S S.Run New"),
        ("a.rs", "struct S;\nimpl<T> Show for a::S<T> { fn run() {} }\ntrait U { fn f(); }", "S S.run U U.f"),
        ("A.java", "class A { int n; A() {} class B { void m() { int y; } } }", "A A.n A.A A.B A.B.m"),
        ("a.yaml", "pool:\n  max_size: 3\n  - http://x", "pool max_size"),
        ("a.sql", "CREATE TABLE IF NOT EXISTS orders (id int);", "orders"),
        ("a.rb", "class Cart\n  def total\n  end\nend", "Cart total"),
        ("a.c", "static int add_up(int a)\n{\n  return f(a);\n}", "add_up"),
        ("a.md", "Note: class acts", ""),
    ],
)
def test_the_symbols_of_each_language(path, source, names):
    found = outline(path, source.encode())
    assert found.is_sound and [symbol.name for symbol in found.symbols] == names.split()


@pytest.mark.parametrize(
    ("steps", "result"),
    [
        ([("pytest", "failed"), "edit", ("uv run pytest -q", "ok")], "passed"),
        ([("cd web && npm run test", "ok"), ("cargo test", "failed")], "failed"),
        ([("go test ./...", "ok"), "edit"], ""),
        (["edit", ("cat pytest.ini", "ok"), ("pip install pytest", "ok")], ""),
        (["edit", (".venv/bin/python -m pytest | tail", "ok", "2 failed, 3 passed")], "failed"),
    ],
)
def test_only_test_runs_after_the_last_edit_count(steps, result):
    made = [Step("edit", "a.py") if s == "edit" else Step("run", s[0], "".join(s[2:]), s[1]) for s in steps]
    assert result_of(Turn("", "", made)) == result
