"""Video files and folders of frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from spotting.errors import InputError
from spotting.formats.images import list_images, read_image

DEFAULT_RATE = 25  # frames a second, for sources that carry no times
_TICK = Fraction(1, 90000)


@dataclass(frozen=True)
class Frame:
    index: int
    time: float
    image: np.ndarray  # BGR, as a player shows it


def read_frames(source: Path) -> Iterator[Frame]:
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if source.is_dir():
        images = enumerate(list_images(source))
        return (Frame(index, index / DEFAULT_RATE, read_image(path)) for index, path in images)
    return _decode(source)


def _decode(path: Path) -> Iterator[Frame]:
    import av  # slow to import, and photos don't need it

    index = 0
    try:
        # An absolute path can't be mistaken for one of FFmpeg's protocols.
        with av.open(str(path.absolute())) as container:
            for stream in container.streams.video[:1]:
                rate = stream.guessed_rate or DEFAULT_RATE
                stretch = stream.sample_aspect_ratio or 1
                for frame in container.decode(stream):
                    pixels = frame.to_ndarray(format="bgr24", width=round(frame.width * stretch))
                    upright = np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
                    time = float(index / rate) if frame.time is None else frame.time
                    yield Frame(index, time, upright)
                    index += 1
    except av.FFmpegError as error:
        place = f"past frame {index - 1}" if index else "as a video"
        raise InputError(f"Can't read {path} {place}: {error.strerror}") from error
    if not index:
        raise InputError(f"{path} has no video frames.")


def write_video(path: Path, frames: Iterable[Frame]) -> None:
    """H.264, with the frames' own times. An odd width or height gains a pixel."""
    import av

    with av.open(str(path.absolute()), "w") as container:
        stream = container.add_stream("libx264", options={"crf": "20", "preset": "veryfast"})
        stream.pix_fmt = "yuv420p"
        stream.codec_context.time_base = _TICK
        tick = None
        for frame in frames:
            height, width = frame.image.shape[:2]
            even = np.pad(frame.image, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            if tick is None:
                stream.height, stream.width = even.shape[:2]
            picture = av.VideoFrame.from_ndarray(even, format="bgr24")
            tick = max(round(frame.time / _TICK), 0 if tick is None else tick + 1)
            picture.pts, picture.time_base = tick, _TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
