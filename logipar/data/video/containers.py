"""Opening a video file, and reading its packets."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from logipar.data.video.images import require_picture_size
from logipar.errors import InputError
from logipar.files import protect

_TEXT_CODECS = ("ansi", "bintext", "xbin", "idf")  # FFmpeg would play a text file as a film of a terminal
_MOST_FAILED_READS = 100  # in a row
_FIRST_PYAV_WITH_ANY_METADATA = 19


def open_container(source: Any, **settings: Any) -> Any:
    """PyAV's container, for reading. Metadata that is not UTF-8 is no fault."""
    import av

    if int(av.__version__.partition(".")[0]) < _FIRST_PYAV_WITH_ANY_METADATA:  # the last for Python 3.11 is 18
        settings["metadata_errors"] = "replace"
    return av.open(source, mode="r", **settings)


@contextmanager
def open_video(path: Path) -> Iterator[Any]:
    """PyAV's first video stream of the file."""
    import av

    protect(path)
    try:
        # An open file and no protocols: FFmpeg would take some names, and some contents, for addresses to fetch.
        with path.open("rb") as file, open_container(file, options={"protocol_whitelist": "none"}) as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise InputError("holds no video. Check the path and the file.")
            stream = container.streams.video[0]
            if stream.codec_context.name in _TEXT_CODECS:
                raise InputError("is text, not a video. Check the path.")
            require_picture_size(stream.codec_context.width or 0, stream.codec_context.height or 0)
            yield stream
    except (av.FFmpegError, OSError) as error:
        raise InputError(f"cannot be read as a video ({error.strerror}). Check the path and the file.") from None


def read_packets(stream: Any) -> Iterator[Any]:
    """The packets from where the file now stands. One that follows an unreadable stretch is marked as corrupt."""
    import av

    failed_reads = 0
    while True:
        try:
            for packet in stream.container.demux(stream):
                if not packet.size:
                    continue
                if failed_reads:
                    packet.is_corrupt = True
                    failed_reads = 0
                yield packet
            return
        except av.InvalidDataError:
            failed_reads += 1
            if failed_reads > _MOST_FAILED_READS:
                raise
        except IndexError:  # PyAV's, at the end of a file in which damage looked like one more stream
            return


def format_name(stream: Any) -> str:
    """FFmpeg's first name for the container, such as `mov` for MP4."""
    return str(stream.container.format.name).partition(",")[0]
