"""The fonts, words and backgrounds that a config names for synthetic samples."""

from detectron2.config import CfgNode

from spotting.data.datasets import datasets_root
from spotting.formats.files import warn
from spotting.synthesis.backgrounds import Backgrounds
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.texts import TextSampler
from spotting.text.alphabet import Alphabet

FONT_COLLECTION = "synthesis/fonts"  # the shipped models', which must all be openly licensed


def build_typesetter(cfg: CfgNode) -> Typesetter:
    root, folder = datasets_root(), cfg.SYNTHESIS.FONTS
    collection = folder == FONT_COLLECTION
    fonts = FontLibrary(root / folder if folder else None, open_only=collection)
    if collection:
        warn(
            f"Only the openly licensed, legible fonts in {root / folder} are used. For fonts under "
            "other licences, set SYNTHESIS.FONTS to another folder."
        )
    texts = TextSampler.from_folder(Alphabet(cfg.MODEL.ALPHABET), root / cfg.SYNTHESIS.WORDS)
    return Typesetter(fonts, texts)


def build_backgrounds(cfg: CfgNode, size: int) -> Backgrounds | None:
    folder = cfg.SYNTHESIS.BACKGROUNDS
    return Backgrounds(datasets_root() / folder, size) if folder and cfg.SYNTHESIS.SHARE else None
