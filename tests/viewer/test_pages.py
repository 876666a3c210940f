import html
import json
import re
from urllib.parse import urlsplit

import pytest

from gitmem.model import Memory, Note, Source, Step, Turn, stamp
from gitmem.recall import given
from gitmem.viewer.page_data import PAGES

MARKUP = "\"'></textarea></title><script>alert(1)</script><img src=x onerror=alert(1)>{{ 7 * 7 }}"
SECTIONS = [page for page in PAGES if page not in ("memory", "chat", "commit")]


def crawl(served):
    """Every page that links lead to, a few of each sort."""
    pages, waiting, sorts = {}, [served.url("")], {}
    for url in waiting:
        parts = urlsplit(url)
        sort = (parts.path, "project=main" in url, *sorted(re.findall(r"(\w+)=", parts.query)))
        if url not in pages and sorts.setdefault(sort, 0) < 3:
            sorts[sort] += 1
            answer = served.client.get(url)
            assert answer.status_code == 200, (url, answer.text[-3000:])
            pages[url] = answer.text
            links = re.findall(r'(?:href|src)="(/[^"#]*)', answer.text)
            waiting += [served.address + html.unescape(link) for link in links]
    return pages


def test_every_link_works_without_a_script_or_a_cookie(served, cart_chat):
    pages = crawl(served)
    assert {urlsplit(url).path for url in pages} >= {f"/{page}" for page in PAGES if page != "memories"}
    for url, page in pages.items():
        assert not re.search(r'<style|\sstyle=|\son\w+="|<script>|(?:href|src)="(?![/#])', page), url


@pytest.mark.parametrize("in_a_project", [True, False])
def test_an_empty_store_says_what_to_do(rig, serve, in_a_project):
    served = serve(rig.project if in_a_project else None)
    heads = rig.heads()
    pages = {page: served.html(page) for page in SECTIONS}
    assert "Nothing is remembered yet" in pages["memories"] and "No change to memory yet" in pages["history"]
    assert "Try other words" not in pages["search"] and "gitmem import" in pages["stats"]
    assert ("No chats yet" if in_a_project else "Choose a project") in pages["chats"]
    assert rig.heads() == heads and not (rig.cwd / ".cursor").exists()


def test_stored_text_is_text_on_every_page(served):
    steps = [Step(kind, MARKUP, MARKUP) for kind in ("say", "run", "edit", "call", "todos")]
    turn = Turn("0123456789-1", MARKUP, steps, stamp(), branch=MARKUP)
    source = Source("a" * 12, said=stamp(), chat="marked", turn=turn.key, quote=f"So {MARKUP}", branch=MARKUP)
    served.store(
        Note("marked", MARKUP, MARKUP, MARKUP, MARKUP, turns=[turn]),
        Memory(source.id, "decision", f"We use Postgres {MARKUP}", sources=[source]),
    )
    served.do("edit", id=source.id, text=f"{MARKUP} `{MARKUP}` We use Postgres")
    pages = list(crawl(served).values())
    asked = dict.fromkeys(("q", "entity", "prompt", "file", "done"), MARKUP)
    pages += [served.get(page, **asked, id=MARKUP).text for page in PAGES]
    pages += [
        served.html("chat", id="marked", turn=turn.key, q=query) for query in (MARKUP, "script alert", "<")
    ]
    pages += [
        served.click(action, id=name) for action, name in [("revert-chat", "marked"), ("forget", source.id)]
    ]
    assert sum("&lt;script&gt;" in page for page in pages) > 15
    assert not any("<script>" in page or "<img src=x" in page for page in pages)


def test_a_chat_shows_its_work_what_it_taught_and_what_it_was_given(served, cart_chat):
    delivery = given.Delivery()
    delivery.heads, delivery.rules = (
        {served.rig.project.branch: ""},
        [served.remember("Prices are in cents.")],
    )
    delivery.file_characters = 4000
    given.record(str(served.rig.home.path), "cart-chat", delivery)
    timeline, aside = served.html("chat", id="cart").split("What it was given")
    assert all(
        part in timeline for part in ("pnpm test", "exit 1", "src/cart.ts", "ledger_query", "tests passed")
    )
    was_given, taught = aside.split("What it taught")
    assert "Prices are in cents." in was_given and "never npm" in taught and "imperative" in taught
    assert "1,000 tokens</title>" in served.html("stats")


