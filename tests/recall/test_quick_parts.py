"""The hook's light versions of things agree with the full ones."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.index.terms import terms
from gitmem.recall.lookup import open_index
from gitmem.recall.words import folded, pairs, stems, words

SAMPLES = [
    "parse_quantity",
    "HTTPServer",
    "getURL2",
    "C++",
    "C#",
    "café",
    "Выгрузка",
    "订单导出API",
    "ＡＢＣ",
    "v1.2",
]


@given(st.lists(st.sampled_from(SAMPLES), min_size=1), st.sampled_from([" ", ", ", " — ", "\n"]))
def test_words_are_terms_of_the_index_and_are_found_again(samples, gap):
    text = gap.join(samples)
    for word in words(text):
        assert word.text in terms(text)
        assert word.is_name or len(word.stem) < 6 or word.count_in(folded(text))


@given(st.text())
def test_no_text_makes_a_bad_query(text):
    assert all(pair in folded(text) or not text.isascii() for pair in pairs(text)) and "" not in stems(text)
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE words USING fts5 (terms)")
        for word in words(text):
            assert db.execute("SELECT * FROM words WHERE words MATCH ?", (word.query,)).fetchall() == []


def test_a_search_is_interrupted_at_the_deadline(tmp_path):
    file = tmp_path / "odd 100%#.db"
    sqlite3.connect(file).close()
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n"
    with (
        closing(open_index(str(file), deadline=0)) as db,
        pytest.raises(sqlite3.OperationalError, match="interrupt"),
    ):
        db.execute(endless)


def test_the_hook_imports_nothing_slow(request):
    code = (
        "import sys; sys.path.append(sys.argv[1]); import gitmem.index.location;"
        "import gitmem.answers.prompt, gitmem.recall.choice, gitmem.recall.citations; print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-I", "-S", "-c", code, request.config.rootpath], text=True
    )
    assert not {"typing", "dataclasses", "pathlib", "subprocess"} & set(loaded.split())
