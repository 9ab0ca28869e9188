"""Images, as they come."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps

from spotting.errors import InputError
from spotting.formats.files import replacing
from spotting.formats.images import list_images, load_image, read_image


@pytest.fixture
def picture():
    pixels = np.zeros((32, 48), np.uint8)
    pixels[:16, :16], pixels[16:] = 255, 100
    return pixels


@pytest.fixture
def colours(picture):
    """RGB"""
    return np.dstack([picture, picture // 2, picture // 4])


def difference(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize(
    "mode, name",
    [
        ("L", "a.png"),
        ("L", "a.jpg"),
        ("LA", "a.png"),
        ("P", "a.gif"),
        ("CMYK", "a.tif"),
        ("CMYK", "a.jpg"),
        ("RGB", "صورة 1.webp"),
        ("RGB", "Вывеска.JPG"),
        ("RGBA", "東京.PNG"),
    ],
)
def test_every_colour_mode_gives_the_same_pixels(tmp_path, picture, mode, name):
    Image.fromarray(picture).convert(mode).save(tmp_path / name)
    assert difference(read_image(tmp_path / name), np.dstack([picture] * 3)) < 1


@pytest.mark.parametrize("scale", [257, 16])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, picture, scale):
    Image.fromarray(picture.astype(np.uint16) * scale).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_image(tmp_path / "a.png")[..., 0], picture)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.webp"])
def test_exif_rotation_is_applied(tmp_path, picture, orientation, name):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(picture).save(tmp_path / name, exif=exif)
    with Image.open(tmp_path / name) as opened:
        shown = np.asarray(ImageOps.exif_transpose(opened).convert("RGB"))
        assert shown.shape[0] == (32 if orientation < 5 else 48)
        assert difference(load_image(opened), shown) < 1
        assert opened.size == (48, 32)
    assert difference(read_image(tmp_path / name), shown) < 1


@pytest.mark.parametrize("inks", [(0, 0), (255, 255), (0, 255), (128, 128)])
def test_text_on_a_transparent_ground_stays_visible(tmp_path, inks):
    layers = np.zeros((3, 4, 2), np.uint8)
    layers[..., 0] = inks[0]
    layers[0], layers[1] = (inks[0], 255), (inks[1], 255)
    Image.fromarray(layers).save(tmp_path / "a.png")
    first, second, ground = read_image(tmp_path / "a.png")[:, 0, 0].tolist()
    assert (first, second) == inks
    assert min(abs(ground - ink) for ink in inks) >= 127


def test_every_kind_of_source_gives_the_same_pixels(tmp_path, colours):
    path, bgr = tmp_path / "a.png", colours[..., ::-1]
    Image.fromarray(colours).save(path)
    opaque = np.dstack([bgr, np.full(bgr.shape[:2], 255, np.uint8)])
    arrays = [bgr, bgr / 255, bgr.astype(np.int64), opaque]
    for source in [path, str(path), path.read_bytes(), Image.fromarray(colours), *arrays]:
        np.testing.assert_array_equal(load_image(source), bgr)


@pytest.mark.parametrize(
    "source, message",
    [
        (np.zeros((3, 20, 20)), "H, W"),
        (np.zeros(5), "H, W"),
        (np.zeros((0, 20, 3), np.uint8), "no pixels"),
        (np.full((2, 2), "a"), "numbers"),
        (b"", "not a JPEG"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n%%EndComments\nshowpage", "not a JPEG"),
        (None, "a path, bytes"),
        ("missing.png", "missing.png"),
    ],
)
def test_what_is_no_image_gets_a_message(source, message):
    with pytest.raises(InputError, match=message):
        load_image(source)


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "gif", "bmp", "tiff"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_is_cut_off_is_refused(kind):
    file = BytesIO()
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    Image.fromarray(noise).save(file, kind)
    for share in (0.01, 0.3, 0.9):
        with pytest.raises(InputError):
            load_image(file.getvalue()[: int(share * file.tell())])


@pytest.mark.parametrize("side", [12000, 60000])
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_an_image_past_the_limit_is_refused_from_its_header(side):
    with pytest.raises(InputError, match="limit of 120 megapixels"):
        load_image(f"P5 {side} {side} 255 ".encode())


def test_a_folder_lists_its_images_in_natural_order(tmp_path):
    for name in ("f10.png", "F2.JPG", "f1.heic", "._f1.png", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f1.heic", "F2.JPG", "f10.png"]


def test_a_file_is_replaced_whole_or_not_at_all_and_stays_private(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("old")
    path.chmod(0o600)
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    with replacing(path) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
