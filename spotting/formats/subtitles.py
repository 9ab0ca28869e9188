"""SRT and WebVTT. A cue has all the words in view, in lines, and no two cues overlap."""

import html
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TextIO

from spotting.formats.files import printable
from spotting.formats.video import read_timing
from spotting.layout import group_lines
from spotting.results import Line, Track, VideoResult, Word, by_appearance

_SHORTEST_CUE = 0.5  # seconds
# SRT has no escapes, and players obey <tags>, {\overrides} and \N. These only look like them.
_LOOK_ALIKES = str.maketrans("<>{}\\", "＜＞｛｝＼")


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def write_srt(file: TextIO, result: VideoResult) -> None:
    for number, cue in enumerate(_cues(result), 1):
        file.write(f"{number}\n{_times(cue, ',')}\n{cue.text.translate(_LOOK_ALIKES)}\n\n")


def write_vtt(file: TextIO, result: VideoResult) -> None:
    file.write("WEBVTT\n\n")
    for cue in _cues(result):
        file.write(f"{_times(cue, '.')}\n{html.escape(cue.text, quote=False)}\n\n")


def clock(seconds: float, point: str = ".") -> str:
    whole, milliseconds = divmod(max(0, round(seconds * 1000)), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"


def _times(cue: Cue, point: str) -> str:
    return f"{clock(cue.start, point)} --> {clock(cue.end, point)}"


def _cues(result: VideoResult) -> Iterator[Cue]:
    """On a player's clock. Where the same words stay in view, they stay in one cue."""
    timing = read_timing(Path(result.file))
    for text, run in groupby(_views(result.tracks, 1 / timing.rate), lambda view: view.text):
        views = list(run)
        if text.strip():
            yield Cue(views[0].start - timing.start, views[-1].end - timing.start, text)


def _views(tracks: Sequence[Track], frame_time: float) -> Iterator[Cue]:
    """What is in view from each change to the next. Changes that come too fast count as one."""
    upcoming = by_appearance(tracks)
    following = next(upcoming, None)
    in_view: list[Track] = []
    now = following.start if following else 0
    while in_view or following:
        if following and not in_view and following.start > now + 1e-3:
            yield Cue(now, following.start, "")
            now = following.start
        while following and following.start < now + _SHORTEST_CUE - 1e-3:
            in_view.append(following)
            following = next(upcoming, None)
        first_end = min(track.end for track in in_view) + frame_time
        until = max(now + _SHORTEST_CUE, first_end)
        if following and following.start < until + _SHORTEST_CUE:
            until = following.start  # or the next cue would be too short, or mix two scenes
        lines = group_lines([_word_at(track, (now + until) / 2) for track in in_view])
        yield Cue(now, until, "\n".join(printable(Line(words).text) for words in lines))
        in_view = [track for track in in_view if track.end + frame_time > until + 1e-3]
        now = until


def _word_at(track: Track, time: float) -> Word:
    place = bisect_left(track.boxes, time, hi=len(track.boxes) - 1, key=lambda box: box.time)
    return Word(track.text, track.score, track.boxes[place].polygon)
