"""The interface for people who want results."""

import os
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Iterator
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
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading

PHOTO_MODEL = "commuspotter-s"
VIDEO_MODEL = "glotsformer-s"


class Spotter:
    """`model` is a shipped model's name, an exported folder, a YAML config or a checkpoint.
    Without one, photos and video each get the shipped model that was made for them.

    A word that is near one in `lexicon`, a file or a list of words, takes its spelling. With
    `characters`, no others are read.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        lexicon: str | Path | Iterable[str] | None = None,
        characters: str | None = None,
    ) -> None:
        self._characters = characters and unicodedata.normalize("NFC", characters)
        self._lexicon = None
        if lexicon is not None:
            from spotting.text.lexicon import Lexicon  # not needed at most start-ups

            is_file = isinstance(lexicon, str | Path)
            self._lexicon = Lexicon.from_file(Path(lexicon)) if is_file else Lexicon(lexicon)  # type: ignore[arg-type]
        self._photo_engine = load_engine(PHOTO_MODEL if model is None else model)
        self._video_engine = load_engine(VIDEO_MODEL) if model is None else self._photo_engine
        if self._characters == "":
            raise SpottingError("The list of allowed characters is empty.")
        unknown = set(self._characters or "") - {" ", *self._photo_engine.spec.alphabet}
        if unknown:
            raise SpottingError(f"The model can't read {''.join(sorted(unknown))!r}.")

    def read(self, image: ImageSource) -> PhotoResult:
        """The words of a path, a file's bytes, a PIL image or an array, in reading order."""
        return self._read(image, self._photo_engine)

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
                return self._read(image, engine)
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
        engine = self._video_engine
        return videos.follow(frames, engine, every_frame, self._characters, self._speller(engine))

    def _read(self, image: ImageSource, engine: Engine) -> PhotoResult:
        pixels = load_image(image)
        spots = spot(pixels, engine, self._characters)
        texts = map(self._speller(engine), spots.readings)
        words = reading_order(list(map(Word, texts, spots.scores.tolist(), spots.polygons)))
        name = os.fspath(image) if isinstance(image, str | os.PathLike) else None
        preview = None if name else notebook_preview(pixels)
        return PhotoResult(name, pixels.shape[1], pixels.shape[0], words, preview=preview)

    def _speller(self, engine: Engine) -> Callable[[Reading], str]:
        if (lexicon := self._lexicon) is None:
            return lambda reading: reading.text
        alphabet = Alphabet(engine.spec.alphabet)
        return lambda word: lexicon.correct(word.text, word.char_probs, alphabet) or word.text
