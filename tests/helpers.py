"""Tiny models and tiny datasets."""

from pathlib import Path

import cv2
import numpy as np
import torch

from spotting.config import load_config
from spotting.data.views import plain_view, render_view
from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.synthesis.fonts import builtin_font
from spotting.synthesis.lettering import set_word
from spotting.synthesis.scenes import Scene

ROOT = Path(__file__).parent.parent
SHARED_DATASETS = ROOT.parent / "shared" / "datasets"
MODELS = ["CommuSpotter", "GloTSFormer"]
SHIPPED = ["commuspotter-s", "glotsformer-s"]
SIZE = 128

TINY = {
    "MODEL.DEVICE": "cpu",
    "MODEL.TIMM.NAME": "test_resnet",
    "MODEL.TIMM.STAGES": [
        ["conv1", "bn1", "act1", "maxpool", "layer1", "layer2"],
        ["layer3"],
        ["layer4"],
    ],
    "MODEL.TIMM.PRETRAINED": False,
    "MODEL.FROZEN": [],
    "MODEL.START_FROM": [],
    "MODEL.FPN.OUT_CHANNELS": 32,
    "MODEL.STRIP_ENCODER.WIDTHS": [8, 8, 16, 16],
    "MODEL.READING.CHANNELS": 32,
    "MODEL.READING.WORDS_PER_IMAGE": 2.0,
    "MODEL.COMMUSPOTTER.INNER_CHANNELS": 16,
    "MODEL.COMMUSPOTTER.LEVEL_SIZE": 48,
    "MODEL.COMMUSPOTTER.RECOGNITION.SIZE": [8, 32],
    "MODEL.COMMUSPOTTER.RECOGNITION.MASK_CHANNELS": 16,
    "MODEL.COMMUSPOTTER.DECODER.ATTENTION": 32,
    "MODEL.COMMUSPOTTER.DECODER.HIDDEN": 48,
    "MODEL.GLOTSFORMER.HEAD.CHANNELS": 24,
    "MODEL.GLOTSFORMER.HEAD.CONVS": 1,
    "MODEL.GLOTSFORMER.ASSOCIATION.CHANNELS": 32,
    "INPUT.CROP_SIZE": SIZE,
    "INPUT.SCALES.LONG_SIDE": SIZE,
    "SYNTHESIS.SHARE": 0.0,
    "DATALOADER.NUM_WORKERS": 0,
    "SOLVER.LR_FACTORS": [],
}


def as_options(settings):
    return [part for pair in settings.items() for part in pair]


def tiny_config(model, strips=True, settings=None):
    options = {**TINY, "MODEL.STRIP_ENCODER.ENABLED": strips, **(settings or {})}
    return load_config(ROOT / "configs" / model / "small.yaml", as_options(options))


def scene_of(*words):
    """A SIZE x SIZE scene from (text, left, top, zoom) tuples, with every kind of label."""
    strokes = np.zeros((SIZE, SIZE), np.uint8)
    labels = []
    for text, left, top, zoom in words:
        word = set_word(builtin_font(), text)
        ink = cv2.resize(word.ink, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        bottom, right = top + ink.shape[0], left + ink.shape[1]
        strokes[top:bottom, left:right] = ink
        outline = rectangle(left - 2, top - 2, right + 2, bottom + 2)
        labels.append(Label(outline, text, word.char_boxes * zoom + np.array([left, top])))
    return Scene(np.dstack([230 - (strokes * 0.8).astype(np.uint8)] * 3), labels, strokes)


SCENES = [
    scene_of(("EXIT", 10, 12, 0.6), ("Cafe", 14, 66, 1.0)),
    scene_of(("42b", 60, 20, 0.7), ("SALE", 8, 80, 0.6)),
    scene_of(("Taxi", 36, 50, 0.8)),
]


def sample_of(scene, frame=0):
    sample = render_view(scene, plain_view(scene, SIZE), SIZE)
    return {**sample, "image": torch.from_numpy(sample["image"]).permute(2, 0, 1), "frame": frame}


def predict(model, image):
    with torch.no_grad():
        return model.eval()([{"image": torch.from_numpy(image).permute(2, 0, 1)}])[0]["instances"]


def accept_weights(model):
    """Lets an untrained model predict."""
    model.load_state_dict(model.state_dict())
    return model.eval()
