"""The board in Chromium, against a real ward."""

import re
import shutil
import time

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
from tests.ward.board.wards import (
    MARKUP,
    NAME,
    PASSWORD,
    WITH_PRIORITIES,
    camera_room,
    mat_room,
    room_that_raises,
    running_ward,
)

pytestmark = pytest.mark.slow

WALL = {"viewport": {"width": 1920, "height": 1080}}
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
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
SOUNDS = {
    "high": "2.5",
    "escalated": "1.5",
    "medium": "5.0",
    "low": "8.0",
    "unwatched": "6.0",
    "lost": "4.0",
    "none": "none",
}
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

    def open_page(url, screen=WALL, name=NAME, script=None):
        context = browser.new_context(**screen)
        contexts.append(context)
        context.add_init_script(LISTEN + (script or ""))
        context.on("weberror", lambda error: faults.append(error.error))
        context.on(
            "request", lambda request: request.url.startswith(url.partition("#")[0]) or faults.append(request.url)
        )
        context.on("console", note_error)
        page = context.new_page()
        page.goto(url)
        sign_in(page, name)
        return page

    def note_error(message):
        if message.type == "error" and not message.text.startswith("Failed to load resource"):
            faults.append(message.text)

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def sign_in(page, name=NAME):
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.insert_text(name)
    page.keyboard.press("Tab")
    page.keyboard.insert_text(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("body")).to_have_attribute("data-live", "true")


def tab_to(page, target):
    expect(target).to_be_visible()
    for _ in range(80):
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
    widest = "Math.max(document.documentElement.scrollWidth, document.querySelector('main').scrollWidth)"
    return page.evaluate(widest) <= page.viewport_size["width"]


def open_answer(page, room):
    page.get_by_role("button", name=f"Answer {room}:").first.click()
    expect(page.locator("#answer")).to_be_visible()
    return page.locator("#answer")


def middle_of(target):
    box = target.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def answers(ward):
    return [(event["room"], event["outcome"]) for event in ward.events if event["event"] == "acknowledged"]


def test_on_a_phone_an_alarm_sounds_escalates_and_is_answered_in_two_taps(open_board, tmp_path):
    rooms = [mat_room("bed7", "escalate_after = 2"), mat_room("a_long_name_" * 5)]
    with running_ward(tmp_path, *rooms, fps=5) as ward, ward.board() as url:
        page = open_board(url, PHONE)
        ward.raise_alarm("bed7")
        expect(page.locator(".alarm")).to_contain_text("Escalated")
        expect_sound(page, "escalated")
        assert is_within_width(page)

        page.locator(".tile").first.tap()
        expect(page.locator("#answer")).to_contain_text(f"The floor mat is pressed {MARKUP}")
        page.get_by_role("button", name="bed7 Assisted").tap()
        expect_sound(page, "none")
        assert (ward.latest("acknowledged")["who"], ward.latest("acknowledged")["outcome"]) == (NAME, "assisted")
        expect(page.locator(".tile").first).to_contain_text(f"Answered by {NAME}: assisted, still on")
        page.get_by_role("button", name="Close").tap()

        page.get_by_role("link", name="History").tap()
        expect(page.locator("#history-alarms")).to_contain_text(f"escalated · answered by {NAME}")
        assert is_within_width(page)
        for name, shown in (("bed7: On floor", ".incident"), ("Handover", ".handover")):
            page.get_by_role("link", name=name).tap()
            expect(page.locator(shown)).to_be_visible()
            assert is_within_width(page)


