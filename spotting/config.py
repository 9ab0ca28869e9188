"""Detectron2's config with this package's keys, and those of each installed project."""

from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import entry_points
from pathlib import Path

import torch
from detectron2.config import CfgNode, get_cfg
from detectron2.utils.file_io import PathManager
from yaml import YAMLError

import spotting.modeling  # noqa: F401  (fills Detectron2's registries)
from spotting.data.config import add_data_config, register_from_config
from spotting.errors import SpottingError
from spotting.evaluation.config import add_evaluation_config
from spotting.text.alphabet import LATIN
from spotting.tracking.settings import TrackerSettings


def add_spotting_config(cfg: CfgNode) -> None:
    cfg.MODEL.ALPHABET = LATIN
    # Modules that training leaves alone, batch-norm statistics included.
    cfg.MODEL.FROZEN = []
    # [checkpoint, prefix] pairs: a new run starts with those tensors from those files.
    cfg.MODEL.START_FROM = []
    # Whether prediction on a GPU is recorded and replayed: see `modeling.replay`.
    cfg.MODEL.CUDA_GRAPHS = False

    cfg.MODEL.TIMM = CfgNode()
    cfg.MODEL.TIMM.NAME = "resnet50.a1_in1k"
    # For each output of the backbone, the timm modules that lead to it from the one before.
    cfg.MODEL.TIMM.STAGES = [
        ["conv1", "bn1", "act1", "maxpool", "layer1"],
        ["layer2"],
        ["layer3"],
        ["layer4"],
    ]
    # Whether a new run downloads ImageNet weights.
    cfg.MODEL.TIMM.PRETRAINED = True

    cfg.MODEL.STRIP_ENCODER = CfgNode()
    cfg.MODEL.STRIP_ENCODER.ENABLED = False
    cfg.MODEL.STRIP_ENCODER.WIDTHS = [32, 64, 128, 192]

    # Draws each detected outline again, from the word's own pixels. It needs the strip encoder.
    cfg.MODEL.REFINER = CfgNode()
    cfg.MODEL.REFINER.ENABLED = False
    # Rough outlines that it mends in a training step, as a mean over its images. 0 trains none.
    cfg.MODEL.REFINER.OUTLINES_PER_IMAGE = 0.0
    # Whether a step skips the rest of the model.
    cfg.MODEL.REFINER.TRAINS_ALONE = False

    cfg.MODEL.READING = CfgNode()
    cfg.MODEL.READING.READERS = []
    cfg.MODEL.READING.CHANNELS = 256
    # The most words read in a training step, as a mean over its images. 0 trains no reading.
    cfg.MODEL.READING.WORDS_PER_IMAGE = 16.0

    # Which words a model reports: see `runtime.spec.ModelSpec`.
    cfg.MODEL.WORDS = CfgNode()
    cfg.MODEL.WORDS.MIN_DETECTION_SCORE = 0.3
    cfg.MODEL.WORDS.READING_WEIGHT = 0.2
    cfg.MODEL.WORDS.SUSPICION = 0.0
    # Where the reader wavers, how far it counts that a spelling is like English or a name.
    cfg.MODEL.WORDS.LANGUAGE_WEIGHT = 0.0
    cfg.MODEL.WORDS.MIN_SCORE = 0.5
    cfg.MODEL.WORDS.CALIBRATION = []

    # `tracking/settings.py` explains these.
    cfg.MODEL.TRACKER = CfgNode({k.upper(): v for k, v in asdict(TrackerSettings()).items()})

    # See `geometry.scales.ScalePlan`.
    cfg.INPUT.SCALES = CfgNode()
    cfg.INPUT.SCALES.LONG_SIDE = 1280
    cfg.INPUT.SCALES.MAX_ZOOM = 1.5
    cfg.INPUT.SCALES.MAX_PIXELS = 0
    cfg.INPUT.SCALES.STEP = 2.5
    cfg.INPUT.SCALES.LARGEST_WORD = 0
    cfg.INPUT.SCALES.SMALLEST_WORD = 0

    # Training sees squares of this size. With AUGMENT off, each is a whole picture scaled to fit.
    cfg.INPUT.CROP_SIZE = 800
    cfg.INPUT.AUGMENT = True
    # The backbone sees them side by side, up to this many each way: see `layers.mosaic`.
    cfg.INPUT.MOSAIC = 1
    # A batch is made of clips this long, drawn from within CLIP_SPAN frames of a video.
    cfg.INPUT.CLIP_LENGTH = 1
    cfg.INPUT.CLIP_SPAN = 32
    # Strips of one width that go through the encoder together; fewer when they are wide.
    cfg.INPUT.STRIP_GROUP = 48

    cfg.SYNTHESIS = CfgNode()
    # The share of training samples that are drawn rather than photographed.
    cfg.SYNTHESIS.SHARE = 0.0
    # Folders under DETECTRON2_DATASETS. With FONTS empty, Pillow's own font is used.
    cfg.SYNTHESIS.FONTS = "synthesis/fonts"
    cfg.SYNTHESIS.WORDS = "synthesis/words"
    # Photos with no text to draw on. Empty for the unlabelled parts of the training photos.
    cfg.SYNTHESIS.BACKGROUNDS = ""

    cfg.SOLVER.OPTIMIZER = "SGD"
    # For AdamW and Muon: [prefix, factor] pairs that scale parameters' learning rates.
    cfg.SOLVER.LR_FACTORS = []
    cfg.SOLVER.MAX_GRADIENT_NORM = 10.0
    # For LR_SCHEDULER_NAME "HoldThenDecay": the share of the run over which the rate falls to 0.
    cfg.SOLVER.DECAY_SHARE = 0.6

    # Steps between training samples in TensorBoard; 0 for none.
    cfg.VIS_PERIOD = 500

    add_data_config(cfg)
    add_evaluation_config(cfg)


def load_config(path: str | Path, overrides: Sequence[object] = ()) -> CfgNode:
    PathManager.set_logging(False)  # iopath 0.1.9's telemetry fails with a traceback on first use
    cfg = get_cfg()
    add_spotting_config(cfg)
    for project in entry_points(group="spotting.projects"):
        project.load()(cfg)
    cfg.MODEL.DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        cfg.merge_from_file(str(path))
        cfg.merge_from_list(list(overrides))
    except (AssertionError, AttributeError, KeyError, ValueError, YAMLError) as error:
        raise SpottingError(f"Can't use the config {path}: {error}") from error
    register_from_config(cfg)
    return cfg
