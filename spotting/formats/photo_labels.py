"""One photo's labels, whatever form they came in."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import shapely

from spotting.formats.archives import File
from spotting.formats.labels import Label


@dataclass(frozen=True)
class PhotoLabels:
    file: File
    name: str  # the photo's path as the file gives it, if it does
    labels: list[Label]
    stem: str
    size: tuple[int, int] | None = None  # the width and height that were labelled, if recorded
    coco_id: int | str | None = None

    @classmethod
    def of_path(
        cls, file: File, name: str, labels: list[Label], size: tuple = (None, None)
    ) -> "PhotoLabels":
        name = name.replace("\\", "/")
        if not all(re.fullmatch(r"\d{1,7}(\.0*)?", str(side or 0)) for side in size):
            raise ValueError(f"the width and height of {name} are {size}, not whole numbers.")
        width, height = (int(float(side or 0)) for side in size)
        known = (width, height) if width and height else None
        return cls(file, name, list(map(tidy, labels)), PurePosixPath(name).stem, known)


def is_set(flag: object) -> bool:
    """A flag in JSON, which some converters write as text."""
    return str(flag).lower() in ("1", "1.0", "true")


def tidy(label: Label) -> Label:
    """Puts the points in reading order where their shape tells it. None of them moves."""
    points, text = label.polygon, label.text.strip()
    if len(points) > 4 and points[0].tolist() == points[-1].tolist():  # a closed ring
        points = points[:-1]
    if len(points) > 3 and not len(points) % 2 and not _is_clockwise_quad(points):
        points = _untangled(points)
    same = points is label.polygon and text == label.text
    return label if same else replace(label, polygon=points, text=text)


def _untangled(points: np.ndarray) -> np.ndarray:
    ring = shapely.linearrings(points)
    if ring.is_simple and ring.is_ccw:  # clockwise, where y runs down
        return points
    from spotting.geometry.ribbons import as_ribbon  # scoring would wait for OpenCV

    half = len(points) // 2
    orders = [points, np.concatenate([points[:half], points[: half - 1 : -1]])]
    orders += [points[[0, 2, 1, 3]]] if half == 2 else []
    uncrossed = next((order for order in orders if shapely.Polygon(order).is_valid), None)
    ribbon = None if uncrossed is None else as_ribbon(uncrossed)
    return points if ribbon is None else ribbon


def _is_clockwise_quad(points: np.ndarray) -> bool:
    """The usual case, and ten times quicker to see than it is for Shapely."""
    if len(points) != 4:
        return False
    (ax, ay), (bx, by), (cx, cy), (dx, dy) = points.tolist()
    # The diagonal from the first corner has the second on its left and the fourth on its right.
    return (cx - ax) * (by - ay) < (cy - ay) * (bx - ax) and (
        (cx - ax) * (dy - ay) > (cy - ay) * (dx - ax)
    )
