import pytest

from tests.monitor.log.rooms import Room


@pytest.fixture
def room(tmp_path):
    return Room(tmp_path / "bed7")
