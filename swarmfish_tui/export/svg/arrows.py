"""Curved arrows that avoid nodes and labels where possible. Points are complex numbers."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

# In order of preference. Each is the control point's offset, relative to the arrow's length.
_CURVATURES = (0.08, -0.08, 0.17, -0.17, 0.27, -0.27, 0.38, -0.38)
_CURVE_SAMPLE_COUNT = 24
_CLEARANCE = 5
_HEAD_LENGTH = 9
_HEAD_WIDTH_RATIO = 0.45
_SEARCH_MARGIN = 40


@dataclass(frozen=True, kw_only=True)
class NodeShape:
    """A circle with a label below it."""

    center: complex
    radius: float
    label_width: float
    label_height: float

    def contains_point(self, point: complex) -> bool:
        """Return whether `point` is on the circle or the label, including their clearance."""
        offset = point - self.center
        return abs(offset) < self.radius + _CLEARANCE or (
            abs(offset.real) < self.label_width / 2
            and self.radius < offset.imag < self.radius + self.label_height + _CLEARANCE
        )

    def find_exit_point(self, target: complex) -> complex:
        """Return where a line from the center to `target` leaves both circle and label."""
        direction = _normalize_vector(target - self.center)
        max_extent = self.radius + self.label_height + _SEARCH_MARGIN
        for distance in range(int(min(abs(target - self.center), max_extent)), 0, -2):
            point = self.center + direction * distance
            if self.contains_point(point):
                return point
        return self.center + direction * self.radius


class ArrowRouter:
    """Selects for each arrow the unused curvature that crosses the fewest `obstacles`."""

    def __init__(self, obstacles: Sequence[NodeShape]) -> None:
        self._obstacles = obstacles
        self._used_curvatures: dict[tuple[NodeShape, NodeShape], set[float]] = defaultdict(set)

    def route_arrow(
        self, source: NodeShape, target: NodeShape, *, reserve_curve: bool
    ) -> tuple[str, str]:
        """Return the SVG paths of the line and its head. Later arrows avoid a reserved curve."""
        midpoint = (source.center + target.center) / 2
        search_radius = abs(target.center - source.center) / 2 + _SEARCH_MARGIN
        obstacles = [
            shape
            for shape in self._obstacles
            if abs(shape.center - midpoint) < search_radius and shape not in (source, target)
        ]

        def compute_control_point(curvature: float) -> complex:
            return midpoint - (target.center - source.center) * curvature * 1j

        def compute_cost(curvature: float) -> tuple[bool, int]:
            is_used = curvature in self._used_curvatures[source, target]
            if not obstacles:
                return is_used, 0
            points = _sample_curve(source.center, compute_control_point(curvature), target.center)
            return is_used, sum(shape.contains_point(p) for shape in obstacles for p in points)

        curvature = min(_CURVATURES, key=compute_cost)
        if reserve_curve:
            self._used_curvatures[source, target].add(curvature)
            self._used_curvatures[target, source].add(-curvature)
        control_point = compute_control_point(curvature)
        start = source.find_exit_point(control_point)
        tip = target.find_exit_point(control_point)
        head_vector = _normalize_vector(control_point - target.center) * _HEAD_LENGTH
        base = tip + head_vector
        half_width = head_vector * (_HEAD_WIDTH_RATIO * 1j)
        corners = f"{format_point(base + half_width)} {format_point(base - half_width)}"
        line_path = f"M{format_point(start)}Q{format_point(control_point)} {format_point(base)}"
        return line_path, f"M{format_point(tip)}L{corners}Z"


def format_point(point: complex) -> str:
    return f"{point.real:.1f} {point.imag:.1f}"


def _sample_curve(start: complex, control_point: complex, end: complex) -> list[complex]:
    """Return interior points of a quadratic Bézier curve."""
    fractions = (index / _CURVE_SAMPLE_COUNT for index in range(1, _CURVE_SAMPLE_COUNT))
    return [(1 - t) ** 2 * start + 2 * t * (1 - t) * control_point + t**2 * end for t in fractions]


def _normalize_vector(vector: complex) -> complex:
    return vector / (abs(vector) or 1)
