"""Write a model as ONNX, for --model."""

from argparse import ArgumentParser
from pathlib import Path

from spotting.formats.images import list_images, read_image
from spotting.runtime.engines import load_plugin

_CALIBRATION_PHOTOS = 40


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", help="a shipped model's name, a YAML config or a .pth checkpoint")
    parser.add_argument("-o", "--output", type=Path, required=True, metavar="FOLDER")
    parser.add_argument(
        "--calibrate",
        type=Path,
        nargs="+",
        metavar="PHOTOS",
        help="folders of typical photos with text: makes the model 8-bit, and over twice as fast",
    )


def run(model: str, output: Path, calibrate: list[Path] | None) -> int:
    photos = None
    if calibrate:
        count = max(1, _CALIBRATION_PHOTOS // len(calibrate))
        chosen = [paths[:: max(1, len(paths) // count)] for paths in map(list_images, calibrate)]
        photos = [read_image(path) for paths in chosen for path in paths[:count]]
    network = load_plugin("spotting.engines", "detectron2")(model)
    load_plugin("spotting.exporters", "onnx")(network, output, photos)
    return 0
