"""Records for a folder of photos or videos, with labels in any form that can be read."""

import os
from collections import Counter, defaultdict
from itertools import takewhile
from pathlib import Path

from spotting.errors import InputError
from spotting.formats import images, video_sets
from spotting.formats.files import VIDEO_SUFFIXES
from spotting.formats.label_sets import photo_stem, read_label_set, walk
from spotting.formats.labels import Report, reading, refuse
from spotting.formats.photo_labels import PhotoLabels
from spotting.formats.records import Record, labelled_frame


def read_own_data(
    labels: Path, pictures: Path | None = None, report: Report = refuse
) -> list[Record]:
    """`labels` is a folder, a label file or a video. `pictures` defaults to its folder."""
    for path in filter(None, (labels, pictures)):
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
    root = pictures or pictures_beside(labels)
    if labels.suffix.lower() in VIDEO_SUFFIXES:
        name = labels.stem.lower()
        beside = (p for p in labels.parent.iterdir() if video_sets.video_name(p).lower() == name)
        label_files = [path for path in beside if path.suffix.lower() == ".xml"]
        if not label_files:
            raise InputError(f"There is no {labels.stem}_GT.xml beside {labels}.")
        return video_sets.read_icdar_videos(label_files[:1], labels, report)
    if label_files := list(filter(video_sets.is_icdar_xml, walk(labels))):
        return video_sets.read_icdar_videos(label_files, root, report)
    return _read_photos(labels, root, report)


def pictures_beside(labels: Path) -> Path:
    return labels if labels.is_dir() else labels.parent


def photos_under(root: Path) -> list[Path]:
    return [path for path in walk(root) if path.suffix.lower() in images.SUFFIXES]


def _read_photos(labels: Path, root: Path, report: Report) -> list[Record]:
    by_stem = defaultdict(list)
    for path in photos_under(root):
        by_stem[path.stem.lower()].append(path)
    found: dict[Path, PhotoLabels] = {}
    for photo in read_label_set(labels, report, by_stem):
        with reading(str(photo.file), report):
            path = Path(os.path.abspath(_find_photo(photo, root, by_stem)))
            if (other := found.setdefault(path, photo)) is not photo:
                raise ValueError(f"{path.name} already has labels in {other.file}.")
    stems = Counter(path.stem for path in found)
    records = [
        {
            "file_name": str(path),
            "image_id": path.stem if stems[path.stem] == 1 else f"{path.stem}-{number}",
            "label_file": str(photo.file),
            "labels": photo.labels,
            **({} if photo.coco_id is None else {"coco_id": photo.coco_id}),
            **(dict(zip(("width", "height"), photo.size, strict=True)) if photo.size else {}),
        }
        for number, (path, photo) in enumerate(sorted(found.items(), key=lambda pair: pair[0]))
    ]
    return [record for record in records if _has_its_size(record, report)]


def _has_its_size(record: Record, report: Report) -> bool:
    """Reads the header only. A photo that was resized should not stop a run that is under way."""
    with reading(record["label_file"], report):
        return "width" not in record or bool(labelled_frame(record))
    return False


def _find_photo(photo: PhotoLabels, root: Path, by_stem: dict[str, list[Path]]) -> Path:
    """Tools record paths from other folders and other machines, so the likeliest match wins."""
    folder = Path(str(photo.file)).parent
    for stem in (photo.stem, photo.file.stem, photo_stem(photo.file)):
        if candidates := by_stem.get(stem.lower()):
            break
        for base in (root, folder, folder.parent) if photo.name else ():
            if (base / photo.name).is_file():
                return base / photo.name
        if photo.name and photo.file.suffix.lower() != ".json":
            break
    if not candidates:
        raise ValueError(
            f"there is no photo {photo.name or photo.stem} under {root.absolute()}. If the photos "
            "are elsewhere, give their folder after the labels."
        )
    if len(candidates) == 1:
        return candidates[0]

    def likeness(path: Path) -> tuple[int, int]:
        ends = (reversed(Path(str(name).lower()).parts) for name in (path, photo.name))
        same = takewhile(lambda pair: pair[0] == pair[1], zip(*ends, strict=False))
        folders = set(path.absolute().parent.parts) & set(folder.absolute().parts)
        return len(list(same)), len(folders)

    best, second = sorted(candidates, key=likeness, reverse=True)[:2]
    if likeness(best) == likeness(second):
        raise ValueError(f"these labels could be for {best} or for {second}. Rename one.")
    return best
