"""Check labelled data before training on it, and draw what training would see."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from tqdm import tqdm

from spotting.cli import outputs
from spotting.errors import InputError, SpottingError
from spotting.formats.drawing import draw_words
from spotting.formats.files import printable
from spotting.formats.images import write_image
from spotting.formats.label_checks import Checker
from spotting.formats.labels import DONT_CARE
from spotting.formats.own_data import photos_under, pictures_beside, read_own_data
from spotting.formats.records import Record, read_photo
from spotting.results import Word
from spotting.synthesis import views
from spotting.text.alphabet import LATIN, Alphabet

_PAPER_LENGTH = 25
_CROP_SIZE = 256  # of the small models


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "labels",
        type=Path,
        metavar="LABELS",
        help="a folder or file of ICDAR, Total-Text, COCO, PaddleOCR or LabelMe labels, or a video",
    )
    parser.add_argument(
        "pictures", type=Path, nargs="?", metavar="PICTURES", help="their folder, if it is another"
    )
    parser.add_argument("--draw", type=Path, metavar="FOLDER", help="draw augmented samples")
    parser.add_argument("--samples", type=int, default=16, help="how many to draw (default: 16)")
    parser.add_argument(
        "--alphabet", default=LATIN, help="the model's characters (default: the shipped models')"
    )
    parser.add_argument(
        "--max-length",
        type=int,
        default=_PAPER_LENGTH,
        help=f"report longer words (default: {_PAPER_LENGTH}, the paper-size models' limit)",
    )


def run(
    labels: Path,
    pictures: Path | None,
    draw: Path | None,
    samples: int,
    alphabet: str,
    max_length: int,
) -> int:
    if not alphabet or samples < 1 or max_length < 1:
        raise SpottingError("--alphabet can't be empty, and --samples and --max-length start at 1.")
    faults: list[InputError] = []
    records = read_own_data(labels, pictures, faults.append)
    drawings = [draw / f"sample_{n + 1}.words.jpg" for n in range(samples)] if draw else []
    outputs.prepare(drawings, (Path(r["file_name"]) for r in records if "file_name" in r))
    checker = Checker(Alphabet("".join(dict.fromkeys(alphabet))), max_length)
    problems = list(map(str, faults))
    for record in tqdm(records, disable=None, leave=False, delay=1):
        problems += checker.check(record)
    counts = checker.counts
    if counts["photos"]:
        photos = photos_under(pictures or pictures_beside(labels))
        known = {Path(record["file_name"]).resolve() for record in records}
        unused = [p for p in photos if p.resolve() not in known and ".words." not in p.name]
        counts["photos with no labels, left out"] = len(unused)
    for problem in problems:
        print(printable(problem))
    for name, count in counts.items():
        if count:
            print(f"{name}: {count}")
    if checker.unknown:
        print(f"characters outside the alphabet: {''.join(sorted(checker.unknown))!r}")
    print(f"problems: {len(problems)}")
    if drawings and checker.sound:
        _draw_samples(checker.sound, drawings)
        print(f"samples drawn in {draw}: {samples}")
    return int(bool(problems))


def _draw_samples(records: list[Record], paths: list[Path]) -> None:
    """Each picture has a photo with its labels, and beside it a training crop from that photo."""
    from spotting.runtime.engines import SHIPPED
    from spotting.runtime.onnx_engine import read_spec  # slow to import
    from spotting.runtime.spotter import PHOTO_MODEL

    plan, rng = read_spec(SHIPPED / PHOTO_MODEL).scales, np.random.default_rng(0)
    records = [record for record in records if record["labels"]] or records
    side = 2 * _CROP_SIZE
    for path, index in zip(
        paths, np.resize(rng.permutation(len(records)), len(paths)), strict=True
    ):
        scene = views.as_scene(read_photo(records[index]), records[index]["labels"], plan)
        view = views.draw_view(scene, plan, _CROP_SIZE, rng)
        crop = views.recolour(views.warp(scene.image, view, _CROP_SIZE), rng)
        seen = views.words_in_view(scene, view, _CROP_SIZE)
        words = [
            Word(label.text if cared_for else DONT_CARE, 1, 2 * polygon)
            for label, polygon, cared_for in zip(
                seen.labels, seen.polygons, seen.cared_for, strict=True
            )
        ]
        whole = views.plain_view(scene, side)
        labelled = [Word(w.text, 1, views.apply(whole, w.polygon)) for w in scene.labels]
        halves = [
            draw_words(views.warp(scene.image, whole, side), labelled),
            draw_words(crop.repeat(2, 0).repeat(2, 1), words),
        ]
        write_image(path, np.hstack(halves))
