from contextlib import closing

import pytest

from gitmem import state
from gitmem.app.purge import PurgeRequest, purge
from gitmem.errors import GitmemError
from gitmem.memory import edits, revert
from tests.machines import made_up
from tests.transfer.tools.sources import CENTS, PNPM, contents, exported, open_database, session, take, write


@pytest.mark.parametrize("running", [True, False])
def test_a_database_is_read_whole_and_left_as_it_was(rig, tmp_path, running):
    chat = session("one", "shop", PNPM, "$ pnpm test\n3 passed\n(20ms)", "edit /gone/shop/shop/cart.py")
    with closing(open_database(tmp_path / "cursor-mem.db", chat)) as db:
        if not running:
            db.close()
        assert (tmp_path / "cursor-mem.db-wal").exists() == running
        before = contents(tmp_path)
        assert take(rig, tmp_path).figures["chats"] == 1
        assert contents(tmp_path) == before
    (turn,) = rig.note("one").turns
    assert turn.said == "2025-03-01T09:00:00.000Z"
    assert [step.text for step in turn.steps] == ["pnpm test", "shop/cart.py"]
    assert rig.entry("pnpm").chat == "one"


def test_a_dry_run_and_a_second_import_change_nothing(rig, tmp_path):
    file, heads = exported(tmp_path, session("one", "shop", PNPM)), rig.heads()
    assert take(rig, file, dry_run=True).figures["chats"] == 1
    assert rig.heads() == heads
    take(rig, file)
    heads = rig.heads()
    assert take(rig, file).figures["known"] == 1
    assert rig.heads() == heads


def test_a_chat_that_grew_gains_only_its_new_turns(rig, tmp_path):
    long = "Look at this.\n" + "Many more words follow. " * 30
    take(rig, exported(tmp_path, session("one", "shop", PNPM, " ".join(long.split()))))
    take(rig, exported(tmp_path, session("one", "shop", PNPM, " ".join(long.split()), CENTS)))
    assert [turn.hidden for turn in rig.note("one").turns] == ["", "", ""]
    assert len(rig.texts()) == 2


def test_a_chat_that_hooks_saw_is_not_doubled_or_withdrawn(rig, tmp_path):
    editor = rig.chat(chat="one")
    for prompt in ("Hello there", PNPM, "Thanks"):
        editor.turn(prompt, "Done.")
    rig.settle()
    heads = rig.heads()
    take(rig, exported(tmp_path, session("one", "shop", "Hello there", "Thanks")))
    assert rig.heads() == heads


@pytest.mark.parametrize("how", ["forget", "revert", "purge text", "purge chat", "purge project"])
def test_what_was_undone_stays_undone(rig, tmp_path, how):
    take(rig, exported(tmp_path, session("one", "shop", PNPM)))
    {
        "forget": lambda: edits.forget(rig.store, rig.entry("pnpm")),
        "revert": lambda: revert.revert_chat(rig.store, rig.project, "one"),
        "purge text": lambda: purge(rig.app, PurgeRequest(texts=("pnpm",))),
        "purge chat": lambda: purge(rig.app, PurgeRequest(chats=("one",))),
        "purge project": lambda: purge(rig.app, PurgeRequest(project=rig.project)),
    }[how]()
    take(rig, exported(tmp_path, session("one", "shop", PNPM, "Go on")))
    assert rig.texts() == []


def test_secrets_are_redacted_also_where_they_were_cut(rig, tmp_path):
    key, cut = "ghp_" + made_up(36), "ghp_" + made_up(36, seed=1)
    events = ("word " * 96 + cut, f"$ curl -H 'Authorization: token {key}' localhost", f"Use {key}")
    take(rig, exported(tmp_path, session("one", "shop", *events)))
    assert len(rig.note("one").turns) == 2
    assert key.encode() not in rig.every_byte() and cut[:12].encode() not in rig.every_byte()


def two_shops(tmp_path, first, second):
    return exported(
        tmp_path,
        session("one", "shop", PNPM, f"edit {first}/a.py"),
        session("two", "shop", CENTS, f"edit {second}/a.py"),
        session("three", "shop", "Never deploy on Fridays."),
    )


def test_folders_of_one_name_stay_apart(rig, tmp_path):
    other = rig.checkout("clients/shop", "git@example.com:initrode/shop.git")
    taken = take(rig, two_shops(tmp_path, rig.cwd, other))
    assert [[entry.chat for entry in rig.entries(cwd=cwd)] for cwd in (rig.cwd, other)] == [["one"], ["two"]]
    assert "may be of" in taken.figures["skipped"][0]


def test_folders_of_another_machine_are_told_by_their_paths_or_asked_about(rig, tmp_path):
    take(rig, two_shops(tmp_path, "/gone/a/shop", "/gone/b/shop"))
    assert rig.texts() == []
    file = two_shops(tmp_path, "/gone/acme/shop", "/gone/initrode/shop")
    assert "/gone/initrode/shop" in " ".join(take(rig, file).figures["skipped"])
    assert [entry.chat for entry in rig.entries()] == ["one"]
    answers = {
        "Which project is /gone": "Skip",
        "Several": "Decide one by one",
        "Which project is this": "shop",
    }
    take(rig, file, ask=lambda question, _: next(a for q, a in answers.items() if question.startswith(q)))
    assert {entry.chat for entry in rig.entries()} == {"one", "three"}


def test_an_unknown_name_is_skipped_unless_a_project_is_given(rig, tmp_path):
    file = exported(tmp_path, session("one", "blog", PNPM))
    assert "blog" in take(rig, file).lines[-1] and rig.texts() == []
    take(rig, file, rig.project)
    assert rig.entry("pnpm").chat == "one"


def test_an_ignored_project_stays_out_even_with_a_project_given(rig, tmp_path):
    rig.store.configure("ignore", ["/gone/client"])
    chats = session("one", "api", PNPM, "edit /gone/client/api/a.py"), session("two", "client", CENTS)
    heads = rig.heads()
    assert "kept out" in take(rig, exported(tmp_path, *chats), rig.project).lines[-1]
    assert rig.heads() == heads


def test_a_pause_covers_it(rig, tmp_path):
    state.PAUSES.write(rig.home, {"intervals": [["2025-01-01", "2025-06-01"]]})
    take(rig, exported(tmp_path, session("one", "shop", PNPM)))
    assert b"pnpm" not in rig.every_byte()


@pytest.mark.parametrize(
    "name, text", [("a.json", '[{"session": {"id"'), ("cursor-mem.db", "SQLite format 3\0x")]
)
def test_a_damaged_source_is_named(rig, tmp_path, name, text):
    with pytest.raises(GitmemError, match=f"Cannot import .*{name}"):
        take(rig, write(tmp_path / name, text))
