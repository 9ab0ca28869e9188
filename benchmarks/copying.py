"""What the letter model gains on words, and what it costs on text that is not language."""

import string
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import cv2
import numpy as np

from benchmarks.long_words import WORDS
from spotting.geometry.ribbons import bounds
from spotting.runtime.engines import load_engine
from spotting.runtime.pipeline import find_candidates
from spotting.runtime.words import choose_words
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.texts import ListedWords, pick
from spotting.synthesis.words import BACKGROUND_SIZE, synthetic_word
from spotting.text.alphabet import Alphabet
from spotting.text.lexicon_distance import search_form

Draw = Callable[[np.random.Generator], str]


def random_text(characters: str) -> Draw:
    return lambda rng: "".join(pick(characters, rng) for _ in range(rng.integers(3, 9)))


def word(rng: np.random.Generator) -> str:
    return pick([str.lower, str.upper, str.title], rng)(pick(WORDS[8:], rng))


def misspelt(rng: np.random.Generator) -> str:
    text = word(rng)
    place = rng.integers(1, len(text))
    letter = pick(string.ascii_lowercase.replace(text[place].lower(), ""), rng)
    return text[:place] + (letter.upper() if text.isupper() else letter) + text[place + 1 :]


KINDS: dict[str, Draw] = {
    "words": word,
    "words with a wrong letter": misspelt,
    "random capitals": random_text(string.ascii_uppercase),
    "capitals and digits": random_text(string.ascii_uppercase + 2 * string.digits),
    "numbers": random_text(string.digits),
}


def crops(draw: Draw, fonts: FontLibrary, count: int) -> Iterator[tuple[str, np.ndarray]]:
    """As damaged as those of training: some can't be read by eye."""
    rng = np.random.default_rng(0)
    typesetter = Typesetter(fonts, ListedWords(Alphabet(), [[draw(rng) for _ in range(count)]]))
    texture = rng.integers(0, 255, (BACKGROUND_SIZE, BACKGROUND_SIZE, 3), np.uint8)
    for _ in range(count):
        picture = synthetic_word(typesetter, [cv2.blur(texture, (9, 9))], rng)
        box = bounds(picture.ribbon) + np.array([-2, -2, 2, 2])
        left, top, right, bottom = box.clip(0).astype(int)
        yield picture.text, cv2.cvtColor(picture.grey[top:bottom, left:right], cv2.COLOR_GRAY2BGR)


def accuracies(model: str, samples: Sequence[tuple[str, np.ndarray]]) -> list[float]:
    """Without the letter model, and with it."""
    engine, right = load_engine(model), []
    specs = replace(engine.spec, language_weight=0), engine.spec
    for text, image in samples:
        candidates = find_candidates(image, engine)
        spots = (choose_words(candidates, spec, image.shape[1::-1]) for spec in specs)
        right.append(
            [search_form(text) in [search_form(r.text) for r in s.readings] for s in spots]
        )
    return [fmean(column) for column in zip(*right, strict=True)]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("fonts", type=Path, help="a folder")
    parser.add_argument("--model", default="commuspotter-s")
    parser.add_argument("--count", type=int, default=1000, help="of each kind")
    args = parser.parse_args()
    fonts = FontLibrary(args.fonts, open_only=True)
    print("| text | right without | with |")
    for kind, draw in KINDS.items():
        shares = accuracies(args.model, list(crops(draw, fonts, args.count)))
        print("| {} | {:.1%} | {:.1%} |".format(kind, *shares), flush=True)
