"""A second look at each outline, at the picture's own resolution."""

import numpy as np

from spotting.geometry import ribbons
from spotting.geometry.strips import StripCutter
from spotting.geometry.surroundings import Surroundings
from spotting.runtime.spec import Engine

_WORDS_AT_ONCE = 64
# Length over height. A narrower word may run the other way, and a longer one's letters blur.
_NARROWEST, _LONGEST = 0.55, 14
_FEWEST_COLUMNS = 3


def refine(
    outlines: np.ndarray, picture: StripCutter, engine: Engine
) -> tuple[np.ndarray, np.ndarray]:
    """Ribbons of OUTLINE_POINTS, whatever the `outlines` have, and how sure their ends are."""
    sureness = np.ones(len(outlines))
    refined = ribbons.resample(outlines, ribbons.OUTLINE_POINTS)
    aspects = np.divide(*ribbons.measure(outlines))
    suited = np.flatnonzero((aspects > _NARROWEST) & (aspects < _LONGEST))
    for start in range(0, len(suited), _WORDS_AT_ONCE):
        words = suited[start : start + _WORDS_AT_ONCE]
        around = Surroundings.of(refined[words])
        drawn = engine.run("refine", **around.inputs([picture] * len(words)))
        whole = np.diff(drawn["ends"]).min((1, 2)) > _FEWEST_COLUMNS
        refined[words[whole]] = around.outlines(drawn["ends"], drawn["depths"])[whole]
        sureness[words] = drawn["sureness"].min(1)
    return refined, sureness
