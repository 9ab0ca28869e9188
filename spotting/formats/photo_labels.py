"""One photo's labels, whatever form they came in."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import shapely

from spotting.formats.labels import Label, LabelPath
from spotting.geometry.ribbons import as_ribbon, measure


@dataclass(frozen=True)
class PhotoLabels:
    file: LabelPath
    name: str  # the photo's path as the file gives it, if it does
    labels: list[Label]
    stem: str
    size: tuple[int, int] | None = None  # the width and height that were labelled, if recorded

    @classmethod
    def of_path(
        cls, file: LabelPath, name: str, labels: list[Label], size: tuple = (None, None)
    ) -> "PhotoLabels":
        name = name.replace("\\", "/")
        known = (int(size[0]), int(size[1])) if all(size) else None
        return cls(file, name, list(map(tidy, labels)), PurePosixPath(name).stem, known)


def tidy(label: Label) -> Label:
    """Puts the points in reading order where their shape tells it. None of them moves."""
    points = label.polygon
    if len(points) > 4 and (points[0] == points[-1]).all():  # a closed ring
        points = points[:-1]
    if len(points) > 3 and not len(points) % 2 and not _is_clockwise_quad(points):
        half = len(points) // 2
        orders = [points, np.concatenate([points[:half], points[: half - 1 : -1]])]
        orders += [points[[0, 2, 1, 3]]] if half == 2 else []
        uncrossed = next((order for order in orders if shapely.Polygon(order).is_valid), None)
        ribbon = None if uncrossed is None else as_ribbon(uncrossed)
        points = points if ribbon is None else ribbon
    return replace(label, polygon=points, text=label.text.strip())


def runs_across(ribbon: np.ndarray, text: str) -> bool:
    """Whether an outline is too short for its text, as when it starts at the wrong corner."""
    length, height = measure(ribbon)
    return bool(length < 0.17 * height * len(text))


def _is_clockwise_quad(points: np.ndarray) -> bool:
    """The usual case, and ten times quicker to see than it is for Shapely."""
    p = points.tolist()
    return len(p) == 4 and all(
        (b[0] - a[0]) * (c[1] - b[1]) > (b[1] - a[1]) * (c[0] - b[0])
        for a, b, c in zip(p, p[1:] + p[:1], p[2:] + p[:2], strict=True)
    )
