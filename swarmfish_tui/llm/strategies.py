"""How a reply schema is constrained for each model tier."""

from collections.abc import Callable
from typing import Any, Protocol

from swarmfish_tui.llm.profile import ModelProfile, select_strategy
from swarmfish_tui.llm.schema import JsonSchema, SchemaConstraints, remove_escaped_enums

type SchemaCallback = Callable[[SchemaConstraints], Any]


class SchemaStrategy(Protocol):
    def __call__(
        self,
        schema: JsonSchema,
        constrain_schema: SchemaCallback,
        *,
        supports_grammar: bool,
        is_english: bool,
    ) -> None:
        """Apply `constrain_schema` to `schema` in place."""


def _constrain_structure(
    schema: JsonSchema,
    constrain_schema: SchemaCallback,
    *,
    supports_grammar: bool,
    is_english: bool,
) -> None:
    """Constrain values and counts, and leave the prose free."""
    constrain_schema(SchemaConstraints(schema, use_grammar=False, is_english=is_english))
    remove_escaped_enums(schema)


def _constrain_structure_and_prose(
    schema: JsonSchema,
    constrain_schema: SchemaCallback,
    *,
    supports_grammar: bool,
    is_english: bool,
) -> None:
    """Constrain values and counts, and also the prose if the server can enforce them."""
    constrain_schema(SchemaConstraints(schema, use_grammar=supports_grammar, is_english=is_english))


def get_schema_strategy(profile: ModelProfile) -> SchemaStrategy:
    return select_strategy(
        profile, standard=_constrain_structure, constrained=_constrain_structure_and_prose
    )
