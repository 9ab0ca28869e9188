"""Times exported models and RapidOCR on the same photos, taking turns so that both meet the same
machine. File decoding is included; start-up and a first, warming pass are not."""

import subprocess
import time
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from spotting import Spotter
from spotting.formats.images import list_images

TURN = 10  # photos
REST = 0.3  # seconds, for the last engine's threads to stop spinning


def start_peer(python: Path) -> Callable[[Path], object]:
    script = Path(__file__).with_name("rapidocr_peer.py")
    peer = subprocess.Popen(
        [python, script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )

    def read(photo: Path) -> None:
        assert peer.stdin and peer.stdout
        print(photo, file=peer.stdin, flush=True)
        if not peer.stdout.readline():
            raise SystemExit(f"RapidOCR failed. Install rapidocr and openvino for {python}.")

    return read


def seconds(read: Callable[[Path], object], photos: list[Path]) -> float:
    time.sleep(REST)
    start = time.perf_counter()
    for photo in photos:
        read(photo)
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder")
    parser.add_argument("models", nargs="+", help="anything that `spotting read --model` takes")
    parser.add_argument("--peer-python", type=Path, required=True, help="has rapidocr and openvino")
    parser.add_argument("--count", type=int, default=100, help="photos, spread over the folder")
    args = parser.parse_args()
    photos = list_images(args.photos)
    photos = photos[:: max(1, len(photos) // args.count)][: args.count]
    readers: dict[str, Callable[[Path], object]] = {"RapidOCR": start_peer(args.peer_python)}
    readers |= {model: Spotter(model).read for model in args.models}
    for read in readers.values():
        seconds(read, photos[:3])
    totals = dict.fromkeys(readers, 0.0)
    for first in range(0, len(photos), TURN):
        for name, read in readers.items():
            totals[name] += seconds(read, photos[first : first + TURN])
    for name, total in totals.items():
        print(f"{1000 * total / len(photos):6.0f} ms {totals['RapidOCR'] / total:5.2f}x  {name}")
