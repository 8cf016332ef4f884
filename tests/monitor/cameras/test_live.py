"""Live cameras, against servers on loopback."""

import errno
import logging
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, nullcontext
from types import SimpleNamespace

import av
import pytest

from logipar.data.video.conversion import LazyConverter
from logipar.monitor.cameras import connection, decoder
from logipar.monitor.cameras.certificates import TlsCheck
from logipar.monitor.cameras.connection import Lag
from logipar.monitor.cameras.opening import check_camera, open_camera
from tests.conftest import ROOT
from tests.monitor.cameras import servers
from tests.monitor.cameras.servers import PASSWORD, make_certificate, mjpeg_camera, relay, with_clock
from tests.monitor.servers import program, stream, wait_until


def history(address, *, until):
    """Each fault in turn, and None for frames, from the first frame on. `until` is given those so far."""
    faults = []

    def look():
        fault = camera.shot(0).fault
        if faults[-1:] != [fault]:
            faults.append(fault)
        return until(faults)

    with closing(open_camera("bed", address, [0.3])) as camera:
        wait_until(lambda: camera.shot(0).frame)
        wait_until(look)
    return faults


def after(seconds):
    end = time.monotonic() + seconds
    return lambda _: time.monotonic() > end


def test_an_mjpeg_camera_takes_any_password_and_no_secret_is_printed(capfd, caplog):
    password = "s3cret #@/?:[]%é+"
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "libav")
    av.logging.set_level(av.logging.DEBUG)  # as some libraries do when they are imported
    with mjpeg_camera(login=f"nurse:{password}") as server:
        place = f"127.0.0.1:{server.port}"
        assert check_camera("bed", f"http://nurse:{password}@{place}/video?token=s3cret") is None
        missing = check_camera("bed", f"http://nurse:{password}@{place}/s3cret")
        with closing(open_camera("bed", f"http://nurse:s3cret@{place}/video?token=s3cret", [])) as camera:
            wait_until(lambda: "camera bed: refused" in caplog.text)
            assert camera.shot(0).fault == "refused"
    assert "no such stream" in missing
    assert "s3cret" not in str([missing, caplog.text, capfd.readouterr()])


@pytest.mark.parametrize(("gap", "frames", "reason"), [(2.3, 7, "unreachable"), (2.7, 5, "silent")])
def test_silence_counts_from_the_last_packet_also_if_it_was_not_yet_decoded(monkeypatch, gap, frames, reason):
    clock = [0.0]
    codec = SimpleNamespace(codec=SimpleNamespace(intra_only=True), decode=lambda packet: [SimpleNamespace(time=None)])
    video = SimpleNamespace(index=0, codec_context=codec)

    def demux():
        for arrival in (0.0, 0.1, 0.2, 0.3, 0.4, 0.4 + gap, 1.0 + gap):
            clock[0] = arrival
            yield SimpleNamespace(stream=video, is_keyframe=True)

    container = SimpleNamespace(streams=SimpleNamespace(video=[video]), demux=demux)
    monkeypatch.setattr(connection, "time", SimpleNamespace(monotonic=lambda: clock[0], thread_time=lambda: 0.0))
    monkeypatch.setattr(connection.Connection, "_open", lambda self: nullcontext(container))
    arrivals = []
    source = SimpleNamespace(has_clock=False)
    opened = connection.Connection(source, decoder.Budget(), lambda _, at: arrivals.append(at) or True, print)
    opened.join()
    assert (len(arrivals), opened.fault.reason) == (frames, reason)


def test_nothing_but_the_camera_is_connected_to(monkeypatch):
    with mjpeg_camera() as other, mjpeg_camera(moved_to=f"http://127.0.0.1:{other.port}/video") as server:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{other.port}")
        monkeypatch.setenv("no_proxy", "")
        assert "unreachable" in check_camera("bed", f"http://127.0.0.1:{server.port}/video")
    assert (server.connections, other.connections) == (1, 0)


