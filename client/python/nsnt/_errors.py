"""What can go wrong, by what the caller can do about it."""

import grpc


class NsntError(Exception):
    """A call failed. The message says why."""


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
    """The server cannot be reached, or did not answer in time."""


class NsntWarning(UserWarning):
    """The server answered, with a reservation."""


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


def from_rpc(error: grpc.RpcError, server: str) -> NsntError:
    kind = _BY_CODE.get(error.code(), NsntError)
    if kind is UnavailableError:
        advice = "check the address, the TLS settings and the timeout"
        return kind(f"no answer from {server} ({advice}): {error.details()}")
    return kind(error.details())
