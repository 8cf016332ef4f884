"""Writing a video that browsers play: H.264 in an MP4 file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image

from logipar.errors import InputError
from logipar.files import new_file, require_writable

# The index goes first, so that playing can start before the whole file has arrived.
_CONTAINER_OPTIONS = {"movflags": "+faststart"}
_ENCODER_OPTIONS = {"preset": "veryfast", "crf": "21"}
_PIXEL_FORMAT = "yuv420p"
_BT709 = 1  # FFmpeg's number for the colours of HD video, which players assume at these sizes


class Encoder:
    """Takes RGB pictures of one size, whose sides are even."""

    def __init__(self, container: Any, size: tuple[int, int], rate: int) -> None:
        import av

        self.rate = rate
        self._container = container
        self._reformatter = av.video.reformatter.VideoReformatter()
        self._stream = container.add_stream("libx264", rate=rate, options=_ENCODER_OPTIONS)
        self._stream.codec_context.width, self._stream.codec_context.height = size
        self._stream.codec_context.pix_fmt = _PIXEL_FORMAT
        self._stream.codec_context.colorspace = _BT709

    def write(self, image: Image.Image) -> None:
        import av

        frame = av.VideoFrame.from_image(image)
        converted = self._reformatter.reformat(frame, format=_PIXEL_FORMAT, dst_colorspace=_BT709)
        self._container.mux(self._stream.encode(converted))

    def flush(self) -> None:
        self._container.mux(self._stream.encode())


def require_video_target(path: Path) -> None:
    """Refuse a place that `new_video` could not or should not write to."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder, or no plain file. Name an .mp4 file to write.")
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: the video is written as MP4. Give a name that ends in .mp4.")
    require_writable(path)


@contextmanager
def new_video(path: Path, size: tuple[int, int], rate: int) -> Iterator[Encoder]:
    """The file appears, or is replaced, only if the block succeeds."""
    import av

    # The draft's path is absolute, so FFmpeg cannot take it for an address.
    with new_file(path) as draft:
        try:
            with av.open(str(draft), "w", format="mp4", options=_CONTAINER_OPTIONS) as container:
                encoder = Encoder(container, size, rate)
                yield encoder
                encoder.flush()
        except av.FFmpegError as error:
            raise OSError(error.errno, error.strerror) from None