def test_memories_are_paged_without_loss_and_filtered(served):
    texts = [f"Service {number} owns queue q{number}x." for number in range(120)]
    commit = served.store(*map(served.memory, texts), served.memory("Never deploy on Fridays.", "preference"))
    pages = [served.api("memories", kind="fact", page=number) for number in (1, 2, 3)]
    assert sorted(memory["text"] for page in pages for memory in page["memories"]) == sorted(texts)
    assert [page["page"]["has_more"] for page in pages] == [True, True, False]
    assert served.api("memories", kind="fact", page=99) == pages[-1]
    assert [memory["text"] for memory in served.api("memories", q="Q77X service")["memories"]] == [texts[77]]
    assert served.api("memories")["kinds"] == {"preference": 1, "decision": 0, "lesson": 0, "fact": 120}
    (logged,) = served.api("history")["commits"]
    assert len(logged["changes"]) + logged["more"] == 121
    assert sum(len(served.api("commit", id=commit, page=number)["changes"]) for number in (1, 2, 3)) == 121


def test_a_link_to_a_turn_opens_its_page(served):
    turns = [Turn(f"{number:010x}-1", f"Prompt {number}.", said=stamp()) for number in range(70)]
    served.store(Note("long", "cursor", "A long chat", turns=turns))
    page = served.html("chat", id="long", turn=turns[45].key)
    assert "Prompt 45." in page and "Prompt 1." not in page and "41–60 of 70" in page


def test_statuses_follow_the_checkout_from_any_project(rig, serve):
    (rig.cwd / "billing.py").write_text("def compute_invoice_total(lines):\n    return sum(lines) + 1\n")
    rig.git(rig.cwd, "add", ".")
    rig.git(rig.cwd, "commit", "-m", "Add billing")
    served = serve(None)
    served.remember("`compute_invoice_total` in billing.py adds a fee.")
    assert len(served.api("memories", project="shop")["memories"]) == 1
    rig.git(rig.cwd, "rm", "billing.py")
    rig.git(rig.cwd, "commit", "-m", "Drop billing")
    assert served.api("memories", project="shop")["memories"] == []
    assert [
        memory["status"] for memory in served.api("memories", project="shop", status="all")["memories"]
    ] == ["stale"]


def test_search_keeps_to_its_filters_and_its_project(served, cart_chat):
    rig = served.rig
    rig.chat(rig.checkout("code/blog", "git@example.com:acme/blog.git")).turn(
        "Why is the wombat gallery slow?"
    )
    rig.settle()

    def found(**fields):
        return served.api("search", **fields)["results"]

    assert {hit["kind"] for hit in found(q="pnpm", kind="shell")} == {"shell"}
    assert found(q="pnpm", until="2001-01-01") == [] and found(file="src/cart.ts")
    assert "wombat" not in str(found(q="wombat")) and "wombat" in str(found(q="wombat", everywhere=1))
    rig.store.configure("ignore", ["example.com/acme/blog"])
    assert "wombat" not in str(found(q="wombat", everywhere=1))
    assert "kept out" in served.get("search", q="wombat", project="blog").text


def test_the_rules_are_those_of_the_file(served, cart_chat):
    shown = served.api("rules")
    assert shown["rules"] == served.rig.rules(served.rig.cwd) and 0 < shown["tokens"] <= shown["budget"]


def test_bad_requests_name_their_cause(served):
    for page, fields, cause in [
        ("memories", {"page": "-1"}, "whole number"),
        ("memories", {"page": "9" * 5000}, "whole number"),
        ("memories", {"status": "lost"}, "Use current, pinned"),
        ("memories", {"project": "nowhere\0"}, "nor its name"),
        ("memory", {}, "There is no memory"),
        ("chat", {"id": "absent"}, "There is no chat"),
        ("commit", {"id": "f" * 40}, "There is no commit"),
        ("search", {"since": "1/2/2026"}, "day first"),
    ]:
        for answer in (served.get(page, **fields), served.get(f"api/{page}", **fields)):
            assert answer.status_code == 400 and cause in answer.text
    assert served.get("static/../app.py").status_code == served.get("api/nothing").status_code == 404


