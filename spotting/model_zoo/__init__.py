"""The models that ship with the package. `models.json` has each one's config and scores."""

import json
from pathlib import Path
from typing import Any

import torch
import yaml
from detectron2.config import CfgNode
from detectron2.modeling import build_model

from spotting.config import load_config
from spotting.errors import SpottingError, WeightsError
from spotting.modeling.spotter_model import SpotterModel
from spotting.modeling.text_model import TextModel

_FOLDER = Path(__file__).parent


def list_models() -> dict[str, dict[str, Any]]:
    return json.loads((_FOLDER / "models.json").read_text(encoding="utf-8"))


def weights_file(weights: str) -> str:
    """A shipped model's name as the path of its weights. Anything else is a path already."""
    return str(_FOLDER / "weights" / f"{weights}.pth") if weights in list_models() else weights


def get_config(model: str | Path) -> CfgNode:
    """The config of a shipped model, given its name, or the one in a YAML file."""
    shipped = list_models()
    if model in shipped:
        cfg = load_config(_FOLDER / "configs" / shipped[str(model)]["config"])
        cfg.MODEL.WEIGHTS = model
    elif Path(model).suffix.lower() in (".yaml", ".yml") and Path(model).is_file():
        cfg = load_config(model)
    else:
        raise SpottingError(
            f"There is no model {str(model)!r}. Choose {' or '.join(shipped)}, or a YAML file."
        )
    cfg.MODEL.WEIGHTS = weights_file(cfg.MODEL.WEIGHTS)
    return cfg


def read_checkpoint(weights: str | Path) -> dict[str, Any]:
    """The contents of a .pth file, or of a shipped model's. The tensors are under "model"."""
    path = Path(weights_file(str(weights)))
    if not path.is_file():
        raise WeightsError(
            f"There are no weights {str(weights)!r}. Train that stage first, or choose "
            f"{', '.join(list_models())} or another .pth file."
        )
    try:
        contents = torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # a broken file raises almost anything
        raise WeightsError(f"Can't load the weights {path}: damaged, or no checkpoint.") from error
    if not isinstance(contents, dict) or not isinstance(contents.get("model"), dict):
        raise WeightsError(f'Can\'t load the weights {path}: it has no "model".')
    return contents


def load_weights(model: TextModel, tensors: dict[str, torch.Tensor]) -> None:
    """Loads the tensors, and raises WeightsError unless they are exactly this model's."""
    own = model.state_dict()
    fitting = {name: t for name, t in tensors.items() if t.shape == own.get(name, t).shape}
    model.load_state_dict(fitting, strict=False)
    model.require_weights()


def load_model(model: str | Path) -> SpotterModel:
    """A model that is ready to predict, from a name, a YAML file or a checkpoint."""
    if Path(model).suffix.lower() == ".pth":
        checkpoint = read_checkpoint(model)
        cfg = _config_of(checkpoint, Path(model))
    else:
        cfg = get_config(model)
        checkpoint = read_checkpoint(cfg.MODEL.WEIGHTS) if cfg.MODEL.WEIGHTS else {}
    network = build_model(cfg).eval()
    if not isinstance(network, SpotterModel):
        raise SpottingError(f"{model} is a {cfg.MODEL.META_ARCHITECTURE}, which finds no words.")
    if checkpoint:
        load_weights(network, checkpoint["model"])
    network.require_weights()
    return network


def _config_of(checkpoint: dict[str, Any], path: Path) -> CfgNode:
    if "config" not in checkpoint:
        if path.stem in list_models():
            return get_config(path.stem)
        raise WeightsError(f"{path} carries no config. Give a YAML whose MODEL.WEIGHTS is it.")
    cfg = load_config(_FOLDER / "configs" / "base.yaml")
    device = cfg.MODEL.DEVICE
    try:
        _take_known_keys(cfg, yaml.safe_load(checkpoint["config"]))
    except (AttributeError, yaml.YAMLError) as error:
        raise WeightsError(f"{path} has a damaged config.") from error
    cfg.MODEL.DEVICE = device
    return cfg


def _take_known_keys(node: CfgNode, saved: dict[str, Any]) -> None:
    """The machine that trained may have had another Detectron2, with keys that this one lacks."""
    for key in node.keys() & saved.keys():
        if isinstance(node[key], CfgNode):
            _take_known_keys(node[key], saved[key])
        else:
            node[key] = saved[key]
