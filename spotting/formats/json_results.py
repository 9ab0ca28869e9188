"""The parts that JSON result files share."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.files import decode_text, replacing


@contextmanager
def understanding(place: object, kind: str) -> Iterator[None]:
    """Turns whatever an unexpected shape raises into a message."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place} is not {kind}: it lacks the field {error}.") from error
    except (AttributeError, IndexError, OverflowError, RecursionError, TypeError, ValueError) as e:
        raise InputError(f"{place} is not {kind}: {e}") from e


def read_json(file: File) -> Any:
    with understanding(file, "valid JSON"):
        return json.loads(decode_text(file.read_bytes(), file))


def write_json(path: Path, content: Any, indent: int | None = None) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=indent) + "\n", encoding="utf-8")


def as_polygon(points: Any) -> np.ndarray:
    """From [[x, y], ...] or [x, y, x, y, ...]."""
    polygon = np.array(points, np.float32).reshape(-1, 2)
    if not math.isfinite(polygon.sum()):
        raise ValueError(f"a coordinate in {points} is not a finite number")
    return polygon


def as_text(value: Any) -> str:
    return "" if value is None else str(value)
