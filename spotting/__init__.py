"""Find, read and follow text in photos and video."""

from spotting.errors import SpottingError
from spotting.results import PhotoResult, Track, VideoResult, Word
from spotting.runtime.spotter import Spotter

__all__ = ["PhotoResult", "Spotter", "SpottingError", "Track", "VideoResult", "Word"]
