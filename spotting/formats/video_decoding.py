"""Frames from a video file, and the check that none are missing."""

import os
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from spotting.errors import InputError
from spotting.formats.images import load_image, require_size
from spotting.formats.video import DEFAULT_RATE, Frame

MAX_FRAME_PIXELS = 40_000_000  # 8K is 33 million
_THREADED_PIXELS = 2_500_000  # below this, decoding on several threads costs more than it saves
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


@contextmanager
def open_video(path: Path) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    try:
        # An absolute path can't be mistaken for one of FFmpeg's protocols.
        with av.open(str(path.absolute())) as container:
            stream = container.streams.best("video")
            # FFmpeg would play a text file, as if on a terminal.
            if not isinstance(stream, av.VideoStream) or container.format.name == "tty":
                raise InputError(f"{path} has no video frames.")
            if stream.codec_context is None:
                raise InputError(f"{path} is in a video codec that FFmpeg can't decode.")
            yield container, stream
    except av.FFmpegError as error:
        raise InputError(
            f"Can't read {path} as a video: {error.strerror}. It may be another kind of file, or "
            "a recording that was cut off before its index was written."
        ) from error


def decode_frames(path: Path, only: Container[int] | None) -> Iterator[Frame]:
    with open_video(path) as (container, stream):
        decoder = stream.codec_context
        if pixels := decoder.width * decoder.height:
            require_size(decoder.width, decoder.height, path, MAX_FRAME_PIXELS)
        if pixels > _THREADED_PIXELS:
            decoder.thread_type, decoder.thread_count = "AUTO", min(4, os.cpu_count() or 1)
        interval = 1 / float(stream.guessed_rate or DEFAULT_RATE)
        as_shown = FrameConverter(stream, path)
        index, time, longest_pause = 0, -interval, interval
        first_damage = None
        packets = _Packets(container, stream)
        for frame in packets.decode():
            # A recording may start between key frames, and that is no damage.
            if index and (frame is None or frame.is_corrupt):
                first_damage = first_damage or f"frame {index - 1} ({time:.2f} s)"
            if frame is None:
                continue
            previous, time = time, time + interval if frame.time is None else frame.time
            longest_pause = max(longest_pause, time - previous if index else 0)
            if only is None or index in only:
                yield Frame(index, time, as_shown(frame))
            index += 1
        if not index:
            raise InputError(f"{path} has no video frames that can be read.")
        last = f"frame {index - 1} ({time:.2f} s)"
        if (length := _stated_length(container, stream)) > packets.reached + 0.1 + longest_pause:
            raise InputError(f"{path} breaks off after {last}, but should last {length:.2f} s.")
        if container.format.name == "gif" and _lacks_gif_trailer(path):
            raise InputError(f"{path} breaks off after {last}.")
        if first_damage:
            raise InputError(f"{path} is damaged after {first_damage}. It was read up to {last}.")


class _Packets:
    def __init__(self, container: InputContainer, stream: av.VideoStream) -> None:
        self._container, self._stream = container, stream
        self.reached = 0.0  # seconds

    def decode(self) -> Iterator[av.VideoFrame | None]:
        """The frames, with None in place of what is damaged."""
        # Where only the whole file states a length, it may be the sound's.
        streams = [self._stream] if self._stream.duration else []
        try:
            for packet in self._container.demux(*streams):
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * float(packet.time_base or 0)
                    self.reached = max(self.reached, end)
                if packet.stream_index == self._stream.index and packet.size:
                    yield from [None] if packet.is_corrupt else self._decoded(packet)
        except (av.FFmpegError, IndexError):  # the second is PyAV's, for a stream that starts late
            yield None
        yield from self._decoded(None)

    def _decoded(self, packet: av.Packet | None) -> list[av.VideoFrame] | list[None]:
        try:
            frames = self._stream.codec_context.decode(packet)
        except av.FFmpegError:
            return [None]
        for frame in frames:  # those that the decoder held back come without it
            frame.time_base = self._stream.time_base
        return frames


def _stated_length(container: InputContainer, stream: av.VideoStream) -> float:
    """In seconds. FFmpeg ends without an error at most cuts, so this is what shows them.
    It is 0 for the kinds of file whose length FFmpeg only guesses."""
    kind = container.format.name.split(",")[0]
    if kind not in ("mov", "matroska", "flv", "avi"):
        return 0
    ticks = stream.frames if kind == "avi" else stream.duration
    return ticks * float(stream.time_base or 0) if ticks else (container.duration or 0) / 1e6


def _lacks_gif_trailer(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 4096))
        return not file.read().rstrip(b"\0\r\n ").endswith(b";")


class FrameConverter:
    """Makes a stream's frames BGR, as a player shows them: stretched, turned, and of one size."""

    def __init__(self, stream: av.VideoStream, name: object) -> None:
        self._stretch, self._name = stream.sample_aspect_ratio or 1, name
        self._reformatter = VideoReformatter()
        self._size: tuple[int, int] | None = None

    def __call__(self, frame: av.VideoFrame) -> np.ndarray:
        self._size = self._size or (round(frame.width * self._stretch), frame.height)
        for width, height in (self._size, (frame.width, frame.height)):
            require_size(width, height, self._name, MAX_FRAME_PIXELS)
        alpha = frame.format.has_palette or any(part.is_alpha for part in frame.format.components)
        converted = self._reformatter.reformat(frame, *self._size, "bgra" if alpha else "bgr24")
        image = load_image(converted.to_ndarray())
        turn = _TURNS.get(round(frame.rotation / 90) % 4)
        return image if turn is None else cv2.rotate(image, turn)
