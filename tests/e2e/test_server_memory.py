"""Under a cap of 1 GB no request ends the server, and a bystander is always answered."""

import contextlib
import gzip
import queue
import resource
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from harness import BIN, is_sanitized
from serving import (
    Caller,
    Code,
    eventually,
    health,
    memory_bytes,
    metric,
    open_socket,
    own_channel,
    refused,
    repeating,
    scrape,
    step_table,
)
from web import answer, call

CAP = 10**9
ROW = {"x": 59, "colour": "red"}
PREDICT = "/v1/models/m/predict"
# By default ASan holds back 256 MB of freed blocks, which would count against a worker.
SMALL_QUARANTINE = {"ASAN_OPTIONS": "quarantine_size_mb=16"}


def connected(server):
    """A channel past its handshake, which would time out while a huge message is prepared."""
    channel = own_channel(server)
    assert health(channel)
    return channel


@contextlib.contextmanager
def with_bystander(api, server, may_retry=False):
    """Yields a caller on its own connection, while others call both ports and must not fail.

    With `may_retry`, a gRPC call that ends as UNAVAILABLE gets one more try.
    """
    bystander = Caller(api, server.channel)
    bystander.train("m")

    def call_both_ports():
        try:
            assert bystander.predict("m")[1] == 1
        except grpc.RpcError as error:
            assert may_retry and error.code() == Code.UNAVAILABLE, error
            assert bystander.predict("m")[1] == 1
        assert answer(server, PREDICT, {"rows": [ROW]})["predictions"] == [{"prediction": 1}]
        time.sleep(0.01)

    with repeating(call_both_ports, threads=1), connected(server) as channel:
        yield Caller(api, channel)
    call_both_ports()


@pytest.fixture
def server(start_server):
    server = start_server(
        f"--max-memory={CAP}", "--threads=2", "--idle-seconds=2", env=SMALL_QUARANTINE
    )
    yield server
    assert is_sanitized() or memory_bytes(server, "VmHWM") <= CAP


@pytest.fixture
def caller(api, server):
    with with_bystander(api, server) as caller:
        yield caller


def test_the_budget_is_reported(server):
    assert metric(server, "nsnt_memory_budget_bytes") == CAP
    assert metric(server, "nsnt_memory_bytes") == pytest.approx(memory_bytes(server), rel=0.2)


NOTE, KEEP = "n" * 100_000, {"keep": ["note"] * 10_000}


def kept_too_often(api):
    data = {"csv": f"x,colour,note\n1,red,{NOTE}\n".encode()}
    return api.PredictRequest(model="m", data=data, row_options=KEEP)


def test_a_cell_kept_ten_thousand_times_is_refused(api, server, caller):
    with refused(Code.RESOURCE_EXHAUSTED, "--max-memory"):
        caller.Predict(kept_too_often(api))
    status, body = call(server, PREDICT, {"rows": [ROW | {"note": NOTE}], "row_options": KEEP})
    assert status == 413 and "--max-memory" in body["error"]


def test_a_cell_kept_two_thousand_times_takes_little_memory_by_default(api, start_server):
    server = start_server()
    caller = Caller(api, server.channel)
    caller.train("m")
    request, before = kept_too_often(api), memory_bytes(server, "VmHWM")
    del request.row_options.keep[2000:]
    with refused(Code.RESOURCE_EXHAUSTED, "keep fewer columns"):
        caller.Predict(request)
    with refused(Code.RESOURCE_EXHAUSTED, "keep fewer columns"):
        list(caller.PredictStream(iter([api.PredictStreamRequest(part=request)])))
    assert is_sanitized() or memory_bytes(server, "VmHWM") - before < 200e6


def test_one_refused_call_does_not_cost_a_paused_upload_its_place(api, caller):
    outbox = queue.Queue()
    paused = caller.Evaluate.future(iter(outbox.get, None))
    outbox.put(api.EvaluateRequest(model="m", data={"csv": step_table()}))
    time.sleep(2.5)  # After which it counts as stalled.
    with refused(Code.RESOURCE_EXHAUSTED, "--max-memory"):
        caller.Predict(kept_too_often(api))
    outbox.put(None)
    assert paused.result().scores.rows == 60


