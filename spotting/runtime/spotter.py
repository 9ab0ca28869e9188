"""The interface for people who want results."""

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from spotting.errors import InputError, SpottingError
from spotting.formats.images import ImageSource, load_image
from spotting.formats.video import Frame, FrameLog, read_frames
from spotting.layout import reading_order
from spotting.results import PhotoResult, Track, VideoResult, Word, notebook_preview
from spotting.runtime import video as videos
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import spot
from spotting.runtime.spec import Engine
from spotting.runtime.workers import map_in_order
from spotting.text.allow_list import AllowList
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading

PHOTO_MODEL = "commuspotter-s"
VIDEO_MODEL = "glotsformer-s"


class Spotter:
    """`model` is a shipped model's name, an exported folder, a YAML config or a checkpoint.
    Without one, photos and video each get the shipped model that was made for them.

    A word that is near one in `lexicon`, a file or a list of words, takes its spelling. With
    `characters`, no others are read. `threads` limits ONNX Runtime, which otherwise takes
    every core.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        lexicon: str | Path | Iterable[str] | None = None,
        characters: str | None = None,
        threads: int = 0,
    ) -> None:
        self._photo_engine = load_engine(PHOTO_MODEL if model is None else model, threads)
        self._video_engine = self._photo_engine
        if model is None:
            self._video_engine = load_engine(VIDEO_MODEL, threads)
        self._alphabet = Alphabet(self._photo_engine.spec.alphabet)  # the shipped two share it
        self._allowed = None if characters is None else AllowList(characters, self._alphabet)
        self._lexicon = None
        if lexicon is not None:
            from spotting.text.lexicon import Lexicon  # not needed at most start-ups

            self._lexicon = (
                Lexicon.from_file(Path(lexicon))
                if isinstance(lexicon, str | Path)
                else Lexicon(lexicon)
            )

    def read(self, image: ImageSource) -> PhotoResult:
        """The words of a path, a file's bytes, a PIL image or an array, in reading order."""
        return self._read(image, self._photo_engine, alone=True)

    def read_all(self, images: Iterable[ImageSource]) -> Iterator[PhotoResult | InputError]:
        """In order, with a photo on each core. One that can't be read gives its error instead."""
        if isinstance(images, str | bytes | os.PathLike):
            raise SpottingError("read_all takes a list of images. For one, call read.")
        images = iter(images)
        first = list(islice(images, 2))
        engine, workers = self._photo_engine, 1
        if len(first) > 1:
            engine, workers = engine.for_batches()

        def attempt(image: ImageSource) -> PhotoResult | InputError:
            try:
                return self._read(image, engine, alone=len(first) == 1)
            except InputError as error:
                return error

        return map_in_order(attempt, chain(first, images), workers)

    def track(self, video: str | Path, every_frame: bool = False) -> VideoResult:
        """The tracks of a video file or a folder of frames, in order of appearance.

        A damaged video gives the tracks that could be found, a warning, and the result's `fault`.
        """
        log = FrameLog(read_frames(Path(video)))
        tracks = sorted(self.follow(log, every_frame), key=lambda t: (t.boxes[0].frame, t.id))
        if log.fault:
            warnings.warn(str(log.fault), stacklevel=2)
        size = log.width, log.height
        return VideoResult(str(video), *size, tracks, frames=log.count, fault=log.fault)

    def follow(self, frames: Iterable[Frame], every_frame: bool = False) -> Iterator[Track]:
        """Hands out each track when it ends, so a stream of any length takes bounded memory."""
        return videos.follow(frames, self._video_engine, every_frame, self._spell)

    def _read(self, image: ImageSource, engine: Engine, alone: bool) -> PhotoResult:
        pixels = load_image(image)
        spots = spot(pixels, engine, alone=alone)
        found = map(Word, map(self._spell, spots.readings), spots.scores.tolist(), spots.polygons)
        words = reading_order([word for word in found if word.text])
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        preview = None if name else notebook_preview(pixels)
        return PhotoResult(name, pixels.shape[1], pixels.shape[0], words, preview=preview)

    def _spell(self, reading: Reading) -> str:
        if self._allowed:
            reading = self._allowed.restrict(reading)
        if self._lexicon is None or not reading.text:
            return reading.text
        known = self._lexicon.correct(reading.text, reading.char_probs, self._alphabet)
        return known or reading.text
