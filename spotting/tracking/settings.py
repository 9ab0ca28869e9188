from dataclasses import dataclass

from spotting.errors import SpottingError
from spotting.tracking.distances import POSITION_SCORES

LONGEST_UNSEEN = 0.33  # seconds between the frames that the model looks at


@dataclass(frozen=True)
class TrackerSettings:
    # The paper's tracker.
    window: int = 8  # frames in the pool
    alpha: float = 1.0  # of Eq. 8
    min_score: float = 0.2  # a word with no better match starts a track
    distance: str = "wasserstein"
    appearance: bool = True  # whether the Transformer's score counts

    # Our additions. Each is off at False or 0, and times are in seconds.
    motion: bool = True  # expect a word where its pixels, the camera or its speed have taken it
    weak_score: float = 0.6  # a word this strong is tracked, though a photo wouldn't report it
    leeway: float = 0.1  # a word this far under the threshold starts a track, and is evidence
    max_gap: float = 0.3  # a track is filled in over gaps up to this long
    memory: float = 3.0  # a lost word can be found again for this long
    cuts: bool = True  # tracks end at a cut
    text_changes: bool = True  # new text in an old place starts a track
    min_evidence: float = 0.01  # seconds times strength; a track with less is dropped
    whole_track: bool = True  # read from all frames' probabilities, not by a plain vote
    rereads: int = 0  # in a key frame, of uncertain tracks' words with other outlines

    def __post_init__(self) -> None:
        if self.distance not in POSITION_SCORES:
            raise SpottingError(f"MODEL.TRACKER.DISTANCE is one of {', '.join(POSITION_SCORES)}.")
        if self.window < 1:
            raise SpottingError("MODEL.TRACKER.WINDOW is at least 1.")
