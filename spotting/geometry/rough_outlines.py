"""True outlines with a detector's faults, for the refiner to mend."""

import numpy as np

from spotting.geometry import ribbons


def rough_outlines(truth: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Most are nearly right. Some lose letters, take in a neighbour, tilt or ignore a curve."""
    count = len(truth)
    lengths, heights = ribbons.measure(truth)
    unit = np.minimum(heights / lengths, 1)[:, None]
    longer = rng.normal(0, 0.12, (count, 2)) * unit + rng.normal(0, 0.02, (count, 2))
    fault = rng.random((count, 2))
    longer += np.where(fault < 0.2, rng.normal(-0.1, 0.5, (count, 2)) * unit, 0)
    longer += np.where(fault > 0.93, rng.uniform(-0.22, 0.5, (count, 2)), 0)
    start, end = longer.clip(-0.3).T[..., None]
    along = np.linspace(0, 1, truth.shape[1] // 2)
    middle, half = ribbons.spine_at(truth, along + end * along - start * (1 - along))

    spread = 0.02 + rng.exponential(0.04, (count, 1, 1)).clip(max=0.16)
    half = half * np.exp(rng.normal(0, 1.5 * spread))
    rough = ribbons.from_sides(middle - half, middle + half)
    straight = rng.random(count) < 0.5
    rough[straight] = ribbons.resample(ribbons.enclosing_quads(rough[straight]), rough.shape[1])

    top, bottom = ribbons.sides(rough)
    middle, half = (top + bottom) / 2, (bottom - top) / 2
    run = middle[:, -1:] - middle[:, :1]
    run /= np.linalg.norm(run, axis=2, keepdims=True) + 1e-6
    # Detectors draw a slanted word's ends too upright.
    half -= (
        (half * run).sum(2, keepdims=True).mean(1, keepdims=True) * run * rng.random(spread.shape)
    )
    shift, tilt = rng.normal(0, spread, (2, *spread.shape))
    middle += 2 * half * (0.7 * shift + tilt * (2 * along[:, None] - 1))
    return ribbons.jitter(ribbons.from_sides(middle - half, middle + half), 0.7 * spread, rng)
