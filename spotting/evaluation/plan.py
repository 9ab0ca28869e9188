"""What a config asks to be scored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from detectron2.config import CfgNode
from detectron2.data import DatasetCatalog

from spotting.data.datasets import datasets_root
from spotting.errors import SpottingError
from spotting.metrics.lexicons import LexiconRule
from spotting.metrics.protocols import PHOTO_PROTOCOLS, READING_PROTOCOLS, VIDEO_PROTOCOLS
from spotting.metrics.stills import OFFICIAL, Rules
from spotting.metrics.video import Spelling

_LEXICON_FOLDERS = ("icdar2015", "total_text", "totaltext_labels")


@dataclass(frozen=True)
class Plan:
    """For one dataset. Nothing is saved without a `folder`."""

    protocols: Sequence[str] = ("detection", "end-to-end")
    rules: Rules = OFFICIAL
    lexicons: dict[str, LexiconRule] = field(default_factory=dict)
    spelling: Spelling = field(default_factory=Spelling)
    every_frame: bool = True
    folder: Path | None = None

    @classmethod
    def from_config(cls, cfg: CfgNode, dataset: str) -> "Plan":
        test = cfg.TEST
        known = (*PHOTO_PROTOCOLS, *VIDEO_PROTOCOLS)
        if unknown := [protocol for protocol in test.PROTOCOLS if protocol not in known]:
            raise SpottingError(f"TEST.PROTOCOLS has {unknown}. Choose from {', '.join(known)}.")
        if test.LEXICONS and not set(test.PROTOCOLS) & set(READING_PROTOCOLS):
            raise SpottingError(
                "TEST.LEXICONS needs end-to-end or word-spotting in TEST.PROTOCOLS."
            )
        if test.EDIT_TOLERANCE < 0:
            raise SpottingError("TEST.EDIT_TOLERANCE can't be negative.")
        return cls(
            test.PROTOCOLS,
            Rules(letters_and_digits=test.LETTERS_AND_DIGITS, loose=test.LOOSE_POSITION),
            _lexicons(test, dataset),
            Spelling(test.EDIT_TOLERANCE, test.LETTERS_AND_DIGITS),
            test.EVERY_FRAME,
            Path(cfg.OUTPUT_DIR, "inference", dataset),
        )

    def among(self, protocols: Sequence[str]) -> list[str]:
        if chosen := [protocol for protocol in self.protocols if protocol in protocols]:
            return chosen
        raise SpottingError(f"A test set needs one of {', '.join(protocols)} in TEST.PROTOCOLS.")


def _lexicons(test: CfgNode, dataset: str) -> dict[str, LexiconRule]:
    folders = [datasets_root() / folder for folder in _LEXICON_FOLDERS]
    lexicons = {}
    for entry in test.LEXICONS:
        match entry:
            case str(name):
                owner = dataset
            case [str(owner), str(name)] if owner in DatasetCatalog:
                pass
            case _:
                raise SpottingError(
                    f"TEST.LEXICONS has {entry!r}, which is neither a lexicon nor a "
                    "[registered dataset, lexicon] pair."
                )
        if owner == dataset:
            if Path(name).stem in lexicons:
                raise SpottingError(f"TEST.LEXICONS has two lexicons called {Path(name).stem}.")
            lexicons[Path(name).stem] = LexiconRule.locate(name, folders, test.WEIGHTED_LEXICONS)
    return lexicons


def plans_for(cfg: CfgNode) -> dict[str, Plan]:
    """Raises for a mistake in the TEST keys, so it is worth calling before a long run."""
    if unknown := [name for name in cfg.DATASETS.TEST if name not in DatasetCatalog]:
        raise SpottingError(f"DATASETS.TEST has {unknown}, which nothing has registered.")
    return {dataset: Plan.from_config(cfg, dataset) for dataset in cfg.DATASETS.TEST}
