"""One gRPC channel, with its credentials and errors."""

import json
import os
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import grpc

from ._advice import worded_error
from ._errors import InputError, from_rpc
from ._messages import CLASSES, METHODS, Message, new

File = str | os.PathLike[str]

DEFAULT_SERVER = "127.0.0.1:50051"

# These change no model, so another replica may be asked when one fails.
_RETRIED = ["PredictStream", "ExplainStream", "Evaluate", "ListModels", "GetModel", "ListRules"]
_RETRIED += ["GetHistory", "FindDecisions", "ExportModel"]

_SERVICE_CONFIG = {
    # Spread calls over a name's replicas, and leave out those that are draining.
    "loadBalancingConfig": [{"round_robin": {}}],
    "healthCheckConfig": {"serviceName": ""},
    "methodConfig": [
        {
            "name": [{"service": "nsnt.v1.TreeService", "method": name} for name in _RETRIED],
            "retryPolicy": {
                "maxAttempts": 3,
                "initialBackoff": "0.05s",
                "maxBackoff": "0.2s",
                "backoffMultiplier": 2,
                "retryableStatusCodes": ["UNAVAILABLE"],
            },
        }
    ],
}

_CHANNEL_OPTIONS = {
    "grpc.max_receive_message_length": -1,
    "grpc.service_config": json.dumps(_SERVICE_CONFIG),
    # Otherwise gRPC sends even loopback calls, with their rows, to whatever http_proxy names.
    "grpc.enable_http_proxy": 0,
    # Follows a rolling update, in which gRPC's default of 30 seconds leaves only old addresses.
    "grpc.dns_min_time_between_resolutions_ms": 1_000,
    "grpc.max_reconnect_backoff_ms": 2_000,
    # Pings find a replica that has frozen.
    "grpc.keepalive_time_ms": 10_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,  # What newer releases of gRPC go by.
    "grpc.keepalive_permit_without_calls": 1,
    "grpc.http2.max_pings_without_data": 0,
}


@dataclass(frozen=True)
class Settings:
    """The arguments of Client."""

    server: str
    token: str | None = field(default=None, repr=False)
    tls: bool = False
    tls_ca: File | None = None
    tls_server_name: str | None = None
    client_cert: File | None = None
    client_key: File | None = None
    timeout: float | None = None


def _open_channel(settings: Settings) -> grpc.Channel:
    options = list(_CHANNEL_OPTIONS.items())
    files = [settings.tls_ca, settings.client_key, settings.client_cert]
    if not (settings.tls or settings.tls_server_name or any(files)):
        return grpc.insecure_channel(settings.server, options)
    if bool(settings.client_cert) != bool(settings.client_key):
        raise InputError("client_cert and client_key must be given together")
    if settings.tls_server_name:
        options.append(("grpc.ssl_target_name_override", settings.tls_server_name))
    pems = [Path(file).read_bytes() if file else None for file in files]
    return grpc.secure_channel(settings.server, grpc.ssl_channel_credentials(*pems), options)


class Connection:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        token = (settings.token or os.environ.get("NSNT_TOKEN", "")).strip()
        if not (token.isascii() and token.isprintable()):
            raise InputError("a token must be printable ASCII on one line")
        self._metadata = [("authorization", f"Bearer {token}")] if token else []
        self._channel = _open_channel(settings)

    def recipe(self) -> object:
        """What a pickle keeps in order to connect again, which is never a secret."""
        return replace(self.settings, token=None)

    def close(self) -> None:
        self._channel.close()

    def call(self, name: str, /, **fields: Any) -> Message:
        """Makes a unary call."""
        (reply,) = self.stream(name, [new(f"{name}Request", **fields)])
        return reply

    def stream(self, name: str, requests: Iterable[Message]) -> Generator[Message, None, None]:
        """Makes a call of any shape. Closing the iterator cancels it."""
        failures: list[Exception] = []

        def guarded() -> Iterator[Message]:
            # gRPC reads this on its own thread, and on an exception cancels the call but loses
            # the cause.
            try:
                yield from requests
            except Exception as failure:
                failures.append(failure)
                raise

        start = self._channel.stream_stream(
            f"/nsnt.v1.TreeService/{name}",
            request_serializer=lambda message: message.SerializeToString(),
            response_deserializer=CLASSES[METHODS[name].output_type.lstrip(".")].FromString,
        )
        replies = start(guarded(), timeout=self.settings.timeout, metadata=self._metadata)
        try:
            yield from replies
        except grpc.RpcError as error:
            if failures:
                raise failures[0] from None
            raise from_rpc(error.code(), *worded_error(error), self.settings.server) from None
        finally:
            replies.cancel()
