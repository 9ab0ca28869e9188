"""Puts a checkpoint into the package, at half precision, and exports it in 8 bits."""

from argparse import ArgumentParser
from hashlib import sha256
from pathlib import Path

import numpy as np
import torch
from detectron2.data import DatasetCatalog

from spotting import model_zoo
from spotting.export.onnx_export import export_model
from spotting.formats.records import read_photo
from spotting.runtime.engines import SHIPPED

CALIBRATION = {"icdar2015_train": 16, "totaltext_train": 16}  # photos

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=model_zoo.list_models())
    parser.add_argument("checkpoint", type=Path, nargs="?", help="without one, it only exports")
    args = parser.parse_args()
    weights = Path(model_zoo.weights_file(args.name))
    if args.checkpoint:
        tensors = model_zoo.read_checkpoint(args.checkpoint)["model"]
        halved = {key: t.half().contiguous() if t.ndim > 1 else t for key, t in tensors.items()}
        torch.save({"model": halved}, weights)
    photos: list[np.ndarray] = []
    for dataset, count in CALIBRATION.items():
        records = DatasetCatalog.get(dataset)
        photos += map(read_photo, records[:: len(records) // count][:count])
    export_model(model_zoo.load_model(args.name), SHIPPED / args.name, photos)
    digest = sha256(weights.read_bytes()).hexdigest()
    (SHIPPED / args.name / "checkpoint.sha256").write_text(digest + "\n", encoding="utf-8")
