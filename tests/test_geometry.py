import numpy as np
import pytest
import shapely
import torch

from commuspotter.mask_head import mask_targets
from spotting.geometry import ribbons, strips
from spotting.geometry.char_maps import char_map
from spotting.geometry.masks import masks_to_ribbons
from spotting.geometry.overlap import find_leaders, over_smaller, over_union, overlap_table
from spotting.geometry.scales import ScalePlan
from spotting.text.alphabet import IGNORED

QUAD = ribbons.rectangle(10, 20, 110, 50)


def arc(sweep, radius=100, height=30):
    """A ribbon that arches for a positive sweep and sags for a negative one."""
    angles = np.linspace(-0.5, 0.5, 8) * abs(sweep)
    spokes = np.column_stack([np.sin(angles), -np.sign(sweep) * np.cos(angles)])
    offset = np.sign(sweep) * height / 2
    return ribbons.from_sides(spokes * (radius + offset), spokes * (radius - offset)) + 200


@pytest.mark.parametrize(
    "order", [[0, 1, 2, 3], [0, 3, 2, 1], [3, 2, 1, 0], [1, 0, 3, 2], [0, 3, 1, 2]]
)
def test_any_winding_or_a_bow_tie_gives_the_same_ribbon(order):
    np.testing.assert_allclose(ribbons.as_ribbon(QUAD[order]), QUAD, atol=1e-3)


def test_an_upside_down_label_keeps_its_direction():
    np.testing.assert_array_equal(ribbons.as_ribbon(QUAD[[2, 3, 0, 1]]), QUAD[[2, 3, 0, 1]])


@pytest.mark.parametrize(
    "points", [[[1, 1]], [[1, 1]] * 4, [[0, 0], [5, 5], [9, 9]], QUAD * np.nan]
)
def test_an_outline_with_no_area_is_no_ribbon(points):
    assert ribbons.as_ribbon(np.array(points)) is None


def test_measure_follows_the_curve():
    length, height = ribbons.measure(arc(2))
    assert (length, height) == (pytest.approx(200, rel=0.01), pytest.approx(30, rel=0.01))


@pytest.mark.parametrize("sweep", [-2, 1])
def test_the_enclosing_quad_takes_in_the_bulge(sweep):
    outline = shapely.Polygon(arc(sweep))
    quad = shapely.Polygon(ribbons.enclosing_quads(arc(sweep)[None])[0])
    assert quad.bounds[1::2] == pytest.approx(outline.bounds[1::2], abs=1e-3)
    np.testing.assert_allclose(ribbons.enclosing_quads(QUAD[None])[0], QUAD, atol=1e-4)


def test_a_word_that_runs_upwards_has_an_angle_of_90():
    upwards = np.array([[[0, 100], [0, 0], [20, 0], [20, 100]]], np.float32)
    np.testing.assert_allclose(ribbons.rotated_boxes(upwards), [[10, 50, 100, 20, 90]], atol=1e-3)


def test_only_steep_and_tall_outlines_have_other_directions():
    tall = ribbons.rectangle(0, 0, 20, 100)
    downwards, upwards = np.roll(tall, -1, 0), np.roll(tall, 1, 0)
    rows, outlines = ribbons.directions(np.array([QUAD, tall, downwards]))
    assert rows.tolist() == [0, 1, 2, 2, 1, 1]
    np.testing.assert_allclose(outlines[3:], [upwards, upwards, downwards], atol=1e-3)


@pytest.mark.parametrize("sweep", [-3, -1.5, -0.6, 0.6, 1.5, 3])
@pytest.mark.parametrize("angle", [0, 0.5, -1])
def test_a_mask_gives_back_its_ribbon_point_for_point(sweep, angle):
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    ribbon = arc(sweep) @ turn
    box = ribbons.bounds(ribbon) + np.array([-5, -5, 5, 5])
    masks = mask_targets(torch.tensor(ribbon[None]), torch.tensor(box[None]), (16, 64)).numpy()
    assert np.linalg.norm(masks_to_ribbons(masks, box[None], 16)[0] - ribbon, axis=1).mean() < 4


@pytest.mark.filterwarnings("error")
def test_any_mask_gives_a_finite_ribbon():
    rng = np.random.default_rng(0)
    for _ in range(100):
        mask = rng.random((16, 64), np.float32) * rng.uniform(0, 1.2)
        mask[rng.integers(16), : rng.integers(65)] = rng.choice([0, 1])
        box = np.array([0, 0, *rng.choice([0, 1, 30, 900], 2)], np.float32)
        assert np.isfinite(masks_to_ribbons(mask[None], box[None], 16)).all()


