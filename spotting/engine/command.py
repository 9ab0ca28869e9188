"""What `train_net.py` does."""

from argparse import Namespace
from typing import Any

from detectron2.checkpoint import DetectionCheckpointer
from detectron2.engine import default_setup

from spotting.config import load_config
from spotting.engine.trainer import Trainer


def train_or_evaluate(args: Namespace) -> Any:
    cfg = load_config(args.config_file, args.opts or ())
    cfg.freeze()
    default_setup(cfg, args)
    if args.eval_only:
        model = Trainer.build_model(cfg)
        checkpointer = DetectionCheckpointer(model, save_dir=cfg.OUTPUT_DIR)
        checkpointer.resume_or_load(cfg.MODEL.WEIGHTS, resume=args.resume)
        return Trainer.test(cfg, model)
    trainer = Trainer(cfg)
    trainer.resume_or_load(resume=args.resume)
    return trainer.train()