def test_millions_of_empty_rows_are_refused(api, server, caller):
    body = gzip.compress(b'{"rows":[' + b"{}," * 5_000_000 + b"{}]}")
    status, reply = call(server, PREDICT, body, {"Content-Encoding": "gzip"})
    assert status == 413 and "--max-memory" in reply["error"]

    one_row = api.PredictRequest(data={"rows": [{}]}).SerializeToString()
    request = api.PredictRequest(model="m").SerializeToString() + one_row * 12_000_000
    with connected(server) as channel, refused(Code.RESOURCE_EXHAUSTED, "--max-memory"):
        channel.unary_unary("/nsnt.v1.TreeService/Predict")(request)


def test_files_of_bad_lines_stay_within_the_budget(api, caller):
    data = {"csv": b"x,colour\n" + b"a\n" * 1_000_000}
    request = api.PredictRequest(model="m", data=data, row_options={"skip_bad_rows": True})
    calls = [caller.Predict.future(request) for _ in range(3)]
    assert {each.code() for each in calls} == {Code.RESOURCE_EXHAUSTED}


def wide_tree(labels):
    """A tree whose file has 5 kB for each label."""
    labels = [f"{n:04}{'c' * 5000}" for n in range(labels)]
    schema = {"features": [{"name": "c", "type": "FEATURE_TYPE_CATEGORICAL", "categories": labels}]}
    return {"schema": schema | {"target": "y"}, "nodes": [{"values": [1], "support": 1}]}