def test_the_keyboard_alone_answers_pauses_and_draws(open_board, tmp_path, monkeypatch):
    rooms = [mat_room("bed7"), camera_room("bed9", tmp_path, monkeypatch)]
    with running_ward(tmp_path, *rooms, fps=5) as ward, ward.board() as url:
        page = open_board(url)
        pictures = []
        page.on("request", lambda request: "picture" in request.url and pictures.append(request.url))
        ward.raise_alarm("bed7")
        press(page, "Answer bed7")
        expect_sound(page, "high")
        page.keyboard.press("Tab")
        page.keyboard.insert_text(MARKUP)
        press(page, "False alarm")
        assert (ward.latest("acknowledged")["outcome"], ward.latest("acknowledged")["note"]) == ("false", MARKUP)
        expect(page.get_by_role("button", name="Close")).to_be_focused()
        page.keyboard.press("Enter")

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
        expect(page.locator("#history-rooms tbody tr").first).to_contain_text(re.compile(r"bed71001000\d+ s"))
        assert not page.locator("img[onerror]").count()


def test_each_waiting_alarm_of_a_room_shows_and_needs_its_own_answer(open_board, tmp_path, monkeypatch):
    monkeypatch.setattr("logipar.ruleset.alarms.BLIND_SECONDS", 0.5)
    fallen = Scene({"mat": 0.0}, [Person(1, {"mat": 1.0}), Person(2, {"mat": 1.0})])
    with running_ward(tmp_path, mat_room("bed7"), fps=5) as ward, ward.board() as url:
        page = open_board(url)
        monkeypatch.setattr(RoomCameras, "read", lambda *_: LiveFacts(fallen, {"door": "frozen"}))
        expect(page.locator(".alarm .label")).to_have_text(
            [re.compile(r"person \d"), re.compile("person"), "Not watched"]
        )
        for label, person in [("On floor (person 2)", 2), ("On floor (person 1)", 1), ("Not watched", None)]:
            expect_sound(page, "high" if person else "unwatched")
            page.get_by_role("button", name=f"Answer bed7: {label}").click()
            expect(page.locator("#answer-label")).to_have_text(label)
            page.get_by_role("button", name="bed7 Real").click()
            page.get_by_role("button", name="Close").click()
            assert ward.latest("acknowledged")["person"] == person
        expect_sound(page, "none")


def test_two_nurses_at_once_never_answer_the_wrong_room(open_board, tmp_path):
    names = ["bed3", "bed4", "bed5", "bed6"]
    with running_ward(tmp_path, *map(mat_room, names), fps=5) as ward, ward.board() as url:
        users.set_password(ward.settings.users, "Second nurse", PASSWORD)
        wall, phone = open_board(url), open_board(url, PHONE, "Second nurse")
        for name in names:
            ward.raise_alarm(name)
        expect(phone.get_by_role("button", name="Answer bed6:")).to_be_enabled()
        reached_for = middle_of(phone.get_by_role("button", name="Answer bed4:"))

        # A colleague answers the row above. A second tap on the same spot answers nothing more.
        false_alarm = open_answer(wall, "bed3").get_by_role("button", name="bed3 False alarm")
        false_alarm.click()
        expect(phone.locator(".alarm").first).to_contain_text(f"Answered by {NAME}: false alarm")
        phone.touchscreen.tap(*reached_for)
        expect(phone.locator("#answer-title")).to_contain_text("bed4")
        wall.mouse.click(*middle_of(false_alarm))

        # The colleague answers that one too, while a note is being typed.
        phone.get_by_label("Note").fill("On my way")
        wall.get_by_role("button", name="Close").click()
        open_answer(wall, "bed4").get_by_role("button", name="bed4 False alarm").click()
        expect(phone.locator("#answer-news")).to_contain_text(f"{NAME} answered first: false alarm.")
        phone.get_by_role("button", name="bed4 Real").tap()
        expect(phone.locator("#answer-news")).to_contain_text("That stands. Yours, real, is kept beside it.")
        assert [ward.latest("answered_again")[key] for key in ("who", "note")] == ["Second nurse", "On my way"]
        assert answers(ward) == [("bed3", "false"), ("bed4", "false")]


