"""Parsing YAML within size limits, with scalars left as strings."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple, override

import yaml

from swarmfish_tui.config.yaml_truncation import find_truncated_values
from swarmfish_tui.domain.errors import InvalidFile
from swarmfish_tui.domain.limits import MAX_YAML_BYTES, MAX_YAML_DEPTH, MAX_YAML_VALUES
from swarmfish_tui.util.text import strip_controls

_IMPLICIT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _StringScalarLoader(yaml.SafeLoader):
    """A loader that leaves typing to Pydantic, so that `name: 1.10` and `event: No` survive."""

    yaml_implicit_resolvers = {
        first: [(tag, pattern) for tag, pattern in resolvers if tag in _IMPLICIT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    @override
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                if key.value in keys:
                    raise yaml.MarkedYAMLError(
                        problem=f"{key.value} is set twice", problem_mark=key.start_mark
                    )
                keys.add(key.value)
        return super().construct_mapping(node, deep)


class _NodeSize(NamedTuple):
    value_count: int = 1
    character_count: int = 0
    height: int = 0


@dataclass(kw_only=True)
class _OpenCollection:
    """A collection whose end has not been parsed, with the running totals at its start."""

    anchor: str | None
    value_count: int
    character_count: int
    max_depth: int


def parse_document(text: str, source: str, *, has_prose: bool = False) -> Any:
    """Parse YAML. With `has_prose`, reject a value that a comma or a `#` has truncated."""
    text = strip_controls(text)
    try:
        _check_size_limits(text)
        loader = _StringScalarLoader(text)
        root = loader.get_single_node()
        if has_prose and (problems := find_truncated_values(root, text)):
            raise InvalidFile(source, problems)
        return _sanitize_value(loader.construct_document(root)) if root else None
    except yaml.MarkedYAMLError as error:
        location = f"line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidFile(source, [(location, f"invalid YAML: {error.problem}")]) from error
    except (yaml.YAMLError, ValueError) as error:
        raise InvalidFile(source, [("", f"invalid YAML: {error}")]) from error


def _check_size_limits(text: str) -> None:
    """Raise ValueError if `text` is too deep or large with aliases expanded. Nothing is built."""
    anchor_sizes: dict[str | None, _NodeSize] = {}
    # The first entry stands for the document, so the current depth is `len(stack) - 1`.
    stack = [_OpenCollection(anchor=None, value_count=0, character_count=0, max_depth=0)]
    value_count = 0
    character_count = 0
    for event in yaml.parse(text, _StringScalarLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            collection = _OpenCollection(
                anchor=event.anchor,
                value_count=value_count,
                character_count=character_count,
                max_depth=len(stack),
            )
            stack.append(collection)
            value_count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            collection = stack.pop()
            stack[-1].max_depth = max(stack[-1].max_depth, collection.max_depth)
            anchor_sizes[collection.anchor] = _NodeSize(
                value_count=value_count - collection.value_count,
                character_count=character_count - collection.character_count,
                height=collection.max_depth - (len(stack) - 1),
            )
        elif isinstance(event, yaml.ScalarEvent):
            anchor_sizes[event.anchor] = _NodeSize(character_count=len(event.value))
            value_count += 1
            character_count += len(event.value)
        elif isinstance(event, yaml.AliasEvent):
            if any(event.anchor == parent.anchor for parent in stack):
                raise ValueError(f"the alias *{event.anchor} contains itself")
            size = anchor_sizes.get(event.anchor, _NodeSize())
            value_count += size.value_count
            character_count += size.character_count
            stack[-1].max_depth = max(stack[-1].max_depth, len(stack) - 1 + size.height)
        if stack[-1].max_depth > MAX_YAML_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_YAML_DEPTH} levels")
        if value_count > MAX_YAML_VALUES or character_count > MAX_YAML_BYTES:
            raise ValueError(
                f"past the limit of {MAX_YAML_VALUES:,} values or {MAX_YAML_BYTES:,} characters, "
                "with aliases expanded"
            )


def _sanitize_value(value: Any) -> Any:
    """Strip control characters from every string, and remove null items and values."""
    if isinstance(value, dict):
        return {
            strip_controls(str(key)): _sanitize_value(item)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_sanitize_value(item) for item in value if item is not None]
    return strip_controls(value) if isinstance(value, str) else value
