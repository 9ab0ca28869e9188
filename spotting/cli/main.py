import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Sequence
from io import TextIOWrapper
from pathlib import Path

from spotting.cli import commands
from spotting.cli.demo import demo
from spotting.errors import SpottingError
from spotting.runtime.spotter import PHOTO_MODEL, VIDEO_MODEL

_MODELS = "a shipped model's name, an exported folder, a YAML config or a .pth checkpoint"


def _parser() -> ArgumentParser:
    parser = ArgumentParser("spotting", description="Find, read and follow text.")
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")

    read = subcommands.add_parser("read", help="read the words in photos")
    read.add_argument("inputs", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    read.add_argument("-o", "--output", type=Path, help="a .jsonl file, in place of printing")
    read.add_argument("--draw", type=Path, metavar="FOLDER", help="draw the words on each photo")
    read.add_argument("--model", help=f"{_MODELS} (default: {PHOTO_MODEL})")
    read.set_defaults(command=commands.read)

    track = subcommands.add_parser("track", help="follow the words in a video")
    track.add_argument("video", type=Path, metavar="VIDEO|FOLDER")
    track.add_argument("-o", "--output", type=Path, help="a .json file, in place of printing")
    track.add_argument("--draw", type=Path, metavar="FILE.mp4", help="draw the tracks on the video")
    track.add_argument("--model", help=f"{_MODELS} (default: {VIDEO_MODEL})")
    track.set_defaults(command=commands.track)

    export = subcommands.add_parser("export", help="write a model as ONNX, for --model")
    export.add_argument("model", help="a shipped model's name, a YAML config or a .pth checkpoint")
    export.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    export.set_defaults(command=commands.export)

    show = subcommands.add_parser("demo", help="read a made-up photo and track a made-up clip")
    show.add_argument("-o", "--output", type=Path, default=Path("demo"), metavar="FOLDER")
    show.set_defaults(command=demo)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    if isinstance(sys.stdout, TextIOWrapper):  # a word may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.filterwarnings("ignore", "torch.meshgrid")  # from Detectron2 0.6's anchor generator
    try:
        return options.pop("command")(**options)
    except (SpottingError, OSError) as error:
        commands.report(error)
        return 1
    except KeyboardInterrupt:
        return 130
