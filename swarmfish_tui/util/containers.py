"""Operations on iterables and mappings."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any


def take_within_budget[T](items: Iterable[T], budget: int, get_size: Callable[[T], int]) -> list[T]:
    """Return the longest prefix of `items` whose total size is at most `budget`."""
    selected = []
    total_size = 0
    for item in items:
        total_size += get_size(item)
        if total_size > budget:
            break
        selected.append(item)
    return selected


def interleave_round_robin[T](iterables: Iterable[Iterable[T]]) -> list[T]:
    """Return the first item of each iterable, then the second of each, and so on."""
    items = []
    iterators = deque(map(iter, iterables))
    while iterators:
        try:
            items.append(next(iterators[0]))
        except StopIteration:
            iterators.popleft()
        else:
            iterators.rotate(-1)
    return items


def merge_nested(base: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return `base` updated with `overrides`, merging dictionaries at every depth."""
    merged = dict(base)
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge_nested(merged[key], value)
        else:
            merged[key] = value
    return merged
