"""A dataset's records, and the pixels that their labels are on.

A photo's record has "file_name" and "labels". It may have "image_id", "coco_id", "label_file", the
"width" and "height" that were labelled, and "as_stored". A frame of a video file has "video" and
"frame_index", and its "file_name" only describes it.

A video's record has "video_name", "source", "frames", "words" and "labelled".
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import ExifTags, Image

from spotting.errors import InputError
from spotting.formats.clips import read_clip
from spotting.formats.images import read_image

Record = dict[str, Any]
_OVERHANG = 0.02  # of a photo's side: labels often pass its edge a little


def read_photo(record: Record) -> np.ndarray:
    """BGR pixels, the way up that they were labelled."""
    if "video" in record:
        return read_photos([record])[0]
    name = record["file_name"]
    if not (record.get("as_stored") or labelled_frame(record)[1] == "stored"):
        return read_image(Path(name))
    image = cv2.imread(str(name), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise InputError(f"Can't read {name} as an image.")
    return image


def read_photos(records: Sequence[Record]) -> list[np.ndarray]:
    """Frames of one video file are decoded in one pass."""
    wanted = defaultdict(list)
    for record in records:
        if "video" in record:
            wanted[record["video"]].append(record["frame_index"])
    clips = {video: read_clip(Path(video), indices) for video, indices in wanted.items()}
    return [clips[r["video"]][r["frame_index"]] if "video" in r else read_photo(r) for r in records]


def labelled_frame(record: Record) -> tuple[tuple[int, int], str]:
    """The width and height that the labels are on, and what becomes of the EXIF rotation.

    That is "" if there is none, and "turned" unless the labels fit only the "stored" pixels.
    """
    name = record["file_name"]
    try:
        with Image.open(name) as image:
            stored = image.size
            # Pillow turns a TIFF itself, and decodes a whole PNG to look for a late tag.
            tagged = "exif" in image.info and image.format != "TIFF"
            orientation = image.getexif().get(ExifTags.Base.Orientation) if tagged else None
    except Exception:  # reading the pixels names the fault
        return read_image(Path(name)).shape[1::-1], ""
    shown = stored[::-1] if orientation in range(5, 9) else stored
    recorded = record.get("width"), record.get("height")
    if all(recorded) and recorded not in (stored, shown):
        raise InputError(
            f"{name} is {shown[0]} by {shown[1]}, but was {recorded[0]} by {recorded[1]} when it "
            "was labelled. Use the photo at that size."
        )
    if orientation not in range(2, 9):
        return stored, ""
    if all(recorded):
        as_stored = recorded != shown
    else:
        as_stored = _fits(record, stored) and not _fits(record, shown)
    return (stored, "stored") if as_stored else (shown, "turned")


def _fits(record: Record, size: tuple[int, int]) -> bool:
    limit = np.multiply(size, 1 + _OVERHANG)
    return all((label.polygon <= limit).all() for label in record.get("labels", ()))


def some_photos(records: Sequence[Record], most: int) -> Iterator[Record]:
    """At most that many of a dataset's photos or frames, evenly spaced."""
    if len(records) and "frames" in records[0]:
        records = [frame for video in records for frame in video["frames"]]
    count = min(most, len(records))
    return (records[i * len(records) // count] for i in range(count))
