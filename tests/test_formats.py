import av
import numpy as np
import pytest
from PIL import Image

from spotting.errors import InputError
from spotting.formats import images
from spotting.formats.labels import read_labels
from spotting.formats.video import Frame, read_frames, write_video


def labels_from(tmp_path, content, points=None):
    path = tmp_path / "gt.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_labels(path, points)


@pytest.mark.parametrize("text", ["100,000", "1,2,3", "a, b", "###", "2015", "Café", '5"'])
def test_icdar_text_is_all_that_follows_the_eighth_comma(tmp_path, text):
    (label,) = labels_from(tmp_path, f"\ufeff1,2,30,2,30,9,1,9,{text}\r\n\r\n", 4)
    assert label.text == text
    assert label.polygon.tolist() == [[1, 2], [30, 2], [30, 9], [1, 9]]


@pytest.mark.parametrize("text", ["100,000", "1888", "No,1", "word"])
def test_a_polygon_of_any_length_leaves_its_text_whole(tmp_path, text):
    (label,) = labels_from(tmp_path, f"0,0,5,1,9,0,9,5,5,6,0,5,{text}")
    assert (len(label.polygon), label.text) == (6, text)


def test_quoted_text_is_unquoted(tmp_path):
    assert labels_from(tmp_path, r'0,0,9,0,9,5,0,5,"a \"b\""', 4)[0].text == 'a "b"'


def test_a_bad_label_file_names_its_line_or_encoding(tmp_path):
    with pytest.raises(InputError, match="line 2"):
        labels_from(tmp_path, "0,0,9,0,9,5,0,5,ok\n0,0,9,0,word", 4)
    with pytest.raises(InputError, match="UTF-8"):
        labels_from(tmp_path, "0,0,9,0,9,5,0,5,é".encode("utf-16"))


@pytest.fixture
def picture():
    pixels = np.zeros((20, 40), np.uint8)
    pixels[:10, :10], pixels[10:] = 255, 100
    return pixels


@pytest.mark.parametrize(
    "mode, name", [("L", "a.png"), ("P", "a.gif"), ("CMYK", "a.tif"), ("RGBA", "東京.PNG")]
)
def test_every_colour_mode_gives_the_same_pixels(tmp_path, picture, mode, name):
    Image.fromarray(picture).convert(mode).save(tmp_path / name)
    np.testing.assert_array_equal(images.read_image(tmp_path / name), np.dstack([picture] * 3))


def test_sixteen_bits_are_scaled_not_clipped(tmp_path, picture):
    Image.fromarray(picture.astype(np.uint16) * 257).save(tmp_path / "a.png")
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.png")[..., 0], picture)


def test_exif_rotation_is_applied(tmp_path, picture):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(picture)).save(tmp_path / "a.png", exif=exif)
    np.testing.assert_array_equal(images.read_image(tmp_path / "a.png")[..., 0], picture)


@pytest.mark.parametrize("ink", [0, 255])
def test_text_on_a_transparent_ground_stays_visible(tmp_path, picture, ink):
    layers = np.dstack([np.full_like(picture, ink), (picture == 255) * np.uint8(255)])
    Image.fromarray(layers).save(tmp_path / "a.png")
    read = images.read_image(tmp_path / "a.png")
    assert (read[0, 0, 0], read[-1, -1, 0]) == (ink, 255 - ink)


def test_an_image_past_the_limit_is_refused(tmp_path):
    Image.new("1", (12000, 11000)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="megapixels"):
        images.read_image(tmp_path / "a.png")


def test_frames_in_a_folder_come_in_natural_order(tmp_path):
    for number in (10, 2, 1):
        Image.new("L", (4, 4), number).save(tmp_path / f"{number}.PNG")
    (tmp_path / "._1.png").write_text("a resource fork")
    assert [frame.image[0, 0, 0] for frame in read_frames(tmp_path)] == [1, 2, 10]


def test_video_keeps_uneven_times_and_takes_odd_sizes(tmp_path):
    times = [0, 0.04, 0.5, 0.52]
    path = tmp_path / "clip:1.mp4"
    write_video(
        path, [Frame(i, t, np.full((31, 45, 3), 60 * i, np.uint8)) for i, t in enumerate(times)]
    )
    frames = list(read_frames(path))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)
    assert [frame.image.mean() for frame in frames] == pytest.approx([0, 60, 120, 180], abs=4)


def test_a_phone_video_is_turned_upright(tmp_path, picture):
    with av.open(str(tmp_path / "a.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25)
        stream.width, stream.height = 20, 40
        stream.set_display_rotation(-90)
        stored = av.VideoFrame.from_ndarray(np.rot90(picture).copy(), format="gray")
        container.mux(stream.encode(stored) + stream.encode())
    (frame,) = read_frames(tmp_path / "a.mp4")
    assert np.abs(frame.image[..., 1] - picture.astype(int)).mean() < 6
