"""PyAV's frames as Frames whose colours are converted only if they are used."""

import math
import threading
from dataclasses import dataclass
from typing import Any

from PIL import Image

from logipar.data.video.frame import Frame, Size
from logipar.data.video.orientation import rotated, upright
from logipar.errors import InputError

# FFmpeg's numbers for colour spaces. It converts few of the others, and those are read as the usual one.
_YCGCO = 8
_USUAL_COLOUR_SPACE = 6
_CONVERTED_COLOUR_SPACES = (0, 1, 2, 4, 5, 6, 7, 9)
_YCGCO_TO_RGB = (1, -1, 1, 0, 1, 1, 0, -128, 1, -1, -1, 256)  # for red, green and blue: Y, Cg, Co and an offset
_TRIAL_SIZE = (16, 16)
_FATAL_FORMATS = ("yaf32le", "yaf32be")  # FFmpeg ends the process when asked to convert these


class LazyConverter:
    """One serves a video or a camera, from any thread. A picture of more than `most_pixels` is scaled down to that."""

    def __init__(self, most_pixels: float = math.inf, *, rotation: int = 0) -> None:
        from av.video.reformatter import VideoReformatter

        self.rotation = rotation
        self._most_pixels = most_pixels
        self._lock = threading.Lock()  # guards the reformatters, each of which is costly to set up for another job
        self._to_colour = VideoReformatter()
        self._to_grey = VideoReformatter()
        self._tried_layout: tuple[object, ...] = ()

    def frame(self, decoded: Any) -> Frame | None:
        """None if it cannot be converted. That is tried now, so that it cannot fail where the frame is used."""
        import av

        if decoded.format.name in _FATAL_FORMATS:
            return None
        is_ycgco = decoded.colorspace == _YCGCO
        if decoded.colorspace not in _CONVERTED_COLOUR_SPACES:
            decoded.colorspace = _USUAL_COLOUR_SPACE
        frame = Frame(_DecodedPicture(self, decoded, is_ycgco))
        layout = (decoded.format.name, decoded.width, decoded.height, decoded.colorspace, decoded.color_range, is_ycgco)
        if layout != self._tried_layout:
            try:
                _ = frame.image
                frame.grey(_TRIAL_SIZE)
            except (av.FFmpegError, OSError, ValueError):
                return None
            self._tried_layout = layout
        return frame

    def required_frame(self, decoded: Any) -> Frame:
        frame = self.frame(decoded)
        if frame is None:
            raise InputError("has colours that cannot be converted. Convert it to MP4.")
        return frame

    def colour(self, decoded: Any, *, is_ycgco: bool) -> Image.Image:
        scale = min(1.0, math.sqrt(self._most_pixels / (decoded.width * decoded.height)))
        width = math.ceil(decoded.width * scale)
        height = math.ceil(decoded.height * scale)
        with self._lock:
            if not is_ycgco:
                packed = self._to_colour.reformat(decoded, width, height, "rgb24", threads=1)
                return _image_of(packed.planes[0], "RGB")
            planar = self._to_colour.reformat(decoded, width, height, "yuv444p", dst_color_range="JPEG", threads=1)
        bands = [_image_of(plane, "L") for plane in planar.planes]
        return Image.merge("RGB", bands).convert("RGB", _YCGCO_TO_RGB)

    def grey(self, decoded: Any, size: Size) -> Image.Image:
        height, width = size
        with self._lock:
            small = self._to_grey.reformat(
                decoded, width, height, "gray", interpolation="AREA", dst_color_range="JPEG", threads=1
            )
        return _image_of(small.planes[0], "L")


@dataclass(frozen=True)
class _DecodedPicture:
    converter: LazyConverter
    decoded: Any
    is_ycgco: bool

    def colour(self) -> Image.Image:
        return self._upright(self.converter.colour(self.decoded, is_ycgco=self.is_ycgco))

    def grey(self, size: Size) -> Image.Image:
        image = self.converter.grey(self.decoded, size)
        return self._upright(image).resize(image.size, Image.Resampling.BILINEAR)

    def _upright(self, image: Image.Image) -> Image.Image:
        return rotated(upright(image, self.decoded), self.converter.rotation)


def _image_of(plane: Any, mode: str) -> Image.Image:
    return Image.frombytes(mode, (plane.width, plane.height), plane, "raw", mode, plane.line_size)
