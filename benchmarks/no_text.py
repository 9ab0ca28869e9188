"""Counts the words that models find in pictures that have no text."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from detectron2.data import DatasetCatalog

import spotting.data  # noqa: F401  (registers the datasets)
from spotting import Spotter, Word
from spotting.formats.images import read_image
from spotting.formats.records import read_photo
from spotting.synthesis.backgrounds import text_free_patch, texture
from spotting.synthesis.camera import degrade

SIZE, GENERATED = 320, 40
# scikit-image's sample pictures, less those with a name tag, a maker's mark, coins or print.
SAMPLES = """
    brick.png camera.png cell.png chelsea.png chessboard_RGB.png clock_motion.png coffee.png
    color.png grass.png gravel.png horse.png hubble_deep_field.jpg ihc.png microaneurysms.png
    moon.png phantom.png retina.jpg
""".split()


def pattern(rng: np.random.Generator) -> np.ndarray:
    """Stripes, tiles or dots, in a part of the picture."""
    rows, columns = np.indices((SIZE, SIZE)) + rng.uniform(0, 100, (2, 1, 1))
    across, down = (np.sin(axis / rng.uniform(1, 8)) for axis in (columns, rows))
    marks = (across, across * down, np.minimum(across, down))[rng.integers(3)] > rng.uniform(0, 0.7)
    marks[rng.integers(60, SIZE) :] = marks[:30] = False
    return degrade(rng.integers(0, 256, (2, 3), np.uint8)[marks.astype(int)], 1.5, rng)


def pictures(samples: Path | None, datasets: list[str]) -> Iterator[tuple[str, np.ndarray]]:
    rng = np.random.default_rng(0)
    if samples:
        yield from (("sample pictures", read_image(samples / name)) for name in SAMPLES)
    for record in (record for name in datasets for record in DatasetCatalog.get(name)):
        patch = text_free_patch(read_photo(record), record["labels"], SIZE, rng)
        if np.ptp(patch):
            yield "unlabelled parts of photos", patch
            yield "word-shaped crops of those", patch[:48, :160]
    for _ in range(GENERATED):
        noise = rng.integers(0, 256, (*rng.integers(4, SIZE, 2), 3), np.uint8)
        yield "noise", cv2.resize(noise, (SIZE, SIZE))
        yield "blotches", texture(SIZE, rng)
        yield "stripes, tiles and dots", pattern(rng)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--samples", type=Path, help="the folder skimage/data of scikit-image")
    parser.add_argument("--datasets", nargs="*", default=["icdar2015_val", "totaltext_val"])
    args = parser.parse_args()
    spotters = {model: Spotter(model) for model in args.models}
    found: dict[tuple[str, str], list[list[Word]]] = defaultdict(list)
    for kind, picture in pictures(args.samples, args.datasets):
        for model, spotter in spotters.items():
            found[model, kind].append(spotter.read(picture).words)
    for (model, kind), results in sorted(found.items()):
        words = sorted((word for words in results for word in words), key=lambda word: -word.score)
        surest = ", ".join(f"{word.text!r} {word.score:.2f}" for word in words[:5])
        share = f"{sum(map(bool, results))} of {len(results)} pictures"
        print(f"{model}, {kind}: {len(words)} words in {share}", surest, sep="\t")