def test_an_open_answer_keeps_to_its_alarm_cannot_be_cancelled_once_sent_and_is_undone(open_board, tmp_path):
    with running_ward(tmp_path, mat_room("bed7"), fps=5, rules=WITH_PRIORITIES) as ward, ward.board() as url:
        page = open_board(url)
        first = ward.raise_alarm("bed7")
        dialog = open_answer(page, "bed7")
        second = ward.raise_alarm("bed7")
        expect(dialog).to_contain_text("Also waiting: bed7, Someone is on the floor")

        held = []
        page.route("**/acknowledge", lambda route: held.append(route))
        dialog.get_by_role("button", name="bed7 Real").click()
        expect(dialog.get_by_role("button", name="Cancel")).to_be_disabled()
        page.keyboard.press("Escape")
        expect(dialog).to_be_visible()
        wait_until(lambda: page.wait_for_timeout(20) or held)[0].continue_()
        assert ward.latest("acknowledged")["alarm"] == first

        dialog.get_by_role("button", name="Undo").click()
        expect(dialog).to_contain_text("Undone. bed7 is waiting again.")
        assert {alarm["id"] for alarm in ward.status("bed7").latched} == {first, second}

        # The link to an older alarm never offers to answer a newer one with it.
        dialog.get_by_role("link", name="Review").click()
        page.get_by_role("button", name="Answer this alarm").click()
        expect(dialog).to_be_visible()
        expect(page.locator("#answer-earlier")).to_be_hidden()


def test_new_alarms_move_no_room_and_the_most_urgent_is_in_sight_and_heard(open_board, tmp_path):
    kinds = ["step", "slip", "fall", "fall", "fall"]
    rooms = [room_that_raises(kind, f"bed{number}") for number, kind in enumerate(kinds)]
    rooms += [mat_room(f"bed{number}") for number in range(5, 20)]
    with running_ward(tmp_path, *rooms, fps=2, rules=WITH_PRIORITIES) as ward, ward.board() as url:
        pages = wall, phone = open_board(url), open_board(url, PHONE)
        phone.locator(".tile").last.scroll_into_view_if_needed()
        before = [page.locator(".tile").last.bounding_box() for page in pages]
        for number, sound in enumerate(["low", "medium", "high", "high", "high"]):
            ward.raise_alarm(f"bed{number}")
            expect_sound(wall, sound)
        for page in pages:
            expect(page.locator(".alarm .name")).to_have_text(["bed2", "bed3", "bed4", "bed1", "bed0"])
            expect(page.locator(".alarm").first).to_be_in_viewport(ratio=1)
        assert [page.locator(".tile").last.bounding_box() for page in pages] == before
        expect(wall.locator(".tile").last).to_be_in_viewport(ratio=1)
        colours = wall.locator(".alarm").evaluate_all("rows => rows.map(row => getComputedStyle(row).backgroundColor)")
        assert len(set(colours)) == 3


def test_a_link_opens_an_incident_that_replays_prints_and_is_corrected(open_board, tmp_path, monkeypatch):
    with running_ward(tmp_path, camera_room("bay", tmp_path, monkeypatch, "lying"), fps=5) as ward, ward.board() as url:
        alarm = ward.latest("alarm")["id"]
        page = open_board(f"{url}#room=bay&alarm={alarm}")
        expect(page.locator(".incident .views .person")).to_be_visible()
        expect(page.locator(".derivation")).to_have_attribute("data-derived", "true")
        page.get_by_role("button", name="Answer this alarm").click()
        page.get_by_role("button", name="bay False alarm").click()
        page.get_by_role("button", name="Close").click()

        page.get_by_label("The right outcome").select_option("real")
        page.get_by_label("Why").fill(MARKUP)
        page.get_by_role("button", name="Correct").click()
        expect(page.locator(".deeds li").last).to_contain_text(f"{NAME} corrected the outcome: real. {MARKUP}")
        page.emulate_media(media="print")
        expect(page.locator(".stills figure:visible")).to_have_count(6)
        expect(page.locator("aside")).to_be_hidden()
        page.emulate_media(media="screen")

        users.remove(ward.settings.users, NAME)
        expect(page.locator("#lost-title")).to_have_text("Signed out")
        assert "corrected the outcome" not in page.content()


