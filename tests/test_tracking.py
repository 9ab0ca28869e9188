import cv2
import numpy as np
import pytest
from scipy.linalg import sqrtm

from spotting.geometry.ribbons import rectangle
from spotting.results import TrackBox, Word
from spotting.tracking.tracker import Tracker, TrackerSettings, tracklet_scores
from spotting.tracking.tracks import TrackCollector
from spotting.tracking.wasserstein import wasserstein_scores

SETTINGS = TrackerSettings(window=3, alpha=1.0, min_score=0.2)


def at(*lefts):
    return np.array([rectangle(left, 0, left + 60, 20) for left in lefts]).reshape(-1, 4, 2)


def looks(*kinds):
    return np.eye(4)[list(kinds)]


def by_likeness(queries, pool):
    return 20 * queries @ pool.T - 10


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


def test_position_tells_identical_words_apart():
    tracker = Tracker(SETTINGS, by_likeness)
    assert tracker.update(at(0, 100), looks(0, 0)).tolist() == [1, 2]
    assert tracker.update(at(104, 4), looks(0, 0)).tolist() == [2, 1]


def test_appearance_carries_words_through_a_jolt():
    tracker = Tracker(SETTINGS, by_likeness)
    tracker.update(at(0, 100), looks(0, 1))
    assert tracker.update(at(500, 400, 700), looks(1, 0, 2)).tolist() == [2, 1, 3]


@pytest.mark.parametrize("gap, expected", [(2, 1), (3, 2)])
def test_a_track_lasts_as_long_as_the_window(gap, expected):
    tracker = Tracker(SETTINGS, by_likeness)
    tracker.update(at(0), looks(0))
    for _ in range(gap):
        assert tracker.update(at(), looks()).tolist() == []
    assert tracker.update(at(0), looks(0)).tolist() == [expected]


def test_without_embeddings_position_decides():
    tracker = Tracker(SETTINGS)
    tracker.update(at(0))
    assert tracker.update(at(300, 5, 9)).tolist() == [2, 1, 3]


def test_a_track_takes_the_text_with_the_most_score():
    collector = TrackCollector()
    for frame, (text, score) in enumerate([("EXIT", 0.9), ("EXTT", 0.4), ("EXTT", 0.2)]):
        collector.add(7, Word(text, score, at(0)[0]), TrackBox(frame, frame / 2, at(0)[0]))
    (track,) = collector.tracks()
    assert (track.id, track.text, track.start, track.end) == (7, "EXIT", 0, 1)
    assert track.score == pytest.approx(0.5)
