"""What can go wrong, by what the caller can do about it."""

from dataclasses import dataclass
from typing import Any

import grpc


@dataclass(frozen=True)
class Option:
    """An option that a message names. If it suggests a value, that is `keyword=value`."""

    field: str  # Its path in the gRPC request, such as "read.decimal".
    keyword: str  # Such as "read".
    value: Any  # Such as {"decimal": ","}, or None.


class NsntError(Exception):
    """A call failed. The message says why, and `options` has the options that it names."""

    options: tuple[Option, ...] = ()


class InputError(NsntError, ValueError):
    """The data or an option is wrong."""


class NotFoundError(NsntError, LookupError):
    """There is no such model, version, alias or rule."""


class AccessError(NsntError):
    """The token is absent or wrong, or its role does not allow the call."""


class LimitError(NsntError):
    """The call passed one of the server's limits, or the server is busy."""


class RefusedError(NsntError):
    """The server's state does not allow the call, as when an alias holds a version."""


class UnavailableError(NsntError, ConnectionError):
    """The server cannot be reached, is not ready, or did not answer in time."""


class NsntWarning(UserWarning):
    """The server answered, but something may be wrong."""


_BY_CODE: dict[grpc.StatusCode, type[NsntError]] = {
    grpc.StatusCode.INVALID_ARGUMENT: InputError,
    grpc.StatusCode.OUT_OF_RANGE: InputError,
    grpc.StatusCode.NOT_FOUND: NotFoundError,
    grpc.StatusCode.UNAUTHENTICATED: AccessError,
    grpc.StatusCode.PERMISSION_DENIED: AccessError,
    grpc.StatusCode.RESOURCE_EXHAUSTED: LimitError,
    grpc.StatusCode.FAILED_PRECONDITION: RefusedError,
    grpc.StatusCode.ALREADY_EXISTS: RefusedError,
    grpc.StatusCode.UNAVAILABLE: UnavailableError,
    grpc.StatusCode.DEADLINE_EXCEEDED: UnavailableError,
}


def from_rpc(
    code: grpc.StatusCode, message: str, options: tuple[Option, ...], silent_server: str | None
) -> NsntError:
    kind = _BY_CODE.get(code, NsntError)
    if kind is UnavailableError and silent_server:
        advice = "check the address, the TLS settings and the timeout"
        return kind(f"no answer from {silent_server} ({advice}): {message}")
    error = kind(message)
    error.options = options
    return error
