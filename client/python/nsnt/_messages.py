"""The service's messages, made from and turned into plain Python values.

They are loaded from a descriptor set rather than from generated code, so that they work with any
version of protobuf and cannot clash with stubs that the caller has generated.
"""

import os
from collections.abc import Iterable, Mapping, MutableMapping
from datetime import UTC, date, datetime
from importlib import resources
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory

from ._errors import InputError

Message = Any

_FILES = descriptor_pb2.FileDescriptorSet.FromString(
    resources.files(__package__).joinpath("api.binpb").read_bytes()
).file
CLASSES = message_factory.GetMessages(_FILES)
METHODS = {
    method.name: method for file in _FILES for service in file.service for method in service.method
}


def new(kind: str, /, **fields: Any) -> Message:
    """The nsnt.v1 message `kind`. Enums are words such as "cart"; None leaves a field unset."""
    message = CLASSES[f"nsnt.v1.{kind}"]()
    _fill(message, fields)
    return message


def label(value: Any) -> str:
    """The text by which the server knows a class or category."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def _words(enum: Any) -> dict[str, int]:
    prefix = os.path.commonprefix([value.name for value in enum.values])
    return {
        value.name.removeprefix(prefix).lower().replace("_", "-"): value.number
        for value in enum.values
        if value.number != 0
    }


def _scalar(field: Any, value: Any, name: str = "") -> Any:
    if field.enum_type:
        words = _words(field.enum_type)
        if value not in words:
            choices = ", ".join(words)
            raise InputError(f"{name or field.name} must be one of {choices}, not {value!r}")
        return words[value]
    if field.type == field.TYPE_STRING:
        return label(value)
    return value.item() if isinstance(value, np.generic) else value


def _fill(message: Message, fields: Mapping[str, Any]) -> None:
    known = message.DESCRIPTOR.fields_by_name
    for name, value in fields.items():
        if name not in known:
            raise InputError(f"there is no option {name!r}; the options are {', '.join(known)}")
        try:
            if value is not None:
                _set(message, known[name], value)
        except InputError:
            raise
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError(f"{name} cannot be {value!r}: {error}") from None


def _set(message: Message, field: Any, value: Any) -> None:
    held = getattr(message, field.name)
    if isinstance(held, MutableMapping):
        items = field.message_type.fields_by_name["value"]
        held.update({label(key): _scalar(items, item, field.name) for key, item in value.items()})
    elif hasattr(held, "extend"):
        single = isinstance(value, str | Mapping) or not isinstance(value, Iterable)
        for item in [value] if single else value:
            if field.message_type:
                _fill(held.add(), item)
            else:
                held.append(_scalar(field, item))
    elif not field.message_type:
        setattr(message, field.name, _scalar(field, value))
    elif field.message_type.name != "Value":
        held.SetInParent()
        _fill(held, value)
    elif isinstance(value, str | date):
        held.string_value = str(value)
    else:
        held.number_value = float(value)


def plain(message: Message) -> Any:
    """`message` as a dictionary of all its fields, with None for those that are unset."""
    if message.DESCRIPTOR.name == "Value":
        kind = message.WhichOneof("kind")
        return None if kind in (None, "null_value") else getattr(message, kind)
    if message.DESCRIPTOR.name == "Timestamp":
        return datetime.fromtimestamp(message.seconds + message.nanos / 1e9, UTC)
    return {field.name: _plain_field(message, field) for field in message.DESCRIPTOR.fields}


def _plain_field(message: Message, field: Any) -> Any:
    held = getattr(message, field.name)
    if isinstance(held, Mapping):
        items = field.message_type.fields_by_name["value"]
        return {key: _plain_item(items, held[key]) for key in held}
    if hasattr(held, "extend"):
        return [_plain_item(field, item) for item in held]
    if (field.message_type or field.containing_oneof) and not message.HasField(field.name):
        return None
    return _plain_item(field, held)


def _plain_item(field: Any, item: Any) -> Any:
    if field.enum_type:
        return {number: word for word, number in _words(field.enum_type).items()}.get(item)
    return plain(item) if field.message_type else item