def test_a_certificate_must_be_trusted_and_name_the_host_unless_it_is_listed_itself(tmp_path, monkeypatch):
    authority = make_certificate(tmp_path, "authority", names=None)
    proper = make_certificate(tmp_path, "proper", authority=authority)
    misnamed = make_certificate(tmp_path, "misnamed", "DNS:other.example", authority)
    factory = make_certificate(tmp_path, "factory", names=None)

    def problem(shown, trusted):
        with mjpeg_camera(certificate=shown) as server:
            found = check_camera("bed", f"https://127.0.0.1:{server.port}/video", certificate=trusted)
        assert bool(server.connections) == (found is None)
        return found

    assert problem(proper, authority) is None
    assert problem(misnamed, misnamed) is None
    assert problem(factory, factory) is None
    assert "another host" in problem(misnamed, authority)
    assert "untrusted" in problem(proper, None)
    assert "self-signed" in problem(factory, authority)
    assert "not with TLS" in problem(None, authority)
    assert "Give a PEM file" in problem(proper, proper.with_suffix(".key"))
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    assert problem(proper, None) is None
    monkeypatch.setattr(TlsCheck, "_name_to_expect", lambda _: "127.0.0.1")  # FFmpeg's own check must hold too
    assert problem(factory, authority) and problem(misnamed, authority)


def test_a_stream_that_cannot_be_converted_is_unreadable(monkeypatch):
    with mjpeg_camera() as server:
        monkeypatch.setattr(LazyConverter, "frame", lambda *_: None)
        assert "unreadable" in check_camera("bed", f"http://127.0.0.1:{server.port}/video")


def test_an_error_of_our_own_never_passes_for_the_cameras(monkeypatch):
    with mjpeg_camera() as server:
        monkeypatch.setattr(av, "open", lambda: None)
        problem = check_camera("bed", f"http://nurse:s3cret@127.0.0.1:{server.port}/video")
    assert problem.startswith("camera bed: failed") and "TypeError in containers.py" in problem
    assert "s3cret" not in problem


def test_a_webcam_that_has_no_frame_yet_is_asked_again(monkeypatch):
    """On macOS, FFmpeg answers EAGAIN until the next frame is there."""
    opened = []

    class Webcam(ExitStack):
        def __init__(self, container):
            super().__init__()
            self.container = self.enter_context(container)
            self.streams = container.streams
            self.is_waiting = False
            opened.append(self)

        def demux(self):
            self.is_waiting = not self.is_waiting
            if not self.is_waiting:
                yield next(self.container.demux())
            raise av.error.BlockingIOError(errno.EAGAIN, "Resource temporarily unavailable")

    open_file = av.open
    monkeypatch.setattr(av, "open", lambda *_, **__: Webcam(open_file(ROOT / "tests/fixtures/format-1/bed.mp4")))
    assert check_camera("bed", "0") is None and len(opened) == 1


@pytest.mark.parametrize(
    ("clock", "lag"),
    [
        (lambda t: t, 0),
        (lambda t: t - 99 * (t > 5), 0),
        (lambda t: t + 99 * (t > 5), 0),
        (lambda _: 0, 0),
        (lambda t: t / 2, 5),
    ],
)
def test_only_a_clock_that_falls_behind_is_a_lag(clock, lag):
    tracker = Lag()
    assert max(tracker.step(step / 10, clock(step / 10)) for step in range(101)) == pytest.approx(lag, abs=1e-6)


@pytest.fixture(scope="module")
def rtsp(tmp_path_factory):
    """Its streams have sound, and YCgCo colours."""
    folder = tmp_path_factory.mktemp("rtsp")
    video = folder / "room.mp4"
    inputs = ["-f", "lavfi", "-i", "testsrc2=s=160x120:r=10", "-f", "lavfi", "-i", "sine"]
    flags = ["-t", "60", "-preset", "ultrafast", "-g", "5", "-colorspace", "ycgco"]
    subprocess.run([program("ffmpeg"), "-loglevel", "error", *inputs, *flags, video], check=True)
    certificate = make_certificate(folder, "factory", names=None)
    with (
        servers.rtsp_server(folder, certificate) as server,
        stream(video, server, "open"),
        stream(video, server, "bed"),
    ):
        server.certificate = certificate
        for name in ("open", "bed"):
            address = f"rtsp://nurse:{PASSWORD}@127.0.0.1:{server.port}/{name}"
            wait_until(lambda address=address: check_camera("bed", address) is None)
        yield server


@pytest.mark.slow
def test_rtsps_checks_the_certificate_and_the_password(rtsp, tmp_path, monkeypatch):
    address = f"rtsps://nurse:{PASSWORD}@127.0.0.1:{rtsp.secure_port}/bed"
    assert check_camera("bed", address, certificate=rtsp.certificate) is None
    assert "untrusted" in check_camera("bed", address)
    assert "refused" in check_camera("bed", address.replace("#", "!"), certificate=rtsp.certificate)
    monkeypatch.setattr(TlsCheck, "_name_to_expect", lambda _: "factory")  # FFmpeg's own check must hold too
    assert check_camera("bed", address, certificate=make_certificate(tmp_path, "factory", names=None))
    monkeypatch.setattr(TlsCheck, "_name_to_expect", lambda _: "another")
    assert check_camera("bed", address, certificate=rtsp.certificate)


