"""The share of IIIT5K's test crops that are read rightly, by letters and digits."""

from argparse import ArgumentParser
from pathlib import Path

from scipy.io import loadmat

from spotting import PhotoResult, Spotter
from spotting.formats.photo_results import read_photo_results
from spotting.text.lexicon_distance import search_form


def readings(system: str, paths: list[Path]) -> list[str]:
    if system.endswith(".jsonl"):
        found = {Path(name).name: words for name, words in read_photo_results(Path(system))}
        return ["".join(word.text for word in found[path.name]) for path in paths]
    results = Spotter(system).read_all(paths)
    return [result.text if isinstance(result, PhotoResult) else "" for result in results]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with testCharBound.mat and test/")
    parser.add_argument("systems", nargs="+", help="models, or any system's results in .jsonl")
    args = parser.parse_args()
    crops = loadmat(args.folder / "testCharBound.mat", simplify_cells=True)["testCharBound"]
    for system in args.systems:
        texts = readings(system, [args.folder / crop["ImgName"] for crop in crops])
        right = [
            search_form(text) == search_form(str(crop["chars"]))
            for crop, text in zip(crops, texts, strict=True)
        ]
        print(f"{system}: {100 * sum(right) / len(right):.1f}% of {len(right)}")
