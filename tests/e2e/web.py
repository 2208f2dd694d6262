"""Calls a server's HTTP port, as curl would."""

import http.client
import json

from harness import PATIENCE_SECONDS


def connect(server, tls=None):
    if tls:
        return http.client.HTTPSConnection(server.http, timeout=PATIENCE_SECONDS, context=tls)
    return http.client.HTTPConnection(server.http, timeout=PATIENCE_SECONDS)


def send(connection, path, body=None, headers=None, verb=None):
    """Starts a request. A dict goes as JSON, under the form type that `curl -d` gives it."""
    if isinstance(body, dict):
        body = json.dumps(body).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded"} | (headers or {})
    connection.request(verb or ("GET" if body is None else "POST"), path, body, headers)


def receive(connection):
    """The status and the body, parsed if it is JSON."""
    reply = connection.getresponse()
    body = reply.read()
    is_json = reply.getheader("Content-Type") == "application/json"
    return reply.status, json.loads(body) if is_json and body else body


def call(server, *request, tls=None, **settings):
    connection = connect(server, tls)
    try:
        send(connection, *request, **settings)
        return receive(connection)
    finally:
        connection.close()


def answer(server, *request, **settings):
    """The body of a call that must succeed."""
    status, body = call(server, *request, **settings)
    assert status == 200, body
    return body


def train_on_loans(server, loans, name, target, *flags, **settings):
    others = [column for column in ["defaulted", "rate", "grade"] if column != target]
    ignored = [word for column in others for word in ("--ignore", column)]
    server.nsnt("train", name, loans, "--target", target, *ignored, *flags, **settings)
