"""The paper's scores and tracker, and our additions, on made-up words with no model."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.linalg import sqrtm
from scipy.optimize import linear_sum_assignment

from spotting.errors import InputError, SpottingError
from spotting.formats.video import Frame
from spotting.geometry.ribbons import rectangle
from spotting.runtime.video import link, steps_of, stretches
from spotting.text.alphabet import Alphabet
from spotting.text.decoding import Reading
from spotting.tracking.distances import POSITION_SCORES, wasserstein_scores
from spotting.tracking.matching import assign
from spotting.tracking.motion import Glimpse, compare, transform
from spotting.tracking.pool import tracklet_scores
from spotting.tracking.settings import TrackerSettings
from spotting.tracking.spots import Spots
from spotting.tracking.tracker import Tracker
from spotting.tracking.views import views

ALPHABET = Alphabet()
DEFAULT = TrackerSettings(window=3, alpha=1.0, min_score=0.2, rereads=8)
PAPER = replace(
    DEFAULT,
    **dict.fromkeys(("motion", "cuts", "text_changes", "whole_track"), False),
    **dict.fromkeys(("weak_score", "leeway", "max_gap", "memory", "min_evidence", "rereads"), 0),
)


def at(*lefts, top=0):
    return np.array([rectangle(x, top, x + 60, top + 20) for x in lefts]).reshape(-1, 4, 2)


def reading(text, confidence=0.99):
    probs = np.eye(ALPHABET.num_classes)[ALPHABET.encode(text)] * confidence ** (1 / len(text))
    return Reading(text, confidence, probs)


def spots(polygons, kinds=None, texts=None, margin=0.25, confidence=0.99):
    count = len(polygons)
    readings = [reading(text, confidence) for text in texts or ["word"] * count]
    embeddings = None if kinds is None else np.eye(4)[kinds]
    return Spots(polygons, np.full(count, 0.9), np.full(count, margin), readings, embeddings)


def by_likeness(queries, pool):
    return 20 * queries @ pool.T - 10


def run(settings, *frames):
    """Each frame's ids, and the tracks."""
    tracker = Tracker(settings, ALPHABET, by_likeness)
    ids = [tracker.update(i, i / 25, frame).tolist() for i, frame in enumerate(frames)]
    tracker.finish()
    return ids, tracker.ended


def wall(seed):
    noise = np.random.default_rng(seed).integers(0, 255, (45, 80, 3), np.uint8)
    return cv2.resize(noise, (960, 540), interpolation=cv2.INTER_CUBIC)


