"""From frames to tracks. The model looks at key frames, and words are followed between them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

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
_HALFWAY = 0.06  # to the next; two frames at the usual rates
_MOST_SKIPPED = 30  # frames, whatever their times say


@dataclass(frozen=True)
class Stretch:
    """Frames up to a key frame, whose pixels come along. The video's end may lack one."""

    steps: list[Step]
    image: np.ndarray | None
    spare: tuple[Step, np.ndarray] | None = None  # a frame to look at too, if words move fast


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

    @property
    def is_halfway(self) -> bool:
        return self._last_time - self._last_key >= _HALFWAY


def steps_of(frames: Iterable[Frame]) -> Iterator[tuple[Step, np.ndarray]]:
    before = None
    for frame in frames:
        step = compare(before, Glimpse.of(frame.index, frame.time, frame.image))
        before = step.frame
        yield step, frame.image


def stretches(frames: Iterable[tuple[Step, np.ndarray]], every_frame: bool) -> Iterator[Stretch]:
    keys, spare = KeyFrames(every_frame), None
    steps: list[Step] = []
    try:
        for step, image in frames:
            steps.append(step)
            if keys.is_due(step):
                yield Stretch(steps, image.copy(), spare)  # a camera may use its buffer again
                steps, spare = [], None
            elif not spare and keys.is_halfway:
                spare = step, image.copy()
    except InputError:
        yield Stretch(steps, None)
        raise
    yield Stretch(steps, image if steps else None, spare)


def associator(engine: Engine) -> Associate | None:
    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        return engine.run("associate", queries=queries, pool=pool)["logits"]

    return associate if engine.spec.associates else None


def make_tracker(engine: Engine, spell: Callable[[Reading], str] | None = None) -> Tracker:
    spec = engine.spec
    return Tracker(
        spec.tracker, Alphabet(spec.alphabet), associator(engine), spell, spec.language_weight
    )


def link(
    looks: Iterable[tuple[Stretch, Spots | None]],
    tracker: Tracker,
    look: Callable[[np.ndarray], Spots],
) -> Iterator[Track]:
    """Each stretch comes with the words of its last frame. `look` finds those of a spare one."""
    try:
        for stretch, spots in looks:
            for step in stretch.steps:
                seen, time = spots if step is stretch.steps[-1] else None, step.frame.time
                spare = stretch.spare
                if seen is None and spare and step is spare[0] and tracker.is_restless(time):
                    seen = look(spare[1])
                tracker.update(step.frame.index, time, seen, step)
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
    look = partial(spot, engine=engine, photo=False)

    def with_words(stretch: Stretch) -> tuple[Stretch, Spots | None]:
        if stretch.image is None:
            return stretch, None
        return replace(stretch, image=None), look(stretch.image)

    looks = map_in_order(with_words, stretches(steps_of(frames), every_frame), workers)
    return link(looks, make_tracker(engine, spell), look)
