"""What a query finds."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model import Step
from gitmem.search import matching, ranking
from gitmem.search.snippets import snippet
from tests.effort import examples

TEXTS = {
    "queue": "We moved the job queue to Postgres because Redis lost jobs on restart.",
    "path": "The bug was in src/billing/invoice_total.py all along.",
    "camel": "Rename getUserName before the release.",
    "snake": "The flag max_retry_count is read once.",
    "cpp": "The parser is written in C++ for speed.",
    "sharp": "The desktop client is C# only.",
    "c": "The driver is plain C with no dependencies.",
    "accent": "Le déploiement passe par Zürich.",
    "russian": "Ёлочные игрушки храним в базе данных.",
    "chinese": "我们决定使用缓存来加速查询的猫",
    "japanese": "データベースの設定を変更しました",
    "car": "My car broke down on the motorway.",
    "signs": "Prefer a?.b to nested checks.",
}
FOUND = {
    "Why did we move the queue away from Redis?": "queue",
    "restarting": "queue",
    "src/billing/invoice_total.py": "path",
    "src\\billing\\invoice_total.py": "path",
    "get_user_name": "camel",
    "getusername": "camel",
    "maxRetryCount": "snake",
    "C++": "cpp",
    "c#": "sharp",
    "C": "c",
    "deploiement": "accent",
    "Zu\u0308rich": "accent",
    "базы": "russian",
    "Где хранить игрушку?": "russian",
    "елочный": "russian",
    "缓存": "chinese",
    "速": "chinese",
    "猫": "chinese",
    "設定": "japanese",
    "ﾃﾞｰﾀ": "japanese",
    "vehicle": "car",
    '"redis': "queue",
    "-redis AND (NOT NEAR* terms:": "queue",
    "redis\0\ud800": "queue",
    "?.": "signs",
    " ".join(f"unheard{number}" for number in range(100)) + " redis": "queue",
}


@pytest.fixture
def varied(shelf):
    for name, text in TEXTS.items():
        shelf.chat(name, text)
    return shelf


def test_each_way_of_writing_finds_its_text(varied):
    assert {query: varied.chats(query)[:1] for query in FOUND} == {query: [to] for query, to in FOUND.items()}


def test_nonsense_and_strangers_find_nothing(varied):
    queries = [
        "xqzvkw",
        "asdf qwerty",
        "9f8e7d6c",
        "zzzz",
        "nothingbrokehere",
        "шмыгрык",
        "鳄鱼",
        "giraffe",
        "red",
        "%%%",
    ]
    assert {query: varied.texts(query) for query in queries} == {query: [] for query in queries}


def test_no_query_is_an_error(varied):
    pieces = [
        '"',
        "*",
        "-",
        " ",
        "\0",
        "in ",
        "May ",
        "31 ",
        "Feb ",
        "0000",
        "2026-",
        "13",
        "999 years ago",
        "redis",
    ]

    @examples(150)
    @given(st.lists(st.sampled_from(pieces) | st.text(max_size=6), max_size=8).map("".join))
    def answers(query):
        for hit in varied.hits(query, file=query[:2] if len(query) > 20 else ""):
            assert hit.text in TEXTS.values() and len(snippet(hit.text, query, 30)) <= 30

    answers()
    assert varied.chats("redis " * 100_000) == ["queue"]
    assert varied.hits("redis", limit=10**30, offset=10**30) == []


def test_an_empty_store_has_no_hits(shelf):
    assert shelf.hits("anything from yesterday") == shelf.hits("") == []


def test_words_in_neighbouring_turns_count_together(shelf):
    filler = [f"Carry on with step {number}." for number in range(8)]
    shelf.chat("apart", "The exporter crashes.", *filler, "Look at the timezone.", day="2026-06-11")
    shelf.chat("together", "The exporter crashes.", "Look at the timezone.", *filler)
    assert shelf.chats("exporter timezone") == ["together", "apart"]
    assert not set(shelf.texts("exporter timezone")) & set(filler)


def test_a_phrase_beats_its_words_in_another_order(shelf):
    shelf.chat("phrase", "connection reset by peer")
    shelf.chat("jumbled", "peer reset connection by", day="2026-06-11")
    assert shelf.chats("connection reset by peer") == ["phrase", "jumbled"]


def test_a_named_date_picks_among_equals(shelf):
    for day in ("2025-03-02", "2026-05-08", "2026-06-09"):
        shelf.chat(day, "The deploy failed.", day=day)
    asked = {"on 8 May": "2026-05-08", "in March 2025": "2025-03-02", "yesterday": "2026-06-09"}
    for words, day in asked.items():
        assert shelf.chats(f"Why did the deploy fail {words}?", today=date(2026, 6, 10))[0] == day
    assert shelf.chats("What did we do in May?", today=date(2026, 6, 10)) == ["2026-05-08"]


def test_a_date_is_also_found_as_text(shelf):
    shelf.chat("pinned", "The API version is 2019-10-08.")
    assert shelf.chats("2019-10-08") == ["pinned"]


def test_one_long_chat_does_not_crowd_out_the_rest(shelf, monkeypatch):
    monkeypatch.setattr(ranking, "SHORTLIST", 20)
    shelf.chat("long", *(f"Webhook retry number {number}." for number in range(60)))
    for number in range(6):
        shelf.chat(f"short-{number}", "Someone mentioned a webhook and a retry in passing at lunch.")
    assert len(shelf.chats("webhook retry", limit=15)) == 7


def test_very_common_words_still_find_and_yield_to_rare_ones(shelf, monkeypatch):
    monkeypatch.setattr(matching, "FREQUENT", 5)
    monkeypatch.setattr(matching, "MOST_READ", 10)
    shelf.chat("many", *(f"Build number {number}." for number in range(30)))
    shelf.chat("one", "The build needs openssl.")
    assert len(shelf.hits("build", limit=50)) == 31
    assert shelf.chats("build openssl")[0] == "one"


def test_pages_follow_each_other(varied):
    whole = varied.ids("the", limit=6)
    assert len(whole) == 6 and varied.ids("the", limit=3) + varied.ids("the", limit=3, offset=3) == whole


@pytest.mark.parametrize("query", ["ledger", ""])
def test_filters_and_orders(shelf, query):
    shelf.chat("old", ["Fix the ledger.", Step("edit", "src/ledger/app.py")], day="2026-01-05")
    shelf.chat(
        "new", ["Test the ledger.", Step("run", "pytest ledger"), Step("edit", "webapp.py")], day="2026-03-05"
    )
    shelf.memory("The ledger is append-only.", day="2026-02-05", paths=["src/ledger/rows.py"])
    assert shelf.texts(query, kinds=("shell",)) == ["pytest ledger"]
    assert shelf.chats(query, since="2026-03-05T12:00:00.000Z") == ["new"]
    assert shelf.chats(query, until="2026-01-05T12:00:00.000Z") == ["old"]
    assert shelf.chats(query, chat="new") == ["new"]
    assert shelf.chats(query, file="app.py") == ["old"]
    assert sorted(shelf.chats(query, file=".\\src\\ledger\\")) == ["", "old"]
    assert shelf.chats(query, order="date_asc") == ["old", "", "new"]
    assert shelf.chats(query, order="date_desc") == ["new", "", "old"]
    assert shelf.chats(query, order="date_desc", limit=1) == ["new"]


def test_a_name_with_signs_is_found_before_the_bare_word(shelf):
    for number in range(12):
        shelf.chat(f"bare-{number}", f"The state of state {number}.", "Which state?")
    shelf.chat("longer", "Is $stateful a state?")
    shelf.chat(
        "exact", "In the new version of the framework a counter is declared with $state and nothing else."
    )
    assert shelf.chats("$state")[0] == "exact" and shelf.chats("state")[0] != "exact"
