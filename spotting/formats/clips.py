"""Chosen frames of a video file, without decoding what comes before their key frame."""

from bisect import bisect_right
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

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
        clip = {
            frame.index: frame.image for frame in islice(read_frames(path, wanted), len(wanted))
        }
    if len(clip) < len(wanted):
        raise InputError(f"{path} ends before frame {max(wanted)}.")
    return clip


def _index(path: Path) -> _Index:
    status = path.stat()
    return _build_index(path.absolute(), (status.st_size, status.st_mtime_ns))


@lru_cache(4096)
def _build_index(path: Path, version: object) -> _Index:
    from spotting.formats.video_decoding import open_video  # PyAV is slow to import

    try:
        with open_video(path) as (container, stream):
            # AVI numbers its frames in the order that they are stored, not shown.
            reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            packets = [
                (p.pts, p.is_keyframe, p.is_discard) for p in container.demux(stream) if p.size
            ]
    except (InputError, IndexError):  # decoding from the start names the fault
        return _Index([], [])
    stamps = {stamp for stamp, _, _ in packets if stamp is not None}
    keys = sorted(stamp for stamp, key, _ in packets if key and stamp is not None)
    if reordered or len(stamps) < len(packets) or not keys or keys[0] > min(stamps):
        return _Index([], [])
    return _Index(sorted(stamps - {stamp for stamp, _, cut in packets if cut}), keys)


def _seek(path: Path, indices: set[int]) -> dict[int, np.ndarray]:
    """Those of the frames that turn up where the index says."""
    from spotting.formats.video_decoding import FrameConverter, open_video

    index = _index(path)
    if max(indices) >= len(index.stamps):
        return {}
    wanted = {index.stamps[i]: i for i in indices}
    first, last = min(wanted), max(wanted)
    clip = {}
    try:
        with open_video(path) as (container, stream):
            as_shown = FrameConverter(stream, path)
            container.seek(index.keys[bisect_right(index.keys, first) - 1], stream=stream)
            for packet in container.demux(stream):
                # A frame that no other refers to is decoded only if it is wanted.
                stream.codec_context.skip_frame = "DEFAULT" if packet.pts in wanted else "NONREF"
                for frame in packet.decode():
                    if frame.pts in wanted:
                        clip[wanted[frame.pts]] = as_shown(frame)
                    if frame.pts is None or frame.pts >= last:
                        return clip
    except InputError:
        return {}
    return clip
