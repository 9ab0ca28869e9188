"""Find, read and follow text in photos and video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spotting.errors import InputError, SpottingError

if TYPE_CHECKING:
    from spotting.results import Line, PhotoResult, Track, VideoResult, Word
    from spotting.runtime.spotter import Spotter

__all__ = [
    "InputError",
    "Line",
    "PhotoResult",
    "Spotter",
    "SpottingError",
    "Track",
    "VideoResult",
    "Word",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that a command pays only for the libraries that it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'spotting' has no attribute {name!r}")
    module = "spotting.runtime.spotter" if name == "Spotter" else "spotting.results"
    return getattr(import_module(module), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