def shifted(image, x, y=0):
    matrix = np.array([[1.0, 0, x], [0, 1, y]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REFLECT)


def with_sign(left):
    """A wall with something to follow around `at(left, top=200)`."""
    image = wall(0)
    image[190:230, left - 10 : left + 70] = wall(1)[:40, :80]
    return image


def follow(images, look, settings=DEFAULT, every_frame=True):
    """`look` stands for the model: it gives the words of a frame, by its index."""
    frames = (Frame(i, i / 25, image) for i, image in enumerate(images))
    indices = ((step, np.array(step.frame.index)) for step, _ in steps_of(frames))
    looks = (
        (s, None if s.image is None else look(int(s.image)))
        for s in stretches(indices, every_frame)
    )
    return link(looks, Tracker(settings, ALPHABET), lambda index: look(int(index)))


def test_wasserstein_score_equals_the_matrix_root_form():
    def covariance(width, height, degrees):
        turn = cv2.getRotationMatrix2D((0, 0), -degrees, 1)[:, :2]
        return turn @ np.diag([width**2 / 4, height**2 / 4]) @ turn.T

    boxes = np.random.default_rng(0).uniform([0, 0, 5, 5, -90], [90, 90, 90, 40, 90], (6, 5))
    quads = np.array([cv2.boxPoints((box[:2], box[2:4], box[4])) for box in boxes.tolist()])
    scores = wasserstein_scores(quads[:2], quads[2:], alpha=0.7)
    for (i, j), score in np.ndenumerate(scores):
        first, second = boxes[i], boxes[2 + j]
        a, b = covariance(*first[2:]), covariance(*second[2:])
        shape_term = np.trace(a + b - 2 * sqrtm(sqrtm(a) @ b @ sqrtm(a)))
        distance = np.sqrt(np.square(first[:2] - second[:2]).sum() + shape_term)
        assert score == pytest.approx(1 - 0.7 * distance / np.trace(a @ b) ** 0.25, abs=1e-4)


def test_wasserstein_score_ignores_the_image_scale():
    small, large = (wasserstein_scores(at(0) * z, at(0, 9) * z, 1) for z in (1, 8))
    np.testing.assert_allclose(small, large, atol=1e-5)
    assert small[0, 0] == pytest.approx(1, abs=1e-5)


def test_tracklet_scores_by_hand():
    frames = [np.array([5, 2]), np.array([], int), np.array([5])]
    scores = tracklet_scores(np.log([[6.0, 3.0, 4.0]]), frames, np.array([2, 5]))
    np.testing.assert_allclose(scores, [[3 / 10, (6 / 10 + 4 / 5) / 2]])


@pytest.mark.parametrize("name, moved", [("iou", 0.5), ("l1", 1 - 0.4**0.5), ("l2", 1 - 0.4**0.5)])
def test_the_rival_distances_by_hand(name, moved):
    scores = POSITION_SCORES[name](at(0), at(0, 20), 1)
    np.testing.assert_allclose(scores, [[1, moved]], atol=1e-4)


def test_an_unknown_distance_lists_the_known_ones():
    with pytest.raises(SpottingError, match="wasserstein"):
        TrackerSettings(distance="l3")


@pytest.mark.parametrize("settings", [PAPER, DEFAULT])
def test_position_tells_identical_words_apart(settings):
    ids, _ = run(settings, spots(at(0, 100), [0, 0]), spots(at(104, 4), [0, 0]))
    assert ids == [[1, 2], [2, 1]]


@pytest.mark.parametrize("settings", [PAPER, DEFAULT])
def test_appearance_carries_words_through_a_jolt(settings):
    ids, _ = run(settings, spots(at(0, 100), [0, 1]), spots(at(500, 400, 700), [1, 0, 2]))
    assert ids[1] == [2, 1, 3]


@pytest.mark.parametrize(
    "settings, gap, expected", [(PAPER, 2, 1), (PAPER, 3, 2), (DEFAULT, 40, 1), (DEFAULT, 200, 2)]
)
def test_a_track_lasts_as_long_as_the_window_or_the_memory(settings, gap, expected):
    ids, _ = run(settings, spots(at(0), [0]), *[spots(at(), [])] * gap, spots(at(300), [0]))
    assert ids[-1] == [expected]


@pytest.mark.parametrize("left, text, last_id", [(50, "900", 1), (200, "900", 2), (50, "800", 2)])
def test_a_word_that_comes_back_half_hidden_gets_its_id_again(left, text, last_id):
    before, gone = spots(at(0), texts=["900"]), spots(at())
    half, whole = spots(at(left), texts=["on"], confidence=0.3), spots(at(left), texts=[text])
    ids, tracks = run(DEFAULT, *[before] * 4, *[gone] * 20, half, whole, whole)
    assert ids[-3:] == [[2], [last_id], [last_id]] and len(tracks) == last_id
    assert [box.frame for track in tracks for box in track.boxes] == [0, 1, 2, 3, 24, 25, 26]


def test_without_embeddings_position_decides():
    assert run(PAPER, spots(at(0)), spots(at(300, 5, 9)))[0][1] == [2, 1, 3]


def test_a_weak_word_continues_a_track_but_starts_none():
    assert run(DEFAULT, spots(at(0)), spots(at(3, 300), margin=-0.15))[0][1] == [1, 0]


@pytest.mark.parametrize("leeway, frames, tracks", [(0.1, 12, 1), (0.1, 1, 0), (0, 12, 0)])
def test_a_word_that_no_frame_would_report_can_make_a_track(leeway, frames, tracks):
    faint = [spots(at(0), margin=-0.04)] * frames
    assert len(run(replace(DEFAULT, leeway=leeway), spots(at()), *faint)[1]) == tracks


@pytest.mark.parametrize("hidden, tracks", [(False, 0), (True, 1)])
def test_a_miss_counts_against_a_track_only_while_it_is_in_sight(hidden, tracks):
    images = [with_sign(400)] * 4 + [wall(0) if hidden else with_sign(400)] * 30
    found = follow(images, lambda i: spots(at(400, top=200) if i < 4 else at(), margin=0.05))
    assert len(list(found)) == tracks


@pytest.mark.parametrize("settings, lefts", [(DEFAULT, [0, 2, 4, 6]), (PAPER, [0, 6])])
def test_a_short_gap_is_filled_in(settings, lefts):
    nothing = spots(at(), [])
    _, (track,) = run(settings, spots(at(0), [0]), nothing, nothing, spots(at(6), [0]))
    assert [box.polygon[0, 0] for box in track.boxes] == pytest.approx(lefts)


def test_a_flicker_is_dropped():
    steady = spots(at(0))
    _, tracks = run(DEFAULT, steady, spots(at(0, 300), margin=0.05), steady)
    assert [track.id for track in tracks] == [1]


@pytest.mark.parametrize(
    "before, after, tracks",
    [("OPEN", "CLOSED", 2), ("12:30", "12:31", 2), ("MARKET", "ARKET", 1), ("Cafe", "Cate", 1)],
)
def test_new_text_starts_a_track_and_a_misreading_does_not(before, after, tracks):
    frames = [spots(at(0), texts=[text]) for text in [before] * 5 + [after] * 5]
    assert len(run(DEFAULT, *frames)[1]) == tracks
    assert len(run(PAPER, *frames)[1]) == 1


@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1)])
def test_a_word_that_the_edge_cuts_off_is_no_new_text(order):
    whole = spots(at(100, top=3), texts=["900"], confidence=0.9)
    cut_off = spots(at(100, top=0), texts=["UU6"])
    assert run(DEFAULT, *((whole, cut_off)[kind] for kind in order))[0] == [[1]] * 3


