"""The peer: RapidOCR on OpenVINO, with its default models. Run it with a Python that has both.

It prints a line of JSON for each photo or video frame, as `spotting read -o` writes them.
"""

import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
from rapidocr import EngineType, RapidOCR


def pictures(path: Path) -> Iterator[tuple[Path, Any]]:
    if path.suffix == ".mp4":
        video = cv2.VideoCapture(str(path))
        while (frame := video.read()[1]) is not None:
            yield path, frame
    else:
        for photo in sorted(path.iterdir()) if path.is_dir() else [path]:
            yield photo, cv2.imread(str(photo))


def find_words(reader: RapidOCR, image: Any) -> list[tuple[str, float, Any]]:
    lines = reader(image, return_word_box=True).word_results
    lines = lines if lines and lines[0] and lines[0][0] else ()
    return [word for line in lines for word in line if word[2] is not None]


def read_crop(reader: RapidOCR, image: Any) -> list[tuple[str, float, Any]]:
    """Its recogniser alone, which is how it is meant to be given one upright word."""
    result = reader(image, use_det=False, use_cls=False)
    height, width = image.shape[:2]
    return [(result.txts[0], result.scores[0], [(0, 0), (width, 0), (width, height), (0, height)])]


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=["openvino", "onnxruntime"], help="its default is last")
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--min-score", type=float, default=0)
    parser.add_argument("--crops", action="store_true", help="each picture is one word")
    args = parser.parse_args()
    engines = {f"{stage}.engine_type": EngineType(args.engine) for stage in ("Det", "Cls", "Rec")}
    reader = RapidOCR(params={**engines, "Global.log_level": "error"})
    for path in args.paths:
        for file, image in pictures(path):
            words = [
                {"text": text, "score": float(score), "polygon": [list(map(float, p)) for p in box]}
                for text, score, box in (read_crop if args.crops else find_words)(reader, image)
                if score >= args.min_score
            ]
            size = {"width": image.shape[1], "height": image.shape[0]}
            print(json.dumps({"file": str(file), **size, "words": words}))
