"""A server that cannot answer says so to every probe, gives the cause, and recovers by itself."""

import contextlib
import resource

import nsnt
import pytest
from serving import Caller, eventually, health, metric
from web import answer, call

ROW = {"x": 59, "colour": "red"}
CSV = "x,colour\n59,red\n"


@contextlib.contextmanager
def full_disk(server, log):
    """With this limit on a file's size, a write fails part way."""
    answer(server, "/v1/models/m/predict", {"rows": [ROW] * 50})
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    room = max(file.stat().st_size for file in log.iterdir()) + 10
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, before[1]))
    assert "cannot be logged" in server.nsnt("predict", "m", "-", stdin=CSV, code=5).stderr
    eventually(lambda: not health(server.channel))
    yield
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


def readiness(server):
    """What each kind of probe says."""
    service = "/inference.GRPCInferenceService/"
    return {
        health(server.channel),
        server.channel.unary_unary(service + "ServerReady")(b"") == b"\x08\x01",
        server.channel.unary_unary(service + "ModelReady")(b"\x0a\x01m") == b"\x08\x01",
        call(server, "/v2/health/ready")[0] == 200,
        call(server, "/v2/models/m/ready")[0] == 200,
        metric(server, "nsnt_ready") == 1,
    }


@pytest.fixture
def server(api, start_server, tmp_path):
    started = start_server("--decisions", tmp_path / "log")
    Caller(api, started.channel).train("m")
    return started


def test_a_server_that_cannot_log_is_unready_until_it_can(server, tmp_path):
    assert readiness(server) == {True}
    with full_disk(server, tmp_path / "log"), nsnt.Client(server.grpc) as client:
        assert readiness(server) == {False}
        answer(server, "/v2/health/live")
        for command in [["predict", "m", "-"], ["health"]]:
            said = server.nsnt(*command, stdin=CSV, code=5).stderr
            assert "File too large" in said and "no server" not in said
        with pytest.raises(nsnt.UnavailableError, match="^the server .*File too large"):
            client.predict("m", ROW)
        assert len(server.nsnt("decisions", "m").csv_rows()) == len(client.decisions("m")) == 50
    eventually(lambda: readiness(server) == {True})
    server.nsnt("predict", "m", "-", stdin=CSV)
    assert len(server.nsnt("decisions", "m").csv_rows()) == 51


def test_clients_leave_out_a_replica_that_cannot_log(server, start_server, tmp_path):
    both = f"{server.grpc},{start_server(store=server.store).grpc}"
    with full_disk(server, tmp_path / "log"):
        refusals = metric(server, "nsnt_requests_total", status="UNAVAILABLE")
        for _ in range(6):
            server.nsnt("predict", "m", "-", "--server", both, stdin=CSV)
        assert metric(server, "nsnt_requests_total", status="UNAVAILABLE") == refusals


def test_a_lost_log_folder_is_noticed_without_a_call(server, tmp_path):
    (tmp_path / "log").rename(tmp_path / "away")
    eventually(lambda: readiness(server) == {False})
    assert str(tmp_path) not in call(server, "/v2/health/ready")[1]["error"]
    (tmp_path / "away").rename(tmp_path / "log")
    eventually(lambda: readiness(server) == {True})


def test_a_damaged_model_is_not_ready(server, start_server):
    (server.store / "m/1.nsnt").write_text("damaged")
    restarted = start_server(store=server.store)
    for path in ["/v2/models/m/ready", "/v2/models/m/versions/1/ready"]:
        status, body = call(restarted, path)
        assert status == 400 and "1.nsnt" in body["error"]
    assert call(restarted, "/v2/models/absent/ready")[0] == 404
