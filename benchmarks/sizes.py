"""Times each kind of work at a usual size and at ten times that, with its peak memory."""

from argparse import ArgumentParser
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np

from benchmarks.processes import SPOTTING, join_clips, link_photos, run
from benchmarks.tracking.camera_clips import FRAMES
from benchmarks.tracking.clips import list_clips
from spotting.formats.images import list_images, read_image, write_image
from spotting.formats.video import DEFAULT_RATE, Frame, read_frames, write_video

Command = list[object]


def made_up_words(count: int) -> list[str]:
    rng = np.random.default_rng(0)
    letters = np.array(list("etaoinshrdlucmfwgypb"))
    return ["".join(rng.choice(letters, rng.integers(3, 9))) for _ in range(count)]


def page(words: int) -> np.ndarray:
    columns, font = round((words / 3) ** 0.5), cv2.FontFace("sans")
    image = np.full((32 * (words // columns + 2), 110 * columns + 40, 3), 255, np.uint8)
    for number, word in enumerate(made_up_words(words)):
        row, column = divmod(number, columns)
        cv2.putText(image, word, (20 + 110 * column, 32 * row + 40), (0, 0, 0), font, 19)
    return image


def jobs(
    photos: list[Path], clips: list[Path], scratch: Path
) -> dict[str, Callable[[int], Command]]:
    """Each takes the amount of work, 1 or 10."""

    def folder(sources: list[Path], count: int) -> Path:
        place = scratch / str(len(list(scratch.iterdir())))
        return link_photos(islice(cycle(sources), count), place, numbered=True)

    def saved(image: np.ndarray) -> list[Path]:
        write_image(scratch / "picture.jpg", image)
        return [scratch / "picture.jpg"]

    def video(size: tuple[int, int], count: int) -> Path:
        frames = (Frame(f.index, f.time, cv2.resize(f.image, size)) for f in read_frames(clips[0]))
        write_video(scratch / "clip.mp4", frames)
        return join_clips([scratch / "clip.mp4"] * count, scratch / "video.mp4")

    def lexicon(words: int) -> Path:
        (scratch / "words.txt").write_text("\n".join(made_up_words(words)), encoding="utf-8")
        return scratch / "words.txt"

    def scoring(count: int) -> Command:
        line = "".join(f"{x},0,{x + 50},0,{x + 50},20,{x},20,word\n" for x in range(0, 600, 60))
        for kind in ("gt", "res"):
            (scratch / kind).mkdir(exist_ok=True)
            for number in range(count):
                (scratch / kind / f"{kind}_img_{number}.txt").write_text(line, encoding="utf-8")
        return ["eval", "end-to-end", scratch / "gt", scratch / "res"]

    large = cv2.resize(read_image(photos[0]), (4000, 3000))
    return {
        "10 crops of 200x60": lambda n: ["read", folder(saved(page(3)[:60, :200]), 10 * n)],
        "a 12-megapixel photo": lambda n: ["read", folder(saved(large), n)],
        "a page of 500 words": lambda n: ["read", *saved(page(500 * n))],
        "40 frames of 1080p": lambda n: ["track", video((1920, 1080), n)],
        "40 frames of 4K": lambda n: ["track", video((3840, 2160), n)],
        "10 photos": lambda n: ["read", folder(photos, 10 * n)],
        "10 photos, drawn": lambda n: ["read", folder(photos, 10 * n), "--draw", scratch / "drawn"],
        "10 photos, report": lambda n: ["read", folder(photos, 10 * n), "-o", scratch / "a.html"],
        "10 photos, lexicon of 87,000": lambda n: [
            "read",
            folder(photos, 10),
            "--lexicon",
            lexicon(87000 * n),
        ],
        "40 frames, drawn": lambda n: ["track", video((1280, 720), n), "--draw", scratch / "a.mp4"],
        "40 frames, report": lambda n: ["track", video((1280, 720), n), "-o", scratch / "a.html"],
        "scoring 500 photos": lambda n: scoring(500 * n),
    }


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder")
    parser.add_argument("clips", type=Path, help="a folder from benchmarks.tracking.make_clips")
    parser.add_argument("--long", action="store_true", help="5,000 photos and 30 minutes instead")
    args = parser.parse_args()
    photos, clips = list_images(args.photos), list_clips(args.clips)
    with TemporaryDirectory() as name:
        scratch = Path(name)
        work = jobs(photos, clips, scratch)
        if args.long:
            per_minute = 60 * DEFAULT_RATE / FRAMES
            work = {
                "500 photos": lambda n: [
                    *("read", link_photos(islice(cycle(photos), 500 * n), scratch / str(n), True)),
                    *("-o", scratch / "results.jsonl"),
                ],
                "3 minutes of 720p": lambda n: [
                    *(
                        "track",
                        join_clips(
                            islice(cycle(clips), round(3 * n * per_minute)), scratch / "a.mp4"
                        ),
                    ),
                    *("-o", scratch / "tracks.json"),
                ],
            }
        for title, command in work.items():
            runs = (run(SPOTTING, *command(amount)) for amount in (1, 10))
            cells = " | ".join(f"{r.seconds:.1f} s, {r.megabytes:.0f} MB" for r in runs)
            print(f"| {title} | {cells} |", flush=True)
