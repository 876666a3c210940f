import pytest

from tests.search.shelf import Shelf


@pytest.fixture
def shelf(rig):
    return Shelf(rig)
