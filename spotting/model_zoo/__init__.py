"""The models that ship with the package. `models.json` has each one's config and scores."""

import json
from pathlib import Path
from typing import Any

from detectron2.checkpoint import DetectionCheckpointer
from detectron2.config import CfgNode
from detectron2.modeling import build_model

from spotting.config import load_config
from spotting.errors import SpottingError, WeightsError
from spotting.modeling.spotter_model import SpotterModel

_FOLDER = Path(__file__).parent


def list_models() -> dict[str, dict[str, Any]]:
    return json.loads((_FOLDER / "models.json").read_text(encoding="utf-8"))


def get_config(model: str | Path) -> CfgNode:
    """The config of a shipped model, given its name, or the one in a YAML file."""
    shipped = list_models()
    if model in shipped:
        config = _FOLDER / "configs" / shipped[str(model)]["config"]
        return load_config(config, ["MODEL.WEIGHTS", str(_FOLDER / "weights" / f"{model}.pth")])
    if Path(model).suffix not in (".yaml", ".yml") or not Path(model).is_file():
        raise SpottingError(
            f"There is no model {str(model)!r}. Choose {' or '.join(shipped)}, or a YAML file."
        )
    return load_config(model)


def load_model(model: str | Path) -> SpotterModel:
    """A model that is ready to predict, from a name, a YAML file, or a checkpoint that is still
    beside the `config.yaml` of its training run."""
    path = Path(model)
    if path.suffix == ".pth":
        cfg = load_config(path.with_name("config.yaml"))
        cfg.MODEL.WEIGHTS = str(path)
    else:
        cfg = get_config(model)
    network = build_model(cfg).eval()
    if not isinstance(network, SpotterModel):
        raise SpottingError(f"{model} is a {cfg.MODEL.META_ARCHITECTURE}, which finds no words.")
    try:
        DetectionCheckpointer(network).load(cfg.MODEL.WEIGHTS)
    except Exception as error:  # a missing file is an assertion; a broken one, almost anything
        raise WeightsError(f"Can't load the weights {cfg.MODEL.WEIGHTS}: {error}") from error
    network.require_weights()
    return network
