"""JSON Schemas for replies, built from Pydantic models and constrained for one call."""

import copy
import re
from collections.abc import Iterable
from functools import cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict

type JsonSchema = dict[str, Any]

_TERMINATORS = ".!?。！？"
_FORBIDDEN_CHARACTERS = r'\x00-\x1f\x7f-\x9f"\\{}\[\]<>_'
_FIRST_CHARACTER = rf"[^ ,;:'*#{_TERMINATORS}{_FORBIDDEN_CHARACTERS}]"
_NEXT_CHARACTER = rf"([^{_TERMINATORS}{_FORBIDDEN_CHARACTERS}]|[0-9][.][0-9])"
_SENTENCE = rf"{_FIRST_CHARACTER}{_NEXT_CHARACTER}{{9,400}}[{_TERMINATORS}]"
_ENGLISH_FULL_NAME = "[A-Z][a-z]{2,14} [A-Z][a-z]{1,14}"
# The bound is loose, because a model that reaches it starts to omit spaces.
_MAX_CHARACTERS_PER_WORD = 16
_MAX_ENUM_VALUES = 200
_SHORT_FIELDS = ("mood", "type", "source", "kind_of")
_ESCAPED_CHARACTER_PATTERN = re.compile(r'["\\\x00-\x1f]')

Phrase = Annotated[str, AfterValidator(lambda text: text.rstrip(".。,; "))]
"""Text without final punctuation, for insertion into a sentence."""


class ModelReply(BaseModel):
    """The base of reply schemas. A field with a default is still required of the model."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, allow_inf_nan=False, defer_build=True
    )


@cache
def build_reply_schema(model: type[BaseModel]) -> JsonSchema:
    """Return a schema that every provider accepts: no references, and exactly the listed keys."""
    schema = model.model_json_schema()
    return _to_strict_schema(schema, schema.get("$defs", {}))


def _to_strict_schema(node: JsonSchema, definitions: JsonSchema) -> JsonSchema:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]]
    strict = {key: node[key] for key in ("type", "enum", "const") if key in node}
    if "anyOf" in node:
        strict["anyOf"] = [_to_strict_schema(option, definitions) for option in node["anyOf"]]
    if "items" in node:
        strict["items"] = _to_strict_schema(node["items"], definitions)
    if "properties" in node:
        fields = {
            name: _to_strict_schema(field, definitions)
            for name, field in node["properties"].items()
        }
        strict.update(properties=fields, required=list(fields), additionalProperties=False)
    return strict


def remove_escaped_enums(node: JsonSchema) -> None:
    """Allow any string where an enum has a value that OpenAI's strict mode rejects."""
    if any(_ESCAPED_CHARACTER_PATTERN.search(str(value)) for value in node.get("enum", ())):
        del node["enum"]
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ())):
        remove_escaped_enums(child)
    if "items" in node:
        remove_escaped_enums(node["items"])


def add_item_numbers(node: JsonSchema) -> JsonSchema:
    """Return a copy in which list items end in a number instead of long text.

    Claude may end a list early if its items end in long text.
    """
    node = dict(node)
    if "anyOf" in node:
        node["anyOf"] = [add_item_numbers(option) for option in node["anyOf"]]
    if "properties" in node:
        node["properties"] = {
            name: add_item_numbers(field) for name, field in node["properties"].items()
        }
    if "items" in node:
        item = add_item_numbers(node["items"])
        if _ends_in_long_text(item):
            item["properties"]["item_number"] = {"type": "integer"}
            item["required"] = list(item["properties"])
        node["items"] = item
    return node


def _ends_in_long_text(item: JsonSchema) -> bool:
    if not item.get("properties"):
        return False
    name, field = next(reversed(item["properties"].items()))
    return field == {"type": "string"} and name not in _SHORT_FIELDS


class SchemaConstraints:
    """A schema node, with chainable methods that constrain it in place.

    On a list node, `limit_count` and `split_items` apply to the list, and the rest to its items.
    Limits on prose take effect only with `use_grammar`, which is set for a small model on
    llama.cpp. Such a model copies examples and ignores instructions, but continues an opening.
    """

    def __init__(self, schema: JsonSchema, *, use_grammar: bool, is_english: bool) -> None:
        self.schema = schema
        self._use_grammar = use_grammar
        self._is_english = is_english

    @property
    def _item_schema(self) -> JsonSchema:
        item_schema: JsonSchema = self.schema.get("items", self.schema)
        return item_schema

    def __getitem__(self, key: str) -> SchemaConstraints:
        """Return the field `key` of this object, or of this list's items."""
        return self._wrap_node(self._item_schema["properties"][key])

    def __contains__(self, key: str) -> bool:
        return key in self._item_schema["properties"]

    def limit_values(self, values: Iterable[str]) -> Self:
        """Allow only `values`, unless there are none or too many for an enum."""
        choices = list(dict.fromkeys(values))
        if 0 < len(choices) <= _MAX_ENUM_VALUES:
            self._item_schema.clear()
            self._item_schema.update(type="string", enum=choices)
        return self

    def limit_count(self, min_count: int, max_count: int) -> Self:
        self.schema.update(minItems=min_count, maxItems=max_count)
        return self

    def drop_fields(self, *keys: str) -> Self:
        for key in keys:
            self._item_schema["properties"].pop(key, None)
        self._item_schema["required"] = list(self._item_schema["properties"])
        return self

    def split_items(self, item_count: int) -> list[SchemaConstraints]:
        """Require exactly `item_count` items, and return a separate node for each."""
        item_schemas = [copy.deepcopy(self._item_schema) for _ in range(item_count)]
        if item_schemas:
            del self.schema["items"]
            self.schema["prefixItems"] = item_schemas
        self.limit_count(item_count, item_count)
        return [self._wrap_node(item_schema) for item_schema in item_schemas]

    def limit_sentences(self, max_count: int, openings: Iterable[str] = ()) -> Self:
        """Allow up to `max_count` sentences, which in English start with one of `openings`.

        A limit on length would cut the last sentence short.
        """
        prefix = self._build_opening_pattern(openings)
        return self._set_pattern(f"{prefix}{_SENTENCE}( ?{_SENTENCE}){{0,{max_count - 1}}}")

    def limit_to_phrase(self, typical_word_count: int, openings: Iterable[str] = ()) -> Self:
        """Allow one clause, which in English starts with one of `openings`."""
        prefix = self._build_opening_pattern(openings)
        max_length = _MAX_CHARACTERS_PER_WORD * typical_word_count
        return self._set_pattern(
            f"{prefix}{_FIRST_CHARACTER}{_NEXT_CHARACTER}{{1,{max_length}}}[.]?"
        )

    def limit_to_full_name(self) -> Self:
        if self._is_english:
            return self._set_pattern(_ENGLISH_FULL_NAME)
        return self.limit_to_phrase(2)

    def _wrap_node(self, schema: JsonSchema) -> SchemaConstraints:
        return SchemaConstraints(schema, use_grammar=self._use_grammar, is_english=self._is_english)

    def _build_opening_pattern(self, openings: Iterable[str]) -> str:
        # Only a prefix can be forced: a model does not steer towards words required later.
        alternatives = "|".join(map(_escape_pattern, openings)) if self._is_english else ""
        return f"({alternatives}) " if alternatives else ""

    def _set_pattern(self, pattern: str) -> Self:
        if self._use_grammar and "enum" not in self._item_schema:
            self._item_schema["pattern"] = f"^{pattern}$"
        return self


def _escape_pattern(text: str) -> str:
    """Escape only metacharacters. `re.escape` also escapes spaces, which ECMA-262 forbids."""
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
