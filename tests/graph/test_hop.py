from gitmem.model import Step, Undone
from gitmem.search import signals

ERROR = "KeyError: 'tenant' missing from header 7"
FAILED, PASSED = Step("run", "pytest", ERROR, "failed"), Step("run", "pytest", "", "ok")
FIX = "The proxy strips underscores, so I spelt it with a dash."
DECISION = "Use date-fns everywhere."


def test_an_error_finds_its_fix_and_only_by_the_hop(shelf, monkeypatch):
    shelf.chat("fixed", ("Check", FAILED), ("Mend it", Step("edit", "a.py"), PASSED, FIX))
    assert FIX in shelf.texts("KeyError: 'tenant' missing from header 12", limit=3)
    assert FIX not in shelf.texts("pytest")
    assert shelf.texts(ERROR, kinds=("reply",)) == [FIX]
    assert shelf.texts(ERROR, chat="another") == []
    monkeypatch.setattr(signals, "SIGNALS", [each for each in signals.SIGNALS if each != signals.one_hop])
    assert FIX not in shelf.texts(ERROR)


def test_a_forgotten_lesson_is_not_reached(shelf):
    shelf.chat("a", (f"I get\n{ERROR}", "Mended."))
    shelf.chat("b", ("Check", FAILED))
    name = shelf.memory(FIX, "lesson", chat="a", evidence="confirmed")
    assert shelf.ids(ERROR)[0] == name
    memory = shelf.store.catalog.memory(shelf.project.branch, name)
    memory.undone = Undone.FORGOTTEN
    shelf.put(memory)
    assert shelf.chats(ERROR) == ["b"]


def test_a_library_finds_the_decision_that_replaced_it_until_it_returns(shelf):
    shelf.memory(DECISION)
    shelf.chat("a", ("Go ahead", Step("run", "npm rm moment && npm i date-fns", "", "ok")))
    assert shelf.texts("moment")[0] == DECISION
    shelf.chat("b", ("Back", Step("run", "npm i moment", "", "ok")), day="2026-07-01")
    assert DECISION not in shelf.texts("moment")
