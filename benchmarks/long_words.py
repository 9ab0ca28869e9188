"""Whether addresses and codes of 20 to 60 characters come out whole, and plain words stay apart."""

import string
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from rapidfuzz.distance import Levenshtein

from spotting import Spotter
from spotting.synthesis.camera import degrade
from spotting.synthesis.texts import pick

WORDS = """
    a at to of or for the and our see call open menu shop city visit today north hotel order
    market garden office museum tickets station library harbour support booking delivery customer
    information reservations international photography
""".split()
LAYOUTS = ("alone", "in a paragraph", "plain words")


@dataclass(frozen=True)
class Page:
    image: np.ndarray
    layout: str
    long_word: str  # empty among plain words
    others: list[str]


def long_word(length: int, rng: np.random.Generator) -> str:
    def some(characters: str, number: int) -> str:
        return "".join(pick(characters, rng) for _ in range(number))

    kind = rng.integers(5)
    if kind == 4:  # as German has them
        return "".join(pick(WORDS[8:], rng) for _ in range(20))[:length].capitalize()
    if kind == 0:
        text = "-".join(some(string.ascii_uppercase + string.digits, 5) for _ in range(11))
    elif kind == 1:
        text = some(string.hexdigits[:16], length)
    else:
        first, second = pick(WORDS, rng), pick(WORDS, rng)
        text = f"{first}@{second}" if kind == 2 else pick(["www.", "https://"], rng) + first
        while len(text) < length:
            text += pick("..-_" if kind == 2 else "//-.", rng) + pick(WORDS, rng)
    return text[: length - 1] + some(string.digits, 1)


def photograph(lines: list[str], font: Path | None, rng: np.random.Generator) -> np.ndarray:
    size = int(np.exp(rng.uniform(np.log(14), np.log(56))))
    face = ImageFont.truetype(font, size) if font else ImageFont.load_default(size)
    width = int(max(map(face.getlength, lines))) + 6 * size
    ink = Image.new("L", (width, width // 3 + 5 * size))
    for row, line in enumerate(lines):
        ImageDraw.Draw(ink).text((3 * size, width / 6 + 1.35 * size * row), line, 255, face)
    if rng.random() < 0.15:  # an underline
        y = width / 6 + 2.45 * size
        ends = 3 * size, y, 3 * size + face.getlength(lines[1]), y
        ImageDraw.Draw(ink).line(ends, 255, size // 14)
    turn = cv2.getRotationMatrix2D((width / 2, ink.height / 2), rng.uniform(-12, 12), 1)
    perspective = np.vstack([turn, [rng.uniform(0, 0.15) / width, 0, 1]])
    cover = cv2.warpPerspective(np.asarray(ink), perspective, ink.size)[..., None] / np.float32(255)
    ground, letters = rng.permutation([rng.uniform(170, 250, 3), rng.uniform(0, 90, 3)])
    light = cv2.resize(rng.uniform(0.8, 1, (3, 4)), ink.size)[..., None]
    return degrade(((ground + cover * (letters - ground)) * light).astype(np.uint8), size / 40, rng)


def pages(fonts: Sequence[Path | None], seed: int) -> Iterator[Page]:
    for number, layout in zip(count(), cycle(LAYOUTS)):
        rng = np.random.default_rng([seed, number])
        word = "" if layout == "plain words" else long_word(int(rng.integers(20, 61)), rng)
        case = pick([str.lower, str.lower, str.upper, str.title], rng)
        rows = [[case(pick(WORDS, rng)) for _ in range(n)] for n in (5, 3 if word else 6, 5)]
        if layout == "alone":
            rows = [[], [], []]
        others = [other for row in rows for other in row]
        rows = [[other + pick(["", "", "", "", ",", "."], rng) for other in row] for row in rows]
        rows[1][1:1] = word.split()
        image = photograph([" ".join(row) for row in rows], pick(fonts, rng), rng)
        yield Page(image, layout, word, others)


def judge(page: Page, texts: list[str]) -> Counter[str]:
    """A long word is whole if one reading is within a tenth of its characters of it."""
    edits = min((Levenshtein.distance(page.long_word, text) for text in texts), default=np.inf)
    plain = Counter(word.lower() for word in page.others)
    return Counter(
        {
            "long words": bool(page.long_word),
            "whole": bool(page.long_word) and edits <= len(page.long_word) / 10,
            "exact": page.long_word in texts,
            "plain words": plain.total(),
            "right": (plain & Counter(text.lower().rstrip(",.") for text in texts)).total(),
        }
    )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--fonts", type=Path, nargs="+", default=[None], help="default: Pillow's")
    parser.add_argument("--pages", type=int, default=180)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    spotters = {model: Spotter(model) for model in args.models}
    totals = {(model, layout): Counter[str]() for model in spotters for layout in LAYOUTS}
    for page in islice(pages(args.fonts, args.seed), args.pages):
        for model, spotter in spotters.items():
            texts = [word.text for word in spotter.read(page.image).words]
            totals[model, page.layout].update(judge(page, texts))
    for (model, layout), counts in totals.items():
        print(f"{model}, {layout}:", ", ".join(f"{name} {n}" for name, n in counts.items()))
