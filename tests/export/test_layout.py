from itertools import combinations, pairwise

import pytest

from swarmfish_tui.export.svg.arrows import ArrowRouter, NodeShape
from swarmfish_tui.export.svg.chart import separate_label_positions
from swarmfish_tui.export.svg.layout import NodeBox, compute_layout


def create_shape(center):
    return NodeShape(center=center, radius=10, label_width=60, label_height=16)


@pytest.mark.parametrize("node_count", [0, 1, 2, 30])
@pytest.mark.parametrize("algorithm", ["force", "hierarchical", "circular"])
def test_boxes_do_not_overlap(algorithm, node_count):
    boxes = [NodeBox(width=220, height=160, stance=None)] * node_count
    links = [(0, index) for index in range(1, node_count, 2)]
    positions = compute_layout(algorithm, boxes, links)
    assert len(positions) == node_count
    for (x1, y1), (x2, y2) in combinations(positions, 2):
        assert max(abs(x1 - x2) / 220, abs(y1 - y2) / 160) >= 0.999


@pytest.mark.parametrize("algorithm", ["force", "hierarchical", "circular"])
def test_opponent_is_left_of_supporter(algorithm):
    boxes = [NodeBox(width=50, height=50, stance=stance) for stance in (None, 1, -1)]
    _, (supporter_x, _), (opponent_x, _) = compute_layout(algorithm, boxes, [(0, 1), (0, 2)])
    assert opponent_x < supporter_x


def test_hierarchy_orders_rows_by_distance_with_isolated_nodes_last():
    boxes = [NodeBox(width=50, height=50, stance=None)] * 4
    positions = compute_layout("hierarchical", boxes, [(3, 0), (3, 2)])
    assert sorted(range(4), key=lambda node: positions[node][1]) == [0, 3, 2, 1]


@pytest.mark.parametrize("preferred", [[30, 100], [50, 50, 50], [330] * 21])
def test_labels_are_separated_inside_the_plot(preferred):
    positions = separate_label_positions(preferred)
    assert min(lower - upper for upper, lower in pairwise(positions)) >= 14
    assert positions[-1] <= 344


@pytest.mark.parametrize(("reserve_curve", "expected_count"), [(True, 2), (False, 1)])
def test_parallel_arrows_avoid_only_a_reserved_curve(reserve_curve, expected_count):
    router = ArrowRouter([])
    shapes = (create_shape(0j), create_shape(300 + 0j))
    paths = {router.route_arrow(*shapes, reserve_curve=reserve_curve) for _ in range(2)}
    assert len(paths) == expected_count


def test_arrow_curves_around_an_obstacle():
    shapes = (create_shape(0j), create_shape(300 + 0j))
    direct_paths = ArrowRouter([]).route_arrow(*shapes, reserve_curve=False)
    router = ArrowRouter([create_shape(150 - 12j)])
    assert router.route_arrow(*shapes, reserve_curve=False) != direct_paths


def test_downward_arrow_starts_below_the_label():
    assert create_shape(0j).find_exit_point(200j).imag > 10 + 16
