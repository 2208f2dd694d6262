"""Clients lose no call when the replicas behind a name are replaced, or one of them freezes."""

import contextlib
import os
import select
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import pytest
from harness import BIN, PATIENCE_SECONDS, ROOT, environment, lacking, nsnt, tool
from name_server import name_server
from serving import Caller, eventually, metric, step_table

ROW = "x,colour\n59,red\n"


class Replicas:
    """Servers with one store and one port number, each on a loopback address of its own."""

    def __init__(self, start_server, names, flags):
        self.start_server, self.names, self.flags = start_server, names, flags
        first = start_server(*flags)
        train = ["train", "step", "-", "--target=y", "--kind=cart", "--task=regression"]
        first.nsnt(*train, stdin=step_table())
        self.store, self.port = first.store, first.grpc.partition(":")[2]
        self.target, self.started, self.listed = names.target(self.port), 1, [first]
        self.publish()

    def publish(self):
        self.names.addresses = [server.grpc.partition(":")[0] for server in self.listed]

    def add(self):
        self.started += 1
        address = f"--listen=127.0.0.{self.started}:{self.port}"
        self.listed.append(self.start_server(address, *self.flags, store=self.store))
        self.publish()
        return self.listed[-1]

    def unlist_oldest(self):
        oldest = self.listed.pop(0)
        self.publish()
        return oldest


@pytest.fixture
def start_replicas(start_server):
    with name_server() as names:
        yield lambda *flags: Replicas(start_server, names, flags)


@pytest.fixture
def spawn():
    """Starts a program with pipes, which is killed when the test ends."""
    with contextlib.ExitStack() as running:

        def start(*command):
            env = environment({"PYTHONPATH": ROOT / "client/python"})
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            process = running.enter_context(subprocess.Popen(command, env=env, **pipes))
            running.callback(process.kill)
            return process

        yield start


def lasting_clients(spawn, target):
    """The C++ client, and the Python one on this gRPC and on the newer one of NSNT_TOOLS."""
    program = BIN.parent / "tests/call_on_cue"
    if not program.exists():
        lacking("the target call_on_cue to be built")
    pythons = [sys.executable, *([tool("python")] if os.environ.get("NSNT_TOOLS") else [])]
    script = Path(__file__).with_name("call_on_cue.py")
    return [spawn(program, target), *(spawn(python, script, target) for python in pythons)]


def next_line(process):
    assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], f"{process.args} hangs"
    return process.stdout.readline().decode()


def call_each(clients, times=1):
    for client in clients:
        client.stdin.write(b"\n" * times)
    for client in clients:
        assert [next_line(client) for _ in range(times)] == ["ok\n"] * times, client.args


def rows_answered(server):
    return metric(server, "nsnt_rows_total") or 0


def test_a_rolling_update_fails_no_call(start_replicas, spawn):
    replicas = start_replicas()
    replicas.add()
    clients = lasting_clients(spawn, replicas.target)
    call_each(clients)
    for _ in range(2):
        replicas.add()
        # Over the second for which the clients keep a look-up, and far under gRPC's default of 30.
        for _ in range(30):
            call_each(clients)
            time.sleep(0.05)
        oldest = replicas.unlist_oldest()
        oldest.process.terminate()
        while oldest.process.poll() is None:
            call_each(clients)
            nsnt("predict", "step", "-", "--server", replicas.target, stdin=ROW)
    call_each(clients, 10)


class CancelsFirstAttempts(grpc.GenericRpcHandler):
    """Passes predictions to a server, but first answers each as gRPC does while a server stops."""

    def __init__(self, channel):
        self.channel, self.cancelled = channel, 0

    def service(self, call):
        def relay(requests, context):
            if "grpc-previous-rpc-attempts" not in dict(call.invocation_metadata):
                self.cancelled += 1
                context.abort(grpc.StatusCode.CANCELLED, "CANCELLED")
            yield from self.channel.stream_stream(call.method)(requests)

        return grpc.stream_stream_rpc_method_handler(relay) if "Predict" in call.method else None


def test_a_call_that_a_stopping_replica_cancels_is_made_again(api, start_server, spawn):
    server = start_server()
    Caller(api, server.channel).train("step")
    handler = CancelsFirstAttempts(server.channel)
    front = grpc.server(ThreadPoolExecutor(4), [handler])
    port = front.add_insecure_port("127.0.0.1:0")
    front.start()
    try:
        clients = lasting_clients(spawn, f"127.0.0.1:{port}")
        call_each(clients)
        assert handler.cancelled == len(clients)
    finally:
        front.stop(None).wait()


def test_a_frozen_replica_is_dropped_and_its_calls_go_to_another(start_replicas, spawn):
    replicas = start_replicas()
    frozen = replicas.add()
    clients = lasting_clients(spawn, replicas.target)
    for client in clients:
        before = rows_answered(frozen)
        while rows_answered(frozen) == before:
            call_each([client])
    # This command has only the one replica, and is in mid-stream when that freezes.
    command = spawn(BIN / "nsnt", "predict", "step", "-", "--server", frozen.grpc)
    command.stdin.write(ROW.encode())
    eventually(lambda: metric(frozen, "nsnt_requests_in_flight"))

    frozen.process.send_signal(signal.SIGSTOP)
    try:
        call_each(clients, 4)
        assert command.wait(PATIENCE_SECONDS) == 5
        nsnt("predict", "step", "-", "--server", replicas.target, stdin=ROW)
    finally:
        frozen.process.send_signal(signal.SIGCONT)


def test_ending_connections_makes_any_client_find_a_new_replica(api, start_replicas):
    replicas = start_replicas("--max-connection-seconds=1")
    options = {
        "grpc.lb_policy_name": "round_robin",
        "grpc.enable_http_proxy": 0,
        "grpc.dns_min_time_between_resolutions_ms": 1_000,  # Only to shorten the test.
    }
    with grpc.insecure_channel(replicas.target, list(options.items())) as channel:
        caller = Caller(api, channel)
        caller.predict("step")
        added = replicas.add()
        eventually(lambda: caller.predict("step") and rows_answered(added))
