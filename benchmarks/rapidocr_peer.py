"""Reads each photo named on standard input with RapidOCR on OpenVINO, and answers with a line."""

import sys

from rapidocr import EngineType, RapidOCR

if __name__ == "__main__":
    engines = {f"{stage}.engine_type": EngineType.OPENVINO for stage in ("Det", "Cls", "Rec")}
    reader = RapidOCR(params={**engines, "Global.log_level": "error"})
    for line in sys.stdin:
        print(len(reader(line.rstrip("\n"), return_word_box=True)), flush=True)
