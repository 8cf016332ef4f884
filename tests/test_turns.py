import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from logipar import turns as module
from logipar.turns import Turns
from tests.monitor.servers import wait_until


@pytest.fixture
def patient(monkeypatch):
    monkeypatch.setattr(module, "_LONGEST_TURN_SECONDS", 60)
    monkeypatch.setattr(module, "_LONGEST_WAIT_SECONDS", 60)


def test_turns_come_one_at_a_time_in_order_with_the_urgent_first(patient):
    turns = Turns(1)
    order = []

    def take(name):
        with turns.taken(is_urgent=name == "urgent"):
            order.append(name)

    with ThreadPoolExecutor(3) as pool, turns.taken():
        for count, name in enumerate(["first", "second", "urgent"], 1):
            pool.submit(take, name)
            wait_until(lambda count=count: len(turns._urgent) + len(turns._others) == count)
        assert order == []
    assert order == ["urgent", "first", "second"]


def has_a_turn_within_seconds(turns):
    def take():
        with turns.taken():
            had_turn.set()

    had_turn = threading.Event()
    threading.Thread(target=take, daemon=True).start()
    return had_turn.wait(10)


@pytest.mark.parametrize("limit", ["_LONGEST_TURN_SECONDS", "_LONGEST_WAIT_SECONDS"])
def test_a_thread_that_hangs_stops_no_other(patient, monkeypatch, limit):
    monkeypatch.setattr(module, limit, 0)
    turns = Turns(1)
    with turns.taken():
        assert has_a_turn_within_seconds(turns)
    assert not turns._others


def test_a_thread_that_waits_for_a_batch_lets_others_join_it(patient):
    turns = Turns(1)
    with turns.taken():
        with turns.given_up():
            assert has_a_turn_within_seconds(turns)
        assert list(turns._began_at) == [threading.get_ident()]
