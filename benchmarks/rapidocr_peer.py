"""The peer: RapidOCR on OpenVINO, with its default models. Run it with a Python that has both.

It prints a line of JSON for each photo or video frame, as `spotting read -o` writes them.
"""

import json
import sys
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


if __name__ == "__main__":
    engine, *paths = sys.argv[1:]  # "openvino", or "onnxruntime", which is its default
    engines = {f"{stage}.engine_type": EngineType(engine) for stage in ("Det", "Cls", "Rec")}
    reader = RapidOCR(params={**engines, "Global.log_level": "error"})
    for path in paths:
        for file, image in pictures(Path(path)):
            lines = reader(image, return_word_box=True).word_results
            words = [
                {"text": text, "score": float(score), "polygon": [list(map(float, p)) for p in box]}
                for line in (lines if lines and lines[0] and lines[0][0] else ())
                for text, score, box in line
                if box is not None
            ]
            size = {"width": image.shape[1], "height": image.shape[0]}
            print(json.dumps({"file": str(file), **size, "words": words}))
