"""Image files, as a viewer shows them."""

import re
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from spotting.errors import InputError

SUFFIXES = ".avif .bmp .gif .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()
MAX_PIXELS = 120_000_000


def list_images(folder: Path) -> list[Path]:
    """The images directly in a folder, with numbers in their order: 2.jpg before 10.jpg."""

    def natural(path: Path) -> list[int | str]:
        parts = re.split(r"([0-9]+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    visible = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    images = [path for path in visible if path.suffix.lower() in SUFFIXES and path.is_file()]
    if not images:
        raise InputError(f"There are no images in {folder}.")
    return sorted(images, key=natural)


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) BGR bytes, turned upright by the file's EXIF tag."""
    too_large = InputError(f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels.")
    try:
        quiet = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
        with quiet, Image.open(path) as image:
            if image.width * image.height > MAX_PIXELS:
                raise too_large
            ImageOps.exif_transpose(image, in_place=True)
            return cv2.cvtColor(np.asarray(_as_rgb(image)), cv2.COLOR_RGB2BGR)
    except Image.DecompressionBombError as error:
        raise too_large from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not an image in a format that Pillow reads.") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(f"Can't read {path}: {getattr(error, 'strerror', '') or error}") from error


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        levels = np.nan_to_num(np.asarray(image, np.float32)).clip(0)
        image = Image.fromarray((levels * (255 / (levels.max() or 1))).round().astype(np.uint8))
    if not image.has_transparency_data:
        return image if image.mode == "RGB" else image.convert("RGB")
    # Text on a transparent ground must not vanish, so the ground is made its opposite.
    image = image.convert("RGBA")
    grey, alpha = np.asarray(image.convert("L")), np.asarray(image.getchannel("A"))
    ground = "black" if cv2.mean(grey, alpha)[0] > 160 else "white"
    return Image.alpha_composite(Image.new("RGBA", image.size, ground), image).convert("RGB")


def write_image(path: Path, image: np.ndarray) -> None:
    Image.fromarray(cv2.cvtColor(image, cv2.COLOR_BGR2RGB)).save(path, quality=92)