def test_the_stream_tells_of_events_and_commits_but_not_their_words(served):
    with served.client.stream("GET", served.url("events")) as stream:
        lines = (line.removeprefix("data: ") for line in stream.iter_lines() if line.startswith("data: "))
        first = json.loads(next(lines))
        served.rig.chat().prompt("The word is albatross.")
        spooled = next(lines)
        assert json.loads(spooled)["kinds"] == {"beforeSubmitPrompt": 1} and "albatross" not in spooled
        assert json.loads(spooled)["version"] == first["version"] and "albatross" not in served.html("stats")
        served.remember("Prices are in cents.")
        assert json.loads(next(lines))["version"] != first["version"]


def test_each_memory_says_when_the_agent_gets_it_and_who_wrote_it(served):
    rig = served.rig
    rig.store.configure("context_budget", 400)
    (rig.cwd / "billing.py").write_text("")
    rig.say("ugh no, pnpm", "Done.\n\ngitmem rule: Install packages with pnpm, not npm.")
    long = served.memory("Refunds round down" + ", as finance asked" * 60 + ".")
    bound = served.memory("Fees round up" + ", as the bank asked" * 60 + ".")
    bound.sources[0].paths = ["billing.py"]
    served.store(
        long, bound, served.memory("Carts expire.", confidence=0.5, by="agent", reason="nobody said so")
    )
    shown = served.api("memories")
    assert [shown["overview"][name] for name in ("rules", "waiting", "unsure", "needing")] == [1, 2, 1, 1]
    assert [row["in_rules"] for row in shown["memories"]] == [True, False, False, False]
    page = served.html("")
    assert all(
        each in page
        for each in ("with billing.py", "with a prompt<", "by the agent", "Unsure: nobody said so.")
    )
    line, words = served.html("memory", id=rig.entry("pnpm").id).split("The words behind it")
    assert "gitmem rule: Install packages with pnpm, not npm." in line and "ugh no, pnpm" in words
    assert "1 of 1 turn" in served.html("stats")


def test_the_prompt_tester_gives_the_lasting_reason(served):
    served.rig.say("Use pnpm here, never npm.")
    served.rig.say("Switch to yarn, never use pnpm.")
    recalled = served.api("rules", prompt="why did the billing export job fail when pnpm ran on staging")[
        "recalled"
    ]
    reasons = {item["reason"] for item in recalled if item["kind"] in ("preference", "decision")}
    assert reasons == {"already in the rules file", "superseded by a later memory"}


def test_projects_of_one_name_are_told_apart(served, cart_chat):
    rig = served.rig
    rig.say("Use pnpm here, never npm.", cwd=rig.checkout("work/shop", "git@example.com:globex/shop.git"))
    for page in (served.html("search", q="pnpm", everywhere=1), served.html("stats")):
        assert all(name in page.partition("<main")[2] for name in ("acme/shop", "globex/shop"))
    assert "globex/shop" in rig.ok("search", "pnpm", "--all-projects")


def test_links_lead_to_the_turn_and_filters_read_what_people_type(served, cart_chat):
    rig, turn = served.rig, served.rig.note("cart-chat").turns[0].key
    general = rig.entry("imperative").id
    assert f"#turn-{turn}" in served.html("memory", id=general, project="main")
    assert "#turn-" in served.html("graph", entity="src/cart.ts")
    assert served.api("search", file=rig.cwd / "src/cart.ts") == served.api("search", file="src/cart.ts")
    assert (
        "chat=cart"
        not in served.html("search", q="zzzzqq", chat="cart-chat")
        .partition("Nothing found")[2]
        .partition("</p>")[0]
    )
    served.do("forget", id=general)
    assert len(served.api("history", q="IMPERATIVE commit")["commits"]) == 2
    assert [each["action"] for each in served.api("history", undone=1)["commits"]] == ["forget"]
