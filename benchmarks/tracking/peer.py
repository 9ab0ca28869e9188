"""Scores RapidOCR on every frame of some clips, linked by overlap and equal text."""

import json
import subprocess
from argparse import ArgumentParser
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.tracking.baselines import link_by_overlap_and_text
from benchmarks.tracking.clips import list_clips, score_row, truth_of
from spotting.results import Word

PEER = Path(__file__).parent.parent / "rapidocr_peer.py"
BEST_CUT = 0.8  # the peer's best on photos

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder")
    parser.add_argument("--peer-python", required=True, help="has rapidocr and openvino")
    args = parser.parse_args()
    clips = list_clips(args.clips)
    frames = defaultdict(list)
    for line in subprocess.check_output([args.peer_python, PEER, "openvino", *clips]).splitlines():
        found = json.loads(line)
        words = (Word(w["text"], w["score"], np.array(w["polygon"], "f")) for w in found["words"])
        frames[found["file"]].append([word for word in words if word.score >= BEST_CUT])
    tracks = [link_by_overlap_and_text(frames[str(clip)]) for clip in clips]
    print("tracking IDF1 | MOTA | switches | spotting IDF1")
    print(score_row(map(truth_of, clips), tracks))
