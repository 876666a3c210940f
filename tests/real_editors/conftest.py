import os

import pytest

from tests.real_editors.harness import real_editors
from tests.real_editors.programs import Unavailable


def pytest_itemcollected(item):
    """Marks the tests in this folder, so that `-m "not editors"` leaves them out."""
    item.add_marker(pytest.mark.editors)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """Skips a test that cannot run here, except in CI, where that would hide a broken machine."""
    try:
        return (yield)
    except Unavailable as reason:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"The real editors cannot be run here: {reason}")


pytest_runtest_call = pytest_runtest_setup


@pytest.fixture
def editors():
    with real_editors() as started:
        yield started


@pytest.fixture
def machine(new_machine, editors):
    """A machine that has both editors and gitmem set up, and a checkout as its working folder."""
    machine = new_machine("first home")
    editors.install_on(machine)
    machine.ok("init")
    machine.cwd = machine.checkout("code/shop", "git@example.com:acme/shop.git")
    return machine
