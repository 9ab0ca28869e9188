"""The benchmarks' lexicons, which are applied to results before they are scored."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from spotting.errors import InputError
from spotting.formats.archives import File, files_in
from spotting.formats.names import Names
from spotting.formats.photo_results import WeighedWord
from spotting.results import Word
from spotting.text.lexicon import NEAR, Lexicon

NAMED = {  # under the names that they are distributed with
    "strong": "ch4_test_vocabularies_per_image",
    "weak": "ch4_test_vocabulary.txt",
    "generic": "GenericVocabulary.txt",
    "full": "full_lexicon_pairs.txt",
    # Mask TextSpotter's, which later papers use: they add words of the test set, such as numbers.
    "strong-extended": "new_strong_lexicon",
    "weak-extended": "ch4_test_vocabulary_pair_list.txt",
    "generic-extended": "GenericVocabulary_pair_list.txt",
}


@dataclass(frozen=True)
class LexiconRule:
    source: Path  # one list, or a folder or zip with a list for each photo
    weighted: bool = False
    keep_far: bool = False  # a reading far from every word takes the nearest, and isn't deleted

    @classmethod
    def locate(cls, name: str, folders: Sequence[Path], weighted: bool) -> "LexiconRule":
        """From a path, or one of the `NAMED`, which is looked for in the folders."""
        places = [folder / NAMED[name] for folder in folders] if name in NAMED else [Path(name)]
        source = next(filter(os.path.exists, places), None)
        if source is None:
            raise InputError(
                f"There is no lexicon at {' or '.join(map(str, places))}. "
                f"Give a path, or one of {', '.join(NAMED)}."
            )
        # Mask TextSpotter's rule, by which the published generic scores were made.
        generic = source.name.startswith("GenericVocabulary")
        return cls(source, weighted, keep_far=weighted and generic)

    def apply(self, results: Mapping[str, Sequence[Word]]) -> dict[str, list[Word]]:
        """Each word respelled, or deleted if nothing in the lexicon is near."""
        if not (self.source.is_dir() or self.source.suffix.lower() == ".zip"):
            return self._respell(self.source, results)
        names = Names(results)
        # A pair list has the spellings, so it stands in for a plain list of the same photo.
        files = sorted(files_in(self.source, [".txt"]), key=lambda f: f.name.startswith("pair_"))
        lists = {names.find(file.name): file for file in files}
        respelled: dict[str, list[Word]] = {}
        for name, words in results.items():
            if name not in lists:
                raise InputError(f"{self.source} has no lexicon for {name}: voc_{name}.txt")
            respelled |= self._respell(lists[name], {name: words}) if words else {name: []}
        return respelled

    def _respell(self, file: File, results: Mapping[str, Sequence[Word]]) -> dict[str, list[Word]]:
        owned = [(name, word) for name, words in results.items() for word in words]
        chances = None
        if self.weighted:
            chances = [word.char_probs for _, word in owned if isinstance(word, WeighedWord)]
            if len(chances) < len(owned):
                raise InputError(
                    "The weighted distance needs each word's char_probs, which these results lack. "
                    "train_net.py --eval-only saves them with TEST.WEIGHTED_LEXICONS True."
                )
        nearest = Lexicon.from_file(file).nearest([word.text for _, word in owned], chances)
        respelled: dict[str, list[Word]] = {name: [] for name in results}
        for (name, word), (text, distance) in zip(owned, nearest, strict=True):
            if distance < NEAR or self.keep_far:
                respelled[name].append(Word(text, word.score, word.polygon))
        return respelled
