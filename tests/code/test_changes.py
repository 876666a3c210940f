import json

from gitmem.code.content import Content
from gitmem.code.work_tree import MAX_BYTES, WorkTree
from gitmem.model import Note, digest
from gitmem.store import note_file
from gitmem.store.anchors import anchors_in, symbols_of
from gitmem.store.merge_records import emptied
from tests.checkouts import put, status
from tests.code.coding import ORDERS, PASSED, RETRY


def test_a_turn_records_the_symbols_that_it_changed_and_no_source(coder):
    edits = [coder.edit("shop/orders.py", "amount, 4", "amount, 2"), coder.edit("shop/hooks.py", RETRY)]
    before = status(coder.folder)
    turn = coder.turn("Round finer", steps=[*edits, PASSED])
    assert symbols_of(turn) == {"shop/orders.py": ["Cart.total"], "shop/hooks.py": ["retry_webhook"]}
    stored = note_file.render(Note("c", turns=[turn]))
    assert b"jitter" not in stored and b"amount" not in stored
    assert note_file.parse("chats/c.md", "c", stored).turns == [turn]
    assert status(coder.folder) == before and symbols_of(emptied(turn)) == {}
    (chat,) = coder.rig.store.catalog.chats(coder.rig.project.branch)
    shown = coder.rig.ok("show", chat.chat)
    assert "shop/orders.py (Cart.total)" in shown and "Tests:   passed" in shown and "main at" in shown


def test_the_users_own_uncommitted_work_is_not_the_turns(coder):
    coder.edit("shop/orders.py", "LIMIT = 30", "LIMIT = 20")
    turn = coder.turn("Ship by volume", steps=[coder.edit("shop/orders.py", "order.volume", "order.weight")])
    assert symbols_of(turn) == {"shop/orders.py": ["ship"]}


def test_work_that_the_agent_committed_and_a_deletion_are_recorded(coder):
    edit = coder.edit("shop/orders.py", "order.volume", "order.weight")
    coder.commit()
    (anchor,) = anchors_in(coder.turn("Ship by volume", steps=[edit]))
    assert anchor.symbol == "ship" and anchor.added and anchor.removed
    turn = coder.turn("Lift the limit", steps=[coder.edit("shop/orders.py", "", "LIMIT = 20\n")])
    assert symbols_of(turn) == {"shop/orders.py": ["LIMIT"]}


def test_an_edit_that_is_not_on_disk_gives_names_but_anchors_nothing(coder):
    memory = coder.fix({"edit": "shop/hooks.py", "new": RETRY})
    turn = coder.rig.note(coder.rig.entry("socket").chat).turns[0]
    assert symbols_of(turn) == {"shop/hooks.py": ["retry_webhook"]}
    assert coder.status(memory) == "active"


def test_private_ignored_linked_and_huge_files_are_not_read(coder, tmp_path):
    coder.commit({".gitmemignore": "vault/\n", ".gitignore": "build/\n"})
    (coder.folder / "link.py").symlink_to(put(tmp_path / "outside/a.py", RETRY))
    (coder.folder / "linked").symlink_to(tmp_path / "outside")
    edits = [coder.edit(name, RETRY) for name in ("vault/a.py", "build/a.py")]
    edits += [coder.edit("huge.py", RETRY + "#" * MAX_BYTES)]
    edits += [{"edit": name, "new": RETRY} for name in ("link.py", "linked/a.py")]
    assert anchors_in(coder.turn("Add retries", steps=edits)) == []


def test_no_name_or_mark_comes_from_a_secret(coder):
    token, password = "ghp_" + "a1B2c3D4e5F6" * 3, "tulip" + "9Harbor42"
    text = f'password = "{password}"\n{token} = 1\n'
    turn = coder.turn("Configure it", steps=[coder.edit("conf.py", text)])
    stored = json.dumps(turn.code)
    revealing = (
        Content("", text.encode()).shingles - Content("", text.replace(password, "x").encode()).shingles
    )
    assert "password" in stored and token not in stored
    assert revealing and not any(f"{shingle:06x}" in stored for shingle in revealing)


def test_layout_is_no_change(coder):
    relaid = ORDERS.replace("(label, order.weight)", "(\n        label,\n        order.weight,\n    )")
    edit = coder.edit("shop/orders.py", relaid.replace("20", "25"), ORDERS)
    assert symbols_of(coder.turn("Tidy up", steps=[edit])) == {"shop/orders.py": ["LIMIT"]}


def test_a_search_for_more_names_than_fit_one_pattern_finds_each(coder):
    names = [f"n{digest(str(number))}" for number in range(3000)] + ["ab", "ab_c", "a$b", "größe"]
    coder.commit({"a.js": "ab_c(a$b, größe)\n", "b.js": f"{names[0]} {names[-5]} ab\n"})
    found = WorkTree(coder.rig.project.checkout).mentioning(names, [".js"])
    wanted = {name: {"a.js"} for name in names[-3:]} | {
        name: {"b.js"} for name in (names[0], names[-5], "ab")
    }
    assert {name: paths for name, paths in found.items() if paths} == wanted