@pytest.mark.slow
def test_a_camera_with_rare_key_frames_is_waited_for_and_told_so(rtsp, tmp_path, caplog):
    source = ["-f", "lavfi", "-i", "testsrc2=s=160x120:r=10", "-t", "60", "-preset", "ultrafast", "-g", "200"]
    subprocess.run([program("ffmpeg"), "-loglevel", "error", *source, tmp_path / "rare.mp4"], check=True)
    with stream(tmp_path / "rare.mp4", rtsp, "rare"), relay(rtsp.port, lambda _, __, *packet: packet) as relayed:
        time.sleep(2)  # past the first key frame
        with closing(open_camera("bed", f"rtsp://nurse:{PASSWORD}@127.0.0.1:{relayed.port}/rare", [])) as camera:
            wait_until(lambda: camera.shot(0).fault == "waiting")
            connections = relayed.connections
            wait_until(lambda: camera.shot(0).frame)
        assert relayed.connections == connections
    assert "Set its key frame interval" in caplog.text and "check its address" not in caplog.text


@pytest.mark.slow
def test_a_wrong_clock_is_no_fault(rtsp):
    clocks = {"slow": lambda t: t / 2, "back": lambda t: t - 99 * (t // 2), "on": lambda t: t + 99 * (t // 2)}

    def follow(clock):
        with relay(rtsp.port, with_clock(clock)) as camera:
            return history(f"rtsp://127.0.0.1:{camera.port}/open", until=after(10))

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(follow, clocks.values())) == [[None]] * len(clocks)


@pytest.mark.slow
def test_frames_that_pile_up_are_left_behind(rtsp):
    def first_is_congested(connection, seconds, channel, packet):
        if connection == 1 and seconds > 1:
            time.sleep(0.15)
        return channel, packet

    with relay(rtsp.port, first_is_congested) as camera:
        is_late_enough = after(7)
        address = f"rtsp://127.0.0.1:{camera.port}/open"
        assert history(address, until=lambda faults: camera.connections > 1 and is_late_enough(faults)) == [None]


@pytest.mark.slow
def test_frames_that_pile_up_are_late_while_a_new_connection_gives_none(rtsp):
    def congested(connection, seconds, channel, packet):
        if connection > 1:
            return None
        ends_a_frame = packet[1] & 0x80
        if seconds > 1 and ends_a_frame:
            time.sleep(0.7)
        return channel, packet

    with relay(rtsp.port, congested) as camera:
        assert history(f"rtsp://127.0.0.1:{camera.port}/open", until=lambda faults: len(faults) == 2) == [None, "late"]


@pytest.mark.slow
def test_a_huge_picture_is_not_decoded():
    with mjpeg_camera(servers.jpeg((4200, 3100), noise=False)) as server:
        assert "unreadable" in check_camera("bed", f"http://127.0.0.1:{server.port}/video")


@pytest.mark.slow
def test_a_camera_whose_video_stops_while_other_packets_go_on_is_connected_again(rtsp):
    def only_reports(connection, seconds, channel, packet):
        if connection == 1 and seconds > 2 and channel == servers.VIDEO_CHANNEL:
            return channel + 1, bytes([0x80, 201, 0, 1]) + packet[8:12]  # an empty RTCP report
        return channel, packet

    with relay(rtsp.port, only_reports) as camera:
        assert history(f"rtsp://127.0.0.1:{camera.port}/open", until=lambda faults: len(faults) == 3) == [
            None,
            "silent",
            None,
        ]


@pytest.mark.slow
def test_a_camera_that_floods_is_held_to_its_budget(monkeypatch, caplog):
    monkeypatch.setattr(decoder, "CORE_SHARE", 0.02)
    monkeypatch.setattr(decoder, "_MOST_SAVED_SECONDS", 0.15)
    monkeypatch.setattr(decoder, "_MOST_OWED_SECONDS", 0.05)
    with (
        mjpeg_camera(servers.jpeg((1920, 1080)), rate=1000) as server,
        closing(open_camera("bed", f"http://127.0.0.1:{server.port}/video", [])) as camera,
    ):
        wait_until(lambda: camera.shot(0).fault == "flooding")
    assert "Lower its frame rate" in caplog.text
