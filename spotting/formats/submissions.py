"""Results in the forms that the competitions' servers and scripts take."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZIP_DEFLATED, ZipFile

import cv2
import numpy as np

from spotting.errors import SpottingError
from spotting.formats.files import printable, replacing, replacing_text
from spotting.formats.icdar_video import clockwise
from spotting.formats.labels import Label
from spotting.formats.photo_results import best_first
from spotting.geometry.ribbons import enclosing_quads
from spotting.results import PhotoResult, VideoResult, Word, boxes_by_frame

_COMPETITION_VIDEO = re.compile(r"video_(\d+)_\d+_\d+", re.IGNORECASE)
# These would end a line, or be illegal in XML.
_CONTROL = re.compile(r"[\x00-\x1f\x85\u2028\u2029\ud800-\udfff]")


def _quad(polygon: np.ndarray) -> list[list[int]]:
    """Whole pixels, clockwise: the scripts abort on anything else."""
    quads = polygon[None]
    if len(polygon) % 2 or len(polygon) < 4:  # another system's outline, which is no ribbon
        quads = cv2.boxPoints(cv2.minAreaRect(polygon.astype(np.float32)))[None]
    elif len(polygon) > 4:
        quads = enclosing_quads(quads)
    return clockwise(quads.round())[0].astype(int).tolist()


def icdar_lines(result: PhotoResult, polygons: bool = False) -> str:
    """`x1,y1,...,x4,y4,text` lines or, with `polygons`, every point of each outline.
    The best word comes first, since the scripts match words in the file's order."""
    lines = []
    for word in best_first(result.words):
        points = word.polygon.round().astype(int) if polygons else _quad(word.polygon)
        text = _CONTROL.sub(" ", word.text)
        if re.fullmatch(r'\s*".*"\s*', text) or (polygons and "," in text):
            text = '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'
        lines.append(",".join([*map(str, np.ravel(points)), text]) + "\n")
    return "".join(lines)


def _write_zip(path: Path, files: Iterable[tuple[str, Iterable[str]]]) -> None:
    taken = set()
    with replacing(path) as draft, ZipFile(draft, "w", ZIP_DEFLATED) as archive:
        for name, content in files:
            if name.casefold() in taken:
                raise SpottingError(f"Two inputs would both be {name} in {path}. Rename one.")
            taken.add(name.casefold())
            with archive.open(printable(name).replace("\\", "_"), "w") as file:
                file.writelines(part.encode() for part in content)


def write_photo_submission(
    path: Path, results: Iterable[PhotoResult], polygons: bool = False
) -> None:
    """A flat zip with `res_NAME.txt` for each photo."""
    files = (
        (f"res_{Path(result.file or f'img_{number}').stem}.txt", [icdar_lines(result, polygons)])
        for number, result in enumerate(results, 1)
    )
    _write_zip(path, files)


def write_submission_like(
    truth: Mapping[str, Sequence[Label]], path: Path, words: Mapping[str, list[Word]]
) -> None:
    """From words by image stem: quads, unless the truth has polygons."""
    polygons = any(len(label.polygon) > 4 for labels in truth.values() for label in labels)
    results = (PhotoResult(f"{stem}.jpg", 0, 0, found) for stem, found in words.items())
    write_photo_submission(path, results, polygons)


def _video_xml(result: VideoResult) -> Iterator[str]:
    """A frame at a time, since a long video has a great many boxes."""
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<Frames>\n'
    index = None
    for index, boxes in boxes_by_frame(result.tracks):
        frame = ElementTree.Element("frame", ID=str(index + 1))
        for track, box in boxes:
            text = _CONTROL.sub(" ", track.text)
            element = ElementTree.SubElement(frame, "object", ID=str(track.id), Transcription=text)
            for x, y in _quad(box.polygon):
                ElementTree.SubElement(element, "Point", x=str(x), y=str(y))
        yield ElementTree.tostring(frame, "unicode") + "\n"
    if index is None:  # the scripts refuse a file with no frame
        yield '<frame ID="1" />\n'
    yield "</Frames>\n"


def _video_files(
    results: Iterable[VideoResult], words: bool, short_names: bool
) -> Iterator[tuple[str, Iterable[str]]]:
    for result in results:
        source = Path(result.file).absolute()
        name = source.name if source.is_dir() else source.stem
        if short_names and (numbered := _COMPETITION_VIDEO.fullmatch(name)):
            name = f"video_{numbered[1]}"
        yield f"res_{name}.xml", _video_xml(result)
        if words:
            lines = (f'"{t.id}","{_CONTROL.sub(" ", t.text)}"\n' for t in result.tracks)
            yield f"res_{name}.txt", lines


def write_video_submission(
    path: Path, results: Iterable[VideoResult], words: bool = True, short_names: bool = False
) -> None:
    """One video's .xml, or a flat .zip with `res_NAME.xml` for each video.

    `words` adds `res_NAME.txt`, which the spotting task needs and the tracking task refuses.
    `short_names` makes Video_5_3_2 into video_5, as the ICDAR2015 server wants."""
    if path.suffix.lower() != ".xml":
        _write_zip(path, _video_files(results, words, short_names))
        return
    videos = list(results)
    if len(videos) != 1:
        raise SpottingError(f"{path} can hold one video, not {len(videos)}. Name a .zip file.")
    with replacing_text(path) as file:
        file.writelines(_video_xml(videos[0]))
