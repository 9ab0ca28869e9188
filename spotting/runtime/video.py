"""From frames to tracks. The model looks at key frames, and flow carries words between them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from spotting.errors import InputError
from spotting.formats.video import Frame
from spotting.results import Track
from spotting.runtime.pipeline import spot
from spotting.runtime.spec import Engine
from spotting.runtime.workers import map_in_order
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.motion import Glimpse, Step, compare
from spotting.tracking.pool import Associate
from spotting.tracking.settings import LONGEST_UNSEEN
from spotting.tracking.spots import Spots
from spotting.tracking.tracker import Tracker

_CHANGE = 20  # grey levels
_AFTER_A_CHANGE = 0.15  # seconds since the last key frame
_MOST_SKIPPED = 30  # frames, whatever their times say


@dataclass(frozen=True)
class Stretch:
    """Frames up to a key frame, whose pixels come along. The video's end may lack one."""

    steps: list[Step]
    image: np.ndarray | None


class KeyFrames:
    """One comes at a cut, soon after a change, and in any case often enough."""

    def __init__(self, every_frame: bool) -> None:
        self._every_frame = every_frame
        self._last_key = self._last_time = -np.inf
        self._changed, self._skipped = False, 0

    def is_due(self, step: Step) -> bool:
        time = step.frame.time
        waited = time - self._last_key
        self._changed |= step.change > _CHANGE
        due = self._every_frame or step.cut or self._skipped >= _MOST_SKIPPED
        due |= waited + (time - self._last_time) > LONGEST_UNSEEN  # the next would be too late
        due |= self._changed and waited >= _AFTER_A_CHANGE
        self._last_time, self._skipped = time, self._skipped + 1
        if due:
            self._last_key, self._changed, self._skipped = time, False, 0
        return due


def stretches(frames: Iterable[Frame], every_frame: bool) -> Iterator[Stretch]:
    keys, before = KeyFrames(every_frame), None
    steps: list[Step] = []
    try:
        for frame in frames:
            steps.append(compare(before, Glimpse.of(frame.index, frame.time, frame.image)))
            before = steps[-1].frame
            if keys.is_due(steps[-1]):
                yield Stretch(steps, frame.image.copy())  # a camera may use its buffer again
                steps = []
    except InputError:
        yield Stretch(steps, None)
        raise
    yield Stretch(steps, frame.image if steps else None)


def associator(engine: Engine) -> Associate | None:
    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        return engine.run("associate", queries=queries, pool=pool)["logits"]

    return associate if engine.spec.associates else None


def make_tracker(engine: Engine, spell: Callable[[Reading], str] | None = None) -> Tracker:
    spec = engine.spec
    return Tracker(spec.tracker, Alphabet(spec.alphabet), associator(engine), spell)


def link(looks: Iterable[tuple[list[Step], Spots | None]], tracker: Tracker) -> Iterator[Track]:
    """Each list of steps comes with the words of its last frame."""
    try:
        for steps, spots in looks:
            for step in steps:
                seen = spots if step is steps[-1] else None
                tracker.update(step.frame.index, step.frame.time, seen, step)
            while tracker.ended:
                yield tracker.ended.pop(0)
    except (InputError, KeyboardInterrupt):
        tracker.finish()
        yield from tracker.ended
        raise
    tracker.finish()
    yield from tracker.ended


def follow(
    frames: Iterable[Frame],
    engine: Engine,
    every_frame: bool = False,
    spell: Callable[[Reading], str] | None = None,
) -> Iterator[Track]:
    """Tracks as they end. After a broken frame or Ctrl-C the open ones come, and then the error."""
    engine, workers = engine.for_batches()

    def look(stretch: Stretch) -> tuple[list[Step], Spots | None]:
        if stretch.image is None:
            return stretch.steps, None
        return stretch.steps, spot(stretch.image, engine, photo=False)

    looks = map_in_order(look, stretches(frames, every_frame), workers)
    return link(looks, make_tracker(engine, spell))
