"""The report for a video. It holds a small copy of the video, so it plays whatever the source was,
and wherever the report is sent."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from spotting.errors import InputError
from spotting.formats.crops import clearest_box, crop_url, reduced
from spotting.formats.report import Report, open_report, whole_pixels
from spotting.formats.video import Frame, read_frames, read_timing, write_video
from spotting.formats.video_outputs import Watch
from spotting.results import VideoResult, by_appearance

_MOST_RATE = 15  # frames a second in the copy
_MOST_FRAMES = 4000  # in the copy, besides those that a brief track needs
_SHORT_CLIP = 1000  # frames in the copy, up to which it is larger and sharper
_PIECE = 3 << 20  # bytes of video in a record


def write_video_report(path: Path, result: VideoResult, watch: Watch) -> None:
    source = Path(result.file)
    timing = read_timing(source)
    count = result.frames or timing.frames or 1
    step = max(ceil(timing.rate / _MOST_RATE - 0.01), ceil(count / _MOST_FRAMES))
    to_crop: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
    for track in result.tracks:
        box = clearest_box(track, step)
        to_crop[box.frame].append((track.id, box.polygon))
    kept = {*range(0, count, step), *to_crop, count - 1}

    with open_report(path) as report, TemporaryDirectory() as folder:
        for track in by_appearance(result.tracks):
            boxes = {b.frame: whole_pixels(b.polygon) for b in track.boxes if b.frame in kept}
            summary = {"id": track.id, "text": track.text, "score": round(track.score, 2)}
            report.add("track", {**summary, "start": track.start, "end": track.end, "boxes": boxes})

        times: list[tuple[int, float]] = []
        short = len(kept) <= _SHORT_CLIP

        def shrink(frames: Iterable[Frame]) -> Iterator[Frame]:
            for frame in frames:
                for track_id, polygon in to_crop.get(frame.index, []):
                    crop = crop_url(frame.image, polygon)
                    report.add("crop", {"id": track_id, "frame": frame.index, "crop": crop})
                times.append((frame.index, round(frame.time, 4)))
                small = reduced(frame.image, 1280 if short else 640)
                yield Frame(frame.index, frame.time - times[0][1], small)
            if times:  # once more, or a player couldn't stop on the last frame
                yield Frame(count, times[-1][1] - times[0][1] + 1 / timing.rate, small)

        frames = shrink(watch(_frames_still_there(source, kept), len(kept)))
        if first := next(frames, None):
            copy = Path(folder, "copy.mp4")
            # With no reordered frames and frequent key frames, a browser seeks exactly and at once.
            write_video(copy, chain([first], frames), crf="28" if short else "33", bf="0", g="60")
            _embed(copy, report)
        report.add("video", {**result.header(), "clockStart": timing.start, "times": times})


def _frames_still_there(source: Path, kept: set[int]) -> Iterator[Frame]:
    """A fault in the video is already in the result, and a pipe can't be read again."""
    last = max(kept)
    with suppress(InputError):
        for frame in read_frames(source, kept) if source.is_file() or source.is_dir() else []:
            yield frame
            if frame.index == last:
                return


def _embed(video: Path, report: Report) -> None:
    with video.open("rb") as file:
        while piece := file.read(_PIECE):
            report.add("piece", None, bytes=b64encode(piece).decode())