@pytest.mark.parametrize("names", [1, 100])
def test_a_store_larger_than_the_budget_is_served(api, start_server, names):
    cap, first = 128 << 20, start_server()
    Caller(api, first.channel).ImportModel(
        iter([api.ImportModelRequest(name="m0", tree=wide_tree(400))])
    )
    first.stop()
    versions = [(f"m{n % names}", 1 + n // names) for n in range(100)]
    for name, number in versions[1:]:
        (first.store / name).mkdir(exist_ok=True)
        (first.store / f"{name}/{number}.nsnt").hardlink_to(first.store / "m0/1.nsnt")
    assert sum(file.stat().st_size for file in first.store.glob("*/*.nsnt")) > 1.4 * cap

    server = start_server(f"--max-memory={cap}", store=first.store, env=SMALL_QUARANTINE)
    caller = Caller(api, server.channel)
    for name, number in versions + versions[:1]:
        request = api.PredictRequest(model=f"{name}@{number}", data={"csv": b"c\n" + b"?\n" * 9999})
        assert caller.Predict(request).model.version == number
    assert metric(server, "nsnt_rows_total", model="m0", version="1") == 2 * 9999
    assert caller.delete("m0@1").deleted and caller.train("new") and len(caller.models()) == 100
    assert is_sanitized() or memory_bytes(server, "VmHWM") <= cap


def test_unread_exports_give_their_memory_to_one_that_is_read(api, server, caller):
    caller.ImportModel(iter([api.ImportModelRequest(name="big", tree=wide_tree(4000))]))
    request = api.ExportModelRequest(model="big", format="EXPORT_FORMAT_MODEL")

    def is_refused(download):
        with contextlib.suppress(grpc.RpcError):
            return not next(download)
        assert download.code() == Code.RESOURCE_EXHAUSTED
        return True

    # With its window fixed, a client does not buffer what it has not read.
    with own_channel(server, **{"http2.bdp_probe": 0}) as narrow, connected(server) as channel:
        unread = [Caller(api, narrow).ExportModel(request)]
        while not is_refused(unread[-1]):
            assert len(unread) < CAP / 20e6
            unread.append(Caller(api, narrow).ExportModel(request))
        assert len(eventually(lambda: Caller(api, channel).export("big"))) > 20e6


@pytest.mark.parametrize("compression", [grpc.Compression.Gzip, grpc.Compression.Deflate])
def test_a_compressed_call_is_inflated_only_where_that_is_allowed(
    api, server, caller, start_server, compression
):
    before = memory_bytes(server, "VmHWM")
    with connected(server) as channel, refused(Code.UNIMPLEMENTED, "is disabled"):
        check = channel.unary_unary("/grpc.health.v1.Health/Check")
        check(bytes(300_000_000), compression=compression)
    assert is_sanitized() or memory_bytes(server, "VmHWM") - before < 50e6

    trusting = Caller(api, start_server("--grpc-compression", store=server.store).channel)
    request = api.PredictRequest(model="m", data={"csv": b"x,colour\n" + b"1,red\n" * 50_000})
    reply = trusting.Predict(request, compression=compression)
    assert len(reply.predictions.prediction.numbers) == 50_000


def test_a_plain_message_larger_than_the_budget_costs_others_at_most_a_retry(api, server):
    """When its buffers are full, gRPC may also close a connection that is between calls."""
    with (
        with_bystander(api, server, may_retry=True),
        connected(server) as channel,
        refused(Code.RESOURCE_EXHAUSTED),
    ):
        channel.unary_unary("/grpc.health.v1.Health/Check")(bytes(CAP + 100_000_000))


def test_the_metrics_port_ignores_ranges(server, caller):
    ranges = ",".join(["0-"] * 2000)
    head = f"GET /metrics HTTP/1.1\r\nRange: bytes={ranges}\r\nConnection: close\r\n\r\n"
    with open_socket(server.metrics) as scraper:
        scraper.sendall(head.encode())
        reply = scraper.makefile("rb").read()
    assert reply.startswith(b"HTTP/1.1 200") and len(reply) < 2 * len(scrape(server))


def upload_too_much(api, caller, cell):
    """Sends up to twice the cap, as doubles, in pieces of half a million cells."""
    names = [f"x{n}" for n in range(49)] + ["y"]
    first = caller.train_request("big", data={"csv": (",".join(names) + "\n").encode()})
    piece = api.TrainRequest(data={"csv": (",".join([cell] * 50) + "\n").encode() * 10_000})
    parts = (api.TrainStreamRequest(part=part) for part in [first] + [piece] * (CAP // 2_000_000))
    with pytest.raises(grpc.RpcError) as failure:
        list(caller.TrainStream(parts))
    return failure.value


def run_out_during_uploads(api, caller):
    with ThreadPoolExecutor() as pool:
        ends = list(pool.map(lambda cell: upload_too_much(api, caller, cell), "123"))
    assert {end.code() for end in ends} == {Code.RESOURCE_EXHAUSTED}
    # On a busy machine gRPC's own quota may end one first, without our message.
    assert any("--max-memory" in end.details() for end in ends)
    assert caller.train("after").version == 1 and caller.models(name="big") == []


def test_uploads_that_outgrow_the_budget_fail_alone(api, caller):
    run_out_during_uploads(api, caller)


@pytest.fixture
def server_under_ulimit(start_server):
    if is_sanitized():
        pytest.skip("sanitizers cannot run in a limited address space")
    server = start_server(f"--as={CAP}", BIN / "nsnt-server", "--threads=2", program="prlimit")
    assert resource.prlimit(server.process.pid, resource.RLIMIT_AS)[0] == CAP
    return server


def test_uploads_that_outgrow_a_hard_limit_fail_alone(api, server_under_ulimit):
    with with_bystander(api, server_under_ulimit) as caller:
        run_out_during_uploads(api, caller)


def test_idle_http_connections_leave_the_address_space_to_calls(api, server_under_ulimit):
    with with_bystander(api, server_under_ulimit) as caller, contextlib.ExitStack() as idle:
        for _ in range(90):
            idle.enter_context(open_socket(server_under_ulimit.http))
        assert answer(server_under_ulimit, PREDICT, {"rows": [ROW]})["predictions"]
        table = {"csv": step_table(rows=200_000)}
        assert caller.train("large", data=table).version == 1
        reply = caller.Predict(api.PredictRequest(model="large", data=table))
        assert len(reply.predictions.prediction.numbers) == 200_000
