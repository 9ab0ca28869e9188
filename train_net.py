#!/usr/bin/env python
"""Trains or evaluates any config, with Detectron2's usual command line."""

from detectron2.engine import default_argument_parser, launch

from spotting.engine.command import train_or_evaluate

if __name__ == "__main__":
    args = default_argument_parser().parse_args()
    launch(
        train_or_evaluate,
        args.num_gpus,
        num_machines=args.num_machines,
        machine_rank=args.machine_rank,
        dist_url=args.dist_url,
        args=(args,),
    )
