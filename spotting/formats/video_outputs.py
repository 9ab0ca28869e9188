"""Files of tracks."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TextIO

from spotting.formats import rows
from spotting.formats.files import format_of, replacing_text
from spotting.formats.subtitles import write_srt, write_vtt
from spotting.formats.video import Frame
from spotting.results import Track, VideoResult, by_appearance

SUFFIXES = (".json", ".jsonl", ".csv", ".txt", ".srt", ".vtt", ".xml", ".zip", ".html")
Watch = Callable[[Iterable[Frame], int], Iterable[Frame]]  # is given frames and their number


def write_tracks(path: Path, result: VideoResult, watch: Watch = lambda frames, _: frames) -> None:
    """The report reads the video again, through `watch`, which may show progress or stop early."""
    suffix = format_of(path, SUFFIXES)
    if suffix == ".html":
        from spotting.formats.report_video import write_video_report

        write_video_report(path, result, watch)
    elif suffix in (".xml", ".zip"):
        from spotting.formats.submissions import write_video_submission

        write_video_submission(path, [result])
    else:
        with replacing_text(path) as file:
            _TEXT_WRITERS[suffix](file, result)


def plain_text(track: Track) -> str:
    return rows.text_row(track.id, f"{track.start:.2f}", f"{track.end:.2f}", track.text)


def _write_json(file: TextIO, result: VideoResult) -> None:
    file.write(rows.json_text(result.header()).removesuffix("}") + ', "tracks": ')
    with rows.json_array(file) as add:
        for track in by_appearance(result.tracks):
            add(track.to_dict())
    file.write("}\n")


def _write_json_lines(file: TextIO, result: VideoResult) -> None:
    video = {"file": result.file, "width": result.width, "height": result.height}
    for track in by_appearance(result.tracks):
        file.write(rows.json_text(video | track.to_dict()) + "\n")


def _write_csv(file: TextIO, result: VideoResult) -> None:
    names = "file", "id", "text", "score", "start", "end", "first_frame", "last_frame"
    file.write(rows.csv_header(*names, *rows.PLACE_COLUMNS))
    for track in by_appearance(result.tracks):
        first, last = track.boxes[0], track.boxes[-1]
        figures = [round(figure, 4) for figure in (track.score, track.start, track.end)]
        cells = [result.file, track.id, track.text, *figures, first.frame, last.frame]
        file.write(rows.csv_rows([cells + rows.place_cells(first.polygon)]))


_TEXT_WRITERS: dict[str, Callable[[TextIO, VideoResult], None]] = {
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".csv": _write_csv,
    ".txt": lambda file, result: file.writelines(map(plain_text, by_appearance(result.tracks))),
    ".srt": write_srt,
    ".vtt": write_vtt,
}
