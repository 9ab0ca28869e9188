"""COCO's result format, a list with an entry for each word, which also carries the text."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spotting.formats.json_results import as_text, read_json, write_json
from spotting.formats.labels import as_points
from spotting.results import Word

_TEXT_FIELDS = ("utf8_string", "rec", "text", "transcription")  # COCO-Text's, then AdelaiDet's


def write_coco_results(path: Path, words: Mapping[Any, Sequence[Word]]) -> None:
    """`words` is by image ID."""
    entries = []
    for image_id, found in words.items():
        for word in found:
            points = word.polygon.astype(float).round(1)
            corner = points.min(0)
            entries.append(
                {
                    "image_id": image_id,
                    "category_id": 1,
                    "bbox": [*corner.tolist(), *(points.max(0) - corner).round(1).tolist()],
                    "segmentation": [points.ravel().tolist()],
                    "score": round(word.score, 4),
                    "utf8_string": word.text,
                }
            )
    write_json(path, entries)


def coco_words(entries: Sequence[Mapping[str, Any]]) -> dict[str, list[Word]]:
    """By image ID."""
    words = defaultdict(list)
    for entry in entries:
        outline = entry.get("polys") or entry.get("segmentation")
        if isinstance(outline, dict):
            raise ValueError("a segmentation is a run-length mask, where a polygon is needed")
        if not outline:
            left, top, width, height = entry["bbox"]
            right, bottom = left + width, top + height
            outline = [left, top, right, top, right, bottom, left, bottom]
        elif "polys" not in entry and isinstance(outline[0], list):
            outline = max(outline, key=len)
        text = next((entry[field] for field in _TEXT_FIELDS if field in entry), None)
        word = Word(as_text(text), float(entry.get("score", 1)), as_points(outline))
        words[str(entry["image_id"])].append(word)
    return words


def coco_image_ids(truth: Path) -> dict[str, Any]:
    """By image stem, if the truth is a COCO file."""
    content = read_json(truth) if truth.suffix.lower() == ".json" else None
    if not isinstance(content, dict):
        return {}
    images = content.get("images") or content.get("imgs", {}).values()
    return {Path(image["file_name"]).stem: image["id"] for image in images}
