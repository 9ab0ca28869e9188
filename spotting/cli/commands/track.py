"""Follow the words in a video."""

import json
from argparse import ArgumentParser
from pathlib import Path

from spotting.cli import outputs
from spotting.formats.drawing import draw_tracks
from spotting.formats.files import replacing
from spotting.formats.video import read_frames, write_video
from spotting.runtime.spotter import VIDEO_MODEL, Spotter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO|FOLDER")
    parser.add_argument("-o", "--output", type=Path, help="a .json file, in place of printing")
    parser.add_argument(
        "--draw", type=Path, metavar="FILE.mp4", help="draw the tracks on it"
    )
    parser.add_argument("--model", help=f"{outputs.MODEL_HELP} (default: {VIDEO_MODEL})")


def run(video: Path, output: Path | None, draw: Path | None, model: str | None) -> int:
    outputs.require_suffix(output, "-o", [".json"])
    outputs.require_suffix(draw, "--draw", [".mp4", ".mkv", ".mov"])
    outputs.prepare([output, draw], [video])
    result = Spotter(model).track(video)
    if output:
        with replacing(output) as draft:
            draft.write_text(json.dumps(result.to_dict()) + "\n", encoding="utf-8")
    else:
        for found in result.tracks:
            print(f"{found.id}\t{found.start:.2f}\t{found.end:.2f}\t{found.text}")
    if draw:
        with replacing(draw) as draft:
            write_video(draft, draw_tracks(read_frames(video), result.tracks))
    return 0
