"""Labels by photo, from a folder, a zip or one file."""

import re
import zipfile
from pathlib import Path
from typing import Any

from spotting.formats.labels import Label, read_labels


def read_photo_truth(path: Path) -> dict[str, list[Label]]:
    """Labels by image stem."""
    folder: Any = path if path.is_dir() else zipfile.Path(path)
    return {
        re.sub(r"^(poly_)?gt_|(\.jpg)?\.txt$", "", file.name, flags=re.I): read_labels(file)
        for file in folder.iterdir()
        if file.name.lower().endswith(".txt")
    }
