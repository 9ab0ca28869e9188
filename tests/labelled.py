"""Small labelled files in every form, made without PyTorch."""

import json

import numpy as np
from PIL import Image
from scipy.io import savemat

from spotting.formats.video import Frame, write_video

QUAD = [[10, 20], [90, 20], [90, 40], [10, 40]]
FLAT = "10,20,90,20,90,40,10,40"


def write(path, content):
    """As Windows would: with a byte-order mark, CRLF and a blank line."""
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=1)
    path.write_text(f"{text}\n\n", encoding="utf-8-sig", newline="\r\n")
    return path


def photo(path, orientation=None, size=(120, 60)):
    """As stored, it is white within QUAD and black elsewhere."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image, exif = Image.new("RGB", size), Image.Exif()
    image.paste("white", (10, 20, 90, 40))
    if orientation:
        exif[0x0112] = orientation
    image.save(path, exif=exif)
    return path


def cells(*rows):
    table = np.empty((len(rows), len(rows[0])), object)
    for (row, column), _ in np.ndenumerate(table):
        table[row, column] = rows[row][column]
    return table


def total_text_mat(path, points, text):
    xs, ys = np.array(points, np.int16).T
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, {"polygt": cells(["x:", xs, "y:", ys, text, "h"])}, appendmat=False)


def coco(*annotations, name="a.jpg", **image):
    entries = [{"id": n, "image_id": 7, **entry} for n, entry in enumerate(annotations, 1)]
    return {"images": [{"id": 7, "file_name": name, **image}], "annotations": entries}


def labelme(points, text, kind="polygon", name="a.jpg", **more):
    shape = {"label": text, "points": points, "shape_type": kind}
    return {"shapes": [shape], "imagePath": name, **more}


def paddle(points, text, name="a.jpg", **more):
    return f"{name}\t{json.dumps([{'transcription': text, 'points': points, **more}])}"


def moving_frames(count):
    """A white word that moves a pixel to the right in each frame."""
    for index in range(count):
        image = np.zeros((64, 160, 3), np.uint8)
        image[20:40, 10 + index : 90 + index] = 255
        yield Frame(index, index / 25, image)


def icdar_xml(path, count, text="Bakery"):
    def frame(index):
        points = "".join(f'<Point x="{x + index}" y="{y}"/>' for x, y in QUAD)
        box = f'<object Transcription="{text}" ID="5">{points}</object>'
        return f'<frame ID="{index + 1}">{box}</frame>'

    return write(path, f"<Frames>{''.join(map(frame, range(count)))}</Frames>")


def labelled_video(folder, name="Video_1_2_3", count=12):
    icdar_xml(folder / f"{name}_GT.xml", count)
    write_video(folder / f"{name}.mp4", moving_frames(count))
    return folder / f"{name}.mp4"


def is_on_its_ink(image, label):
    (left, top), (right, bottom) = label.polygon.min(0), label.polygon.max(0)
    rows, columns = np.nonzero(image[..., 1] > 128)
    ink = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    return np.allclose(ink, [left, top, right, bottom], atol=0.5)
