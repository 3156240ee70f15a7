"""Stored hashes by which finished work is found again. Their values must never change."""

import hashlib
from collections.abc import Callable

from pydantic import BaseModel

_FINGERPRINT_LENGTH = 12
_STORED_FORMS: dict[type, tuple[str, dict[str, str]]] = {}


def register_stored_name[T](name: str, /, **attributes: str) -> Callable[[type[T]], type[T]]:
    """Let `compute_fingerprint` hash a class as `name`, whatever the class is called.

    For a dataclass, `attributes` maps each stored field name, in stored order, to the attribute
    that holds its value. A Pydantic model needs none, because its field names are file keys.
    """

    def register_class(cls: type[T]) -> type[T]:
        if not attributes and not issubclass(cls, BaseModel):
            raise TypeError(f"register_stored_name needs the stored fields of {cls.__name__}")
        _STORED_FORMS[cls] = (name, attributes)
        return cls

    return register_class


def compute_fingerprint(*parts: object) -> str:
    """Return a short hash of primitive values, collections and registered classes."""
    return hashlib.sha256(_serialize_value(parts).encode()).hexdigest()[:_FINGERPRINT_LENGTH]


def _serialize_value(value: object) -> str:
    match value:
        case None | str() | int() | float():
            return repr(value)
        case list():
            return f"[{', '.join(map(_serialize_value, value))}]"
        case tuple():
            return f"({', '.join(map(_serialize_value, value))}{',' if len(value) == 1 else ''})"
        case dict():
            entries = (f"{key!r}: {_serialize_value(item)}" for key, item in value.items())
            return f"{{{', '.join(entries)}}}"
        case _:
            return _serialize_instance(value)


def _serialize_instance(instance: object) -> str:
    if type(instance) not in _STORED_FORMS:
        class_name = type(instance).__name__
        raise TypeError(f"{class_name} needs register_stored_name to be in a resume key")
    name, attributes = _STORED_FORMS[type(instance)]
    if isinstance(instance, BaseModel):
        values = {key: value for key, value in instance if not _is_excluded(instance, key, value)}
    else:
        values = {key: getattr(instance, attribute) for key, attribute in attributes.items()}
    arguments = (f"{key}={_serialize_value(value)}" for key, value in values.items())
    return f"{name}({', '.join(arguments)})"


def _is_excluded(instance: BaseModel, key: str, value: object) -> bool:
    """Return whether `exclude_if` omits the field from stored files, and so from the hash."""
    field = type(instance).model_fields.get(key)
    return bool(field and field.exclude_if and field.exclude_if(value))
