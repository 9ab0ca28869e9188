"""Reads a large folder on a Ray cluster, and writes a row for each photo as JSON lines.

pip install "ray[data]"
python examples/ray_folder.py PHOTOS RESULTS
"""

import sys
from typing import Any

import ray

from spotting import Spotter, SpottingError


class ReadWords:
    def __init__(self) -> None:
        self.spotter = Spotter(threads=1)  # Ray gives each actor one core

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"file": row["path"], "text": self.spotter.read(row["bytes"]).text, "fault": ""}
        except SpottingError as error:
            return {"file": row["path"], "text": "", "fault": str(error)}


if __name__ == "__main__":
    photos, results = sys.argv[1:]
    files = ray.data.read_binary_files(photos, include_paths=True)
    actors = ray.data.ActorPoolStrategy(min_size=1, max_size=1000)
    files.map(ReadWords, compute=actors, num_cpus=1).write_json(results)
