import json
import subprocess
import sys
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

import cv2
import numpy as np
import pytest
from detectron2.modeling import build_model

from helpers import MODELS, SCENES, SHIPPED, accept_weights, tiny_config
from spotting import Spotter, SpottingError, model_zoo
from spotting.cli.commands.demo import film, shop_front
from spotting.cli.main import main
from spotting.errors import WeightsError
from spotting.export.onnx_export import export_model
from spotting.runtime.engines import SHIPPED as SHIPPED_EXPORTS
from spotting.runtime.engines import load_engine
from spotting.runtime.onnx_engine import OnnxEngine, read_spec
from spotting.runtime.pipeline import spot


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Each shipped model's ONNX folder, by name."""
    folders = {name: tmp_path_factory.mktemp(name) for name in SHIPPED}
    for name, folder in folders.items():
        assert main(["export", name, "-o", str(folder)]) == 0
    return folders


@pytest.mark.parametrize("name", SHIPPED)
def test_both_engines_agree_at_any_size_and_number_of_words(name, exported):
    engines = model_zoo.load_model(name), OnnxEngine(exported[name])
    assert engines[0].spec == engines[1].spec
    photo = shop_front()
    for image, fewest in ((photo, 7), (photo[250:350, 100:301], 1), (photo[:1, :1], 0)):
        expected, actual = (spot(image, engine) for engine in engines)
        assert len(expected.scores) >= fewest
        assert [r.text for r in actual.readings] == [r.text for r in expected.readings]
        np.testing.assert_allclose(actual.polygons, expected.polygons, atol=0.5)
        np.testing.assert_allclose(actual.scores, expected.scores, atol=0.01)


@pytest.mark.parametrize("queries, pool", [(1, 1), (7, 40)])
def test_the_association_graph_agrees(exported, queries, pool):
    engines = model_zoo.load_model("glotsformer-s"), OnnxEngine(exported["glotsformer-s"])
    rng = np.random.default_rng(0)
    inputs = {
        k: rng.standard_normal((n, 128), "f") for k, n in (("queries", queries), ("pool", pool))
    }
    np.testing.assert_allclose(
        *(e.run("associate", **inputs)["logits"] for e in engines), atol=1e-3
    )


@pytest.mark.parametrize("name", MODELS)
def test_a_model_without_strips_exports_once_it_has_weights(name, tmp_path):
    settings = {"MODEL.WORDS.MIN_DETECTION_SCORE": 0.0, "MODEL.WORDS.MIN_SCORE": 0.0}
    model = build_model(tiny_config(name, False, settings))
    with pytest.raises(WeightsError):
        export_model(model, tmp_path)
    export_model(accept_weights(model), tmp_path)
    assert len(spot(SCENES[0].image, OnnxEngine(tmp_path)).scores)


@pytest.mark.parametrize("name", SHIPPED)
def test_the_shipped_export_keeps_up_with_the_shipped_checkpoint(name):
    engines = model_zoo.load_model(name), load_engine(name)
    assert engines[0].spec == engines[1].spec
    expected, actual = (spot(shop_front(), engine) for engine in engines)
    assert sorted(r.text for r in actual.readings) == sorted(r.text for r in expected.readings)
    made_from = (SHIPPED_EXPORTS / name / "checkpoint.sha256").read_text().strip()
    assert made_from == sha256(Path(model_zoo.weights_file(name)).read_bytes()).hexdigest()


@pytest.mark.parametrize("name", SHIPPED)
def test_calibration_makes_a_smaller_model_that_reads_the_same(name, exported, tmp_path):
    (tmp_path / "photos").mkdir()
    cv2.imwrite(str(tmp_path / "photos" / "a.png"), shop_front())
    small = tmp_path / "small"
    assert main(["export", name, "-o", str(small), "--calibrate", str(tmp_path / "photos")]) == 0
    sizes = [(folder / "detect.onnx").stat().st_size for folder in (small, exported[name])]
    assert sizes[0] < 0.6 * sizes[1]
    photo = film(shop_front(), 3)[-1].image
    assert Spotter(small).read(photo).text == Spotter(exported[name]).read(photo).text != ""


def test_an_exported_model_runs_without_pytorch(exported, tmp_path):
    cv2.imwrite(str(tmp_path / "a.png"), shop_front())
    program = (
        "import sys; from spotting.cli.main import main; "
        "main(sys.argv[1:]); assert 'torch' not in sys.modules"
    )
    arguments = ["read", tmp_path / "a.png", "--model", exported["commuspotter-s"]]
    assert "Bakery" in subprocess.check_output(
        [sys.executable, "-c", program, *arguments], text=True
    )


def test_a_folder_from_before_the_letter_model_reads_without_it(tmp_path):
    fields = json.loads((SHIPPED_EXPORTS / "commuspotter-s" / "model.json").read_text())
    del fields["language_weight"]
    (tmp_path / "model.json").write_text(json.dumps(fields | {"format_version": 3}))
    assert read_spec(tmp_path) == replace(
        read_spec(SHIPPED_EXPORTS / "commuspotter-s"), language_weight=0
    )


def test_a_folder_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SpottingError, match="Upgrade"):
        read_spec(tmp_path)
