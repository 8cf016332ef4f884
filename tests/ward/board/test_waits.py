"""The parts of the board that go by a clock, with one that the test moves."""

import shutil
from pathlib import Path

import pytest

from logipar.ward.board.guessing import FREE_GUESSES, Guesses, is_browser_mark, new_browser_mark
from logipar.ward.board.pace import BURST, REQUESTS_A_SECOND, Pace
from logipar.ward.board.roles import Role
from logipar.ward.board.sessions import Sessions
from logipar.ward.board.users import Users, load_users
from tests.conftest import ROOT


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def test_a_session_ends_on_time_however_much_it_is_used(tmp_path):
    clock = Clock()
    sessions = Sessions(60, tmp_path / "sessions", clock)
    users = Users({"ann": "hash"}, {})
    token = sessions.begin("ann", users)
    clock.now += 59
    assert sessions.find(token, users).name == "ann"
    clock.now += 1
    assert sessions.find(token, users) is None


def test_a_stored_wall_session_lasts_only_while_its_user_is_a_wall(tmp_path):
    users = load_users(ROOT / "tests/fixtures/users-2/users.toml")
    assert [users.role_of(name) for name in ("corridor", "nurse")] == [Role.WALL, Role.MANAGE]
    stored = Path(shutil.copy(ROOT / "tests/fixtures/board-1/sessions.json", tmp_path))
    sessions = Sessions(60, stored, lambda: 1_800_000_000 + 100 * 24 * 3600)
    token = "XP1HcDEmkJpwlgZEgm6EkWM5IE2tAwqu6npsyKqzRUI"
    assert sessions.find(token, users).name == "corridor"
    assert sessions.find(token, users._replace(roles={})) is None


def test_an_address_gets_about_one_guess_a_minute_and_slows_nobody_else():
    clock = Clock()
    guesses = Guesses(clock)
    waits = []
    for _ in range(200):
        waits.append(guesses.seconds_to_wait("guesser"))
        clock.now += waits[-1]
        guesses.add("guesser", "ann")
    assert waits[:11] == [0, 0, 0, 0, 0, 2, 4, 8, 16, 32, 60] and set(waits[11:]) == {60}
    assert guesses.seconds_to_wait("staff") == 0


def test_signing_in_as_oneself_buys_no_guesses_at_another_name():
    guesses = Guesses(Clock())
    for _ in range(FREE_GUESSES):
        guesses.add("desk", "ann")
    guesses.forgive("desk", "bob")
    assert guesses.seconds_to_wait("desk") > 0
    guesses.forgive("desk", "ann")
    assert guesses.seconds_to_wait("desk") == 0


def test_a_browsers_mark_is_good_for_one_password_only():
    mark = new_browser_mark("ann's hash")
    assert is_browser_mark(mark, "ann's hash")
    assert not any(is_browser_mark(other, "ann's hash") for other in ("", ".", f"x{mark}", "é.é"))
    assert not is_browser_mark(mark, "bob's hash")


def test_only_a_visitor_who_floods_the_board_waits():
    pace = Pace(Clock())
    waits = [pace.seconds_to_wait("flood") for _ in range(BURST + 3 * REQUESTS_A_SECOND)]
    assert waits[BURST - 2] == 0 and waits[-1] == pytest.approx(3)
    assert pace.seconds_to_wait("staff") == 0
