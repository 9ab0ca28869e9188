"""Chosen frames of a video file, without decoding what comes before their key frame."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from spotting.errors import InputError
from spotting.formats.video import read_frames


@dataclass(frozen=True)
class _Index:
    stamps: list[int]  # each frame's presentation time; empty if those can't be relied on
    keys: list[int]


def count_frames(path: Path) -> int:
    return len(_index(path).stamps) or sum(1 for _ in read_frames(path))


def read_clip(path: Path, indices: Collection[int]) -> dict[int, np.ndarray]:
    """By index, the same pixels that `read_frames` gives."""
    wanted = set(indices)
    clip = _seek(path, wanted)
    if len(clip) < len(wanted):
        for frame in read_frames(path):
            if frame.index in wanted:
                clip[frame.index] = frame.image
            if frame.index == max(wanted):
                return clip
        raise InputError(f"{path} ends before frame {max(wanted)}.")
    return clip


def _index(path: Path) -> _Index:
    status = path.stat()
    return _build_index(path.absolute(), (status.st_size, status.st_mtime_ns))


@lru_cache(4096)
def _build_index(path: Path, version: object) -> _Index:
    import av  # slow to import

    try:
        with av.open(str(path)) as container:
            stream = container.streams.video[0]
            # AVI numbers its frames in the order that they are stored, not shown.
            reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            packets = [
                (p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size
            ]
    except (av.FFmpegError, IndexError):  # decoding from the start names the fault
        return _Index([], [])
    stamps = {stamp for stamp, _, _ in packets if stamp is not None}
    keys = sorted(stamp for stamp, key, _ in packets if key and stamp is not None)
    if reordered or len(stamps) < len(packets) or not keys or keys[0] > min(stamps):
        return _Index([], [])
    return _Index(sorted(stamps - {stamp for stamp, _, cut in packets if cut}), keys)


def _seek(path: Path, indices: set[int]) -> dict[int, np.ndarray]:
    """Those of the frames that turn up where the index says."""
    import av

    index = _index(path)
    if max(indices) >= len(index.stamps):
        return {}
    wanted = {index.stamps[i]: i for i in indices}
    first, last = min(wanted), max(wanted)
    clip = {}
    try:
        with av.open(str(path.absolute())) as container:
            stream = container.streams.video[0]
            container.seek(index.keys[bisect_right(index.keys, first) - 1], stream=stream)
            for packet in container.demux(stream):
                # A frame that no other refers to is decoded only if it is wanted.
                stream.codec_context.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
                for frame in packet.decode():
                    if frame.pts in wanted:
                        clip[wanted[frame.pts]] = frame_pixels(frame, stream)
                    if frame.pts is None or frame.pts >= last:
                        return clip
    except av.FFmpegError:
        return {}
    return clip


def frame_pixels(frame: Any, stream: Any) -> np.ndarray:
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    pixels = frame.to_ndarray(format="bgr24", width=width)
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)))
