"""The JSON Schema subset that each model vendor accepts. Each finder yields error messages."""

import re

_COMMON_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "enum", "const"),
    *("anyOf", "$ref", "$defs", "definitions", "title", "description", "pattern", "format"),
}
# Claude docs, "Structured outputs schema rules".
_CLAUDE_KEYWORDS = _COMMON_KEYWORDS | {"allOf", "default", "minItems"}
_CLAUDE_MAX_UNIONS = 16
_CLAUDE_MAX_OPTIONAL_PROPERTIES = 24
_CLAUDE_UNSUPPORTED_REGEX = re.compile(r"\(\?<?[=!]|\\[1-9bB]")
# OpenAI's "Supported schemas", as quoted by public clients; pydantic-ai profiles/openai.py.
_OPENAI_KEYWORDS = _COMMON_KEYWORDS | {
    *("minItems", "maxItems", "minimum", "maximum"),
    *("exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_OPENAI_MAX_ENUM_VALUES = 1_000
_OPENAI_MAX_PROPERTIES = 5_000
_OPENAI_MAX_DEPTH = 10
# Unconfirmed: Google publishes no limit. ducroo/SICTIC-AI#76 fails at 8 items of 8 values.
_GEMINI_MAX_EXPANDED_ENUM_VALUES = 63


def walk_schema(node, path=()):
    """Yield (path, subschema) for `node` and each of its descendants."""
    yield path, node
    for keyword in ("properties", "$defs", "definitions"):
        for name, child in node.get(keyword, {}).items():
            yield from walk_schema(child, (*path, keyword, name))
    for keyword in ("anyOf", "allOf", "oneOf", "prefixItems"):
        for index, child in enumerate(node.get(keyword, ())):
            yield from walk_schema(child, (*path, keyword, index))
    if isinstance(node.get("items"), dict):
        yield from walk_schema(node["items"], (*path, "items"))


def _count_enum_values(schema):
    return sum(len(node.get("enum", ())) for _, node in walk_schema(schema))


def _list_optional_properties(node):
    return [name for name in node.get("properties", ()) if name not in node.get("required", ())]


def _is_open_object(node):
    return node.get("type") == "object" and node.get("additionalProperties") is not False


def find_claude_schema_errors(schema):
    union_count = 0
    optional_count = 0
    for path, node in walk_schema(schema):
        prefix = f"output_config.format.schema: At {path},"
        for keyword in sorted(node.keys() - _CLAUDE_KEYWORDS):
            yield f"{prefix} property '{keyword}' is not supported"
        if node.get("minItems", 0) > 1:
            yield f"{prefix} 'minItems' values other than 0 or 1 are not supported"
        if _is_open_object(node):
            yield f"{prefix} 'additionalProperties' must be explicitly set to false"
        if "anyOf" in node and node.keys() & {"type", "properties"}:
            yield f"{prefix} 'anyOf' cannot be combined with 'type' or 'properties'"
        if any(isinstance(value, dict | list) for value in node.get("enum", ())):
            yield f"{prefix} 'enum' values must be primitive"
        if _CLAUDE_UNSUPPORTED_REGEX.search(node.get("pattern", "")):
            yield f"{prefix} 'pattern' has a lookaround, backreference or word boundary"
        union_count += "anyOf" in node or isinstance(node.get("type"), list)
        optional_count += len(_list_optional_properties(node))
    if union_count > _CLAUDE_MAX_UNIONS:
        yield f"Schema has {union_count} union types; the limit is {_CLAUDE_MAX_UNIONS}"
    if optional_count > _CLAUDE_MAX_OPTIONAL_PROPERTIES:
        yield f"Schema has too many optional properties ({optional_count})"


def find_openai_schema_errors(schema):
    prefix = "Invalid schema for response_format:"
    if schema.get("type") != "object" or "anyOf" in schema:
        yield f"{prefix} the root must have type 'object' and no 'anyOf'."
    if _count_enum_values(schema) > _OPENAI_MAX_ENUM_VALUES:
        yield f"{prefix} expected at most {_OPENAI_MAX_ENUM_VALUES} enum values in total."
    if sum(len(n.get("properties", ())) for _, n in walk_schema(schema)) > _OPENAI_MAX_PROPERTIES:
        yield f"{prefix} expected at most {_OPENAI_MAX_PROPERTIES} properties in total."
    for path, node in walk_schema(schema):
        for error in _find_openai_node_errors(path, node):
            yield f"{prefix} In context={path}, {error}."


def _find_openai_node_errors(path, node):
    for keyword in sorted(node.keys() - _OPENAI_KEYWORDS):
        yield f"'{keyword}' is not permitted"
    if _is_open_object(node):
        yield "'additionalProperties' is required to be supplied and to be false"
    if optional_names := _list_optional_properties(node):
        yield f"'required' is missing {optional_names}"
    if node.get("type") == "array" and "items" not in node:
        yield "array schema missing items"
    if path.count("properties") > _OPENAI_MAX_DEPTH:
        yield f"nesting exceeds {_OPENAI_MAX_DEPTH} levels"
    # Undocumented; public repositories quote this response for both characters.
    literals = [*node.get("enum", ()), node.get("const", "")]
    for character, label in (('"', '"'), ("\n", r"\n")):
        if any(character in str(literal) for literal in literals):
            yield f"{label} is not allowed in string literals for structured outputs (strict=true)"


def find_gemini_schema_errors(schema):
    """The sources concern Google's native API, to which its compatible endpoint translates."""
    for path, node in walk_schema(schema):
        # Undocumented; public repositories quote this response, also for structured output.
        if "" in node.get("enum", ()):
            location = ".".join(map(str, ("response_schema", *path)))
            yield f"{location}.enum[{node['enum'].index('')}]: cannot be empty"
        item_count = max(node.get("minItems", 0), node.get("maxItems", 0))
        enum_value_count = _count_enum_values(node.get("items", {}))
        if item_count * enum_value_count > _GEMINI_MAX_EXPANDED_ENUM_VALUES:
            yield "Request contains an invalid argument."
