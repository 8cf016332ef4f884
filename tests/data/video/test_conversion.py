"""Frames from a decoder: their colours, and how many are kept."""

import av
import numpy as np
import pytest

from logipar.data.video.conversion import LazyConverter
from logipar.data.video.sampling import FrameBuffer, TimedFrame
from logipar.monitor.camera_health import CameraHealth
from logipar.monitor.cameras.opening import open_camera
from tests.conftest import ROOT


def plain(levels, colour_space):
    planes = np.array(levels, dtype=np.uint8)[:, None, None] * np.ones((48, 64), dtype=np.uint8)
    decoded = av.VideoFrame.from_ndarray(planes, "yuv444p")
    decoded.colorspace = colour_space
    decoded.color_range = 2  # full
    return decoded


def test_ycgco_gives_its_true_colours():
    red, green, blue = 200, 100, 40
    levels = (red / 4 + green / 2 + blue / 4, 128 + green / 2 - red / 4 - blue / 4, 128 + red / 2 - blue / 2)
    assert LazyConverter().frame(plain(levels, 8)).image.getpixel((5, 5)) == (red, green, blue)


@pytest.mark.parametrize("colour_space", range(18))
def test_grey_is_grey_in_every_colour_space(colour_space):
    frame = LazyConverter().frame(plain((90, 128, 128), colour_space))
    np.testing.assert_allclose(frame.image, 90, atol=1)
    np.testing.assert_allclose(frame.grey((12, 16)), 90, atol=1)


@pytest.mark.parametrize("pixel_format", ["rgb4", "yaf32le"])
def test_a_frame_that_cannot_be_converted_is_found_before_it_is_used(pixel_format):
    converter = LazyConverter()
    assert converter.frame(plain((90, 128, 128), 1)) is not None
    assert converter.frame(av.VideoFrame(64, 48, pixel_format)) is None


def test_a_huge_picture_is_scaled_down():
    assert LazyConverter(most_pixels=32 * 24).frame(plain((90, 128, 128), 1)).image.size == (32, 24)


def test_keeping_a_frame_and_checking_its_health_convert_no_colours(monkeypatch):
    camera = open_camera("bed", str(ROOT / "tests/fixtures/format-1/bed.mp4"), [0.3])
    monkeypatch.delattr(LazyConverter, "colour")
    assert CameraHealth(frozen_after=5).fault(1, camera.shot(1).frame) is None
    camera.close()


def test_a_looped_file_begins_again():
    camera = open_camera("bed", str(ROOT / "tests/fixtures/format-1/bed.mp4"), [], loop=True)
    pictures = [camera.shot(step / 5).frame.grey((12, 16)).tobytes() for step in range(100)]
    camera.close()
    period = pictures.index(pictures[0], 5)
    assert len(set(pictures)) > 1 and pictures[period:] == pictures[:-period]


def test_few_frames_are_kept_however_fast_they_come():
    buffer = FrameBuffer([0.4], spacing_seconds=0.05)
    for step in range(2001):
        buffer.add(TimedFrame(step / 1000, step), now=step / 1000)
    shown = {buffer.shown_at(step / 1000) for step in range(2001)} - {None}
    assert len(shown) <= 10 and buffer.newest().frame == 2000
    assert 1550 <= buffer.shown_at(1.6) <= 1605
