import numpy as np
import pytest

from spotting import PhotoResult, Word
from spotting.geometry.ribbons import from_sides, rectangle
from spotting.layout import reading_order

PROSE = ["the quick brown fox", "jumps over a lazy", "dog and then it", "runs far away now"]


def typeset(lines, left=0, top=0, size=20, leading=1.3):
    """Monospaced, with spaces of a third of the height."""
    words = []
    for row, line in enumerate(lines):
        x, y = left, top + row * size * leading
        for text in line.split():
            width = len(text) * size / 2
            words.append(Word(text, 1, rectangle(x, y, x + width, y + size)))
            x += width + size / 3
    return words


def photographed(words, degrees=0, noise=1.0):
    """Turned, roughly outlined, and in no order."""
    rng = np.random.default_rng(0)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    outlines = [w.polygon @ [[cos, sin], [-sin, cos]] for w in words]
    moved = [outline + rng.normal(0, noise, outline.shape) for outline in outlines]
    return [Word(words[i].text, 1, moved[i]) for i in rng.permutation(len(words))]


def lines_of(words):
    return PhotoResult(None, 1000, 1000, words).text.splitlines()


def on_arc(text, start, end, radius=200):
    """Clockwise round the origin, in degrees from the top."""
    angles = np.radians(np.linspace(start, end, 8))
    outward = np.column_stack([np.sin(angles), -np.cos(angles)])
    return Word(text, 1, from_sides(outward * (radius + 30), outward * radius))


@pytest.mark.parametrize("degrees", [0, 4, -12, 35, 90, 180, -100])
@pytest.mark.parametrize("leading", [0.95, 1.6])
def test_a_paragraph_reads_the_same_at_any_tilt(degrees, leading):
    assert lines_of(photographed(typeset(PROSE, leading=leading), degrees)) == PROSE


@pytest.mark.parametrize("degrees", [0, -8])
@pytest.mark.parametrize("second_left, second_top", [(300, 0), (198, 0), (300, 13), (300, -26)])
def test_columns_are_read_in_turn_between_heading_and_footer(degrees, second_left, second_top):
    heading, footer = "A HEADING OVER BOTH COLUMNS", "a footer that runs right under both columns"
    second = [line.upper() for line in PROSE]
    words = [
        *typeset([heading], top=-80, size=30),
        *typeset(PROSE),
        *typeset(second, second_left, second_top),
        *typeset([footer], top=130),
    ]
    assert lines_of(photographed(words, degrees, 0.5)) == [heading, *PROSE, *second, footer]


def test_a_price_stays_on_its_items_line():
    words = typeset(["Flat white", "Tea", "Total"]) + typeset(["$3.20", "$2", "$5.20"], 300)
    assert lines_of(photographed(words, 3, 0.5)) == ["Flat white $3.20", "Tea $2", "Total $5.20"]


def test_scattered_signs_are_read_from_the_top():
    words = typeset(["EXIT"], 600) + typeset(["Car", "park"], 0, 300) + typeset(["Lift"], 300, 600)
    assert lines_of(photographed(words)) == ["EXIT", "Car", "park", "Lift"]


def test_small_print_beside_a_headline_is_a_line_of_its_own():
    assert lines_of(typeset(["SALE"], size=90) + typeset(["terms"], 190, 35)) == ["SALE", "terms"]


def test_a_line_is_followed_round_an_arch():
    arch = [on_arc("THE", -100, -60), on_arc("OLD", -54, -10), on_arc("BREWERY", -4, 100)]
    words = arch + typeset(["since 1888"], -50, -60)
    assert lines_of(photographed(words)) == ["THE OLD BREWERY", "since 1888"]


def test_a_full_circle_starts_after_its_widest_space():
    ring = [on_arc("c", 124, 230), on_arc("a", -120, 0), on_arc("b", 4, 120)]
    assert lines_of(ring) == ["a b c"]


def test_a_page_of_five_thousand_words_keeps_its_order():
    columns = [
        [" ".join(f"{'abcd'[column]}word{row % 10}{n}" for n in range(10)) for row in range(125)]
        for column in range(4)
    ]
    words = [word for n, lines in enumerate(columns) for word in typeset(lines, n * 800)]
    assert lines_of(photographed(words, 2, 0.5)) == [line for lines in columns for line in lines]


@pytest.mark.parametrize("count", [0, 1, 2, 7, 300])
def test_no_word_is_lost_or_repeated_whatever_its_shape(count):
    rng = np.random.default_rng(count)
    shapes = [rng.integers(0, 40, (rng.choice([4, 16]), 2)) * rng.integers(2) for _ in range(count)]
    words = [Word(str(n), 1, shape.astype(np.float32)) for n, shape in enumerate(shapes)]
    assert sorted(int(word.text) for word in reading_order(words)) == list(range(count))
