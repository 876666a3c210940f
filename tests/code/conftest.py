import pytest

from tests.code.coding import Coder


@pytest.fixture
def coder(rig):
    return Coder(rig)
