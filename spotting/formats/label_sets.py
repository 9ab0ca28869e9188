"""Labels by photo, from a folder, a zip or one file. A file's content tells its form."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from spotting.errors import InputError
from spotting.formats import totaltext
from spotting.formats.archives import File, files_in
from spotting.formats.labels import (
    Label,
    Report,
    read_labels,
    read_text,
    reading,
    refuse,
    shows_polygons,
)
from spotting.formats.photo_labels import PhotoLabels, tidy

_AFFIXES = re.compile(r"^(poly_)?gt_|\.(jpe?g|jfif|png|bmp|gif|tiff?|webp|avif)$", re.IGNORECASE)
_PADDLE = re.compile(r'\t\[\]|\[\s*\{.*"points"')
_COORDINATES = re.compile(r"x:\s*\[\[|-?[\d.]+[,;\s]+-?\d")


def read_photo_truth(path: Path) -> dict[str, list[Label]]:
    """Labels by image stem."""
    photos: dict[str, PhotoLabels] = {}
    for photo in read_label_set(path):
        if (other := photos.setdefault(photo.stem, photo)) is not photo:
            raise InputError(f"{photo.stem} is labelled twice: in {other.file} and {photo.file}.")
    return {stem: photo.labels for stem, photo in photos.items()}


def walk(path: Path, within: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files at any depth, through links too, less those that systems leave there."""
    if not path.is_dir():
        yield path
    elif (folder := path.resolve()) not in within:
        for name in sorted(os.listdir(path)):
            if not name.startswith((".", "__MACOSX")):
                yield from walk(path / name, (*within, folder))


def photo_stem(label_file: File) -> str:
    """`img1`, for `gt_img1.txt`, `poly_gt_img1.mat` or `img1.jpg.txt`."""
    return _AFFIXES.sub("", label_file.stem)


def read_label_set(
    path: Path, report: Report = refuse, stems: Collection[str] = ()
) -> list[PhotoLabels]:
    """A text file that is named as one of the lower-case `stems` is sure to be meant as labels."""
    faults: list[InputError] = []
    files = list(walk(path)) if path.is_dir() else files_in(path, (".json", ".mat", ".txt"))
    photos = _read_files(files, faults, stems)
    for fault in faults:
        report(fault)
    if not photos and not faults:
        raise InputError(f"{path} has no ICDAR, Total-Text, COCO, PaddleOCR or LabelMe labels.")
    return photos


def _read_files(
    files: Sequence[File], faults: list[InputError], stems: Collection[str]
) -> list[PhotoLabels]:
    report = faults.append
    word_files, photos, sets = [], [], {}
    for file in files:
        suffix = file.suffix.lower()
        with reading(str(file), report):
            start = _glimpse(file)[:5000] if suffix == ".txt" else ""
            if suffix == ".json" or _PADDLE.search(start):
                found = _read_structured(file, report)
                if isinstance(found, PhotoLabels):
                    photos.append(found)
                elif found:
                    sets[str(file)] = found
            elif suffix == ".mat":
                word_files.append(file)
            elif suffix == ".txt":
                stem = file.stem
                named = photo_stem(file) != stem or stem.lower() in stems or stem.isdigit()
                if named or len(files) == 1 or _COORDINATES.match(start):
                    word_files.append(file)
    photos += read_word_files(word_files, report=report)
    if len(sets) + bool(photos) > 1:
        names = [*sets, *(f"{photo.file} and its like" for photo in photos[:1])]
        raise InputError(
            f"There are several sets of labels: {', '.join(names)}. Name one file, or a folder "
            "that has one set."
        )
    return next(iter(sets.values()), photos)


def _read_structured(file: File, report: Report) -> PhotoLabels | list[PhotoLabels]:
    from spotting.formats import coco, labelling_tools  # scoring would wait for OpenCV

    if file.suffix.lower() == ".txt":
        return labelling_tools.read_paddle(file, report)
    content = read_json(file)
    if "shapes" in content:
        return labelling_tools.read_labelme(file, content, report)
    if "anns" in content:
        return coco.read_coco_text(file, content, report)
    return coco.read_coco(file, content, report) if "annotations" in content else []


def _glimpse(file: File) -> str:
    """The ASCII in a file, which tells labels from the notes among them without refusing those."""
    return file.read_bytes().replace(b"\0", b"").decode("ascii", "ignore").lstrip()


def read_json(path: File) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
    return content if isinstance(content, dict) else {}


def read_word_files(
    files: Sequence[File], points: int | None = None, report: Report = refuse
) -> list[PhotoLabels]:
    """Files of one photo each. Their words are quads unless some line shows otherwise."""
    texts = {str(file): _glimpse(file) for file in files if file.suffix.lower() != ".mat"}
    points = points or (None if any(map(shows_polygons, texts.values())) else 4)
    photos = []
    for file in files:
        labels = []
        with reading(str(file), report):
            if str(file) not in texts:
                labels = totaltext.read_official_mat(file, report)
            elif totaltext.START.match(texts[str(file)]):
                labels = totaltext.read_official_text(file, report)
            else:
                labels = read_labels(file, points, report)
        photos.append(PhotoLabels(file, "", list(map(tidy, labels)), photo_stem(file)))
    return photos
