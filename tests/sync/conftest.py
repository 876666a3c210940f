import pytest

from tests.sync.fleet import Fleet


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path.resolve(), size=2)


@pytest.fixture
def trio(tmp_path):
    return Fleet(tmp_path.resolve())