@pytest.mark.parametrize("zoom", [1, 5])
def test_a_strip_straightens_a_curve(zoom):
    y, x = (np.mgrid[: 400 * zoom, : 400 * zoom] + 0.5) / zoom - 200
    rings = np.clip((np.hypot(x, y) - 70) * 4, 0, 255).astype(np.uint8)
    strip = strips.StripCutter(rings).cut(arc(1)[None] * zoom, 128)[0, :, 8:-8].astype(float)
    radii = 115 - ((np.arange(32) + 0.5) / 32 * 1.16 - 0.08) * 30
    assert np.abs(strip - (radii[:, None] - 70) * 4).max() < 3


def test_a_strip_can_come_from_a_very_wide_picture():
    picture = np.zeros((60, 40000), np.uint8)
    picture[:, 39000:] = 200
    outline = QUAD[None] + np.float32([39100, 0])
    assert (strips.StripCutter(picture).cut(outline, 96) == 200).all()


def test_a_long_address_has_room_for_its_characters():
    (width,) = strips.strip_widths(ribbons.rectangle(0, 0, 40 * 11, 24)[None])
    assert width // strips.COLUMN >= 2 * 40


def test_char_map_marks_the_nearest_cell_and_frees_the_next():
    grid = np.array([[[x, 0] for x in range(6)]], float)
    boxes = np.array([ribbons.rectangle(x - 1, -1, x + 1, 1) for x in (1.4, 4)])
    assert char_map(grid, boxes, [7, 9]).tolist() == [[0, 7, IGNORED, 0, 9, 0]]
    assert (char_map(grid, None, [7, 9]) == IGNORED).all()


def test_suppression_by_union_and_by_the_smaller_area():
    polygons = np.array([QUAD, QUAD + 2, ribbons.rectangle(20, 25, 40, 45), QUAD + 300])
    priority = np.array([2, 3, 1, 0])
    assert find_leaders(polygons, priority, over_union, 0.5).tolist() == [1, 1, 2, 3]
    assert find_leaders(polygons, priority, over_smaller, 0.5).tolist() == [1, 1, 1, 3]


def test_every_word_is_whole_in_a_tile_that_answers_for_it():
    plan = ScalePlan(long_side=1280, max_zoom=1.5, step=2.5, largest_word=230, smallest_word=64)
    rng = np.random.default_rng(0)
    for size in rng.integers(240, 6000, (30, 2)):
        tiles = list(plan.tiles(*size[::-1]))
        assert all(max(box[2] - box[0], box[3] - box[1]) <= 1344 for box, _ in tiles)
        for centre in rng.uniform(115, size - 115, (40, 2)):
            owners = [
                box
                for box, core in tiles
                if (core[:2] <= centre).all() and (centre <= core[2:]).all()
            ]
            assert owners
            assert all(
                (box[:2] <= centre - 115).all() and (centre + 115 <= box[2:]).all()
                for box in owners
            )


def test_every_word_size_is_in_range_at_some_scale():
    plan = ScalePlan(long_side=1280, max_zoom=1.5, step=2.5, largest_word=230, smallest_word=64)
    zooms = plan.zooms(3000, 4000)
    for size in range(10, 4001, 70):
        word = ribbons.rectangle(0, 0, size, 5)[None]
        assert any(plan.in_range(word * z, z == zooms[0], z == zooms[-1])[0] for z in zooms)


@pytest.mark.parametrize("points", [4, 16])
def test_suppression_measures_overlap_as_shapely_does(points):
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    for case in range(100):
        # Concave ones, either way round, and with edges that are vertical or shared.
        radii = rng.uniform(10, 40, (2, points, 1))
        pair = radii * np.column_stack([np.cos(angles), np.sin(angles)]) + 9000
        pair = np.float32([pair[0], pair[1, :: rng.choice([-1, 1])] + rng.uniform(-9, 9, 2)])
        if case % 4 == 0:
            pair = np.array([ribbons.rectangle(0, 0, *rng.integers(1, 4, 2)) for _ in range(2)])
        iou = overlap_table(pair[:1], pair[1:], over_union)[0, 0]
        for margin, leader in ((-1e-5, 0), (1e-5, 1)):
            assert find_leaders(pair, np.array([1, 0]), over_union, iou + margin)[1] == leader
