import random
import re
import sqlite3
from pathlib import Path

import pytest

from gitmem.terms import identifiers, is_common, keywords, stem, terms, tokens, without_stop_words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Retry the HTTPServer, twice.", "retry the http server httpserver twice"),
        ("max_retries maxRetries", "max retries maxretries max retries maxretries"),
        ("PRs listURLs", "prs list urls listurls"),
        ("C++ or C#, see issue#12", "cplusplus or csharp see issue 12"),
        ("用Redis做缓存", "用 redis 做缓 缓存"),
        ("ＡＰＩ cafe\u0301", "api café"),
        ("___ ?. ++", ""),
    ],
)
def test_tokens(text, expected):
    assert tokens(text) == expected.split()


@pytest.mark.parametrize(
    "forms",
    [
        "retry retries retried retrying",
        "write writes wrote written writing",
        "migrate migrations migrated",
        "café cafe cafes",
        "пакет пакеты пакетами",
        "платёж платежи",
    ],
)
def test_the_forms_of_a_word_share_one_term(forms):
    assert len(set(terms(forms))) == 1


def test_words_that_only_look_alike_keep_their_own_terms():
    assert len(set(terms("not note plan plane rat rate"))) == 6


def test_regular_english_is_stemmed_as_sqlite_stems_it():
    pages = (Path(__file__).parents[1] / "docs").glob("*.md")
    text = " ".join(page.read_text(encoding="utf-8") for page in pages)
    words = sorted(set(re.findall("[a-z]{4,}(?:s|ed|ing|ion|y|e)\\b", text)))
    db = sqlite3.connect(":memory:")
    db.execute("CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = porter)")
    db.execute("CREATE VIRTUAL TABLE stems USING fts5vocab (words, instance)")
    db.execute("INSERT INTO words VALUES (?)", (" ".join(words),))
    theirs = [term for (term,) in db.execute("SELECT term FROM stems ORDER BY offset")]
    db.close()
    agreed = sum(stem(word) == term for word, term in zip(words, theirs, strict=True))
    assert agreed > 0.98 * len(words) > 300


def test_keywords_leave_out_stop_words():
    assert keywords("Please, could you rotate the keys? 我们的缓存") == set(terms("rotate keys 缓存"))
    assert without_stop_words(tokens("what is it")) == ["what", "is", "it"]
    assert identifiers("Call retry_queue, not Retry") == {"retryqueue"}


def test_common_words_are_known_in_any_form():
    assert all(map(is_common, terms("files fixing configured keys 404 ошибки")))
    assert not any(map(is_common, terms("redis invoices fixture")))


def test_terms_of_any_text_are_safe_in_a_full_text_query():
    rng = random.Random(0)
    for _ in range(2000):
        text = "".join(rng.choices("aeysdA_ 1+#\"*'ё数のİß\u0301\ud800", k=rng.randrange(12)))
        assert all(term.isalnum() for term in terms(text)), ascii(text)
        assert keywords(text) <= set(terms(text))
