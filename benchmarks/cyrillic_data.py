"""Prepares configs/Cyrillic's data: fonts and words to train on, and test scenes that use neither.

It needs synthesis/fonts and ICDAR 2015 under DETECTRON2_DATASETS, and writes cyrillic/ there.
"""

import json
import re
import shutil
from argparse import ArgumentParser
from pathlib import Path

import cv2
import numpy as np
from detectron2.data import DatasetCatalog

from spotting.data.datasets import datasets_root, read_photo
from spotting.errors import InputError
from spotting.formats.labels import DONT_CARE
from spotting.synthesis.backgrounds import text_free_patch
from spotting.synthesis.fonts import FontLibrary, load_font
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import synthetic_scene
from spotting.synthesis.texts import TextSampler, pick
from spotting.text.alphabet import Alphabet

LETTERS = "абвгдеёжзийклмнопрстуфхцчшщъыьэюя"
LETTERS += LETTERS.upper()
SCENES, SIZE = 200, 512


class OnlyWords(TextSampler):
    """No numbers, which the model could read before."""

    def draw(self, rng: np.random.Generator) -> str:
        word = self._word(rng)
        return pick((word.upper(), word.capitalize(), word), rng)


def split_fonts(source: Path, folder: Path) -> None:
    """Holds out every fifth family. Roboto, RobotoSlab and RobotoMono count as one."""
    families: dict[str, list[Path]] = {}
    for path in sorted(source.rglob("*.[ot]tf")):
        try:
            font = load_font(path)
        except InputError:
            continue
        if font.openly_licensed and font.can_write(LETTERS):
            families.setdefault(re.split(r"(?<=[a-z])[A-Z]|[-_]", path.stem)[0], []).append(path)
    for number, paths in enumerate(families.values()):
        target = folder / ("fonts" if number % 5 else "test_fonts")
        target.mkdir(parents=True, exist_ok=True)
        for path in paths:
            shutil.copy(path, target)
    print(f"{sum(map(len, families.values()))} fonts in {len(families)} families")


def split_words(dictionary: Path, folder: Path) -> list[str]:
    """Holds out every tenth word, and returns those."""
    entries = dictionary.read_text(encoding="utf-8").split()[1:]
    words = sorted({entry.partition("/")[0].lower() for entry in entries})
    held_out = words[::10]
    del words[::10]
    (folder / "words").mkdir(exist_ok=True)
    (folder / "words" / "russian.txt").write_text("\n".join(words), encoding="utf-8")
    print(f"{len(words)} words to train on, {len(held_out)} held out")
    return held_out


def draw_test_scenes(typesetter: Typesetter, folder: Path) -> None:
    """With labels in PaddleOCR's format. A word that the edge cuts is don't-care."""
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    backgrounds = [
        text_free_patch(read_photo(record), record["labels"], SIZE, rng)
        for record in DatasetCatalog.get("icdar2015_val")
    ]
    lines, words = [], 0
    for number in range(SCENES):
        scene = synthetic_scene(typesetter, backgrounds, SIZE, rng)
        cv2.imwrite(str(folder / f"{number}.png"), scene.image)
        labels = []
        for label in scene.labels:
            whole = bool(label.polygon.min() >= 0 and label.polygon.max() <= SIZE)
            text = label.text if whole else DONT_CARE
            labels.append({"transcription": text, "points": label.polygon.tolist()})
            words += whole
        lines.append(f"{number}.png\t{json.dumps(labels, ensure_ascii=False)}\n")
    (folder / "Label.txt").write_text("".join(lines), encoding="utf-8")
    print(f"{words} test words in {SCENES} scenes")


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="Hunspell's ru_RU.dic")
    dictionary, folder = parser.parse_args().dictionary, datasets_root() / "cyrillic"
    split_fonts(datasets_root() / "synthesis" / "fonts", folder)
    texts = OnlyWords(Alphabet(LETTERS), [split_words(dictionary, folder)])
    draw_test_scenes(Typesetter(FontLibrary(folder / "test_fonts"), texts), folder / "test")
