"""How fast scenes and word crops are drawn, in one process's CPU time."""

from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from time import process_time

import numpy as np

from spotting.synthesis.backgrounds import texture
from spotting.synthesis.fonts import FontLibrary
from spotting.synthesis.lettering import Typesetter
from spotting.synthesis.scenes import synthetic_scene
from spotting.synthesis.texts import TextSampler
from spotting.synthesis.words import BACKGROUND_SIZE, synthetic_word
from spotting.text.alphabet import Alphabet

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("words", type=Path)
    parser.add_argument("fonts", type=Path)
    args = parser.parse_args()
    rng, start = np.random.default_rng(0), process_time()
    fonts = FontLibrary(args.fonts, open_only=True)
    typesetter = Typesetter(fonts, TextSampler.from_folder(Alphabet(), args.words))
    usable = fonts.open_all()
    print(f"{len(usable)} fonts, {typesetter.texts.count} words: {process_time() - start:.1f} s")
    for name, count, size in (("crops", 5000, 0), ("scenes", 300, 256), ("scenes", 200, 512)):
        backgrounds = [texture(size or BACKGROUND_SIZE, rng) for _ in range(8)]
        draw = partial(synthetic_scene, size=size) if size else synthetic_word
        start = process_time()
        for _ in range(count):
            draw(typesetter, backgrounds, rng=rng)
        print(f"{name} {size or ''}: {count / (process_time() - start):.0f} a second")
