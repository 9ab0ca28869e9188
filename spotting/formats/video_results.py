"""Any system's results for video, and the truth to score them against."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spotting.errors import InputError
from spotting.formats.archives import File, files_in
from spotting.formats.icdar_video import read_track_words, read_video_labels
from spotting.formats.json_results import as_text, read_json
from spotting.formats.labels import Label, as_points, reading, refuse
from spotting.formats.names import subject
from spotting.results import Track, TrackBox

_SUFFIXES = (".xml", ".json", ".txt")


@dataclass(frozen=True)
class VideoLabels:
    frames: Mapping[int, Sequence[Label]]  # from 0
    words: Mapping[int, str] | None = None  # by track, where the labels come with such a list


def _videos(path: Path) -> list[tuple[File, dict[int, str] | None]]:
    """Each file of boxes, with the words of the .txt file of the same name."""
    files = list(files_in(path, _SUFFIXES))
    if files == [path] and path.with_suffix(".txt").is_file():
        files.append(path.with_suffix(".txt"))
    by_name = {str(file).lower(): file for file in files}
    videos = []
    for file in files:
        stem, _, suffix = str(file).lower().rpartition(".")
        if suffix != "txt":
            words = by_name.get(f"{stem}.txt")
            videos.append((file, read_track_words(words) if words else None))
    if not videos:
        raise InputError(f"{path} is not an .xml or .json file, or a folder or zip of them.")
    return videos


def _json_frames(content: Mapping[str, Any]) -> dict[int, list[Label]]:
    """The form of TransDETR and BOVText: {"1": [{"points", "ID", "transcription"}]}."""
    if not all(frame.isdigit() and int(frame) for frame in content):
        raise ValueError('it has neither "tracks" nor frames numbered from "1"')
    return {
        int(frame) - 1: [
            Label(as_points(b["points"]), as_text(b.get("transcription")), track_id=int(b["ID"]))
            for b in boxes
        ]
        for frame, boxes in content.items()
    }


def read_video_truth(path: Path) -> dict[str, VideoLabels]:
    truth = {}
    for file, words in _videos(path):
        name = subject(file.name)
        if name in truth:
            raise InputError(f"{path} has two label files for {name}.")
        if file.name.lower().endswith(".xml"):
            truth[name] = VideoLabels(read_video_labels(file), words)
        else:
            with reading(f"{file} is not a video's labels", refuse):
                truth[name] = VideoLabels(_json_frames(read_json(file)), words)
    return truth


def read_video_results(path: Path, listed_only: bool = False) -> list[tuple[str, list[Track]]]:
    """Each video's tracks, under its name. `listed_only` drops those that a .txt file omits."""
    results = []
    for file, words in _videos(path):
        name = file.name
        with reading(f"{file} is not a video's tracks", refuse):
            if name.lower().endswith(".xml"):
                tracks = _tracks(read_video_labels(file), words)
            elif "tracks" in (content := read_json(file)):
                name, tracks = str(content["file"]), [_track(t) for t in content["tracks"]]
            else:
                tracks = _tracks(_json_frames(content), words)
        boxes = Counter((track.id, box.frame) for track in tracks for box in track.boxes)
        for (track_id, frame), count in boxes.most_common(1):
            if count > 1:
                raise InputError(f"{file}: ID {track_id} is twice in frame {frame + 1} (from 1).")
        if listed_only and words is not None:
            tracks = [track for track in tracks if track.id in words]
        results.append((name, tracks))
    return results


def _track(entry: Mapping[str, Any]) -> Track:
    boxes = [
        TrackBox(int(box["frame"]), float(box.get("time", 0)), as_points(box["polygon"]))
        for box in entry["boxes"]
    ]
    if not boxes or min(box.frame for box in boxes) < 0:
        raise ValueError(f"track {entry['id']} needs boxes, in frames that count from 0")
    boxes.sort(key=lambda box: box.frame)
    return Track(int(entry["id"]), as_text(entry["text"]), float(entry.get("score", 1)), boxes)


def _tracks(frames: Mapping[int, Sequence[Label]], words: Mapping[int, str] | None) -> list[Track]:
    boxes: dict[Any, list[TrackBox]] = defaultdict(list)
    for frame in sorted(frames):
        for label in frames[frame]:
            boxes[label.track_id].append(TrackBox(frame, 0.0, label.polygon))
    words = commonest_words(frames) if words is None else words
    return [Track(number, words.get(number, ""), 1.0, found) for number, found in boxes.items()]


def commonest_words(frames: Mapping[int, Sequence[Label]]) -> dict[int, str]:
    """Each track's commonest readable transcription. The earliest wins a tie."""
    votes: dict[Any, Counter[str]] = defaultdict(Counter)
    for frame in sorted(frames):
        for label in frames[frame]:
            if label.text and label.cared_for:
                votes[label.track_id][label.text] += 1
    return {track: texts.most_common(1)[0][0] for track, texts in votes.items()}
