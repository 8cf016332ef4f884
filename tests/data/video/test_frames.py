import os
import struct
from contextlib import closing
from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from logipar import InputError
from logipar.data.simulation import ward
from logipar.data.tables.moments import read_moments
from logipar.data.video.frame_store import FrameStore
from logipar.data.video.frames import footage_problems, frame_batches


def write_video(path, times):
    """Frame k has brightness 5k."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=10, options={"g": "5"})
        stream.codec_context.width = stream.codec_context.height = 32
        stream.codec_context.time_base = Fraction(1, 1000)
        for number, time in enumerate(times):
            frame = av.VideoFrame.from_ndarray(np.full((32, 32, 3), 5 * number, np.uint8), format="rgb24")
            frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def seen(path, times, size=(4, 4)):
    moments = read_moments(pd.DataFrame({"view:a": str(path), "time": times}))
    found = {}
    for batch in frame_batches(moments, ["a"]):
        found |= {
            moment: frames.views[0].resized(size) for moment, frames in zip(batch.moments, batch.frames, strict=True)
        }
    return [found[moment] for moment in range(len(times))]


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_frames_are_found_by_timestamp_and_are_never_later_ones(tmp_path, suffix):
    stamps = 3 + np.concatenate([np.arange(20) * 0.1, 2 + np.arange(20) * 2.0])
    write_video(tmp_path / f"v.{suffix}", stamps)
    frames = seen(tmp_path / f"v.{suffix}", [35.9, 0, 0.19, 1.5, 0.19, 4])
    assert [round(frame.mean() / 5) for frame in frames] == [36, 0, 1, 15, 1, 21]


def test_a_time_past_the_end_is_named_with_its_row(tmp_path):
    write_video(tmp_path / "v.mp4", np.arange(10) * 0.1)
    with pytest.raises(InputError, match=r"row 2.*ends at 0.90 s"):
        seen(tmp_path / "v.mp4", [0.5, 30])


def test_a_video_is_opened_once_however_many_moments_it_serves(footage, monkeypatch):
    opened, original = [], av.open
    monkeypatch.setattr(av, "open", lambda file, **options: opened.append(file.name) or original(file, **options))
    assert footage_problems(read_moments(footage)) == []
    assert len(opened) == len(set(opened)) == 12


def test_a_photograph_is_turned_as_its_exif_says(tmp_path):
    image, exif = (Image.fromarray(np.repeat([[255] * 16 + [0] * 16], 16, axis=0).astype(np.uint8)), Image.Exif())
    exif[0x0112] = 6
    image.save(tmp_path / "p.jpg", exif=exif)
    (picture,) = seen(tmp_path / "p.jpg", [0])
    assert picture[0].min() > 200 > 50 > picture[-1].max()


def test_a_16_bit_depth_picture_keeps_its_levels(tmp_path):
    Image.fromarray(np.array([[1000, 2000, 4000]], dtype=np.uint16)).save(tmp_path / "d.png")
    assert seen(tmp_path / "d.png", [0], (1, 3))[0][0, :, 0].tolist() == [64, 128, 255]


def test_the_ward_follows_its_seed(footage, tmp_path):
    assert ward.simulate(tmp_path / "again", rooms=4, moments=12, seed=0).read_text() == footage.read_text()


@pytest.mark.parametrize("limit_gb", [0, 2e-5])
def test_pictures_past_the_caches_limit_are_the_same_pictures(footage, limit_gb, monkeypatch):
    moments, chosen = read_moments(footage), np.array([47, 3, 3, 20, 0, 11])
    with closing(FrameStore(moments, list(moments.views), (12, 16))) as whole:
        wanted = whole.read(chosen)
    monkeypatch.setattr("logipar.data.video.frames._MOST_PIXELS_AHEAD", 1)
    with closing(FrameStore(moments, list(moments.views), (12, 16), limit_gb)) as limited:
        assert os.fstat(limited._file.fileno()).st_size <= limit_gb * 1e9
        np.testing.assert_array_equal(limited.read(chosen), wanted)


def test_a_video_is_turned_as_its_tag_says(tmp_path):
    picture = np.zeros((32, 64, 3), np.uint8)
    picture[:, :32] = 255
    with av.open(str(tmp_path / "v.mp4"), "w") as container:
        stream = container.add_stream("libx264", rate=10, width=64, height=32)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")), *stream.encode()])
    stored, one = (tmp_path / "v.mp4").read_bytes(), 1 << 16
    start = stored.index(struct.pack(">5i", one, 0, 0, 0, one), stored.index(b"tkhd"))
    clockwise = struct.pack(">5i", 0, one, 0, -one, 0)  # the track's matrix, as a phone held upright writes it
    (tmp_path / "v.mp4").write_bytes(stored[:start] + clockwise + stored[start + 20 :])
    (turned,) = seen(tmp_path / "v.mp4", [0])
    assert turned[0].min() > 200 > 50 > turned[-1].max()


@pytest.mark.parametrize("mode", ["L", "LA", "RGBA", "P", "1"])
def test_grey_and_alpha_pictures_of_any_size_read_like_plain_ones(tmp_path, mode):
    plain = Image.fromarray(np.repeat([[255] * 16 + [0] * 16], 16, axis=0).astype(np.uint8)).convert("RGB")
    plain.save(tmp_path / "plain.png")
    plain.resize((96, 20), Image.Resampling.NEAREST).convert(mode).save(tmp_path / "other.png")
    np.testing.assert_allclose(seen(tmp_path / "other.png", [0]), seen(tmp_path / "plain.png", [0]), atol=2)


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "p.png"])
def test_a_truncated_file_is_named_with_its_row(tmp_path, name):
    path = tmp_path / name
    Image.effect_noise((64, 64), 50).save(path) if name == "p.png" else write_video(path, np.arange(50) * 0.1)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=rf"row \d.*{name} (cannot be read|ends at)"):
        seen(path, [0, 4.8])


def test_a_playlist_that_poses_as_a_video_opens_nothing_else(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video("real.mp4", np.arange(10) * 0.1)
    (tmp_path / "v.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with pytest.raises(InputError, match="cannot be read as a video"):
        seen("v.mp4", [0])
