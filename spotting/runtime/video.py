"""From frames to tracks. The model looks at key frames, and flow carries words between them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from spotting.errors import InputError
from spotting.formats.video import Frame
from spotting.results import Track
from spotting.runtime.pipeline import find_candidates
from spotting.runtime.spec import Engine
from spotting.runtime.words import choose_words
from spotting.runtime.workers import map_in_order
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.motion import Glimpse, Step, compare
from spotting.tracking.settings import LONGEST_UNSEEN
from spotting.tracking.spots import Spots
from spotting.tracking.tracker import Tracker

K = dict(soon=0.15, change=20)
_MOST_SKIPPED = 30  # frames, whatever their times say


@dataclass(frozen=True)
class Stretch:
    """Frames up to a key frame, whose pixels come along. The video's end may lack one."""

    steps: list[Step]
    image: np.ndarray | None


def stretches(frames: Iterable[Frame], every_frame: bool) -> Iterator[Stretch]:
    """A key frame comes at a cut, soon after a change, and in any case often enough."""
    steps: list[Step] = []
    before, last_key, change = None, -np.inf, 0.0
    try:
        for frame in frames:
            step = compare(before, Glimpse.of(frame.index, frame.time, frame.image))
            steps.append(step)
            change = max(change, step.change)
            # The next frame may be as far off again, and too late.
            waited = frame.time - last_key
            due = waited + (frame.time - before.time if before else 0) > LONGEST_UNSEEN
            due |= change > K["change"] and waited >= K["soon"]
            before = step.frame
            if every_frame or step.cut or due or len(steps) > _MOST_SKIPPED:
                yield Stretch(steps, frame.image)
                steps, last_key, change = [], frame.time, 0.0
    except InputError:
        yield Stretch(steps, None)
        raise
    yield Stretch(steps, frame.image if steps else None)


def spot_in_frame(image: np.ndarray, engine: Engine, characters: str | None = None) -> Spots:
    spec = engine.spec
    candidates = find_candidates(image, engine, replace(spec.scales, max_pixels=0), characters)
    return choose_words(candidates, spec, image.shape[1::-1], spec.tracker.weak_score)


def make_tracker(engine: Engine, spell: Callable[[Reading], str] | None = None) -> Tracker:
    def associate(queries: np.ndarray, pool: np.ndarray) -> np.ndarray:
        return engine.run("associate", queries=queries, pool=pool)["logits"]

    spec = engine.spec
    return Tracker(
        spec.tracker, Alphabet(spec.alphabet), associate if spec.associates else None, spell
    )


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
    characters: str | None = None,
    spell: Callable[[Reading], str] | None = None,
) -> Iterator[Track]:
    """Tracks as they end. After a broken frame or Ctrl-C the open ones come, and then the error."""
    engine, workers = engine.for_batches()

    def look(stretch: Stretch) -> tuple[list[Step], Spots | None]:
        if stretch.image is None:
            return stretch.steps, None
        return stretch.steps, spot_in_frame(stretch.image, engine, characters)

    looks = map_in_order(look, stretches(frames, every_frame), workers)
    return link(looks, make_tracker(engine, spell))
