"""From a picture to its words. Both engines, and so every interface, go through here."""

import numpy as np

from spotting.runtime.crops import read_as_one_word
from spotting.runtime.long_words import join_pieces
from spotting.runtime.reader import Detections, Reader
from spotting.runtime.short_words import vouch_for_short_words
from spotting.runtime.spec import Engine
from spotting.runtime.upside_down import follow_neighbours
from spotting.runtime.windows import Window, windows
from spotting.runtime.words import Candidate, choose_words
from spotting.runtime.workers import map_in_order
from spotting.tracking.spots import Spots


def spot(image: np.ndarray, engine: Engine, photo: bool = True, alone: bool = False) -> Spots:
    """`image` is (H, W, 3) BGR bytes.

    A `photo` is searched for small print too. A frame of video keeps its weak words instead.
    A picture that is `alone` shares no cores with others, so its tiles can take one each.
    """
    weak_score = 0 if photo else engine.spec.tracker.weak_score
    least = min(weak_score or 1, engine.spec.min_score)
    candidates = find_candidates(image, engine, least, photo, alone)
    return choose_words(candidates, engine.spec, image.shape[1::-1], weak_score)


def find_candidates(
    image: np.ndarray,
    engine: Engine,
    least_strength: float = 0,
    photo: bool = True,
    alone: bool = False,
) -> list[Candidate]:
    """Every detection that could reach `least_strength`, read. A word may come at two scales."""
    spec, workers = engine.spec, 1
    parts = list(windows(image, spec.scales, small_print=photo))
    if alone and sum(window.first for window in parts) > 1:
        engine, workers = engine.for_batches()
    reader = Reader(image, engine, lasting=not photo)
    # Even a perfect reading can't lift a weaker detection to `least_strength`.
    least_score = (
        least_strength ** (1 / (1 - spec.reading_weight)) if spec.reading_weight < 1 else 0
    )

    def look(window: Window) -> tuple[Detections, list[Candidate]]:
        found, wanted = window.detect(engine, least_score)
        return found, vouch_for_short_words(reader.read(found, wanted)) if len(wanted) else []

    candidates = []
    for seen in map_in_order(look, parts, workers) if workers > 1 else map(look, parts):
        found = seen[0]
        candidates += seen[1]
    candidates = follow_neighbours(candidates)

    def read_quad(quad: np.ndarray, refined: bool = False) -> Candidate:
        outline = found.in_window(quad)  # the last window has the whole picture
        return reader.read(found, found.outlines.add_undetected(outline), refined)[0]

    if spec.reads_strips and spec.scales.largest_word:
        candidates = join_pieces(image, candidates, read_quad)
    if photo and spec.reads_strips:
        candidates = read_as_one_word(candidates, image.shape[1::-1], read_quad, spec)
    return candidates
