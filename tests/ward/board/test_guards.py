"""Who may reach the board, over real connections to a real ward."""

import ssl
import subprocess

import pytest

from logipar.errors import InputError
from logipar.ward.board import check_board, guessing, sign_in, users
from logipar.ward.board.app import create_app
from logipar.ward.board.site import Site
from tests.conftest import free_port
from tests.ward.board import wards
from tests.ward.board.wards import MARKUP, NAME, mat_room, running_ward, visitor

READ = {"history", "incident", "handover", "handover.csv", "figures", "zones", "policy"}
PROXY = "https://ward3.example.org"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with running_ward(tmp_path_factory.mktemp("ward"), mat_room("bed7"), fps=2) as ward:
        yield ward


@pytest.fixture(scope="module")
def url(running):
    with running.board() as url:
        yield url


@pytest.fixture(autouse=True)
def no_wait_after_a_wrong_guess(monkeypatch):
    monkeypatch.setattr(sign_in, "_SECONDS_AFTER_WRONG_GUESS", 0)
    monkeypatch.setattr("logipar.ward.board.pace.BURST", 1000)


@pytest.fixture(scope="module")
def every_route(running):
    site = Site(frozenset(), has_tls=False, proxy_origin=None)
    app = create_app(
        running.service, running.settings, site, users.UsersFile(running.settings.users), running.folder / "none"
    ).app
    return sorted((method, route.path.format(room="bed7")) for route in app.routes for method in route.methods)


def answered(client, routes):
    """The routes that do anything but refuse the client or send it to sign in."""
    found = set()
    for method, path in routes:
        response = client.request(method, path)
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"
        if response.status_code not in (401, 403, 421) and response.headers.get("Location") != "/sign-in":
            found.add(path)
    return found


def test_every_route_is_closed_but_the_sign_in_page(url, every_route):
    open_paths = {"/sign-in", "/static/base.css", "/static/icon.svg"}
    unrouted = [("GET", "/docs"), ("GET", "/metrics/"), ("GET", "/sign-in/..%2Fapi/rooms"), ("DELETE", "/")]
    with visitor(url, Authorization="Bearer wrong") as client:
        assert answered(client, every_route + unrouted) == open_paths
    with visitor(url) as client:
        wards.sign_in(client)
        routes = [route for route in every_route if route[1] != "/sign-out"]
        assert answered(client, routes) == {path for _, path in routes} - {"/api/rooms/bed7/picture"}


def test_a_token_opens_only_metrics_and_health_until_it_is_removed(running, url, every_route):
    token = users.set_random_token(running.settings.users, "prometheus")
    with visitor(url, Authorization=f"Bearer {token}") as client:
        closed_routes = [route for route in every_route if not route[1].startswith(("/static", "/sign-in"))]
        assert answered(client, closed_routes) == {"/metrics", "/health"}
        assert 'room="bed7"' in client.get("/metrics").text
        assert client.get("/health").json() == {"well": True, "problems": []}
        users.remove(running.settings.users, "prometheus")
        assert client.get("/metrics").status_code == 401


def test_another_sites_page_or_name_gets_nothing_even_with_the_cookie(url, every_route):
    with visitor(url) as client:
        wards.sign_in(client)
        for origin in ("null", "http://127.0.0.1:1", url.replace("http", "https").rstrip("/")):
            assert client.post("/api/rooms/bed7/resume", headers={"Origin": origin}).status_code == 403
        del client.headers["Origin"]
        assert not answered(client, [route for route in every_route if route[0] == "POST"])
        client.headers["Host"] = "stranger.example.org"
        assert not answered(client, every_route)


def test_a_session_ends_with_sign_out_a_new_password_or_its_user(running, url):
    path = running.settings.users
    password = users.set_random_password(path, "Ann")
    with visitor(url) as client:
        cookie = wards.sign_in(client, "ann ", password).headers.get_list("Set-Cookie")[0]
        assert "HttpOnly" in cookie and "SameSite=lax" in cookie
        assert client.get("/api/rooms").json()["user"] == "Ann"
        client.post("/sign-out")
        assert client.get("/api/rooms", headers={"Cookie": cookie.split(";")[0]}).status_code == 401

        assert wards.sign_in(client, "Ann", password).status_code == 303
        password = users.set_random_password(path, "Ann")
        assert client.get("/api/rooms").status_code == 401

        assert wards.sign_in(client, "Ann", password).status_code == 303
        users.remove(path, "Ann")
        assert client.get("/api/rooms").status_code == 401


def test_a_damaged_users_file_closes_the_board_until_it_is_mended(running, url):
    path = running.settings.users
    text = path.read_text()
    with visitor(url) as client:
        wards.sign_in(client)
        path.write_text(text + "[")
        assert client.get("/api/rooms").status_code == 503
        path.write_text(text)
        assert client.get("/api/rooms").status_code == 200


