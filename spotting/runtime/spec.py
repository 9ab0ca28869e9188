"""What the pipeline needs from a model, whatever runs it."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from spotting.geometry.scales import ScalePlan
from spotting.tracking.tracker import TrackerSettings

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
    reading_weight: float  # the share of a word's log score that comes from its reading
    min_score: float


class Engine(Protocol):
    """Runs a model's graphs on arrays. Only "features" may be of the engine's own type.

    detect(image: (H, W, 4) BGRA bytes) gives "scores", "features", and either "quads" with one
        feature map, or "boxes" and "masks" with each word's own features. Alpha is ignored; it is
        there because 8-bit kernels take channels in fours.
    read(features, regions, strips) gives probabilities for `text.decoding`, and perhaps
        "embeddings". `runtime.outlines` says what the regions are.
    associate(queries, pool) gives (queries, pool) "logits".
    """

    spec: ModelSpec

    def run(self, graph: str, **inputs: Any) -> dict[str, Any]: ...
