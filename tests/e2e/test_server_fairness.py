"""Long calls, stalled callers and floods of connections keep nobody else out."""

import contextlib
import queue
import resource
import time

import pytest
from harness import BIN
from serving import (
    HIGH_ROW,
    Caller,
    Code,
    eventually,
    health,
    metric,
    open_socket,
    own_channel,
    repeating,
    scrape,
    step_table,
)
from web import answer, connect, send, train_on_loans

ROW = {"age": 41, "income": None, "debt_ratio": 0.9, "region": "south", "offer": 0}
# A search, for each row, for a counterfactual that does not exist.
FUTILE = {"counterfactual": {"at_least": 1000}}


@pytest.fixture(scope="module", autouse=True)
def many_descriptors():
    before = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (before[1], before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, before)


def test_small_calls_go_ahead_of_long_ones(api, start_server, loans):
    server = start_server("--threads=1")
    train_on_loans(server, loans, "rate", "rate", "--max-leaves", 8)
    caller = Caller(api, server.channel)
    header, line = loans.read_bytes().splitlines(keepends=True)[:2]

    def rows(count):
        return {"model": "rate", "data": {"csv": header + line * count}}

    long_request = api.ExplainRequest(**rows(100_000), options=FUTILE)
    long_calls = [caller.Explain.future(long_request) for _ in range(4)]
    with contextlib.closing(connect(server)) as long_post:
        send(long_post, "/v1/models/rate/explain", {"rows": [ROW] * 20_000, "options": FUTILE})
        eventually(lambda: metric(server, "nsnt_requests_in_flight") == 5)

        assert caller.Predict(api.PredictRequest(**rows(1), reasons=2)).predictions.reasons
        assert caller.Explain(api.ExplainRequest(**rows(1))).explanations[0].contributions
        assert list(caller.ExplainStream(iter([api.ExplainStreamRequest(part=rows(1))])))
        assert caller.models() and caller.GetModel(api.GetModelRequest(model="rate"))
        for verb in ["predict", "explain"]:
            assert answer(server, f"/v1/models/rate/{verb}", {"rows": [ROW]})["model"]
        assert answer(server, "/v1/models")["models"]
        assert metric(server, "nsnt_requests_total", method="Explain") == 2, "no long one has ended"
    for each in long_calls:
        each.cancel()


def test_a_small_request_that_proves_long_is_still_answered_once(api, start_server, loans):
    server = start_server()
    train_on_loans(server, loans, "rate", "rate", "--max-leaves", 8)
    table = b"".join(loans.read_bytes().splitlines(keepends=True)[:301])
    request = api.ExplainRequest(model="rate", data={"csv": table}, options=FUTILE)
    assert len(api.stub(server).Explain(request).explanations) == 300
    assert metric(server, "nsnt_rows_total") == 300


@contextlib.contextmanager
def idle_streams(start, first, count):
    """Calls that send `first` and then nothing; put None in an outbox to end one."""
    outboxes = [queue.Queue() for _ in range(count)]
    try:
        for outbox in outboxes:
            outbox.put(first)
        yield [start(iter(outbox.get, None)) for outbox in outboxes], outboxes
    finally:
        for outbox in outboxes:
            outbox.put(None)


def test_idle_uploads_give_way_but_an_idle_predict_stream_stays(api, start_server):
    server = start_server("--idle-seconds=1")
    caller = Caller(api, server.channel)
    caller.train("m")
    training = api.TrainStreamRequest(part=caller.train_request("idle"))
    evaluation = api.EvaluateRequest(model="m", data={"csv": step_table()})
    prediction = api.PredictStreamRequest(part={"model": "m", "data": HIGH_ROW})
    upload = api.ImportModelRequest(name="copy", file=caller.export("m"))
    with (
        idle_streams(caller.PredictStream, prediction, 1) as ((stream,), (outbox,)),
        idle_streams(caller.Evaluate.future, evaluation, 16) as (evaluations, _),
        idle_streams(caller.TrainStream, training, 9) as (trainings, _),
    ):
        assert next(stream).first_row == 0
        eventually(lambda: metric(server, "nsnt_trainings_queued") == 9)
        assert eventually(lambda: caller.train("next")).version == 1
        assert eventually(lambda: caller.ImportModel(iter([upload]))).model.version == 1
        for calls in [trainings, evaluations]:
            (cut,) = eventually(lambda calls=calls: [each for each in calls if each.done()])
            assert cut.code() == Code.RESOURCE_EXHAUSTED and "stalled" in cut.details()
        outbox.put(prediction)
        assert next(stream).first_row == 1


def start_with_descriptors(start_server, count):
    return start_server(f"--nofile={count}", BIN / "nsnt-server", program="prlimit")


@pytest.mark.parametrize(("port", "count"), [("http", 300), ("metrics", 100)])
def test_callers_that_dribble_give_way(start_server, port, count):
    server = start_with_descriptors(start_server, 1024)  # Which leaves HTTP 256 connections.
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(open_socket(getattr(server, port))) for _ in range(count)]
        for each in sockets:
            each.sendall(b"GET /metrics HTTP/1.1\r\nX-Slow: ")

        def dribble():
            for each in sockets:
                with contextlib.suppress(OSError):
                    each.send(b"x")
            time.sleep(0.5)

        with repeating(dribble, threads=1):
            answer(server, "/v2/health/ready")
            assert "nsnt_models_loaded" in scrape(server)


def test_the_grpc_port_outlives_a_flood_of_connections(api, start_server):
    server = start_with_descriptors(start_server, 1024)
    caller = Caller(api, server.channel)
    caller.train("m")
    with contextlib.ExitStack() as stack:
        flood = [stack.enter_context(open_socket(server.grpc)) for _ in range(1100)]
        flood[-1].recv(1)  # The server has dealt with them all.
        assert caller.train("m").version == 2, "files can still be opened"
        answer(server, "/v2/health/ready")
    with own_channel(server) as channel:
        assert eventually(lambda: health(channel))
