"""Reads a folder with Detectron2's DefaultPredictor, on a GPU if there is one.

Results go to standard output as `spotting read -o` writes them, and the speed to standard error.
"""

import json
import sys
import time
from argparse import ArgumentParser
from pathlib import Path

from detectron2.engine import DefaultPredictor

from spotting import PhotoResult, Word, model_zoo
from spotting.formats.images import list_images, read_image

_WARM_UP = 5  # photos

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a shipped model's name, or a YAML config")
    parser.add_argument("photos", type=Path, help="a folder")
    parser.add_argument("opts", nargs="*", help="KEY VALUE ..., such as MODEL.WEIGHTS")
    args = parser.parse_args()
    cfg = model_zoo.get_config(args.model)
    cfg.merge_from_list(args.opts)
    predictor, seconds = DefaultPredictor(cfg), []
    for path in list_images(args.photos):
        image = read_image(path)
        start = time.perf_counter()
        found = predictor(image)["instances"].to("cpu")
        seconds.append(time.perf_counter() - start)
        words = map(Word, found.pred_texts, found.scores.tolist(), found.pred_polygons.numpy())
        height, width = found.image_size
        print(json.dumps(PhotoResult(str(path), width, height, list(words)).to_dict()))
    timed = seconds[_WARM_UP:] or seconds
    print(f"{len(timed) / sum(timed):.1f} photos a second on {cfg.MODEL.DEVICE}", file=sys.stderr)
