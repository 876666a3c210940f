import pytest

from gitmem.failures import pasted_error, printed_error
from gitmem.graph.choices import named_in
from gitmem.graph.commands import library_changes
from gitmem.graph.facts import error


@pytest.mark.parametrize(
    ("command", "changes"),
    [
        (
            "cd web && npm rm moment && npm i -D @acme/ui@2 2>&1 | tail",
            [("moment", False), ("@acme/ui", True)],
        ),
        ("python -m pip install -r requirements.txt -e . 'rq[x]>=1'", [("rq", True)]),
        ("uv add --group dev ruff", [("ruff", True)]),
        ("go get a.io/b/c@v1", [("a.io/b/c", True)]),
        ("npm install", []),
        ("npm i -g pnpm", []),
        ("cargo install ripgrep", []),
        ("pip install git+https://example.com/a ./b dist/c.whl", []),
        ("git commit -m 'Tidy; npm rm moment'", []),
    ],
)
def test_libraries_in_commands(command, changes):
    assert list(library_changes(command)) == changes


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("We use PostgreSQL, then Postgres and Next.js.", ["PostgreSQL", "Next.js"]),
        ("See src/redis/pool.py, redis.conf and https://docker.example.com", []),
        ("Make it prettier, and react to closed windows. Poetry is nice.", []),
        ("Use poetry on Windows", ["poetry", "Windows"]),
        ("Wait a moment for the requests", []),
        ("Use requests and date_fns, not `moment`", ["requests", "date_fns", "moment"]),
        ("我们用Redis缓存", ["Redis"]),
    ],
)
def test_names_in_prose(text, names):
    assert [each.name for each in named_in(text, {"moment", "requests", "date-fns"})] == names


def test_an_error_is_the_same_whatever_its_numbers_and_folders():
    one = error(printed_error("E   OSError: port 80 busy in /srv/a/run.py\n1 failed, 3 passed"))
    assert one.name == "OSError: port 80 busy in /srv/a/run.py"
    assert error(pasted_error("I get `OSError: port 8080 busy in /tmp/run.py` again")).id == one.id
    assert (
        error(printed_error("error TS2304: no name")).id != error(printed_error("error TS2305: no name")).id
    )


def test_what_names_no_error_is_none():
    assert error(printed_error("2 failed, 3 passed\nnpm ERR! exit code 1\nBuild failed.")) is None
    assert error(pasted_error("Note: show an error: red, not blue, when it fails")) is None