def test_new_text_is_noticed_after_a_word_has_been_at_the_edge():
    cut_off = spots(at(100, top=0), texts=["OPEN"])
    before, after = (spots(at(100, top=3), texts=[t], confidence=0.9) for t in ("OPEN", "CLOSED"))
    assert run(DEFAULT, cut_off, before, after)[0] == [[1], [1], [2]]


def test_a_word_read_upside_down_is_no_new_text():
    frames = spots(at(0), texts=["900"]), spots(np.roll(at(0), 2, 1), texts=["006"])
    assert run(DEFAULT, *frames)[0] == [[1], [1]]


def test_a_track_can_read_what_no_frame_did():
    frames = [spots(at(0), texts=[text], confidence=0.5) for text in ("FXIT", "EKIT", "EXTT")]
    assert run(DEFAULT, *frames)[1][0].text == "EXIT"
    assert run(PAPER, *frames)[1][0].text == "FXIT"


def test_one_clear_frame_outweighs_doubtful_ones():
    doubtful = spots(at(0), texts=["EXTT"], confidence=0.2)
    assert run(DEFAULT, doubtful, spots(at(0), texts=["EXIT"]), doubtful)[1][0].text == "EXIT"


def test_a_well_found_word_outweighs_poorly_found_ones():
    poor = replace(spots(at(0), texts=["EXTT"]), scores=np.array([0.2]))
    assert run(DEFAULT, poor, spots(at(0), texts=["EXIT"]), poor)[1][0].text == "EXIT"


def rereading(frame, text, asked):
    def read_again(outlines):
        asked.extend(outlines)
        return [reading(text)] * len(outlines)

    return replace(frame, read_again=[read_again] * len(frame.polygons))


@pytest.mark.parametrize("settings, text", [(DEFAULT, "SALE"), (PAPER, "SAL")])
def test_other_outlines_mend_a_misreading_that_every_frame_repeats(settings, text):
    frame = rereading(spots(at(0), texts=["SAL"]), "SALE", [])
    assert run(settings, *[frame] * 10)[1][0].text == text


@pytest.mark.parametrize("words, confidence, reads", [(1, 0.99, 4), (30, 0.1, 3 * DEFAULT.rereads)])
def test_rereading_stops_when_the_text_is_sure_and_has_a_limit(words, confidence, reads):
    asked = []
    frame = spots(at(*range(0, 100 * words, 100)), confidence=confidence)
    run(DEFAULT, *[rereading(frame, "word", asked)] * 3)
    assert len(asked) == reads


def test_views_lengthen_and_slant_an_outline():
    longer, _, slanted = views(at(0)[0], 0, 3)
    np.testing.assert_allclose(longer, rectangle(0, 0, 70, 20), atol=0.01)
    np.testing.assert_allclose(slanted, [[-3, 0], [57, 0], [63, 20], [3, 20]], atol=0.01)


@pytest.mark.parametrize("shift", [(0, 0), (7, -3), (100, 40), (-130, 0)])
def test_the_camera_is_followed_through_a_jolt(shift):
    step = compare(Glimpse.of(0, 0, wall(0)), Glimpse.of(1, 1, shifted(wall(0), *shift)))
    assert not step.cut
    moved = transform(step.camera, np.array([480.0, 270.0])) - [480, 270]
    np.testing.assert_allclose(moved, shift, atol=1.5)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (700, 2), (64, 64)])
