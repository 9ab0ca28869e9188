"""Finding what runs a model."""

from pathlib import Path
from typing import Any

from spotting.errors import SpottingError
from spotting.runtime.spec import Engine

SHIPPED = Path(__file__).parent.parent / "model_zoo" / "exports"


def load_plugin(group: str, name: str) -> Any:
    """Something from the half of the package that needs Detectron2."""
    from importlib.metadata import entry_points  # slow to import

    try:
        return entry_points(group=group)[name].load()
    except ModuleNotFoundError as error:
        raise SpottingError(
            f"This needs Detectron2 and its companions, and {error.name} is not installed. In a "
            "clone of the project, `./run spotting ...` installs them all; with conda, "
            "`conda env create -f environment.yml` does."
        ) from error


def load_engine(model: str | Path, threads: int = 0) -> Engine:
    if Path(model).suffix.lower() in (".pth", ".yaml", ".yml") and not Path(model).is_dir():
        return load_plugin("spotting.engines", "detectron2")(model)
    shipped = {folder.name: folder for folder in sorted(SHIPPED.iterdir())}
    folder = shipped.get(model, Path(model)) if isinstance(model, str) else model
    if not folder.is_dir():
        raise SpottingError(
            f"There is no model {str(model)!r}. Choose {' or '.join(shipped)}, a folder from "
            "`spotting export`, a YAML config or a .pth checkpoint."
        )
    from spotting.runtime.onnx_engine import OnnxEngine  # only the engine in use is imported

    return OnnxEngine(folder, threads)
