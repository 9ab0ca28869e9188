"""From a picture to its words. Both engines, and so every interface, go through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.overlap import find_leaders, over_smaller
from spotting.geometry.scales import resize
from spotting.geometry.strips import StripCutter, strip_widths
from spotting.results import Word
from spotting.runtime.outlines import OUTLINES, MaskOutlines, QuadOutlines
from spotting.runtime.spec import EMBEDDING_SIZE, SIZE_MULTIPLE, Engine, ModelSpec
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading, decode
from spotting.tracking.tracker import Tracker

_WORDS_AT_ONCE = 64
_SAME_PLACE = 0.55  # of the smaller word's area


@dataclass(frozen=True)
class Spots:
    """A picture's words, best first."""

    polygons: np.ndarray  # (N, K, 2) ribbons
    scores: np.ndarray
    readings: list[Reading]
    embeddings: np.ndarray | None  # (N, EMBEDDING_SIZE), from a model that associates

    def words(self) -> list[Word]:
        texts = (reading.text for reading in self.readings)
        return list(map(Word, texts, self.scores.tolist(), self.polygons))


@dataclass(frozen=True)
class Candidate:
    polygon: np.ndarray
    detection_score: float
    reading: Reading
    embedding: np.ndarray | None


def spot(image: np.ndarray, engine: Engine) -> Spots:
    """`image` is (H, W, 3) BGR bytes."""
    return choose_words(find_candidates(image, engine), engine.spec, image.shape[1::-1])


def choose_words(candidates: Iterable[Candidate], spec: ModelSpec, size: Sequence[int]) -> Spots:
    """Scores the candidates, and keeps one good one for each place in a (width, height) picture."""
    words = [word for word in candidates if word.reading.text]
    polygons = np.array([word.polygon for word in words], np.float32)
    polygons = polygons.reshape(-1, OUTLINES[spec.outline].points, 2)
    scores = np.array([word.detection_score for word in words]) ** (1 - spec.reading_weight)
    scores *= np.array([word.reading.confidence for word in words]) ** spec.reading_weight

    kept = np.flatnonzero(scores >= spec.min_score)
    # A piece of a word often reads well too, so the longer reading gets a little favour.
    priority = scores[kept] * np.array([len(words[i].reading.text) for i in kept]) ** 0.25
    kept = kept[np.unique(find_leaders(polygons[kept], priority, over_smaller, _SAME_PLACE))]
    kept = kept[np.argsort(-scores[kept], kind="stable")]
    embeddings = None
    if spec.associates:
        embeddings = np.array([words[i].embedding for i in kept], np.float32)
        embeddings = embeddings.reshape(-1, EMBEDDING_SIZE)
    return Spots(
        polygons[kept].clip(0, np.array(size, np.float32)),
        scores[kept].astype(np.float32),
        [words[i].reading for i in kept],
        embeddings,
    )


def find_candidates(image: np.ndarray, engine: Engine) -> Iterator[Candidate]:
    """Every detection at every scale, read. A word may be among them more than once."""
    spec = engine.spec
    cutter = StripCutter(image) if spec.reads_strips else None
    zooms = spec.scales.zooms(*image.shape[:2])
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
        wanted = spec.scales.in_range(found.polygons, zoom == zooms[0], zoom == zooms[-1])
        wanted &= np.minimum(*ribbons.measure(found.polygons)) >= 2
        to_image = np.array([image.shape[1] / width, image.shape[0] / height], np.float32)
        yield from _read(engine, found, np.flatnonzero(wanted), cutter, to_image)


def _read(
    engine: Engine,
    found: MaskOutlines | QuadOutlines,
    words: np.ndarray,
    cutter: StripCutter | None,
    to_image: np.ndarray,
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
        for i, reading, embedding in zip(batch, decode(outputs, alphabet), embeddings, strict=True):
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


def make_tracker(engine: Engine) -> Tracker:
    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        return engine.run("associate", queries=queries, pool=pool)["logits"]

    return Tracker(engine.spec.tracker, associate if engine.spec.associates else None)
