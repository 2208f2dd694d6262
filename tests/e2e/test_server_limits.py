"""Limits, deadlines, starting and stopping."""

import os
import queue
import signal
import threading
from pathlib import Path

import pytest
from harness import BIN, PATIENCE_SECONDS, run
from serving import (
    HIGH_ROW,
    Caller,
    Code,
    eventually,
    health,
    metric,
    refused,
    step_table,
    workers,
)

LIMITS = {
    "message-bytes": 50_000,
    "upload-bytes": 100_000,
    "line-bytes": 2000,
    "rows": 5000,
    "columns": 10,
    "cells": 15_000,
    "categories": 20,
    "classes": 5,
    "leaves": 8,
    "uploads": 1,
}


@pytest.fixture(scope="module")
def limited(api, start_module_server):
    server = start_module_server(*[f"--max-{name}={value}" for name, value in LIMITS.items()])
    caller = Caller(api, server.channel)
    caller.train("m")
    return caller


def table(header, line, rows):
    return {"csv": "\n".join([header, *map(line, range(rows))]).encode()}


WIDE = ",".join("abcdefghijy")
PAST_A_LIMIT = {
    "message-bytes": {"data": {"csv": b" " * 60_000}},
    "line-bytes": {"data": {"csv": b"x,y\n" + b"1" * 3000 + b",1\n"}},
    "rows": {"data": table("x,y", lambda n: f"{n % 9},{n % 7}", 5001)},
    "columns": {"data": table(WIDE, lambda n: ",".join([str(n)] * 11), 30)},
    "cells": {"data": table(WIDE[4:], lambda n: ",".join([str(n % 9)] * 9), 2000)},
    "categories": {
        "data": table("x,y", lambda n: f"c{n % 21},{n}", 210),
        "options": {"target": "y", "categorical": ["x"]},
    },
    "classes": {"data": table("x,y", lambda n: f"{n},c{n % 6}", 60), "options": {"target": "y"}},
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_a_table_past_a_limit_is_refused(limited, limit):
    with refused(Code.RESOURCE_EXHAUSTED, str(LIMITS[limit])):
        limited.train("big", **PAST_A_LIMIT[limit])
    assert limited.models(name="big") == []


def test_an_upload_past_a_limit_is_refused_before_it_ends(api, limited):
    for size, words in [(40_000, "--max-upload-bytes"), (60_000, "50000")]:
        outbox = queue.Queue()
        outbox.put(api.TrainStreamRequest(part=limited.train_request("big")))
        for _ in range(3):
            outbox.put(api.TrainStreamRequest(part={"data": {"csv": b"\n" * size}}))
        with refused(Code.RESOURCE_EXHAUSTED, words):
            list(limited.TrainStream(iter(outbox.get, None)))
        outbox.put(None)
    assert limited.train("after").version == 1 and limited.models(name="big") == []


def test_too_many_leaves_are_refused_in_training_and_in_import(api, limited):
    with refused(Code.INVALID_ARGUMENT, "8"):
        limited.train("big", options={"target": "y", "max_leaves": 9})
    nodes = []
    for split in range(8):
        nodes += [{"left": 2 * split + 1, "right": 2 * split + 2, "threshold": split}]
        nodes += [{"values": [split], "support": 1}]
    schema = {"features": [{"name": "x"}], "target": "y"}
    tree = {"schema": schema, "nodes": [*nodes, {"values": [8], "support": 1}]}
    with refused(Code.RESOURCE_EXHAUSTED, "--max-leaves"):
        limited.ImportModel(iter([api.ImportModelRequest(name="big", tree=tree)]))


def test_a_unary_reply_past_the_limit_points_to_the_stream(api, start_server):
    caller = Caller(api, start_server("--max-message-bytes=500000").channel)
    caller.train("m")
    request = api.ExplainRequest(model="m", data=table("x,colour", lambda _: "1,red", 60_000))
    with refused(Code.RESOURCE_EXHAUSTED, "streaming form"):
        caller.Explain(request)


def test_uploads_take_turns(api, limited):
    request = api.EvaluateRequest(model="m", data={"csv": step_table()})
    outboxes, refusal = [queue.Queue(), queue.Queue()], threading.Event()
    calls = [limited.Evaluate.future(iter(outbox.get, None)) for outbox in outboxes]
    for call, outbox in zip(calls, outboxes, strict=True):
        call.add_done_callback(lambda _: refusal.set())
        outbox.put(request)
    assert refusal.wait(PATIENCE_SECONDS)
    for outbox in outboxes:
        outbox.put(None)
    assert {call.code() for call in calls} == {Code.OK, Code.RESOURCE_EXHAUSTED}
    assert limited.Evaluate(iter([request])).scores.rows == 60


def test_the_training_queue_is_bounded_and_cancellation_frees_it(api, start_server):
    server = start_server("--max-queued-trainings=1", "--threads=1", "--training-niceness=1")
    caller = Caller(api, server.channel)
    caller.train("m")
    running = caller.Train.future(caller.endless_request("slow"))
    eventually(lambda: metric(server, "nsnt_trainings_running") == 1)
    (worker,) = workers(server)
    assert os.getpriority(os.PRIO_PROCESS, worker) == min(os.nice(0) + 1, 19)

    waiting = caller.Train.future(caller.train_request("waiting"))
    eventually(lambda: metric(server, "nsnt_trainings_queued") == 1)
    with refused(Code.RESOURCE_EXHAUSTED, "queue is full"):
        caller.train("third")
    assert caller.predict("m")[1] == 1

    waiting.cancel()
    eventually(lambda: metric(server, "nsnt_trainings_queued") == 0)
    assert not running.done()
    running.cancel()
    eventually(lambda: metric(server, "nsnt_trainings_total", status="CANCELLED") == 1)
    assert [each.model.name for each in caller.models()] == ["m"] and workers(server) == []


def test_a_deadline_stops_training(api, server):
    caller = Caller(api, server.channel)
    with refused(Code.DEADLINE_EXCEEDED):
        caller.Train(caller.endless_request("slow"), timeout=0.5)
    assert caller.train("next").version == 1 and caller.models(name="slow") == []


def test_sigterm_turns_health_off_cancels_training_and_finishes_streams(api, start_server):
    server = start_server(f"--drain-seconds={10 * PATIENCE_SECONDS}")
    caller = Caller(api, server.channel)
    caller.train("m")
    training = caller.Train.future(caller.endless_request("slow"))
    outbox, request = queue.Queue(), api.PredictStreamRequest(part={"model": "m", "data": HIGH_ROW})
    stream = caller.PredictStream(iter(outbox.get, None))
    outbox.put(request)
    watch = server.channel.unary_stream("/grpc.health.v1.Health/Watch")(b"")
    assert next(watch) == b"\x08\x01" and next(stream).first_row == 0
    eventually(lambda: metric(server, "nsnt_trainings_running") == 1)

    server.process.terminate()
    assert next(watch) == b"\x08\x02"
    with refused(Code.UNAVAILABLE, "stopping"):
        training.result()
    outbox.put(request)
    outbox.put(None)
    assert [reply.first_row for reply in stream] == [1]
    assert server.process.wait(PATIENCE_SECONDS) == 0, "the open watch must not hold it"


def test_a_stream_that_never_ends_cannot_hold_the_server(api, start_server):
    server, outbox = start_server("--drain-seconds=1"), queue.Queue()
    stream = Caller(api, server.channel).PredictStream(iter(outbox.get, None))
    eventually(lambda: metric(server, "nsnt_requests_in_flight") == 1)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(PATIENCE_SECONDS) == 0 and stream.code() != Code.OK
    outbox.put(None)


def test_sigterm_works_as_pid_1(start_server):
    flags = ["--map-root-user", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if run("unshare", *flags, "true", code=None).returncode != 0:
        pytest.skip("needs the right to make a PID namespace")
    server = start_server(*flags, BIN / "nsnt-server", program="unshare")
    pid = server.process.pid
    child = int(Path(f"/proc/{pid}/task/{pid}/children").read_text())
    assert f"NSpid:\t{child}\t1\n" in Path(f"/proc/{child}/status").read_text()
    os.kill(child, signal.SIGTERM)
    assert server.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize(("flag", "port"), [("--listen", "grpc"), ("--metrics", "metrics")])
def test_a_port_in_use_is_an_error(server, tmp_path, flag, port):
    taken = getattr(server, port)
    flags = ["--listen=127.0.0.1:0", "--metrics=off", "--http=off", f"{flag}={taken}"]
    failed = run(BIN / "nsnt-server", *flags, cwd=tmp_path, code=1)
    assert f"cannot listen on {taken}" in failed.stderr and health(server.channel)


@pytest.mark.parametrize(
    ("name", "value"), [("LISTEN", "50051"), ("THREADS", "0"), ("MAX_ROWS", "many")]
)
def test_a_bad_setting_names_its_flag(tmp_path, name, value):
    failed = run(BIN / "nsnt-server", env={f"NSNT_{name}": value}, cwd=tmp_path, code=2)
    assert "--" + name.lower().replace("_", "-") in failed.stderr


def test_threads_follow_the_cpus_allowed(start_server):
    one_cpu = str(min(os.sched_getaffinity(0)))
    server = start_server("-c", one_cpu, BIN / "nsnt-server", program="taskset")
    assert server.events()[0]["threads"] == 1
