"""What the pipeline needs from a model, whatever runs it."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from spotting.geometry.scales import ScalePlan
from spotting.tracking.settings import TrackerSettings

SIZE_MULTIPLE = 32  # of the images that `detect` takes
EMBEDDING_SIZE = 128
GREY = 115  # about the mean pixel
Outline = Literal["mask", "quad"]


@dataclass(frozen=True)
class ModelSpec:
    alphabet: str
    outline: Outline
    reads_strips: bool
    associates: bool
    scales: ScalePlan
    tracker: TrackerSettings
    min_detection_score: float  # below this a detection isn't read
    reading_weight: float  # the share of a word's log strength that comes from its reading
    min_score: float  # the least strength of a word that is reported
    # Turns detection and reading confidence into the chance that a word is right: see `words.py`.
    # Without it, a word's score is its strength.
    calibration: list[float]
    suspicion: float = 0  # how far `Candidate.oddness` counts against a detection
    refines: bool = False  # whether it has the graph `refine`
    language_weight: float = 0  # of the letter model, where the reader wavers


class Engine(Protocol):
    """Runs a model's graphs on arrays. Only "features..." may be of the engine's own type.

    detect(image: (H, W, 4) BGRA bytes) gives "scores", and either "quads" with one map of
        "features", or "boxes", the best first, with several: "features_0" and so on. Alpha is
        ignored; it is there because 8-bit kernels take channels in fours.
    segment(boxes, features_0, ...) gives "masks" and each word's own "features". In an export of
        format 1, `detect` gives those itself.
    refine(strips, starts) gives the "ends" and "depths" that `geometry.surroundings` explains.
    read(features, regions, strips) gives probabilities for `text.decoding`, and perhaps
        "embeddings". `runtime.outlines` says what the regions are.
    associate(queries, pool) gives (queries, pool) "logits".
    """

    spec: ModelSpec

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]: ...

    def for_batches(self) -> tuple["Engine", int]:
        """An engine for many pictures, and how many threads should call it at once."""
