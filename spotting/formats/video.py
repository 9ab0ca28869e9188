"""Video files and folders of frames. PyAV is imported late, since photos don't need it."""

from collections.abc import Container, Iterable, Iterator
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


@dataclass(frozen=True)
class Timing:
    """What a video's header says. The rate is a mean, and the count an estimate."""

    rate: float = DEFAULT_RATE
    start: float = 0  # the container's time at which a player's clock reads 0
    frames: int | None = None


def read_timing(source: Path) -> Timing:
    """Gives defaults for a source that can't be read, or can't be read twice."""
    from spotting.formats.video_decoding import open_video

    try:
        if source.is_dir():
            return Timing(frames=len(list_images(source)))
        if source.is_file():
            with open_video(source) as (container, stream):
                rate = float(stream.average_rate or stream.guessed_rate or DEFAULT_RATE)
                rate = rate if rate < 1000 else DEFAULT_RATE  # or it is only the clock's tick
                frames = stream.frames or round((container.duration or 0) / 1e6 * rate)
                return Timing(rate, (container.start_time or 0) / 1e6, frames or None)
    except InputError:
        pass
    return Timing()


def read_frames(source: Path, only: Container[int] | None = None) -> Iterator[Frame]:
    """Every frame that can be read, or `only` some, all at the size of the first.
    If any part is damaged or missing, an InputError follows the last frame and says where."""
    if not source.exists():
        raise InputError(f"There is no file or folder {source}.")
    if source.is_dir():
        return _read_folder(list_images(source), only)
    from spotting.formats.video_decoding import decode_frames

    return decode_frames(source, only)


def _read_folder(paths: list[Path], only: Container[int] | None) -> Iterator[Frame]:
    faults, shape = [], None
    for index, path in enumerate(paths):
        wanted = only is None or index in only
        if shape and not wanted:
            continue
        try:
            image = read_image(path)
        except InputError as error:
            faults.append(str(error))
            continue
        shape = shape or image.shape
        if image.shape != shape:
            faults.append(f"{path} is not {shape[1]} by {shape[0]} like the first frame.")
        elif wanted:
            yield Frame(index, index / DEFAULT_RATE, image)
    if faults:
        raise InputError("\n".join([f"Skipped {len(faults)} of {len(paths)} frames:", *faults]))


class FrameLog:
    """Passes frames on and notes what they were. A fault is raised only if no frame came."""

    def __init__(self, frames: Iterable[Frame]) -> None:
        self._frames = frames
        self.width = self.height = self.count = 0
        self.time = 0.0
        self.fault: str | None = None

    def __iter__(self) -> Iterator[Frame]:
        try:
            for frame in self._frames:
                self.height, self.width = frame.image.shape[:2]
                self.count, self.time = frame.index + 1, frame.time
                yield frame
        except InputError as error:
            if not self.count:
                raise
            self.fault = str(error)


def write_video(path: Path, frames: Iterable[Frame], **encoder_options: str) -> None:
    """H.264, with the frames' own times. An odd width or height gains a pixel."""
    import av

    with av.open(str(path.absolute()), "w") as container:
        options = {"crf": "20", "preset": "veryfast", "colorspace": "smpte170m", **encoder_options}
        stream = container.add_stream("libx264", DEFAULT_RATE, options)
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.time_base = "yuv420p", _TICK
        tick = None
        for frame in frames:
            even = frame.image
            if even.shape[0] % 2 or even.shape[1] % 2:
                even = np.pad(even, [(0, side % 2) for side in even.shape[:2]] + [(0, 0)], "edge")
            if tick is None:
                encoder.height, encoder.width = even.shape[:2]
            picture = av.VideoFrame.from_ndarray(even, format="bgr24")
            tick = max(round(frame.time / _TICK), 0 if tick is None else tick + 1)
            picture.pts, picture.time_base = tick, _TICK
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
