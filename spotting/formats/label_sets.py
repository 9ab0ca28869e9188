"""Labels by photo, from a folder, a zip or one file. A file's content tells its form."""

import json
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from spotting.errors import InputError
from spotting.formats import coco, images, labelling_tools, totaltext
from spotting.formats.labels import (
    Label,
    LabelPath,
    Report,
    read_labels,
    read_text,
    reading,
    refuse,
    shows_polygons,
)
from spotting.formats.photo_labels import PhotoLabels, tidy

_AFFIXES = re.compile(rf"^(poly_)?gt_|({'|'.join(map(re.escape, images.SUFFIXES))})$", re.I)
_COORDINATES = re.compile(r"x:\s*\[\[|-?[\d.]+[,;\s]+-?\d")


def read_photo_truth(path: Path) -> dict[str, list[Label]]:
    """Labels by image stem."""
    photos: dict[str, PhotoLabels] = {}
    for photo in read_label_set(path):
        if (other := photos.setdefault(photo.stem, photo)) is not photo:
            raise InputError(f"{photo.stem} is labelled twice: in {other.file} and {photo.file}.")
    return {stem: photo.labels for stem, photo in photos.items()}


def walk(path: Any) -> Iterator[Any]:
    """The files at any depth of a folder or zip, less those that systems leave there."""
    if not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir(), key=lambda child: child.name):
        if not child.name.startswith((".", "__MACOSX")):
            yield from walk(child)


def photo_stem(label_file: LabelPath) -> str:
    """`img1`, for `gt_img1.txt`, `poly_gt_img1.mat` or `img1.jpg.txt`."""
    return _AFFIXES.sub("", label_file.stem)


def read_label_set(
    path: Path, report: Report = refuse, stems: Collection[str] = ()
) -> list[PhotoLabels]:
    """A text file that is named as one of the lower-case `stems` is sure to be meant as labels."""
    if not path.exists():
        raise InputError(f"There is no file or folder {path}.")
    faults: list[InputError] = []
    try:
        is_zip = path.suffix.lower() == ".zip" and not path.is_dir()
        photos = _read_files(list(walk(zipfile.Path(path) if is_zip else path)), faults, stems)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(f"Can't read {path}: {error}") from error
    for fault in faults:
        report(fault)
    if not photos and not faults:
        raise InputError(f"{path} has no ICDAR, Total-Text, COCO, PaddleOCR or LabelMe labels.")
    return photos


def _read_files(
    files: list[LabelPath], faults: list[InputError], stems: Collection[str]
) -> list[PhotoLabels]:
    report = faults.append
    word_files, photos, sets = [], [], {}
    for file in files:
        suffix = file.suffix.lower()
        with reading(str(file), report):
            if suffix == ".json":
                content = read_json(file)
                if "shapes" in content:
                    photos.append(labelling_tools.read_labelme(file, content, report))
                elif "anns" in content:
                    sets[str(file)] = coco.read_coco_text(file, content, report)
                elif "annotations" in content:
                    sets[str(file)] = coco.read_coco(file, content, report)
            elif suffix == ".mat":
                word_files.append(file)
            elif suffix == ".txt":
                start = _glimpse(file)
                named = photo_stem(file) != file.stem or file.stem.lower() in stems
                if re.search(r'\t\[\]|\[\s*\{.*"points"', start[:5000]):
                    sets[str(file)] = labelling_tools.read_paddle(file, report)
                elif named or len(files) == 1 or _COORDINATES.match(start) or file.stem.isdigit():
                    word_files.append(file)
    photos += read_word_files(word_files, report=report)
    if len(sets) + bool(photos) > 1:
        found = [*sets, *(f"{photo.file} and its like" for photo in photos[:1])]
        raise InputError(
            f"There are several sets of labels: {', '.join(found)}. Name one file, or a folder "
            "that has one set."
        )
    return next(iter(sets.values()), photos)


def _glimpse(file: LabelPath) -> str:
    """The ASCII in a file, which tells labels from the notes among them without refusing those."""
    return file.read_bytes().replace(b"\0", b"").decode("ascii", "ignore").lstrip()


def read_json(path: LabelPath) -> dict[str, Any]:
    try:
        content = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
    return content if isinstance(content, dict) else {}


def read_word_files(
    files: Sequence[LabelPath], points: int | None = None, report: Report = refuse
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
