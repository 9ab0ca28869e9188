"""What `spotting eval` does with photos and with video."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spotting.cli.outputs import report
from spotting.errors import InputError
from spotting.formats.names import Names
from spotting.metrics.protocols import READING_PROTOCOLS
from spotting.results import Track, Word


@dataclass(frozen=True)
class Job:
    """The command's arguments."""

    protocol: str
    truth: Path
    results: Path
    save: Path | None
    lexicon: str | None
    weighted: bool
    letters_and_digits: bool
    loose: bool
    tolerance: int
    yx: bool
    stored_pixels: bool

    def pair[T: Sequence[Word | Track]](
        self, truth: Mapping[str, object], results: Iterable[tuple[str, T]]
    ) -> dict[str, T]:
        """The results under the truth's names."""
        found = Names(truth).assign(results, self.results)
        texts = [item.text for items in found.values() for item in items]
        if self.protocol in (*READING_PROTOCOLS, "video-spotting") and texts and not any(texts):
            raise InputError(f"{self.results} has no text, which {self.protocol} needs.")
        if gaps := [name for name in truth if name not in found]:
            share = f"{len(gaps)} of {len(truth)}, such as {gaps[0]}"
            report(f"There are no results for {share}. They count as nothing found.")
        return found