def test_plain_frames_of_any_shape_are_still(shape):
    images = [np.zeros((*shape, 3), np.uint8)] * 3
    (track,) = follow(images, lambda _: spots(rectangle(0, 0, *shape[::-1])[None]))
    assert len(track.boxes) == 3


@pytest.mark.parametrize("cuts, starts", [(True, [0, 4]), (False, [0])])
def test_tracks_end_at_a_cut(cuts, starts):
    images = [wall(0)] * 4 + [wall(1)] * 4
    tracks = follow(images, lambda _: spots(at(400, top=200)), replace(DEFAULT, cuts=cuts))
    assert [track.boxes[0].frame for track in tracks] == starts


@pytest.mark.parametrize("swing, looks, error", [(12, range(3, 9), 2), (120, range(12, 14), 7)])
def test_a_moving_word_is_followed_and_a_fast_one_gets_more_looks(swing, looks, error):
    lefts = [300 + round(swing * np.sin(i / 4)) for i in range(25)]
    images, looked = map(with_sign, lefts), []

    def look(index):
        looked.append(index)
        return spots(at(lefts[index], top=200))

    (track,) = follow(images, look, every_frame=False)
    assert len(looked) in looks
    assert [box.polygon[0, 0] for box in track.boxes] == pytest.approx(lefts, abs=error)


def test_a_track_has_boxes_just_while_its_word_is_there():
    images = [with_sign(400) if 3 <= i < 19 else wall(0) for i in range(30)]
    (track,) = follow(images, lambda i: spots(at(400, top=200) if 8 <= i < 14 else at()))
    assert [box.frame for box in track.boxes] == list(range(3, 19))


def test_what_passes_in_front_of_a_word_does_not_drag_it_off():
    images = [with_sign(400) for _ in range(40)]
    for index, image in enumerate(images):
        image[150:270, 240 + 8 * index : 340 + 8 * index] = wall(2)[:120, :100]
    (track,) = follow(images, lambda i: spots(at() if 6 < i < 30 else at(400, top=200)))
    assert max(abs(box.polygon[0, 0] - 400) for box in track.boxes) < 10
    assert not {18, 19} & {box.frame for box in track.boxes}


@pytest.mark.parametrize("start", range(1, 10))
def test_text_that_shows_for_a_third_of_a_second_is_found(start):
    def look(index):
        return spots(at(400, top=200) if start <= index < start + 8 else at())

    assert len(list(follow([wall(0)] * 20, look, every_frame=False))) == 1


def test_a_word_that_left_the_picture_does_not_give_its_id_to_a_twin_far_inside():
    def last_id(left):
        tracker, before = Tracker(DEFAULT, ALPHABET, by_likeness), None
        seen = {0: at(860, top=200), 1: at(880, top=200), 9: at(left, top=200)}
        for index in range(10):
            step = compare(before, Glimpse.of(index, index / 25, shifted(wall(0), 20 * index)))
            words = spots(seen[index], [0]) if index in seen else None
            ids, before = tracker.update(index, index / 25, words, step), step.frame
        return ids.item()

    assert (last_id(880), last_id(500)) == (1, 2)


def test_a_piece_that_is_seen_once_gives_way_to_the_whole_word():
    def look(index):
        if index == 0:
            return spots(at(300, top=200), texts=["FORM"], margin=2)
        return spots(rectangle(300, 200, 440, 220)[None], texts=["FORMULA"])

    assert [track.text for track in follow([with_sign(300)] * 8, look)] == ["FORMULA"]


def test_tracks_are_handed_out_as_they_end_and_before_an_error():
    made = []

    def images():
        for index in range(12):
            made.append(index)
            yield wall(index // 4)
        raise InputError("broken")

    tracks = follow(images(), lambda _: spots(at(400, top=200)))
    assert (next(tracks).id, made[-1]) == (1, 4)
    assert [next(tracks).id, next(tracks).id] == [2, 3]
    with pytest.raises(InputError):
        next(tracks)


def test_an_assignment_gains_as_much_as_the_hungarian_method():
    rng = np.random.default_rng(0)
    for _ in range(300):
        gains = rng.normal(-0.5, 1, rng.integers(0, 6, 2))
        rows, columns = assign(gains)
        best = gains.clip(0)[linear_sum_assignment(gains.clip(0), maximize=True)].sum()
        assert len(set(rows)) == len(set(columns)) == len(rows)
        assert gains[rows, columns].sum() == pytest.approx(best)
