"""Prints a line for each public name, parameter and option of the `nsnt` package on the path."""

import dataclasses
import inspect
import typing
from collections.abc import Iterator
from typing import Any

import nsnt
import nsnt.sklearn
from sklearn.base import BaseEstimator


def annotation_lines(name: str, annotation: Any) -> Iterator[str]:
    """The words that a Literal allows and the keys of a TypedDict, at any depth."""
    if typing.get_origin(annotation) is typing.Literal:
        yield from (f"{name} takes {word!r}" for word in typing.get_args(annotation))
    elif typing.is_typeddict(annotation):
        for key, inner in typing.get_type_hints(annotation).items():
            yield f"{name}[{key}]"
            yield from annotation_lines(f"{name}[{key}]", inner)
    else:
        for inner in typing.get_args(annotation):
            yield from annotation_lines(name, inner)


def parameter_lines(name: str, function: Any) -> Iterator[str]:
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name == "self":
            continue
        keyword = "**" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        label = f"{name}({keyword})"
        yield label
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{label} at position {position}"
        if parameter.default is not parameter.empty:
            yield f"{label} defaults to {parameter.default!r}"
        yield from annotation_lines(label, parameter.annotation)


def is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "nsnt"


def class_lines(name: str, kind: type) -> Iterator[str]:
    yield from annotation_lines(name, kind)
    if issubclass(kind, Exception):
        yield from (f"{name} derives from {base.__name__}" for base in kind.__mro__[1:-2])
    members = {}
    for base in filter(is_ours, reversed(kind.__mro__)):
        members |= vars(base)
    if dataclasses.is_dataclass(kind) and not issubclass(kind, BaseEstimator):
        # Callers read results and do not construct them.
        del members["__init__"]
        members |= dict.fromkeys(field.name for field in dataclasses.fields(kind))
    for member, value in members.items():
        if member in ("__init__", "__enter__") or not member.startswith("_"):
            yield f"{name}.{member}"
            if inspect.isfunction(value):
                yield from parameter_lines(f"{name}.{member}", value)


def package_lines() -> Iterator[str]:
    for module in (nsnt, nsnt.sklearn):
        for public in module.__all__:
            name, value = f"python {module.__name__}.{public}", getattr(module, public)
            yield name
            if inspect.isclass(value):
                yield from class_lines(name, value)
            elif inspect.isfunction(value):
                yield from parameter_lines(name, value)


if __name__ == "__main__":
    print(*package_lines(), sep="\n")
