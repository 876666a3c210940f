"""Search without the embedding model, and the BM25 that it shares with the prompt hook."""

import pytest

from gitmem.index.bm25 import MEMORY_WORDS, Bm25
from gitmem.search.embedding_files import FOLDER_VARIABLE


@pytest.fixture(autouse=True)
def no_model(monkeypatch, tmp_path):
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path / "no model"))


def test_words_find_their_other_forms_and_nothing_else(shelf):
    shelf.chat("a", "We rewrote the retry_queue after it broke.")
    shelf.chat("b", "The automobile is red.")
    assert shelf.chats("who would rewrite retryQueues") == shelf.chats("breaking") == ["a"]
    assert shelf.chats("car") == []
    shelf.chat("c", "A car was added later.")
    assert shelf.chats("car") == ["c"]


def test_a_stop_word_tells_two_hits_apart_but_makes_no_hit(shelf):
    shelf.chat("before", "Run migrations before deploys.")
    shelf.chat("after", "Run migrations after deploys.")
    shelf.chat("other", "Lunch is before noon, or after it.")
    assert shelf.chats("migrations before") == ["before", "after"]
    assert shelf.chats("migrations after") == ["after", "before"]


def test_a_model_that_arrives_later_is_used(shelf, monkeypatch):
    shelf.chat("b", "The automobile is red.")
    assert shelf.chats("car") == []
    monkeypatch.delenv(FOLDER_VARIABLE)
    assert shelf.chats("car") == ["b"]


def test_bm25_prefers_repeats_and_short_items(shelf):
    texts = ["Redis, redis and more redis.", "Redis is down.", "Redis " + "and other things " * 20, "Lunch."]
    for text in texts:
        shelf.memory(text)

    def ranked(db):
        bm25 = Bm25(db, MEMORY_WORDS)
        text_of = dict(db.execute("SELECT number, text FROM items"))
        assert bm25.postings("redi").frequency == 3 and not bm25.postings("redi", most=2).is_complete
        return [text_of[number] for number in bm25.best({bm25.postings("redi"): 1}, 10)]

    assert shelf.index.use(ranked) == [text.strip() for text in texts[:3]]
