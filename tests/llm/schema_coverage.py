"""Finding the reply schemas that a workload did not request."""

import importlib
import re
from functools import cache
from pathlib import Path
from typing import get_args

import swarmfish_tui
from swarmfish_tui.llm.schema import ModelReply, build_reply_schema

_build_cached_schema = cache(build_reply_schema)


@cache
def list_package_schemas():
    """Return every `ModelReply` subclass in the package."""
    root = Path(swarmfish_tui.__file__).parent
    for path in root.rglob("*.py"):
        if re.search(r"\bModelReply\b", path.read_text()):
            module_parts = path.relative_to(root.parent).with_suffix("").parts
            importlib.import_module(".".join(module_parts))
    pending = ModelReply.__subclasses__()
    reply_types = set()
    while pending:
        reply_type = pending.pop()
        pending += reply_type.__subclasses__()
        module = importlib.import_module(reply_type.__module__)
        is_declared = getattr(module, reply_type.__name__, None) is reply_type
        if is_declared and module.__name__.startswith("swarmfish_tui."):
            reply_types.add(reply_type)
    return reply_types


def list_covered_schemas(annotations):
    """Return the `ModelReply` types in `annotations`, with their bases and fields."""
    covered_types = set()
    for annotation in annotations:
        covered_types |= list_covered_schemas(get_args(annotation))
        if isinstance(annotation, type) and issubclass(annotation, ModelReply):
            covered_types.update(annotation.__mro__)
            # A type that is built at run time covers the declared type that it copies.
            schema = build_reply_schema(annotation)
            for declared_type in list_package_schemas():
                if _build_cached_schema(declared_type) == schema:
                    covered_types.update(declared_type.__mro__)
            covered_types |= list_covered_schemas(
                field.annotation for field in annotation.model_fields.values()
            )
    return covered_types


def list_uncovered_schemas(requested_types):
    """Return the names of the package's schemas that `requested_types` do not cover."""
    uncovered_types = list_package_schemas() - list_covered_schemas(requested_types)
    return {reply_type.__name__ for reply_type in uncovered_types}
