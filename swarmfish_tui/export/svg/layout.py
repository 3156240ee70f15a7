"""Node positions for the entity graph. Nodes never overlap, including their labels."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

type PointArray = NDArray[np.float64]
type NodeIndexPair = tuple[int, int]

_AREA_PER_NODE = 23_000
_ASPECT_RATIO = 1.5
_FORCE_ITERATIONS = 200
_EDGE_ATTRACTION = 0.6
_ANCHOR_ATTRACTION = (1.0, 0.9)
_MIN_DISTANCE = 0.05
_STEP_SIZE = 0.2
_COLUMN_WIDTH = 150
_ROW_HEIGHT = 135
_GOLDEN_ANGLE = 2.39996
_SPIRAL_SPACING = 9
_SPIRAL_BATCH_SIZE = 64


@dataclass(frozen=True)
class NodeBox:
    """The size of a node with its label, and its stance if it is an agent."""

    width: float
    height: float
    stance: float | None


def compute_layout(
    algorithm: str, boxes: Sequence[NodeBox], links: Sequence[NodeIndexPair]
) -> list[tuple[float, float]]:
    """Return the top center of each box. The first is the hub, and earlier ones move least."""
    if len(boxes) < 2:
        return [(box.width / 2, 0.0) for box in boxes]
    compute_centers = {
        "force": _compute_force_layout,
        "hierarchical": _compute_hierarchical_layout,
        "circular": _compute_circular_layout,
    }[algorithm]
    sizes = np.array([(box.width, box.height) for box in boxes])
    centers = _remove_overlaps(compute_centers(boxes, links), sizes)
    centers -= (centers - sizes / 2).min(axis=0)
    tops = centers[:, 1] - sizes[:, 1] / 2
    return [(float(x), float(y)) for x, y in zip(centers[:, 0], tops, strict=True)]


def _compute_force_layout(boxes: Sequence[NodeBox], links: Sequence[NodeIndexPair]) -> PointArray:
    """Let links attract and nodes repel, and pull opponents left and supporters right."""
    node_count = len(boxes)
    polarities = np.array([math.tanh(2.5 * (box.stance or 0)) for box in boxes])
    anchors = np.column_stack([polarities * math.sqrt(node_count) * 0.9, np.zeros(node_count)])
    points = anchors + np.random.default_rng(0).normal(size=(node_count, 2))
    weights = _build_edge_weights(node_count, links)
    for iteration in range(_FORCE_ITERATIONS):
        offsets = points[:, None] - points[None]
        distances = np.maximum(np.hypot(offsets[..., 0], offsets[..., 1]), _MIN_DISTANCE)
        repulsion = 1 / distances**2 - _EDGE_ATTRACTION * weights * distances
        forces = np.einsum("ijk,ij->ik", offsets, repulsion)
        forces += (anchors - points) * _ANCHOR_ATTRACTION
        magnitudes = np.maximum(np.hypot(*forces.T), 1e-9)[:, None]
        max_step = 1 - iteration / _FORCE_ITERATIONS
        points += forces / magnitudes * np.minimum(magnitudes * _STEP_SIZE, max_step)
        points[0] = 0
    height = math.sqrt(node_count * _AREA_PER_NODE / _ASPECT_RATIO)
    extents = np.maximum(np.ptp(points, axis=0), 1)
    scaled_points: PointArray = points / extents * (height * _ASPECT_RATIO, height)
    return scaled_points


def _build_edge_weights(node_count: int, links: Sequence[NodeIndexPair]) -> NDArray[np.float64]:
    """Return the adjacency matrix, normalized by degree so that dense clusters do not collapse."""
    weights = np.zeros((node_count, node_count))
    for source, target in links:
        weights[source, target] = 1
        weights[target, source] = 1
    # Attach isolated nodes to the hub, or they would drift out and compress the rest.
    weights[weights.sum(axis=1) == 0, 0] = 1
    degrees = np.maximum(weights.sum(axis=1), 1)
    weights /= np.sqrt(np.outer(degrees, degrees))
    return weights


def _compute_hierarchical_layout(
    boxes: Sequence[NodeBox], links: Sequence[NodeIndexPair]
) -> PointArray:
    """Arrange rows by distance from the hub, with unreachable nodes last."""
    points = np.zeros((len(boxes), 2))
    max_row_length = math.ceil(math.sqrt(len(boxes)) * _ASPECT_RATIO)
    undirected_links = [*links, *((target, source) for source, target in links)]
    layer = {0}
    unvisited = set(range(1, len(boxes)))
    y = 0.0
    while layer:
        nodes = _sort_by_stance(boxes, sorted(layer))
        row_count = math.ceil(len(nodes) / max_row_length)
        for row_index in range(row_count):
            row = nodes[row_index::row_count]
            for column_index, node in enumerate(row):
                points[node] = (column_index - (len(row) - 1) / 2) * _COLUMN_WIDTH, y
            y += _ROW_HEIGHT
        y += _ROW_HEIGHT / 3
        neighbors = {target for source, target in undirected_links if source in layer}
        layer = (neighbors & unvisited) or unvisited
        unvisited = unvisited - layer
    return points


def _compute_circular_layout(
    boxes: Sequence[NodeBox], links: Sequence[NodeIndexPair]
) -> PointArray:
    """Arrange the nodes around the hub, in order of stance."""
    points = np.zeros((len(boxes), 2))
    nodes = _sort_by_stance(boxes, range(1, len(boxes)))
    radius = max(1.5 * _COLUMN_WIDTH, len(nodes) * _COLUMN_WIDTH * 0.9 / math.tau)
    for index, node in enumerate(nodes):
        angle = math.tau * (0.25 + (index + 0.5) / len(nodes))
        points[node] = radius * math.cos(angle), radius * math.sin(angle)
    return points


def _sort_by_stance(boxes: Sequence[NodeBox], nodes: Iterable[int]) -> list[int]:
    return sorted(nodes, key=lambda node: boxes[node].stance or 0)


def _remove_overlaps(preferred_centers: PointArray, sizes: PointArray) -> PointArray:
    """Move each box to the first free position on a spiral around its preferred center."""
    centers = preferred_centers.copy()
    for node in range(1, len(centers)):
        min_offsets = (sizes[:node] + sizes[node]) / 2
        for batch_start in itertools.count(0, _SPIRAL_BATCH_SIZE):
            indexes = np.arange(batch_start, batch_start + _SPIRAL_BATCH_SIZE)
            spiral = _SPIRAL_SPACING * np.sqrt(indexes) * np.exp(1j * indexes * _GOLDEN_ANGLE)
            candidates = preferred_centers[node] + np.column_stack([spiral.real, spiral.imag])
            is_separated = np.abs(candidates[:, None] - centers[:node]) >= min_offsets
            is_free = (is_separated[..., 0] | is_separated[..., 1]).all(axis=1)
            if is_free.any():
                centers[node] = candidates[is_free.argmax()]
                break
    return centers
