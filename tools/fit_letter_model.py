"""Counts letter sequences in the word lists of synthesis, and puts the model into the package."""

import re
from argparse import ArgumentParser
from collections import Counter, defaultdict
from pathlib import Path

from spotting.synthesis.texts import read_words
from spotting.text.letter_model import SHIPPED, LetterModel, plain_letters

WEIGHTS = {"common.txt": 3.0, "english.txt": 0.5}  # other lists have 1

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("lists", type=Path, help="such as datasets/synthesis/words")
    counts: dict[str, float] = defaultdict(float)
    for source in sorted(parser.parse_args().lists.iterdir()):
        entries = (entry.removesuffix("'s") for entry in read_words(source))
        words = Counter(plain_letters(word) for e in entries for word in re.split(r"\W", e))
        del words[""]
        for word, count in words.items():
            counts[word] += WEIGHTS.get(source.name, 1) * count**0.5
    LetterModel.fit(counts).save(SHIPPED)
