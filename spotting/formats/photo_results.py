"""Any system's results for photos."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import files_in
from spotting.formats.coco_results import coco_words
from spotting.formats.json_results import as_text, read_json
from spotting.formats.labels import as_points, numbered_lines, read_text, reading, refuse
from spotting.formats.result_lines import read_result_lines
from spotting.results import Word

_EXIF_ORIENTATION = 0x112


@dataclass(frozen=True, eq=False)
class WeighedWord(Word):
    """A word with what the weighted edit distance needs: for each of its characters, the
    probability of each character that it might have been."""

    char_probs: Sequence[Mapping[str, float]] = field(kw_only=True)

    def to_dict(self) -> dict[str, Any]:
        return {**super().to_dict(), "char_probs": self.char_probs}


def best_first(words: Iterable[Word]) -> list[Word]:
    """The order for matching. Words with equal scores, or none, keep theirs."""
    return sorted(words, key=lambda word: -word.score)


def read_photo_results(path: Path) -> list[tuple[str, list[Word]]]:
    """Each photo's words, best first, under the name or ID that the results give it."""
    if path.suffix.lower() == ".jsonl" and path.is_file():
        return list(_read_jsonl(path))
    if path.suffix.lower() == ".json" and path.is_file():
        with reading(f"{path} is not a list of photos' results or COCO results", refuse):
            entries = read_json(path)
            entries = [entries] if isinstance(entries, dict) else entries
            if entries and "words" in entries[0]:
                return list(map(_photo, entries))
            return [(name, best_first(words)) for name, words in coco_words(entries).items()]
    files = files_in(path, [".txt"])
    if not files:
        raise InputError(
            f"{path} has no results for photos. Give a .jsonl or .json file, "
            "or a folder or zip with a .txt file for each photo."
        )
    return list(zip((file.name for file in files), read_result_lines(files), strict=True))


def _read_jsonl(path: Path) -> Iterator[tuple[str, list[Word]]]:
    for place, line in numbered_lines(read_text(path)):
        with reading(f"{path}, {place} is not a photo's result", refuse):
            yield _photo(json.loads(line))


def _photo(entry: Mapping[str, Any]) -> tuple[str, list[Word]]:
    return str(entry["file"]), best_first(map(_word, entry["words"]))


def _word(entry: Mapping[str, Any]) -> Word:
    text, score = as_text(entry["text"]), float(entry.get("score", 1))
    if math.isnan(score):
        raise ValueError(f"the score of {text!r} is not a number")
    if "char_probs" not in entry:
        return Word(text, score, as_points(entry["polygon"]))
    char_probs = [{c: float(p) for c, p in options.items()} for options in entry["char_probs"]]
    if len(char_probs) != len(text):
        raise ValueError(f"{text!r} has char_probs for {len(char_probs)} characters")
    return WeighedWord(text, score, as_points(entry["polygon"]), char_probs=char_probs)


def on_stored_pixels(words: Sequence[Word], photo: Path) -> list[Word]:
    """Undoes the turn that the photo's EXIF tag asks of a viewer."""
    from PIL import Image  # slow to import, and seldom needed

    try:
        with Image.open(photo) as image:
            size, orientation = image.size, image.getexif().get(_EXIF_ORIENTATION)
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"Can't read the EXIF tag of {photo}: {error}") from error
    axes = [1, 0] if orientation in (5, 6, 7, 8) else [0, 1]
    mirrored = [orientation in (2, 3, 7, 8), orientation in (3, 4, 6, 7)]
    return [
        replace(
            word, polygon=np.where(mirrored, size - word.polygon[:, axes], word.polygon[:, axes])
        )
        for word in words
    ]
