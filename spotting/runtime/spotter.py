"""The interface for people who want results."""

from pathlib import Path

from spotting.formats.images import read_image
from spotting.formats.video import read_frames
from spotting.results import PhotoResult, TrackBox, VideoResult
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import make_tracker, spot
from spotting.runtime.spec import Engine
from spotting.tracking.tracks import TrackCollector

PHOTO_MODEL = "commuspotter-s"
VIDEO_MODEL = "glotsformer-s"


class Spotter:
    """`model` is a shipped model's name, an exported folder, a YAML config or a checkpoint.
    Without one, photos and video each get the shipped model that was made for them."""

    def __init__(self, model: str | Path | None = None) -> None:
        self._chosen = None if model is None else load_engine(model)
        self._defaults: dict[str, Engine] = {}

    def _engine(self, default: str) -> Engine:
        if self._chosen is None and default not in self._defaults:
            self._defaults[default] = load_engine(default)
        return self._chosen or self._defaults[default]

    def read(self, image: str | Path) -> PhotoResult:
        """The words of an image file, best first."""
        pixels = read_image(Path(image))
        words = spot(pixels, self._engine(PHOTO_MODEL)).words()
        return PhotoResult(str(image), pixels.shape[1], pixels.shape[0], words)

    def track(self, video: str | Path) -> VideoResult:
        """The tracks of a video file or a folder of frames, in order of appearance."""
        frames = read_frames(Path(video))
        engine = self._engine(VIDEO_MODEL)
        tracker, collector = make_tracker(engine), TrackCollector()
        height = width = 0
        for frame in frames:
            height, width = frame.image.shape[:2]
            spots = spot(frame.image, engine)
            ids = tracker.update(spots.polygons, spots.embeddings)
            for track_id, word in zip(ids.tolist(), spots.words(), strict=True):
                collector.add(track_id, word, TrackBox(frame.index, frame.time, word.polygon))
        return VideoResult(str(video), width, height, collector.tracks())
