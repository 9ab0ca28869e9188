"""How results show themselves in a notebook."""

from collections.abc import Iterable
from contextlib import suppress
from html import escape
from itertools import islice
from pathlib import Path

import numpy as np

from spotting.errors import InputError
from spotting.formats.crops import clearest_box, crop_url, data_url, reduced
from spotting.formats.drawing import draw_words
from spotting.formats.files import printable
from spotting.formats.images import encode_image, load_image
from spotting.formats.video import read_frames
from spotting.geometry.scales import resize
from spotting.results import PhotoResult, Track, VideoResult, Word, by_appearance

_LONG_SIDE = 960
_MOST_TRACKS = 50


def preview(image: np.ndarray) -> bytes:
    return encode_image(reduced(image, _LONG_SIDE), ".jpg", 85)


def picture_of(result: PhotoResult) -> np.ndarray:
    """From its preview or its file, at the result's size. If it has neither, a blank one."""
    file = result.file if result.file and Path(result.file).is_file() else None  # not a pipe
    if source := result.preview or file:
        with suppress(InputError):
            return resize(load_image(source), result.height, result.width)
    return np.full((result.height, result.width, 3), 235, np.uint8)


def _plain(text: str) -> str:
    # A notebook typesets what lies between two dollar signs as mathematics, unless it is code.
    return f"<code>{escape(printable(text))}</code>"


def photo_html(result: PhotoResult) -> str:
    picture = reduced(picture_of(result), _LONG_SIDE)
    zoom = picture.shape[1] / result.width
    words = [Word(word.text, word.score, word.polygon * zoom) for word in result.words]
    url = data_url(draw_words(picture, words), ".jpg", 85)
    lines = "<br>".join(_plain(line.text) for line in result.lines) or "No text was found."
    return f'<img src="{url}" alt="The words, drawn on the photo"><p>{lines}</p>'


def video_html(result: VideoResult) -> str:
    tracks = list(islice(by_appearance(result.tracks), _MOST_TRACKS))
    crops = _crops(Path(result.file), tracks)
    rows = [_row("th", ["id", "crop", "text", "score", "start", "end"])]
    for track in tracks:
        figures = (f"{figure:.2f}" for figure in (track.score, track.start, track.end))
        rows.append(_row("td", [track.id, crops.get(track.id, ""), _plain(track.text), *figures]))
    summary = f"{len(tracks)} of {len(result.tracks)} tracks in {_plain(result.file)}"
    fault = f"<p>{_plain(result.fault)}</p>" if result.fault else ""
    return f"<p>{summary}</p>{fault}<table>{''.join(rows)}</table>"


def _row(tag: str, cells: Iterable[object]) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def _crops(video: Path, tracks: list[Track]) -> dict[int, str]:
    """An <img> for each track's id, as far as the video can still be read."""
    boxes = {track.id: clearest_box(track) for track in tracks}
    wanted = {box.frame for box in boxes.values()}
    crops = {}
    with suppress(InputError):
        for frame in islice(read_frames(video, wanted), len(wanted)):
            for track_id, box in boxes.items():
                if box.frame == frame.index:
                    url = crop_url(frame.image, box.polygon)
                    crops[track_id] = f'<img src="{url}" alt="" style="height:28px">'
    return crops
