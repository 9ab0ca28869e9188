"""Follow the words in a video."""

from argparse import ArgumentParser
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from spotting.cli import options
from spotting.cli.outputs import prepare, report, require_suffix, say
from spotting.cli.progress import INTERRUPTED, Interrupts, with_bar
from spotting.errors import SpottingError
from spotting.formats.drawing import draw_tracks
from spotting.formats.files import replacing
from spotting.formats.images import list_images
from spotting.formats.spool import spool
from spotting.formats.video import Frame, FrameLog, read_frames, read_timing, write_video
from spotting.formats.video_outputs import SUFFIXES, plain_text, write_tracks
from spotting.results import VideoResult
from spotting.runtime.spotter import VIDEO_MODEL, Spotter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("video", type=Path, metavar="VIDEO|FOLDER")
    options.add_output_option(parser, SUFFIXES)
    parser.add_argument("--draw", type=Path, metavar="FILE.mp4", help="draw the tracks on it")
    parser.add_argument(
        "--every-frame", action="store_true", help="run the whole model on every frame: slower"
    )
    options.add_model_options(parser, VIDEO_MODEL)


def run(
    video: Path,
    outputs: Sequence[Path] = (),
    draw: Path | None = None,
    every_frame: bool = False,
    lexicon: Path | None = None,
    characters: str | None = None,
    model: str | None = None,
) -> int:
    for output in outputs:
        require_suffix(output, "-o", SUFFIXES)
    require_suffix(draw, "--draw", [".mp4", ".mkv", ".mov"])
    frames = read_frames(video)
    sources = list_images(video) if video.is_dir() else [video]
    if not (video.is_dir() or video.is_file()) and (draw or any(map(_is_report, outputs))):
        raise SpottingError(f"A drawing or a report reads {video} twice, so it must be a file.")
    prepare([*outputs, draw], [*sources, *options.model_files(model, lexicon)])
    spotter = Spotter(model, lexicon=lexicon, characters=characters)

    with Interrupts() as interrupts, spool() as tracks:

        def watch(title: str, frames: Iterable[Frame], total: int | None) -> Iterable[Frame]:
            return with_bar(interrupts.until_next(frames), total, "frames", title)

        log = FrameLog(watch("Tracking", frames, read_timing(video).frames))
        for track in spotter.follow(log, every_frame):
            if outputs or draw:
                tracks.append(track)
            if not outputs:
                say(plain_text(track))
        if not log.count:
            return INTERRUPTED
        fault = log.fault
        if interrupts.count:
            fault = f"Stopped after frame {log.count - 1} ({log.time:.2f} s) of {video}."
        if fault:
            report(fault)

        result = VideoResult(str(video), log.width, log.height, tracks, log.count, fault)
        for output in sorted(outputs, key=_is_report):  # the slow one last
            write_tracks(output, result, partial(watch, "Report"))
        if draw and not interrupts.count:
            again = FrameLog(watch("Drawing", read_frames(video), log.count))
            with replacing(draw) as draft:
                write_video(draft, draw_tracks(again, tracks))
    return INTERRUPTED if interrupts.count else int(bool(fault))


def _is_report(output: Path) -> bool:
    return output.suffix.lower() == ".html"
