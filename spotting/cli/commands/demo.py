"""Read a made-up photo and track a made-up clip."""

import shlex
from argparse import ArgumentParser
from pathlib import Path

import cv2
import numpy as np

from spotting.cli.commands import read, track
from spotting.cli.outputs import prepare, say
from spotting.formats.files import printable
from spotting.formats.images import write_image
from spotting.formats.video import DEFAULT_RATE, Frame, write_video

_FRAMES = 30
_SIGNS = (  # text, centre, letter size, degrees, board colour, letter colour
    ("Corner Bakery", (430, 120), 62, 2, (60, 50, 150), (235, 245, 250)),
    ("OPEN", (200, 300), 44, -7, (240, 240, 240), (40, 40, 190)),
    ("Fresh bread", (610, 290), 36, 4, (50, 70, 40), (220, 235, 235)),
    ("Coffee $2.50", (480, 420), 32, -3, (120, 215, 240), (40, 35, 30)),
)


def shop_front() -> np.ndarray:
    rng = np.random.default_rng(0)
    wall = cv2.resize(rng.normal((120, 135, 160), 7, (27, 24, 3)), (960, 540), interpolation=0)
    font = cv2.FontFace("sans")
    for text, centre, size, degrees, board, letters in _SIGNS:
        _, _, width, height = cv2.getTextSize((0, 0), text, (0, 0), font, size, 600)
        sign = np.full((height + size // 2, width + size, 3), board, np.uint8)
        cv2.putText(sign, text, (size // 2, height), letters, font, size, 600)
        middle = np.array(sign.shape[1::-1]) / 2
        placement = cv2.getRotationMatrix2D(middle.tolist(), degrees, 1)
        placement[:, 2] += centre - middle
        cover = cv2.warpAffine(np.ones(sign.shape), placement, (960, 540))
        wall = wall * (1 - cover) + cv2.warpAffine(sign, placement, (960, 540))
    return (wall + rng.normal(0, 3, wall.shape)).clip(0, 255).astype(np.uint8)


def film(scene: np.ndarray, frames: int = _FRAMES) -> list[Frame]:
    """The scene under a camera that pans and sways."""
    size, clip = scene.shape[1::-1], []
    centre = size[0] / 2, size[1] / 2
    for index in range(frames):
        camera: np.ndarray = cv2.getRotationMatrix2D(centre, 3 * np.sin(index / 6), 1)
        camera[:, 2] += (4 * index - 40, 8 * np.sin(index / 4))
        image = cv2.warpAffine(scene, camera, size, borderMode=cv2.BORDER_REPLICATE)
        clip.append(Frame(index, index / DEFAULT_RATE, image))
    return clip


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("demo"), metavar="FOLDER", help="(default: demo)"
    )


def run(output: Path) -> int:
    photo, clip = output / "spotting-demo.jpg", output / "spotting-demo.mp4"
    tracked, page = clip.with_suffix(".tracks.mp4"), clip.with_suffix(".html")
    prepare([photo, clip], [])
    scene = shop_front()
    write_image(photo, scene)
    write_video(clip, film(scene))
    _show_command("read", photo, "--draw", output)
    if exit_code := read.run([photo], draw=output):
        return exit_code
    listing = clip.with_suffix(".txt")
    say("\n")
    _show_command("track", clip, "--draw", tracked, "-o", page, "-o", listing)
    if exit_code := track.run(clip, [page, listing], tracked):
        return exit_code
    say(listing.read_text(encoding="utf-8"))
    say(f"\nOpen {printable(str(page))} in a browser to search the clip.\n")
    return 0


def _show_command(*arguments: object) -> None:
    say(f"$ spotting {printable(shlex.join(map(str, arguments)))}\n")
