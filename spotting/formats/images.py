"""Images, as a viewer shows them."""

import os
import re
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from spotting.errors import InputError
from spotting.formats.files import VIDEO_SUFFIXES

# HEIC is listed so that an iPhone's photos get a message, and aren't passed over in silence.
SUFFIXES = ".avif .bmp .gif .heic .jfif .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split()
MAX_PIXELS = 120_000_000
_QUALITY = {".jpg": cv2.IMWRITE_JPEG_QUALITY, ".webp": cv2.IMWRITE_WEBP_QUALITY}

ImageSource = str | os.PathLike[str] | bytes | bytearray | memoryview | Image.Image | np.ndarray


def list_images(folder: Path) -> list[Path]:
    """The images directly in a folder, with numbers in their order: 2.jpg before 10.jpg."""

    def natural(path: Path) -> list[int | str]:
        parts = re.split(r"([0-9]+)", path.stem.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    visible = (folder / name for name in sorted(os.listdir(folder)) if not name.startswith("."))
    images = [path for path in visible if path.suffix.lower() in SUFFIXES and not path.is_dir()]
    if not images:
        raise InputError(f"There are no images directly in {folder}.")
    return sorted(images, key=natural)


def require_size(width: int, height: int, name: object, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise InputError(
            f"{name} is {width} by {height}, over the limit of {limit // 10**6} megapixels."
        )
    if not width * height:
        raise InputError(f"{name} has no pixels.")


def read_image(path: Path) -> np.ndarray:
    """(H, W, 3) BGR bytes, turned upright by the file's EXIF tag."""
    return load_image(path)


def load_image(source: ImageSource) -> np.ndarray:
    """(H, W, 3) BGR bytes. An array is grey, BGR or BGRA, as OpenCV and Detectron2 have it."""
    if isinstance(source, np.ndarray):
        return _from_array(source)
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"
    try:
        if isinstance(source, Image.Image):
            require_size(*source.size, name)
            return _from_pillow(ImageOps.exif_transpose(source))
        if isinstance(source, bytes | bytearray | memoryview):
            return _decode(BytesIO(source), name)
        if isinstance(source, str | os.PathLike):
            with open(source, "rb") as file:
                return _decode(file if file.seekable() else BytesIO(file.read()), name)
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        limit = MAX_PIXELS // 10**6
        raise InputError(f"{name} is over the limit of {limit} megapixels.") from error
    except UnidentifiedImageError as error:
        raise InputError(_not_an_image(name)) from error
    except Exception as error:  # Pillow's decoders meet a damaged file with almost any error
        raise InputError(f"Can't read {name}: {getattr(error, 'strerror', '') or error}") from error
    raise InputError(f"An image is a path, bytes, a PIL image or an array, not {type(source)}.")


def _not_an_image(name: str) -> str:
    if name.lower().endswith(VIDEO_SUFFIXES):
        return f"{name} is a video. Use `spotting track`."
    return f"{name} is not a JPEG, PNG, WebP, AVIF, TIFF, GIF or BMP image."


def _decode(file: BinaryIO, name: str) -> np.ndarray:
    with Image.open(file) as image:  # reads only the header
        if image.format == "EPS":  # a program, which Pillow would have Ghostscript run
            raise UnidentifiedImageError
        require_size(*image.size, name)
        if image.format in ("JPEG", "MPO") and image.mode in ("RGB", "L"):
            # OpenCV decodes straight into the array. Pillow is left to name a file's fault.
            file.seek(0)
            pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR)
            if pixels is not None:
                return pixels
        ImageOps.exif_transpose(image, in_place=True)
        return _from_pillow(image)


def _from_pillow(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # Pillow would clip these at 255
        return _from_array(np.asarray(image))
    if image.has_transparency_data:
        rgba = image if image.mode == "RGBA" else image.convert("RGBA")
        return _on_a_ground(cv2.cvtColor(np.asarray(rgba), cv2.COLOR_RGBA2BGRA))
    if image.mode in ("1", "L"):
        return _from_array(np.asarray(image))
    rgb = image if image.mode == "RGB" else image.convert("RGB")
    return cv2.cvtColor(np.asarray(rgb), cv2.COLOR_RGB2BGR)


def _from_array(pixels: np.ndarray) -> np.ndarray:
    if pixels.ndim < 2 or pixels.shape[2:] not in ((), (1,), (3,), (4,)):
        raise InputError(f"An image array is (H, W), (H, W, 3) or (H, W, 4), not {pixels.shape}.")
    if pixels.dtype.kind not in "buif":
        raise InputError(f"An image array holds numbers, not {pixels.dtype}.")
    require_size(pixels.shape[1], pixels.shape[0], "the image")
    if pixels.dtype != np.uint8:  # its range could be anything, so the brightest becomes white
        levels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0).clip(0)
        levels *= 255 / (levels.max() or 1)
        pixels = levels.round(out=levels).astype(np.uint8)
    pixels = np.ascontiguousarray(pixels)
    if pixels.shape[2:] == (4,):
        return _on_a_ground(pixels)
    return pixels if pixels.shape[2:] == (3,) else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def _on_a_ground(bgra: np.ndarray) -> np.ndarray:
    """Lays a picture on white, black or grey: whichever hides least of what is drawn."""
    colours, alpha = cv2.cvtColor(bgra, cv2.COLOR_BGRA2BGR), cv2.extractChannel(bgra, 3)
    if alpha.min() == 255:
        return colours
    ink = cv2.calcHist([cv2.cvtColor(colours, cv2.COLOR_BGR2GRAY)], [0], alpha, [256], [0, 256])
    ground = max((255, 0, 128), key=lambda g: ink.ravel() @ abs(np.arange(256) - g).clip(0, 128))
    cover = cv2.cvtColor(alpha, cv2.COLOR_GRAY2BGR)
    covered = cv2.multiply(colours, cover, scale=1 / 255)
    return cv2.addWeighted(covered, 1, cover, -ground / 255, ground)


def encode_image(image: np.ndarray, suffix: str, quality: int = 92) -> bytes:
    setting = _QUALITY.get(suffix.lower())
    encoded, content = cv2.imencode(suffix, image, [setting, quality] if setting else [])
    if not encoded:
        raise InputError(f"A {image.shape[1]} by {image.shape[0]} image can't be a {suffix} file.")
    return content.tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    path.write_bytes(encode_image(image, path.suffix))
