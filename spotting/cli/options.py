"""The options that `read` and `track` share."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path


def add_output_option(parser: ArgumentParser, suffixes: Sequence[str]) -> None:
    parser.add_argument(
        "-o",
        "--output",
        dest="outputs",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help=f"write this in place of printing; may be repeated ({' '.join(suffixes)})",
    )


def add_model_options(parser: ArgumentParser, default_model: str) -> None:
    parser.add_argument(
        "--lexicon", type=Path, metavar="FILE", help="the words to expect, one on each line"
    )
    parser.add_argument("--characters", metavar="TEXT", help="read only these, such as 0123456789")
    parser.add_argument(
        "--model",
        help="a shipped model's name, an exported folder, a YAML config or a .pth checkpoint "
        f"(default: {default_model})",
    )


def model_files(model: str | None, lexicon: Path | None) -> list[Path]:
    """The inputs that the model options name, which no output may replace."""
    return ([lexicon] if lexicon else []) + (
        [Path(model), Path(model, "model.json")] if model else []
    )
