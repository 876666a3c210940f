"""Adding a memory means the same for a chat, `remember`, the agent and an import."""

import pytest

from gitmem.distill.extract import relate
from gitmem.distill.same import is_same
from gitmem.memory import agent_edits, edits
from gitmem.model import digest
from gitmem.store.erasures import Erasure
from gitmem.transfer.tools.found import Statement
from gitmem.transfer.tools.statements import Importer


def project_of(rig):
    return rig.app.projects.register(rig.project)


def by_chat(rig, *texts):
    for text in texts:
        rig.chat().turn(text)
        rig.settle()


def in_one_prompt(rig, *texts):
    by_chat(rig, "\n\n".join(texts))


def by_hand(rig, *texts):
    for text in texts:
        edits.remember(rig.app.store, project_of(rig), text)


def by_agent(rig, *texts):
    for text in texts:
        agent_edits.remember(rig.app.store, project_of(rig), text, None, [], [])


def by_import(rig, *texts):
    draft = project_of(rig).draft(rig.app.store)
    statements = [
        Statement(None, text=text, kind="preference", said="2026-01-01T00:00:00.000Z") for text in texts
    ]
    Importer(draft, "notes", None, Erasure()).take(statements)
    draft.commit("Import", "import")


def statuses(rig):
    return {entry.text: entry.status for entry in rig.entries(everything=True)}


@pytest.mark.parametrize("write", [by_chat, in_one_prompt, by_hand, by_agent, by_import])
def test_signs_tell_statements_apart(rig, write):
    texts = [
        "Always retry when the status is >= 500.",
        "Always retry when the status is < 500.",
        "Always delete merged branches with git branch -d.",
        "Always delete merged branches with git branch -D.",
    ]
    for _ in range(2):
        write(rig, *texts)
        assert sorted(rig.texts()) == sorted(texts)


@pytest.mark.parametrize(
    ("one", "other", "expected"),
    [
        ("Use `pnpm`, never npm!", "use pnpm never NPM", True),
        ("Retry at >=500.", "Retry at >= 500", True),
        ("用pnpm，不要用npm。", "用pnpm 不要用npm", True),
        ("Write it in C++.", "Write it in C#.", False),
        ("The offset is -1.", "The offset is 1.", False),
        ("Run git add .", "Run git add", False),
        ("Use `;` as the separator.", "Use `,` as the separator.", False),
        ("Use / in paths.", "Use \\ in paths.", False),
        ("Use [] for lists.", "Use () for lists.", False),
        ("Call it user_id.", "Call it user-id.", False),
        ("Ignore .env", "Ignore env", False),
        ("The fee is 5%.", "The fee is $5.", False),
    ],
)
def test_what_is_the_same(one, other, expected):
    assert is_same(one, other) == (relate(one, other) == "same") == expected


@pytest.mark.parametrize(
    ("first", "then"), [(by_hand, by_hand), (by_hand, by_chat), (by_chat, by_hand), (by_chat, by_chat)]
)
def test_a_guess_retires_nothing_and_saying_a_side_again_clears_it(rig, first, then):
    old, new = "Always support Python 3.11.", "Always support Python 3.12."
    first(rig, old)
    then(rig, new)
    assert statuses(rig) == {old: "disputed", new: "disputed"}
    then(rig, new)
    assert statuses(rig) == {old: "disputed", new: "active"}
    then(rig, old)
    assert statuses(rig) == {old: "active", new: "active"}


@pytest.mark.parametrize("then", [by_hand, by_chat])
def test_an_announced_change_replaces_typed_words(rig, then):
    old, new = "Always use pnpm.", "Always use yarn instead of pnpm."
    by_hand(rig, old)
    then(rig, new)
    assert statuses(rig) == {old: "superseded", new: "active"}


@pytest.mark.parametrize(
    ("template", "keys"),
    [
        ("The {} office reviews the invoices.", "Oslo Lima Kyoto"),
        ("Send the weekly report to the {} office.", "Oslo Lima Kyoto"),
        ("The {} team owns the glossary.", "German French Spanish"),
        ("Migration {} must not be rolled back.", "0042 0057 0101"),
        ("Fact number {} is worth keeping.", "1 2 3"),
        ("Use port 500{0} for sandbox {0}.", "1 2 3"),
        ("Run `make {}` before a release.", "docs audit bench"),
    ],
)
def test_like_statements_about_different_things_all_hold(rig, template, keys):
    texts = [template.format(key) for key in keys.split()]
    by_hand(rig, *texts)
    assert statuses(rig) == dict.fromkeys(texts, "active")


def test_the_log_tells_what_is_unsure_from_what_was_learned(rig):
    by_chat(rig, "Always use pnpm.", "fyi the ingest boxes are stuck on Python 3.8")
    log = rig.ok("log")
    assert "Learn preference: Always use pnpm." in log and "Unsure fact: The ingest boxes" in log


def test_an_id_is_made_from_the_words_alone(rig):
    by_chat(rig, "Always write the plugin in C++.")
    (entry,) = rig.entries()
    (source,) = rig.app.store.catalog.memory(entry.branch, entry.id).sources
    assert entry.id == digest(source.chat, source.turn, "user", "always write the plugin in c")


def test_a_lesson_has_its_cause_and_fix_until_its_text_loses_them(rig):
    reply = (
        "The root cause is that the Postgres pool closes idle connections. The fix is to set `pool_pre_ping`."
    )
    rig.chat().turn("The nightly job crashes with a connection error", reply)
    rig.settle()
    store, (entry,) = rig.app.store, rig.entries()
    lesson = store.catalog.memory(entry.branch, entry.id)
    assert "closes idle connections" in lesson.cause and "pool_pre_ping" not in lesson.cause
    assert "pool_pre_ping" in lesson.fix and "idle" not in lesson.fix
    edits.edit(store, entry, lesson.fix)
    edited = store.catalog.memory(entry.branch, entry.id)
    assert (edited.cause, edited.fix, edited.extra) == ("", lesson.fix, {})


def test_status_tells_of_a_dispute_until_it_is_settled(rig):
    for text in ("Indent with tabs.", "Indent with spaces."):
        rig.ok("remember", text)
    assert rig.json("status")["disputed"] == 2 and "2 disputed" in rig.ok("status")
    rig.ok("resolve", rig.entry("spaces").id)
    assert "disputed" not in rig.ok("status")
