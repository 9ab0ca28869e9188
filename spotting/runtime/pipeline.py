"""From a picture to its words. Both engines, and so every interface, go through here."""

from collections.abc import Iterator

import cv2
import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.scales import ScalePlan, resize
from spotting.geometry.strips import StripCutter, strip_widths
from spotting.runtime.outlines import OUTLINES, MaskOutlines, QuadOutlines
from spotting.runtime.spec import SIZE_MULTIPLE, Engine
from spotting.runtime.words import Candidate, choose_words
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import decode
from spotting.tracking.spots import Spots

_WORDS_AT_ONCE = 64


def spot(image: np.ndarray, engine: Engine, characters: str | None = None) -> Spots:
    """`image` is (H, W, 3) BGR bytes. With `characters`, no others are read."""
    candidates = find_candidates(image, engine, engine.spec.scales, characters)
    return choose_words(candidates, engine.spec, image.shape[1::-1])


def find_candidates(
    image: np.ndarray, engine: Engine, scales: ScalePlan, characters: str | None = None
) -> Iterator[Candidate]:
    """Every detection at every scale, read. A word may be among them more than once."""
    spec = engine.spec
    cutter = StripCutter(image) if spec.reads_strips else None
    zooms = scales.zooms(*image.shape[:2])
    scaled = image
    for zoom in zooms:
        height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
        scaled = resize(scaled, height, width)
        padded = cv2.copyMakeBorder(
            cv2.cvtColor(scaled, cv2.COLOR_BGR2BGRA),
            *(0, -height % SIZE_MULTIPLE, 0, -width % SIZE_MULTIPLE),
            cv2.BORDER_CONSTANT,
        )
        found = OUTLINES[spec.outline](engine.run("detect", image=padded), spec.min_detection_score)
        wanted = scales.in_range(found.polygons, zoom == zooms[0], zoom == zooms[-1])
        wanted &= np.minimum(*ribbons.measure(found.polygons)) >= 2
        to_image = np.array([image.shape[1] / width, image.shape[0] / height], np.float32)
        yield from _read(engine, found, np.flatnonzero(wanted), cutter, to_image, characters)


def _read(
    engine: Engine,
    found: MaskOutlines | QuadOutlines,
    words: np.ndarray,
    cutter: StripCutter | None,
    to_image: np.ndarray,
    characters: str | None,
) -> list[Candidate]:
    """Reads each word in every direction that it might run, and keeps the surest."""
    tries = [
        (word, outline)
        for word in words
        for outline in (found.polygons[word], *ribbons.other_directions(found.polygons[word]))
    ]
    if not tries:
        return []
    owners, outlines = map(np.array, zip(*tries, strict=True))
    alphabet = Alphabet(engine.spec.alphabet)
    best: dict[int, Candidate] = {}
    for width, batch in _batches(strip_widths(outlines) if cutter else np.zeros(len(tries), int)):
        inputs = found.read_inputs(owners[batch], outlines[batch])
        if cutter:
            inputs["strips"] = cutter.cut(outlines[batch] * to_image, width)
        outputs = engine.run("read", **inputs)
        embeddings = outputs.get("embeddings", [None] * len(batch))
        for i, reading, embedding in zip(
            batch, decode(outputs, alphabet, characters), embeddings, strict=True
        ):
            word = owners[i]
            if word not in best or reading.merit > best[word].reading.merit:
                best[word] = Candidate(
                    outlines[i] * to_image, found.scores[word], reading, embedding
                )
    return list(best.values())


def _batches(widths: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    for width in np.unique(widths):
        members = np.flatnonzero(widths == width)
        for start in range(0, len(members), _WORDS_AT_ONCE):
            yield int(width), members[start : start + _WORDS_AT_ONCE]
