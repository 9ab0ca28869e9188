"""`spotting read`, `track` and `export`. Each returns its exit code."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

from spotting.cli import outputs
from spotting.errors import InputError
from spotting.formats.drawing import draw_tracks, draw_words
from spotting.formats.files import replacing
from spotting.formats.images import list_images, read_image, write_image
from spotting.formats.video import read_frames, write_video
from spotting.runtime.spotter import Spotter, load_plugin


def report(error: Exception) -> None:
    print(f"spotting: {error}", file=sys.stderr)


def read(inputs: list[Path], output: Path | None, draw: Path | None, model: str | None) -> int:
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


def track(video: Path, output: Path | None, draw: Path | None, model: str | None) -> int:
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


def export(model: str, output: Path) -> int:
    network = load_plugin("spotting.engines", "detectron2")(model)
    load_plugin("spotting.exporters", "onnx")(network, output)
    return 0