def test_a_policy_is_set_at_the_board_and_a_wall_screen_only_shows(open_board, tmp_path):
    with running_ward(tmp_path, mat_room("bed7"), fps=5, rules=WITH_PRIORITIES) as ward, ward.board() as url:
        users.set_password(ward.settings.users, "Corridor", PASSWORD, "wall")
        wall = open_board(f"{url}#history", name="Corridor")
        page = open_board(f"{url}#room=bed7", PHONE)
        form = page.locator("[data-alarm=slip]")
        form.get_by_label("On", exact=True).check()
        form.get_by_role("button", name="Save").tap()
        expect(form).to_contain_text("Saved, and in use.")
        assert is_within_width(page)
        ward.set_mat("bed7", "on")
        expect(wall.locator(".alarm .label")).to_have_text(["Someone is on the floor", "Someone has slipped"])
        assert not wall.locator(".alarm button:visible, nav:visible, #history-page:visible").count()


# Safari, as far as the board relies on it.
SAFARI = """
    navigator.audioSession = { type: "auto" };
    Object.defineProperty(navigator, "wakeLock", { value: { request: async () => {
        if (window.event?.type !== "click") throw new DOMException("", "NotAllowedError");
        return Object.assign(new EventTarget(), { released: false });
    } } });
"""


def test_a_browser_that_keeps_its_screen_on_only_after_a_tap_is_asked_for_one(open_board, tmp_path):
    with running_ward(tmp_path, mat_room("bed7"), fps=2) as ward, ward.board() as url:
        page = open_board(url, PHONE, script=SAFARI)
        page.get_by_role("button", name="This screen may lock").tap()
        expect(page.locator("#may-lock")).to_be_hidden()
        assert page.evaluate("navigator.audioSession.type") == "playback"


def test_a_first_touch_drags_a_saved_corner_and_a_reload_warns(open_board, tmp_path, monkeypatch):
    room = camera_room("bay", tmp_path, monkeypatch)
    (tmp_path / "bay.toml").write_text("format = 1\n[[zones]]\nkind = 'bed'\npoints = [[0.5, 0.5], [1, 0.9], [0.1, 1]]")
    with running_ward(tmp_path, room, fps=2) as ward, ward.board() as url:
        page = open_board(f"{url}#room=bay", PHONE)
        corner = page.get_by_label("Bed corner 1: 50% across, 50% down")
        expect(page.locator("#policy form")).to_be_visible()
        corner.evaluate("corner => corner.scrollIntoView({ block: 'center' })")
        x, y = middle_of(corner)
        touch = page.context.new_cdp_session(page)
        for kind, rise in (("touchStart", 0), ("touchMove", 20), ("touchMove", 40), ("touchMove", 60)):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y - rise}]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        expect(page.get_by_label(re.compile(r"Bed corner 1: 50% across, [12]\d% down"))).to_be_visible()
        assert not page.evaluate("window.dispatchEvent(new Event('beforeunload', { cancelable: true }))")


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
        page.get_by_role("link", name="Room", exact=True).click()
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

        # A restart keeps the session, until it has run out.
        now = time.time()
        monkeypatch.setattr("logipar.ward.board.app.Sessions", lambda *given: Sessions(*given, lambda: now))
        with ward.board(address, session_hours=0.1):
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

        ward.service.delivery_problems.append(lambda: ["The broker is away."])
        expect(page.locator("#ward-problem:visible")).to_contain_text("The broker is away.")

        users.remove(ward.settings.users, NAME)
        expect_nothing_well(page, "Signed out")
