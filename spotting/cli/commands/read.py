"""Read the words in photos."""

import json
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

from spotting.cli import outputs
from spotting.cli.outputs import report
from spotting.errors import InputError
from spotting.formats.drawing import draw_words
from spotting.formats.images import list_images, read_image, write_image
from spotting.runtime.spotter import PHOTO_MODEL, Spotter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="IMAGE|FOLDER")
    parser.add_argument("-o", "--output", type=Path, help="a .jsonl file, in place of printing")
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help="draw the words on each photo")
    parser.add_argument("--model", help=f"{outputs.MODEL_HELP} (default: {PHOTO_MODEL})")


def run(inputs: list[Path], output: Path | None, draw: Path | None, model: str | None) -> int:
    images = [
        image for path in inputs for image in (list_images(path) if path.is_dir() else [path])
    ]
    drawings = outputs.drawing_paths(images, draw) if draw else []
    outputs.require_suffix(output, "-o", [".jsonl"])
    outputs.prepare([output, *drawings], images)
    spotter = Spotter(model)
    failed = False
    with ExitStack() as files:
        lines = None
        for index, image in enumerate(images):
            try:
                result = spotter.read(image)
            except InputError as error:
                report(error)
                failed = True
                continue
            if output:
                # Opened late, so that a run with no results leaves an earlier run's file alone.
                lines = lines or files.enter_context(output.open("w", encoding="utf-8"))
                print(json.dumps(result.to_dict()), file=lines, flush=True)
            else:
                for word in result.words:
                    print(f"{image}\t{word.text}" if len(images) > 1 else word.text)
            if drawings:
                write_image(drawings[index], draw_words(read_image(image), result.words))
    return int(failed)
