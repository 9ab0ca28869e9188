"""Whole processes, measured from outside."""

import os
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av

SPOTTING = Path(sys.executable).with_name("spotting")
PEER = Path(__file__).with_name("rapidocr_peer.py")
PEER_CUT = 0.8  # the score threshold at which the peer does best
# A small process starts the command, because a child's peak memory includes its parent's.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(chr(0), time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(code)
"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float  # at its peak
    output: bytes


def run(*command: object) -> Run:
    # As a user would have them: these tune the allocator for training.
    plain = {key: value for key, value in os.environ.items() if not key.startswith("MALLOC_")}
    ended = subprocess.run(
        [sys.executable, "-S", "-c", _MEASURE, *map(str, command)],
        stdout=subprocess.PIPE,
        env=plain,
    )
    if ended.returncode:
        raise SystemExit(f"{command[:3]} failed.")
    output, _, figures = ended.stdout.rpartition(b"\0")
    seconds, kilobytes = map(float, figures.split())
    return Run(seconds, kilobytes / 1024, output)


def link_photos(photos: Iterable[Path], folder: Path, numbered: bool = False) -> Path:
    folder.mkdir()
    for number, photo in enumerate(photos):
        (folder / (f"{number}{photo.suffix}" if numbered else photo.name)).symlink_to(
            photo.resolve()
        )
    return folder


def join_clips(clips: Iterable[Path], path: Path) -> Path:
    """One after another, without encoding them again. They must have been encoded alike."""
    with av.open(str(path), "w") as joined:
        target, start = None, Fraction(0)
        for clip in clips:
            with av.open(str(clip)) as source:
                stream = source.streams.video[0]
                assert stream.time_base and stream.guessed_rate
                target = target or joined.add_stream_from_template(stream)
                shift = round(start / stream.time_base)
                for packet in source.demux(stream):
                    if packet.pts is not None and packet.dts is not None:
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = target
                        joined.mux(packet)
                start += stream.frames / stream.guessed_rate
    return path
