"""How the camera moves from one frame to the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotting.geometry.scales import zoomed

_FLOW_SIDE = 640  # pixels; the camera is followed at a quarter of this
_GRID = np.dstack(np.meshgrid(np.linspace(0.08, 0.92, 8), np.linspace(0.1, 0.9, 5))).reshape(-1, 2)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 0.03)
_PATCH_ERROR = 30  # mean grey levels
_SAME_SCENE = 0.5  # correlation
STILL = np.eye(2, 3, dtype=np.float32)


@dataclass(frozen=True)
class Glimpse:
    """What is kept of a frame: small grey copies."""

    index: int
    time: float
    size: tuple[int, int]  # the frame's own width and height
    grey: np.ndarray
    thumbnail: np.ndarray

    @classmethod
    def of(cls, index: int, time: float, image: np.ndarray) -> "Glimpse":
        height, width = image.shape[:2]
        grey = zoomed(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), _FLOW_SIDE / max(height, width))
        return cls(index, time, (width, height), grey, zoomed(grey, 0.25))

    @property
    def zoom(self) -> float:
        return _FLOW_SIDE / max(self.size)


@dataclass(frozen=True)
class Step:
    """A frame, and how it differs from the one before."""

    frame: Glimpse
    camera: np.ndarray  # (2, 3), from the earlier frame's pixels to this one's
    cut: bool
    change: float  # grey levels, in the part of the picture that the camera explains worst


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return (points @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)


def _flow(
    before: np.ndarray, after: np.ndarray, points: np.ndarray, guesses: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the points go, and which of them could be followed."""
    moved, found, errors = cv2.calcOpticalFlowPyrLK(
        *(before, after, points, guesses.copy()),
        winSize=(9, 9),
        maxLevel=2,
        criteria=_STOP,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return moved.reshape(-1, 2), (found.ravel() > 0) & (errors.ravel() < _PATCH_ERROR)


def compare(before: Glimpse | None, after: Glimpse) -> Step:
    if before is None or before.size != after.size:
        return Step(after, STILL, True, np.inf)
    old, new = before.thumbnail, after.thumbnail
    camera = _camera(old, new) if min(old.shape) >= 8 else STILL.copy()
    expected = cv2.warpAffine(old, camera, new.shape[::-1], None, borderMode=cv2.BORDER_REPLICATE)
    difference = cv2.absdiff(expected, new)
    change = float(cv2.blur(difference, (5, 3)).max())
    cut = difference.mean() > 12 and _correlation(expected, new) < _SAME_SCENE
    camera[:, 2] = (camera[:, 2] + 0.5 - camera[:, :2].sum(1) / 2) * 4 / after.zoom
    return Step(after, STILL if cut else camera, bool(cut), change)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(cv2.matchTemplate(first, second, cv2.TM_CCOEFF_NORMED)[0, 0])


def _camera(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Flow on a grid. Where that fails, as in a jolt, phase correlation gives it a start."""
    points = (_GRID * old.shape[::-1]).astype(np.float32)
    camera, support = _fit(old, new, points, points)
    if support < len(points) / 2:
        window = cv2.createHanningWindow(old.shape[::-1], cv2.CV_32F)
        shift, _ = cv2.phaseCorrelate(old.astype(np.float32), new.astype(np.float32), window)
        other, other_support = _fit(old, new, points, points + np.array(shift, np.float32))
        return other if other_support > support else camera
    return camera


def _fit(
    old: np.ndarray, new: np.ndarray, points: np.ndarray, guesses: np.ndarray
) -> tuple[np.ndarray, int]:
    moved, followed = _flow(old, new, points, guesses)
    if followed.sum() >= 4:
        camera, inliers = cv2.estimateAffinePartial2D(
            points[followed], moved[followed], ransacReprojThreshold=0.7, maxIters=50
        )
        if camera is not None and inliers.sum() >= 4 and 0.7 < np.hypot(*camera[0, :2]) < 1.4:
            return camera.astype(np.float32), int(inliers.sum())
    return STILL.copy(), 0
