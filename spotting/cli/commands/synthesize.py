"""Draw labelled scenes and word crops from your own words, fonts and backgrounds."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np

from spotting.cli.outputs import prepare, report, say
from spotting.cli.progress import INTERRUPTED, Interrupts, with_bar
from spotting.errors import SpottingError
from spotting.formats.files import printable
from spotting.synthesis.backgrounds import Backgrounds, texture
from spotting.synthesis.files import labelled_as_seen, word_as_scene, write_scene
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import synthetic_scene
from spotting.synthesis.texts import ListedWords, TextSampler
from spotting.synthesis.words import BACKGROUND_SIZE, synthetic_word
from spotting.text.alphabet import LATIN, Alphabet

_SIZES = range(128, 2049)
_MOST = 10**6  # pictures of each kind


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("words", type=Path, metavar="WORDS", help="a .txt or .json word list, or a folder of them")
    add("-o", "--output", type=Path, required=True, metavar="FOLDER", help="a new or empty one")
    add("--fonts", type=Path, metavar="PATH", help="a font, or a folder (default: Pillow's font)")
    add(
        "--backgrounds", type=Path, metavar="FOLDER", help="photos with no text (default: blotches)"
    )
    add("--scenes", type=int, default=100, metavar="N", help="(default: 100)")
    add("--crops", type=int, default=0, metavar="N", help="pictures of one word (default: 0)")
    add("--size", type=int, default=512, metavar="PIXELS", help="a scene's side (default: 512)")
    add("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    add("--alphabet", default=LATIN, help="the characters to use (default: the shipped models')")
    add("--only-words", action="store_true", help="as listed, with no made-up numbers or strings")


def run(
    words: Path,
    output: Path,
    fonts: Path | None,
    backgrounds: Path | None,
    scenes: int,
    crops: int,
    size: int,
    seed: int,
    alphabet: str,
    only_words: bool,
) -> int:
    if min(scenes, crops) < 0 or not 0 < max(scenes, crops) <= _MOST:
        raise SpottingError(f"Ask for 1 to {_MOST:,} --scenes or --crops.")
    if size not in _SIZES:
        raise SpottingError(f"--size goes from {_SIZES[0]} to {_SIZES[-1]}.")
    if seed < 0 or not alphabet.split():
        raise SpottingError("--seed can't be negative, and --alphabet can't be empty.")
    if output.is_dir() and any(not path.name.startswith(".") for path in output.iterdir()):
        raise SpottingError(f"{output} is not empty. Name a new folder.")
    characters = Alphabet("".join(dict.fromkeys("".join(alphabet.split()))))
    photos = Backgrounds(backgrounds, size, report) if backgrounds else None
    texts = (ListedWords if only_words else TextSampler).from_folder(characters, words)
    typesetter = Typesetter(FontLibrary(fonts, report), texts)
    _describe(typesetter)

    for stream, (kind, count) in enumerate([("scenes", scenes), ("crops", crops)]):
        pictures, masks, done = output / kind, output / f"{kind}-masks", 0
        with Interrupts() as interrupts:
            for number in with_bar(interrupts.until_next(range(count)), count, kind):
                rng = np.random.default_rng([seed, stream, number])
                side = size if kind == "scenes" else BACKGROUND_SIZE
                ground = [photos.draw(rng) if photos else texture(side, rng)]
                if kind == "scenes":
                    scene = labelled_as_seen(synthetic_scene(typesetter, ground, size, rng))
                else:
                    scene = word_as_scene(synthetic_word(typesetter, ground, rng))
                picture = pictures / f"{number:06}{'.jpg' if kind == 'scenes' else '.png'}"
                mask = masks / f"{number:06}.png"
                if not number:
                    prepare([picture, mask], [])
                write_scene(scene, picture, mask)
                done += 1
        if done < count:
            report(f"Stopped after {done} of {count} {kind}.")
            return INTERRUPTED
        if count:
            say(f"{kind} in {printable(str(pictures))}: {count}\n")
    return 0


def _describe(typesetter: Typesetter) -> None:
    """Says what will be used, so that nothing is left out unseen."""
    texts, fonts = typesetter.texts, typesetter.fonts.open_all()
    say(f"words: {texts.count}\n")
    for reason, words in texts.left_out.items():
        if words:
            say(f"words left out, {reason}: {len(words)}, such as {printable(words[0][:40])}\n")
    say(f"fonts: {len(fonts)}\n")
    if closed := sum(not font.openly_licensed for font in fonts):
        say(f"fonts that are used but name no open licence, so check their terms: {closed}\n")
