import pytest

from spotting.formats.labels import Label
from spotting.geometry.ribbons import rectangle
from spotting.metrics.stills import Counts
from spotting.metrics.video import Spelling, count_detections, score_video, summarise_videos
from spotting.results import Track, TrackBox


def label(text="Exit", track=1, left=0, right=100):
    return Label(rectangle(left, 0, right, 10), text, track_id=track)


def track(number, frames, text="Exit", left=0, right=100):
    return Track(number, text, 1, [TrackBox(f, 0, rectangle(left, 0, right, 10)) for f in frames])


def still(frames, *labels):
    return {frame: list(labels or [label()]) for frame in range(frames)}


def test_a_switch_a_miss_and_a_false_track():
    tracks = [track(7, range(6), right=80), track(8, [6, 7, 8], right=80), track(9, [0], left=90)]
    scores = score_video(still(10), tracks)
    assert (scores["switches"], scores["misses"], scores["false_positives"]) == (1, 1, 1)
    rates = [scores[name] for name in ("MOTA", "MOTP", "IDF1", "MOTAN", "MM_percent")]
    assert rates == pytest.approx([70, 80, 60, 15, 100])


def test_a_word_keeps_its_track_across_a_gap_though_another_fits_better():
    scores = score_video(still(5), [track(1, [0, 4], right=60), track(2, [4])])
    assert (scores["switches"], scores["MOTP"]) == (0, pytest.approx(60))


def test_large_ids_stay_distinct():
    assert score_video(still(2), [track(2**60, [0]), track(2**60 + 1, [1])])["switches"] == 1


def test_dont_care_belongs_to_the_box_and_is_any_text_with_a_hash():
    truth = {0: [label()], 1: [label("No#1")], 2: [label("###")]}
    scores = score_video(truth, [track(1, range(3))])
    assert (scores["boxes"], scores["predictions"], scores["MOTA"]) == (1, 1, 100)


def test_outlines_are_hulls_within_the_picture():
    bow_tie = Label(rectangle(-500, 0, 100, 10)[[0, 2, 1, 3]], "Exit", track_id=1)
    assert score_video({0: [bow_tie]}, [track(1, [0])])["MOTP"] == 100


def test_the_last_box_of_a_repeated_id_stands():
    scores = score_video({0: [label(left=200, right=300), label()]}, [track(1, [0])])
    assert (scores["boxes"], scores["MOTA"]) == (1, 100)


@pytest.mark.parametrize(
    "truth, reading, spelling, mota",
    [
        ("Joe's", "joes", Spelling(), 100),
        ("Joe's", "Joe's", Spelling(), -100),
        ("Joe's", "Joe's", Spelling(letters_and_digits=True), 100),
        ("Café", "caf", Spelling(), 100),
        ("Выход", "выход", Spelling(letters_and_digits=True), 100),
        ("Exit", "Exlt", Spelling(tolerance=1), 100),
        ("Exit", "Ex", Spelling(tolerance=1), -100),
    ],
)
def test_spotting_needs_the_word(truth, reading, spelling, mota):
    assert score_video(still(2), [track(5, [0, 1], reading)], spelling, {1: truth})["MOTA"] == mota


def test_spotting_cares_only_for_listed_tracks_or_else_takes_the_commonest_word():
    truth = {0: [label("Exi")], 1: [label()], 2: [label()]}
    assert score_video(truth, [track(1, range(3))], Spelling())["MOTA"] == 100
    assert score_video(truth, [track(1, range(3))], Spelling(), {})["predictions"] == 0


def test_the_cases_that_crash_the_published_script():
    nothing_found = score_video(still(3), [])
    assert (nothing_found["MOTA"], nothing_found["MOTP"], nothing_found["ML"]) == (0, 0, 1)
    assert score_video(still(1), [track(1, [0, 9])])["false_positives"] == 1
    assert score_video(still(1, label("###")), [track(1, [0], right=0)])["MOTA"] == 0
    assert score_video({}, [])["IDF1"] == 0


def test_the_headline_is_a_mean_over_videos():
    scores = summarise_videos([score_video(still(1), [track(1, [0])]), score_video(still(9), [])])
    assert (scores["MOTA"], scores["MOTP"], scores["MM"], scores["ML_percent"]) == (50, 50, 1, 50)
    assert (scores["pooled_MOTA"], scores["pooled_MOTP"]) == pytest.approx((10, 100))


def test_detection_ignores_identity():
    tracks = [track(1, [0]), track(2, [1]), track(3, [1], left=200, right=300)]
    assert count_detections(still(4), tracks) == Counts(4, 3, 2, 2)
