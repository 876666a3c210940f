"""What is changed in the viewer reaches the model of the next chat."""

from gitmem.app.core import App
from gitmem.store.store import Store
from tests.viewer.conftest import Served


def test_an_edit_in_the_viewer_reaches_the_next_chat_of_claude_code(editors, machine):
    edited, forgotten = machine.remember("Prices are in cents."), machine.remember("Deploy on Fridays.")
    served = Served(machine, App(Store(machine.home)).projects.at(machine.cwd))
    try:
        served.click("edit", id=edited, was="Prices are in cents.", text="Prices are in pence.")
        served.click("forget", id=forgotten)
        served.click("next", text="Finish the CSV export.")
        (request,) = editors.claude(machine, "What are prices in?", "Pence.")
    finally:
        served.stop()
    assert request.text.count("Prices are in pence.") == 1 and "Finish the CSV export." in request.text
    assert "in cents" not in request.text and "Fridays" not in request.text
