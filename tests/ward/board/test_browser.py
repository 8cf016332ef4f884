"""The board in Chromium, against a real ward."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from logipar.monitor.live_facts import LiveFacts
from logipar.perception.zones import load_zones
from logipar.scene import Person, Scene
from logipar.ward.board import users
from logipar.ward.board.sessions import Sessions
from logipar.ward.room_cameras import RoomCameras
from tests.conftest import free_port
from tests.monitor.servers import wait_until
from tests.ward.board.wards import MARKUP, NAME, PASSWORD, camera_room, mat_room, running_ward

pytestmark = pytest.mark.slow

WALL = {"viewport": {"width": 1920, "height": 1080}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
# Keeps the seconds in which the sound that is playing repeats, which tell the sounds apart.
LISTEN = """
    const { start, stop } = AudioBufferSourceNode.prototype;
    AudioBufferSourceNode.prototype.start = function () {
        const isAudible = this.buffer.getChannelData(0).some((sample) => sample > 0.5);
        if (this.loop && isAudible) document.documentElement.dataset.sound = this.buffer.duration.toFixed(1);
        start.call(this);
    };
    AudioBufferSourceNode.prototype.stop = function () {
        document.documentElement.dataset.sound = "none";
        stop.call(this);
    };
"""
SOUNDS = {"alarm": "2.5", "escalated": "1.6", "lost": "4.0", "none": "none"}
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        arguments = ["--autoplay-policy=document-user-activation-required"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=arguments)


@pytest.fixture
def open_board(browser):
    """Signs in by keyboard. The test fails if the page has an error, or asks for anything from elsewhere."""
    faults = []
    contexts = []

    def open_page(url, screen=WALL):
        context = browser.new_context(**screen)
        contexts.append(context)
        context.add_init_script(LISTEN)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda request: request.url.startswith(url) or faults.append(request.url))
        context.on("console", note_error)
        page = context.new_page()
        page.goto(url)
        sign_in(page)
        return page

    def note_error(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def sign_in(page):
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.insert_text(NAME)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("body")).to_have_attribute("data-live", "true")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(40):
        page.keyboard.press("Tab")
        if target.evaluate("target => target === document.activeElement"):
            return
    raise AssertionError(f"Tab does not reach {target}")


def press(page, name, role="button"):
    tab_to(page, page.get_by_role(role, name=name))
    page.keyboard.press("Enter")


def expect_sound(page, name):
    expect(page.locator("html")).to_have_attribute("data-sound", SOUNDS[name])


def expect_nothing_well(page, title):
    expect(page.locator("#lost-title")).to_have_text(title)
    expect(page.locator("#lost")).to_be_in_viewport()
    assert not page.locator("[data-condition=well]:visible").count() and "In bed" not in page.inner_text("body")
    expect_sound(page, "lost")


def is_within_width(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def test_on_a_phone_an_alarm_sounds_escalates_and_is_answered_in_two_taps(open_board, tmp_path):
    rooms = [mat_room("bed7", "escalate_after = 2"), mat_room("a_long_name_" * 5)]
    with running_ward(tmp_path, *rooms, fps=5) as ward, ward.board() as url:
        page = open_board(url, PHONE)
        ward.raise_alarm("bed7")
        card = page.locator(".alarm")
        expect(card).to_contain_text(f"The floor mat is pressed {MARKUP}")
        expect(card.get_by_text("Escalated")).to_be_visible()
        expect_sound(page, "escalated")
        assert is_within_width(page)

        card.get_by_role("button", name="Acknowledge").tap()
        card.get_by_role("button", name="Assisted").tap()
        expect(card).to_have_count(0)
        expect_sound(page, "none")
        assert (ward.latest("acknowledged")["who"], ward.latest("acknowledged")["outcome"]) == (NAME, "assisted")
        expect(page.locator(".tile").first).to_contain_text("Answered, still on")

        page.get_by_role("link", name="History").tap()
        expect(page.locator("#history-alarms")).to_contain_text(f"escalated · answered by {NAME}")
        assert is_within_width(page)


def test_the_keyboard_alone_answers_pauses_and_draws(open_board, tmp_path, monkeypatch):
    rooms = [mat_room("bed7"), camera_room("bed9", tmp_path, monkeypatch)]
    with running_ward(tmp_path, *rooms, fps=5) as ward, ward.board() as url:
        page = open_board(url)
        pictures = []
        page.on("request", lambda request: "picture" in request.url and pictures.append(request.url))
        ward.raise_alarm("bed7")
        press(page, "Acknowledge")
        expect_sound(page, "alarm")
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Shift+Tab")
        page.keyboard.insert_text(MARKUP)
        press(page, "False alarm")
        assert (ward.latest("acknowledged")["outcome"], ward.latest("acknowledged")["note"]) == ("false", MARKUP)

        press(page, "bed9", "link")
        press(page, "15 min")
        expect(page.locator("#room-status")).to_contain_text("All but high alarms off for 15 min")
        expect(page.get_by_role("button", name="Resume alarms")).to_be_focused()
        page.keyboard.press("Enter")
        assert ward.latest("resumed")["who"] == NAME

        expect(page.locator("#zones-canvas .person")).to_be_visible()
        press(page, "Add bed")
        for key in ("Shift+ArrowRight", "Tab", "ArrowUp", "+", "Shift+ArrowUp", "Tab", "Delete"):
            page.keyboard.press(key)
        press(page, "Save zones")
        ward.latest("zones_changed")
        (zone,) = load_zones(tmp_path / "bed9.toml")
        assert zone.points == ((0.4, 0.34), (0.55, 0.295), (0.7, 0.65), (0.4, 0.65)) and not pictures

        press(page, re.compile("^History"), "link")
        expect(page.locator("#history-alarms q")).to_have_text(MARKUP)
        expect(page.locator("#history-rooms tbody tr").first).to_contain_text(re.compile(r"bed711\d+ s"))
        assert not page.locator("img[onerror]").count()


def test_each_waiting_alarm_of_a_room_shows_and_needs_its_own_answer(open_board, tmp_path, monkeypatch):
    monkeypatch.setattr("logipar.ruleset.alarms.BLIND_SECONDS", 0.5)
    fallen = Scene({"mat": 0.0}, [Person(1, {"mat": 1.0}), Person(2, {"mat": 1.0})])
    with running_ward(tmp_path, mat_room("bed7"), fps=5) as ward, ward.board() as url:
        page = open_board(url)
        monkeypatch.setattr(RoomCameras, "read", lambda *_: LiveFacts(fallen, {"door": "frozen"}))
        card = page.locator(".alarm")
        expect(card.locator(".others li")).to_have_text([re.compile(r"person\s1"), re.compile(r"Not\swatched")])
        page.set_viewport_size(PHONE["viewport"])
        assert is_within_width(page)
        for label, person in [("On floor (person 2)", 2), ("On floor (person 1)", 1), ("Not watched", None)]:
            expect(card.locator(".label")).to_have_text(label)
            card.get_by_role("button", name="Acknowledge").click()
            expect(card.locator(".answering")).to_have_text(f"Your answer is for: {label}")
            card.get_by_role("button", name="Real").click()
            wait_until(lambda person=person: ward.latest("acknowledged")["person"] == person)
        expect(card).to_have_count(0)


def test_a_pause_holds_back_a_fall_only_if_its_box_is_ticked(open_board, tmp_path):
    with running_ward(tmp_path, mat_room("bed7"), fps=5) as ward, ward.board() as url:
        page = open_board(url, PHONE)
        page.locator(".tile").click()
        box = page.get_by_label("Hold back high alarms too")
        box.check()
        page.get_by_role("button", name="15 min").click()
        expect(page.locator("#room-status")).to_contain_text("All alarms off for 15 min")
        ward.set_mat("bed7", "on")
        assert ward.latest("held_back")["name"] == "on_floor" and not ward.status("bed7").latched
        expect(page.locator("#room-status")).to_contain_text("Held back: On floor")

        page.get_by_role("button", name="Resume alarms").click()
        expect(page.locator(".alarm")).to_be_visible()
        expect(box).not_to_be_checked()
        page.get_by_role("button", name="15 min").click()
        expect(page.locator("#room-status")).to_contain_text("All but high alarms off")
        assert ward.raise_alarm("bed7") == ward.latest("alarm")["id"]


def test_a_wall_shows_twenty_rooms_and_a_figure_and_zones_are_dragged_over_a_picture(open_board, tmp_path, monkeypatch):
    rooms = [camera_room("bay", tmp_path, monkeypatch, "lying"), *(mat_room(f"bed{number}") for number in range(19))]
    with running_ward(tmp_path, *rooms, pictures=True, fps=2) as ward, ward.board() as url:
        page = open_board(url)
        ward.set_mat("bed3", "unavailable")
        expect(page.locator(".alarm .figure .person")).to_be_visible()
        expect(page.locator("[data-room=bed3] .tile")).to_contain_text("Sensor silent")
        expect(page.locator("#ward-problem")).to_be_hidden()
        expect(page.locator(".tile")).to_have_count(20)
        expect(page.locator(".tile").last).to_be_in_viewport(ratio=1)

        page.locator(".tile").first.click()
        expect(page.locator("#zones-picture")).to_be_visible()
        page.get_by_role("button", name="Add seat").click()
        canvas = page.locator("#zones-canvas")
        size = canvas.bounding_box()
        page.get_by_label("Seat corner 1").drag_to(
            canvas, target_position={"x": size["width"] / 10, "y": size["height"] / 5}
        )
        page.get_by_role("button", name="Save zones").click()
        ward.latest("zones_changed")
        assert load_zones(tmp_path / "bay.toml")[0].points[0] == pytest.approx((0.1, 0.2), abs=0.01)


def test_a_board_that_hears_nothing_says_so_and_shows_nothing_as_well(open_board, tmp_path, monkeypatch):
    address = f"127.0.0.1:{free_port()}"
    with running_ward(tmp_path, mat_room("bed7"), fps=5) as ward:
        with ward.board(address) as url:
            page = open_board(url)
            expect(page.locator("#summary")).to_have_text("No alarm in 1 room")

            # A phone wakes: its wall clock has moved on, and no timer has run yet.
            wake = """() => {
                const now = Date.now;
                Date.now = () => now() + 600_000;
                document.dispatchEvent(new Event("visibilitychange"));
                return document.body.innerText;
            }"""
            at_waking = page.evaluate(wake)
            assert "CONNECTION LOST" in at_waking and "In bed" not in at_waking and "No alarm in" not in at_waking
            expect(page.locator("#lost")).to_be_hidden()

            # The network swallows requests, and gives no error.
            held = []
            page.route("**/api/rooms*", lambda route: held.append(route))
            expect_nothing_well(page, "Connection lost")
            page.unroute_all(behavior="ignoreErrors")
            expect(page.locator(".tile")).to_contain_text("In bed")
            expect_sound(page, "none")

        # A restart ends the session.
        now = 0.0
        monkeypatch.setattr("logipar.ward.board.app.Sessions", lambda seconds: Sessions(seconds, lambda: now))
        with ward.board(address, session_hours=0.1):
            expect_nothing_well(page, "Signed out")
            press(page, "Sign in", "link")
            sign_in(page)
            expect(page.locator("#expiring")).to_be_visible()
            now += 3600
            expect_nothing_well(page, "Signed out")


def test_banners_tell_of_blocked_sound_a_lost_broker_and_a_removed_user(open_board, tmp_path):
    with running_ward(tmp_path, mat_room("bed7"), fps=5) as ward, ward.board() as url:
        page = open_board(url).context.new_page()
        # Playwright's own look at a page counts as a gesture, so this one reports by itself.
        notices = []
        page.on("console", lambda message: notices.append(message.text))
        page.add_init_script("setInterval(() => console.log(document.getElementById('muted')?.hidden), 100)")
        page.goto(url)
        wait_until(lambda: page.wait_for_timeout(100) or "false" in notices)
        page.keyboard.press("Enter")
        expect(page.locator("#muted")).to_be_hidden()

        ward.service.broker_problems = lambda: ["The broker is away."]
        expect(page.locator("#ward-problem:visible")).to_contain_text("The broker is away.")

        users.remove(ward.settings.users, NAME)
        expect_nothing_well(page, "Signed out")
