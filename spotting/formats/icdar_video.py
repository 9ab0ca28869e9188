"""The ICDAR video competitions' files: boxes by frame in XML, and a word for each track in text."""

import re
from xml.etree import ElementTree

import numpy as np

from spotting.errors import InputError
from spotting.formats.archives import File
from spotting.formats.labels import DONT_CARE, Label, numbered_lines, read_text

_UNREADABLE = re.compile(r"\?{3}|#+|#+don'?t[ #]care#+", re.IGNORECASE)
# A spreadsheet may drop the quotes, and add empty columns.
_WORD_LINE = re.compile(r'"?(\d+)"?\s*,\s*(?:"(.*?)"|([^"]*?))(?:,|,"")*')


def clockwise(quads: np.ndarray) -> np.ndarray:
    """(N, 4, 2) corners put in clockwise order on the screen, each quad from its first corner."""
    offsets = quads - quads.mean(1, keepdims=True)
    angles = np.arctan2(offsets[..., 1], offsets[..., 0])
    order = np.argsort((angles - angles[:, :1]) % (2 * np.pi), axis=1, kind="stable")
    return np.take_along_axis(quads, order[..., None], 1)


def read_video_labels(path: File) -> dict[int, list[Label]]:
    """The boxes of every listed frame. The file counts frames from 1, and the result from 0."""
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path} is not valid XML: {error}") from error
    frames: dict[int, list[Label]] = {}
    boxes, corners = [], []
    for frame in root.iter("frame"):
        place = f"{path}, frame {frame.get('ID')}"
        try:
            index = int(frame.attrib["ID"]) - 1
            if index < 0:
                raise InputError(f"{place}: frames in this format count from 1.")
            frames.setdefault(index, [])
            for box in frame.iter("object"):
                points = box.findall("Point")[:4]
                if len(points) < 4:
                    raise InputError(f"{place}: object {box.get('ID')} has under four points.")
                corners += [float(point.attrib[axis]) for point in points for axis in "xy"]
                boxes.append((index, int(box.attrib["ID"]), box.get("Transcription", "").strip()))
        except KeyError as error:
            raise InputError(f"{place}: an element lacks the attribute {error}.") from error
        except ValueError as error:
            raise InputError(f"{place}: IDs and coordinates must be numbers: {error}") from error
    if not frames:
        raise InputError(f'{path} has no <frame ID="1"> elements, so it is not ICDAR video XML.')
    quads = np.array(corners, np.float32).reshape(-1, 4, 2)
    if not np.isfinite(quads).all():
        raise InputError(f"{path} has a coordinate that is not a finite number.")
    for (index, track_id, text), quad in zip(boxes, clockwise(quads), strict=True):
        text = DONT_CARE if _UNREADABLE.fullmatch(text) else text
        frames[index].append(Label(quad, text, track_id=track_id))
    return frames


def read_track_words(path: File) -> dict[int, str]:
    """From lines of `"ID","word"`, in which quotes within the word are not escaped."""
    words: dict[int, str] = {}
    for place, line in numbered_lines(read_text(path)):
        match = _WORD_LINE.fullmatch(line)
        if not match:
            raise InputError(f'{path}, {place}: expected "ID","word" but found {line!r}')
        word = match[3] if match[2] is None else match[2]
        if words.setdefault(int(match[1]), word) != word:
            raise InputError(f"{path}, {place}: track {match[1]} already has another word.")
    return words
