"""Copies a checkpoint into the package: no optimiser state, and matrices at half precision."""

from argparse import ArgumentParser
from pathlib import Path

import torch

from spotting import model_zoo

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=model_zoo.list_models())
    parser.add_argument("checkpoint", type=Path)
    args = parser.parse_args()
    tensors = torch.load(args.checkpoint, "cpu")["model"]
    for key, tensor in tensors.items():
        tensors[key] = tensor.half().contiguous() if tensor.ndim > 1 else tensor
    torch.save({"model": tensors}, model_zoo.get_config(args.name).MODEL.WEIGHTS)
