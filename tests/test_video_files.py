"""Video, as it comes."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from spotting.errors import InputError
from spotting.formats import video_decoding
from spotting.formats.video import Frame, FrameLog, read_frames, read_timing, write_video

NOISE = np.random.default_rng(0).integers(0, 255, (50, 48, 64, 3), np.uint8)
KINDS = [
    ("a.mp4", "libx264"),
    ("a.mkv", "libx264"),
    ("a.webm", "libvpx"),
    ("a.avi", "mjpeg"),
    ("a.flv", "flv"),
    ("a.gif", "gif"),
]


def record(path, codec="libx264", images=NOISE, sound=0, prepare=lambda stream: None):
    """At 25 frames a second, with `sound` seconds of silence."""
    options = {"movflags": "faststart"} if path.suffix == ".mp4" else {}
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, 25)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt = {"gif": "rgb8", "mjpeg": "yuvj420p"}.get(codec, "yuv420p")
        prepare(stream)
        if sound:
            audio = container.add_stream("aac", 8000)
            silence = np.zeros((1, 8000 * sound), np.float32)
            samples = av.AudioFrame.from_ndarray(silence, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux(audio.encode(samples) + audio.encode())
        for image in images:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        container.mux(stream.encode())
    return path


def logged(source):
    log = FrameLog(read_frames(source))
    return [frame.index for frame in log], log.fault


@pytest.mark.parametrize("name, codec", KINDS)
def test_a_cut_video_gives_its_frames_and_says_where_it_broke(tmp_path, name, codec):
    path = record(tmp_path / name, codec)
    assert logged(path) == (list(range(50)), None)
    assert read_timing(path).frames == 50
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    indices, fault = logged(path)
    assert 5 < len(indices) < 45
    assert f"{name} breaks off after frame {indices[-1]} (" in fault


def test_a_cut_between_two_frames_is_noticed_too(tmp_path):
    path = record(tmp_path / "a.mp4")
    with av.open(str(path)) as container:
        place = [packet.pos for packet in container.demux()][30]
    path.write_bytes(path.read_bytes()[:place])
    indices, fault = logged(path)
    assert len(indices) == 30
    assert "should last 2.00 s" in fault


def test_reading_goes_on_past_damage(tmp_path):
    path = record(tmp_path / "a.mov", "mjpeg")
    with av.open(str(path)) as container:
        damaged = [bytes(packet) for packet in container.demux()][20]
    path.write_bytes(path.read_bytes().replace(damaged, bytes(len(damaged))))
    indices, fault = logged(path)
    assert len(indices) == 49
    assert "damaged after frame 19 (0.76 s)" in fault


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_outlasts_the_picture_is_no_fault(tmp_path, name):
    assert logged(record(tmp_path / name, sound=5)) == (list(range(50)), None)


@pytest.mark.parametrize("name", ["clip:1.mp4", "клип.mkv"])
@pytest.mark.parametrize("times", [[0, 0.04, 0.5, 0.52], [7, 7.04, 9, 30]])
def test_video_keeps_uneven_times_and_takes_odd_sizes(tmp_path, name, times):
    images = [np.full((31, 45, 3), 60 * index, np.uint8) for index in range(4)]
    write_video(tmp_path / name, map(Frame, range(4), times, images))
    frames = list(read_frames(tmp_path / name))
    assert [frame.time for frame in frames] == pytest.approx(times, abs=1e-3)
    assert [frame.image.mean() for frame in frames] == pytest.approx([0, 60, 120, 180], abs=4)


def test_a_gif_keeps_its_own_pauses_and_odd_size_and_its_text_stays_visible(tmp_path):
    pictures = [Image.new("RGBA", (45, 31)) for _ in range(3)]
    for index, picture in enumerate(pictures):
        picture.putpixel((index, 0), (0, 0, 0, 255))
    first, *rest = pictures
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[100, 900, 3000])
    frames = list(read_frames(tmp_path / "a.gif"))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.1, 1])
    assert frames[0].image.shape == (31, 45, 3)
    assert frames[0].image[0, :2, 0].tolist() == [0, 255]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phone_video_is_turned_upright(tmp_path, turns):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    stored = [np.rot90(upright, -turns).copy()]
    record(tmp_path / "a.mp4", images=stored, prepare=lambda s: s.set_display_rotation(90 * turns))
    (frame,) = read_frames(tmp_path / "a.mp4")
    assert np.abs(frame.image - upright.astype(int)).mean() < 6


def test_wide_pixels_are_stretched(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    assert next(read_frames(record(tmp_path / "a.mp4", prepare=widen))).image.shape == (48, 96, 3)


def test_a_title_in_an_old_encoding_does_no_harm(tmp_path):
    path = record(tmp_path / "a.avi", "mjpeg", prepare=lambda s: s.metadata.update(title="CafE!"))
    path.write_bytes(path.read_bytes().replace(b"CafE!", b"Caf\xe9!"))
    assert logged(path) == (list(range(50)), None)


def test_a_frame_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(video_decoding, "MAX_FRAME_PIXELS", 3000)
    with pytest.raises(InputError, match="64 by 48, over the limit"):
        next(read_frames(record(tmp_path / "a.mp4")))


@pytest.mark.parametrize(
    "name, text", [("a.mp4", ""), ("a.mp4", "no video"), ("a.txt", "a\n" * 999)]
)
def test_what_is_no_video_gets_a_message(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        logged(tmp_path / name)


def test_a_folders_bad_frames_are_named_and_the_others_keep_their_numbers(tmp_path):
    for number in (10, 2, 1):
        Image.new("L", (4, 4), number).save(tmp_path / f"{number}.PNG")
    (tmp_path / "3.png").write_text("no picture")
    Image.new("L", (9, 4)).save(tmp_path / "4.png")
    log = FrameLog(read_frames(tmp_path))
    assert [(frame.index, frame.image[0, 0, 0]) for frame in log] == [(0, 1), (1, 2), (4, 10)]
    assert "3.png is not a JPEG" in log.fault and "4.png is not 4 by 4" in log.fault
