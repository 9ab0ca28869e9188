"""The share of IIIT5K's test crops that `Spotter.read` gets right, by letters and digits."""

from argparse import ArgumentParser
from pathlib import Path

from scipy.io import loadmat

from spotting import PhotoResult, Spotter
from spotting.text.lexicon_distance import search_form

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with testCharBound.mat and test/")
    parser.add_argument("models", nargs="+")
    args = parser.parse_args()
    crops = loadmat(args.folder / "testCharBound.mat", simplify_cells=True)["testCharBound"]
    for model in args.models:
        results = Spotter(model).read_all(args.folder / crop["ImgName"] for crop in crops)
        right = [
            search_form(result.text) == search_form(str(crop["chars"]))
            for crop, result in zip(crops, results, strict=True)
            if isinstance(result, PhotoResult)
        ]
        print(f"{model}: {100 * sum(right) / len(right):.1f}% of {len(right)}")
