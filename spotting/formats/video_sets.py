"""Labelled videos: ICDAR's XML beside a video file or a folder of frames, and Minetto."""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from spotting.errors import InputError
from spotting.formats import images
from spotting.formats.clips import count_frames
from spotting.formats.files import VIDEO_SUFFIXES
from spotting.formats.icdar_video import read_track_words, read_video_labels
from spotting.formats.label_sets import walk
from spotting.formats.labels import DONT_CARE, Label, Report, as_points, reading, refuse
from spotting.formats.records import Record
from spotting.geometry.ribbons import rectangle

_SURPLUS = 2  # labelled frames past the end: decoders disagree about a video's last ones


def is_icdar_xml(path: Path) -> bool:
    if path.suffix.lower() != ".xml":
        return False
    with path.open("rb") as file:
        return bool(re.search(rb"(?i)<frames?[\s>]", file.read(4096).replace(b"\0", b"")))


def video_name(path: Path) -> str:
    return path.name if path.is_dir() else re.sub(r"_gt$", "", path.stem, flags=re.IGNORECASE)


def find_sources(root: Path) -> dict[str, list[Path]]:
    """Video files and frame folders by lower-case name. Frames are quicker, and so preferred."""
    files, folders = defaultdict(list), defaultdict(set)
    for file in walk(root):
        if file.suffix.lower() in VIDEO_SUFFIXES:
            files[file.stem.lower()].append(file)
        elif file.suffix.lower() in images.SUFFIXES:
            folders[file.absolute().parent.name.lower()].add(file.parent)
    return files | {name: sorted(found) for name, found in folders.items()}


def read_icdar_videos(label_files: list[Path], root: Path, report: Report = refuse) -> list[Record]:
    sources = find_sources(root)
    records = []
    for file in label_files:
        with reading(str(file), report):
            name = video_name(file)
            found = sources.get(name.lower(), [])
            found = [path for path in found if path.parent == file.parent] or found
            if not found and len(label_files) == len(sources) == 1:
                (found,) = sources.values()
            if len(found) != 1:
                raise ValueError(
                    f"expected one video or frame folder named {name} in {root}, "
                    f"but found {', '.join(map(str, found)) or 'none'}."
                )
            lists = [p for p in file.parent.iterdir() if p.name.lower() == f"{name}_gt.txt".lower()]
            record = video_record(name, found[0], file, read_video_labels(file))
            records.append(record | {"words": read_track_words(lists[0]) if lists else None})
    return records


def video_record(
    name: str, source: Path, label_file: Path | None, labels: dict[int, list[Label]]
) -> Record:
    if source.is_dir():
        frames: list[Record] = [{"file_name": str(path)} for path in images.list_images(source)]
    else:
        frames = [
            {"file_name": f"{source}, frame {index}", "video": str(source), "frame_index": index}
            for index in range(count_frames(source))
        ]
    if max(labels, default=0) >= len(frames) + _SURPLUS:
        raise InputError(
            f"{label_file} labels {max(labels) + 1} frames, but {source} has {len(frames)}."
        )
    for index, frame in enumerate(frames):
        frame["image_id"], frame["label_file"] = f"{name}_{index}", str(label_file)
        frame["labels"] = [
            replace(label, place=label.place or f"frame {index + 1}, object {label.track_id}")
            for label in labels.get(index, [])
        ]
    return {
        "video_name": name,
        "source": source,
        "frames": frames,
        "words": None,
        "labelled": label_file is not None,
    }


def read_minetto(folder: Path) -> Record:
    """One video's folder: `PNG/`, and `groundtruth.xml` or `XML/`. Frames count from 0."""
    truth = folder / "groundtruth.xml"
    truth = truth if truth.exists() else folder / "XML"
    labels: dict[int, list[Label]] = {}
    for file in walk(truth):
        try:
            root = ElementTree.parse(file).getroot()
        except (OSError, ElementTree.ParseError) as error:
            raise InputError(f"Can't read Minetto's labels in {file}: {error}") from error
        for image in root.iter("image"):
            with reading(str(file), refuse):
                index = int(Path(image.findtext("imageName", "").strip()).stem)
                labels[index] = [_minetto_box(box, index) for box in image.iter("taggedRectangle")]
    if not labels:
        raise InputError(f"{truth} has no <image> elements, so it is not Minetto's XML.")
    return video_record(folder.name, folder / "PNG", truth, labels)


def _minetto_box(box: ElementTree.Element, frame: int) -> Label:
    (x, y), (width, height) = as_points([box.attrib[key] for key in "xywh"])
    text, track = box.get("text", "").strip() or DONT_CARE, int(box.attrib["id"])
    outline = rectangle(x, y, x + width, y + height)
    return Label(outline, text, track_id=track, place=f"image {frame}, rectangle {track}")
