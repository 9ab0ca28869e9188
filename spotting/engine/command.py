"""What `train_net.py` does."""

import logging
import re
import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from detectron2.config import CfgNode
from detectron2.engine import default_argument_parser, default_setup
from torch import nn

from spotting.config import load_config
from spotting.engine.checkpoints import Checkpointer
from spotting.engine.launch import Cluster, launch
from spotting.engine.trainer import Trainer
from spotting.errors import SpottingError
from spotting.model_zoo import load_weights, read_checkpoint
from spotting.modeling.refiner import has_refiner

# PyTorch puts a loading process's whole traceback in front of its error's message.
_WORKER_TRACEBACK = re.compile(r"\ACaught \w+ in DataLoader.*^spotting\.[\w.]+: ", re.S | re.M)


def main(argv: Sequence[str] | None = None) -> None:
    args = default_argument_parser().parse_args(argv)
    try:
        cuda = _config(args).MODEL.DEVICE.startswith("cuda")
        cluster = Cluster(args.num_gpus, args.num_machines, args.machine_rank, args.dist_url, cuda)
        launch(partial(train_or_evaluate, args), cluster)
    except SpottingError as error:
        sys.exit(f"train_net.py: {_WORKER_TRACEBACK.sub('', str(error)).strip()}")


def train_or_evaluate(args: Namespace) -> Any:
    cfg = _config(args)
    try:
        default_setup(cfg, args)
    except OSError as error:
        raise SpottingError(f"Can't write to OUTPUT_DIR {cfg.OUTPUT_DIR}: {error}") from error
    logging.getLogger("detectron2.engine.train_loop").addFilter(_is_not_the_users_error)
    if args.eval_only:
        return _evaluate(cfg, args.resume)
    trainer = Trainer(_as_it_was_started(cfg) if args.resume else cfg)
    trainer.resume_or_load(resume=args.resume)
    return trainer.train()


def _config(args: Namespace) -> CfgNode:
    if not Path(args.config_file).is_file():
        raise SpottingError(f"--config-file {args.config_file!r} is no file. See configs/.")
    cfg = load_config(args.config_file, args.opts or ())
    cfg.freeze()
    return cfg


def _as_it_was_started(cfg: CfgNode) -> CfgNode:
    """A run that has no refiner goes on without one, since its optimiser has no place for it."""
    latest = Checkpointer(nn.Module(), cfg).read_latest()
    if latest and not has_refiner(latest["model"]):
        cfg = cfg.clone()
        cfg.merge_from_list(["MODEL.REFINER.ENABLED", False])
    return cfg


def _evaluate(cfg: CfgNode, resume: bool) -> Any:
    model = Trainer.build_model(cfg)
    if resume and (latest := Checkpointer(model, cfg).read_latest()):
        load_weights(model, latest["model"])
    elif cfg.MODEL.WEIGHTS:
        load_weights(model, read_checkpoint(cfg.MODEL.WEIGHTS)["model"])
    model.require_weights()
    return Trainer.test(cfg, model)


def _is_not_the_users_error(record: logging.LogRecord) -> bool:
    """Detectron2's loop logs a traceback for every exception."""
    return not (record.exc_info and isinstance(record.exc_info[1], SpottingError))
