"""CPU time to unpack and read a SynthText-shaped `gt.mat`, and to cut clips from a video.

python benchmarks/data_loading.py VIDEO
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.io import savemat

from spotting.formats import synthtext
from spotting.formats.clips import count_frames, read_clip
from spotting.formats.video import read_frames

PHOTOS, WORDS, LETTERS = 20_000, 8, 4  # SynthText has 8.5 words a photo, and 4 letters a word
CLIPS, CLIP_LENGTH, CLIP_SPAN = 10, 3, 32


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def time_synthtext(folder: Path, rng: np.random.Generator) -> None:
    cells = {
        "imnames": "8/ballet_106_0.jpg",
        "txt": " ".join(["w" * LETTERS] * WORDS),
        "wordBB": rng.random((2, 4, WORDS), np.float32),
        "charBB": rng.random((2, 4, WORDS * LETTERS)),
    }
    tables = {name: np.empty((1, PHOTOS), object) for name in cells}
    for name, table in tables.items():
        table.fill(cells[name])
    savemat(folder / "gt.mat", tables)
    unpacking = seconds(lambda: synthtext.unpack(folder / "gt.mat", folder / "cache"))
    size = sum(path.stat().st_size for path in (folder / "cache").iterdir())
    print(f"unpack {PHOTOS} photos: {unpacking:.2f} s, {size / 1e6:.0f} MB")
    print(f"open: {1e3 * seconds(lambda: synthtext.SynthText(folder, folder / 'cache')):.1f} ms")
    records = synthtext.SynthText(folder, folder / "cache")
    print(
        f"a record: {seconds(lambda: [records[i] for i in rng.integers(PHOTOS, size=1000)]):.2f} ms"
    )


def time_clips(video: Path, rng: np.random.Generator) -> None:
    starts = rng.integers(count_frames(video) - CLIP_SPAN, size=CLIPS)
    clips = [set((start + rng.choice(CLIP_SPAN, CLIP_LENGTH, False)).tolist()) for start in starts]
    seeking = seconds(lambda: [read_clip(video, clip) for clip in clips])
    playing = seconds(lambda: [next(read_frames(video, {max(clip)})) for clip in clips])
    print(f"a clip: {1e3 * seeking / CLIPS:.0f} ms, or {1e3 * playing / CLIPS:.0f} ms from frame 0")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        time_synthtext(Path(scratch), np.random.default_rng(0))
    time_clips(Path(sys.argv[1]), np.random.default_rng(0))
