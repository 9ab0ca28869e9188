"""What travels in a checkpoint, and what a new run takes from one."""

import shutil
import string

import pytest
import torch
import yaml
from detectron2.modeling import build_model

from helpers import SCENES, SHIPPED, predict, tiny_config
from spotting import model_zoo
from spotting.engine.checkpoints import Checkpointer, start_new_run
from spotting.errors import WeightsError


@pytest.mark.parametrize("name", SHIPPED)
def test_a_new_alphabet_keeps_the_characters_that_it_shares(name, tmp_path):
    cfg = model_zoo.get_config(name)
    cfg.MODEL.WEIGHTS, cfg.MODEL.DEVICE, cfg.OUTPUT_DIR = name, "cpu", str(tmp_path)
    cfg.MODEL.ALPHABET = "ЖЯ" + string.ascii_letters[::-1]
    model = build_model(cfg)
    fresh = {key: tensor.clone() for key, tensor in model.class_tensors().items()}
    start_new_run(model, cfg)
    assert all(torch.equal(t[1:3], fresh[key][1:3]) for key, t in model.class_tensors().items())

    Checkpointer(model, cfg).save_weights("mine")
    loaded = model_zoo.load_model(tmp_path / "mine.pth")
    assert loaded.alphabet.characters == cfg.MODEL.ALPHABET
    assert sorted(predict(loaded, SCENES[0].image).pred_texts) == ["Cafe", "EXIT"]


def test_a_checkpoint_from_another_machine_loads(tmp_path):
    cfg = tiny_config("GloTSFormer")
    cfg.MODEL.ALPHABET = "1234567890"  # a config's own merging would take this for a number
    config = yaml.safe_load(cfg.dump())
    config["MODEL"] |= {"DEVICE": "cuda:7", "KEY_OF_A_LATER_DETECTRON2": True}
    contents = {"model": build_model(cfg).state_dict(), "config": yaml.safe_dump(config)}
    torch.save(contents, tmp_path / "theirs.PTH")
    assert model_zoo.load_model(tmp_path / "theirs.PTH").alphabet.characters == "1234567890"


def test_a_shipped_file_loads_by_its_path(tmp_path):
    copy = shutil.copy(model_zoo.weights_file("glotsformer-s"), tmp_path)
    assert "EXIT" in predict(model_zoo.load_model(copy), SCENES[0].image).pred_texts.tolist()


@pytest.mark.parametrize(
    "contents, message",
    [
        (None, "no weights"),
        (b"PK\3\4 cut short", "damaged"),
        (torch.zeros(1), 'no "model"'),
        ({"model": {}}, "carries no config"),
        ({"model": {}, "config": "[not: a config"}, "damaged config"),
        ({"model": {}, "config": "MODEL: 1"}, "damaged config"),
        ({"model": {}, "config": "MODEL: !!python/name:os.getcwd"}, "damaged config"),
        ({"model": {}, "config": string.Template("")}, "no checkpoint"),
    ],
)
def test_an_unusable_checkpoint_says_why(contents, message, tmp_path):
    path = tmp_path / "model.pth"
    if isinstance(contents, bytes):
        path.write_bytes(contents)
    elif contents is not None:
        torch.save(contents, path)
    with pytest.raises(WeightsError, match=message):
        model_zoo.load_model(path)