def test_a_guesser_is_slowed_and_the_staff_still_get_in(running, monkeypatch):
    monkeypatch.setattr(sign_in, "Guesses", lambda: guessing.Guesses(clock=lambda: 0))

    def from_ip(ip):
        return visitor(url, Origin=PROXY, **{"X-Forwarded-For": ip})

    with running.board(proxy=PROXY) as public_url:
        assert public_url == f"{PROXY}/"
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    with running.board(address, proxy=PROXY), from_ip("192.0.2.1") as guesser, from_ip("192.0.2.2") as phone:
        session, mark = wards.sign_in(guesser).headers.get_list("Set-Cookie")
        assert session.startswith("__Host-") and "Secure" in session
        guesser.cookies.clear()
        answers = [wards.sign_in(guesser, name, "wrong") for name in (NAME, MARKUP, NAME, NAME, NAME, NAME)]
        assert [answer.status_code for answer in answers] == [401] * 5 + [429]
        assert MARKUP not in answers[1].text and "&lt;img" in answers[1].text
        assert wards.sign_in(guesser).status_code == 429
        assert wards.sign_in(phone).status_code == 303
        assert wards.sign_in(guesser, headers={"Cookie": mark.split(";")[0]}).status_code == 303


def test_a_visitor_cannot_claim_another_address(running, monkeypatch):
    monkeypatch.setattr(sign_in, "Guesses", lambda: guessing.Guesses(clock=lambda: 0))
    with running.board() as url, visitor(url) as client:
        claims = [{"X-Forwarded-For": f"192.0.2.{number}"} for number in range(6)]
        statuses = [wards.sign_in(client, password="wrong", headers=claim).status_code for claim in claims]
    assert statuses[-1] == 429


@pytest.mark.parametrize(
    ("settings", "address", "words"),
    [
        ({}, "0.0.0.0:8080", "in the clear"),
        ({}, "[::]:8080", "in the clear"),
        ({}, "ward3.example.org:8080", "in the clear"),
        ({}, "8080", "Write HOST:PORT"),
        ({}, "localhost:99999", "Write HOST:PORT"),
        ({"proxy": "http://ward3.example.org"}, None, "board.proxy"),
        ({"proxy": f"{PROXY}/board"}, None, "with no path"),
        ({"proxy": PROXY, "proxy_ip": "nginx"}, None, "board.proxy_ip"),
        ({"hosts": [PROXY]}, None, "board.hosts"),
        ({"certificate": "board.pem"}, None, "Give both"),
        ({"certificate": __file__, "key": __file__}, None, "not a certificate"),
        ({"users": None}, None, "logipar ward-user"),
    ],
)
def test_unsafe_or_wrong_settings_are_refused(running, settings, address, words):
    (problem,) = check_board(running.settings.model_copy(update=settings), address)
    assert words in problem


def test_the_board_does_not_start_without_users_or_on_a_port_in_use(running, url):
    with pytest.raises(InputError, match="needs users"), running.board(users=None):
        pass
    with pytest.raises(InputError, match="cannot listen"), running.board(url.split("/")[2]):
        pass


@pytest.mark.slow
def test_with_a_certificate_it_speaks_tls(running, tmp_path):
    files = {"certificate": tmp_path / "board.pem", "key": tmp_path / "board.key"}
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=board"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", files["certificate"], "-keyout", files["key"]]
    subprocess.run(command, check=True, capture_output=True)
    assert check_board(running.settings.model_copy(update=files), "0.0.0.0:8443") == []
    trust = ssl.create_default_context(cafile=files["certificate"])
    with running.board(hosts=["Ward3"], **files) as url, visitor(url, trust) as client:
        assert url.startswith("https://") and "Secure" in wards.sign_in(client).headers["Set-Cookie"]
        assert client.get("/api/rooms").status_code == 200
        del client.headers["Origin"]
        assert client.get("/sign-in", headers={"Host": "ward3:8443"}).status_code == 200


@pytest.mark.parametrize(
    ("role", "reads", "changes"),
    [
        ("wall", set(), set()),
        ("look", READ, set()),
        ("answer", READ, {"acknowledge", "undo", "correct", "pause", "resume"}),
        ("manage", READ, {"acknowledge", "undo", "correct", "pause", "resume", "zones", "policy"}),
    ],
)
def test_each_role_reaches_only_its_own_routes(running, url, every_route, role, reads, changes):
    password = users.set_random_password(running.settings.users, role, role)
    with visitor(url) as client:
        wards.sign_in(client, role, password)
        for method, wanted in (("GET", {"rooms", *reads}), ("POST", changes)):
            routes = [route for route in every_route if route[0] == method and route[1].startswith("/api/")]
            assert {path.rpartition("/")[2] for path in answered(client, routes)} == wanted


def test_a_browser_gets_a_page_and_never_json(running, url):
    path = running.settings.users
    sound = path.read_bytes()
    with visitor(url, Accept="text/html") as client:
        assert client.post("/sign-out").headers["Location"] == "/sign-in"
        assert "<form" in client.get("/api/handover.csv").text
        path.write_text("damaged")
        try:
            pages = [client.get("/"), client.post("/sign-out"), client.post("/sign-in")]
        finally:
            path.write_bytes(sound)
    assert all(page.status_code == 503 and "<form" in page.text and "users file" in page.text for page in pages)
