"""What is wrong with a dataset's labels, and how much of it there is."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import shapely

from spotting.errors import InputError
from spotting.formats.labels import Label
from spotting.formats.records import Record, labelled_frame, read_photo
from spotting.formats.video import read_frames
from spotting.geometry.ribbons import as_ribbon, measure
from spotting.text.alphabet import Alphabet


@dataclass
class Checker:
    alphabet: Alphabet
    max_length: int
    counts: Counter[str] = field(default_factory=Counter)
    unknown: Counter[str] = field(default_factory=Counter)
    sound: list[Record] = field(default_factory=list)  # photos and frames that can be read

    def check(self, record: Record) -> Iterator[str]:
        """The problems of a photo or a video, each with its file and place."""
        frames = record.get("frames", [record])
        self.counts.update(
            {"videos": 1, "frames": len(frames)} if "frames" in record else ["photos"]
        )
        size, said = None, set()
        for frame in frames:
            try:
                size = size if size and "video" in frame else self._size(frame)
            except InputError as error:
                yield str(error)
                if "video" in frame:
                    return
                continue
            self.sound.append(frame)
            for label in frame["labels"]:
                self.counts["words" if label.cared_for else "don't-care regions"] += 1
                for fault in (*outline_faults(label, size), *self._text_faults(label)):
                    if label.track_id is None or (label.track_id, fault) not in said:
                        said.add((label.track_id, fault))  # once for a track, not every frame
                        yield f"{frame['label_file']}, {label.place}: {fault}"
        if "frames" in record:
            try:
                if record["source"].is_file():  # played through, to find any damage
                    list(read_frames(record["source"], only=()))
            except InputError as error:
                yield str(error)
            self.counts["tracks"] += len({w.track_id for f in frames for w in f["labels"]})
            self.counts["frames with no labels"] += sum(not frame["labels"] for frame in frames)

    def _size(self, record: Record) -> tuple[int, ...]:
        """The pixels are decoded, so that a damaged file shows now and not during training."""
        size = read_photo(record).shape[1::-1]
        if "video" not in record and (rotation := labelled_frame(record)[1]):
            how = "turned upright" if rotation == "turned" else "labelled on the stored pixels"
            self.counts[f"photos with an EXIF rotation, {how}"] += 1
        return size

    def _text_faults(self, label: Label) -> Iterator[str]:
        if not label.cared_for:
            return
        text = unicodedata.normalize("NFC", label.text)
        if not text:
            yield "no text: this word teaches detection only"
        if unknown := [c for c in text if not self.alphabet.covers(c)]:
            self.unknown.update(unknown)
            advice = "; give each word its own outline" if " " in unknown else ""
            named = ", ".join(map(repr, dict.fromkeys(unknown)))
            yield f"unknown characters in {text!r}: {named}{advice}"
        if len(text) > self.max_length:
            yield f"over-long word: {text!r} has {len(text)} characters, over {self.max_length}"


def outline_faults(label: Label, size: tuple[int, ...]) -> Iterator[str]:
    points, bad = label.polygon, f"bad polygon for {label.text!r}:"
    ribbon = as_ribbon(points)
    if ribbon is None:
        yield f"{bad} it has no area, and is left out of training"
        return
    if (points.max(0) <= 0).any() or (points.min(0) >= size).any():
        yield f"{bad} it lies outside the {size[0]} by {size[1]} picture"
    elif label.cared_for:
        slack = 0.25 * measure(ribbon)[1]
        if (points < -slack).any() or (points > np.add(size, slack)).any():
            yield f"{bad} it runs off the {size[0]} by {size[1]} picture, and so is don't-care"
    if not shapely.Polygon(points).is_valid:
        yield f"{bad} it crosses itself, and is trained on as a rectangle"
    elif label.cared_for and len(points) % 2:
        yield f"{bad} it has an odd number of points, and is trained on as a rectangle"
    elif label.cared_for and len(label.text) > 2 and runs_across(ribbon, label.text):
        yield f"{bad} it is too short for its text. Does it start at the first letter's top left?"


def runs_across(ribbon: np.ndarray, text: str) -> bool:
    """Whether an outline is too short for its text, as when it starts at the wrong corner."""
    length, height = measure(ribbon)
    return bool(length < 0.17 * height * len(text))
