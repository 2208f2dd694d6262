"""Plain JSON on the HTTP port, and the limits, tokens, TLS and metrics that it shares with gRPC."""

import contextlib
import gzip
import json
import select
import ssl
from pathlib import Path
from urllib.parse import quote

import pytest
from harness import BIN, PATIENCE_SECONDS, run
from serving import eventually, files_of, metric, open_socket
from web import answer, call, connect, receive, send, train_on_loans

ROW = {"age": 41, "income": None, "debt_ratio": 0.9, "region": "south", "offer": 0}
PREDICT, EXPLAIN = "/v1/models/risk/predict", "/v1/models/risk/explain"
CSV = {"Content-Type": "text/csv"}


@pytest.fixture(scope="module")
def store(start_module_server, loans):
    trainer = start_module_server()
    train_on_loans(trainer, loans, "risk", "defaulted", "--kind", "cart", "--max-leaves", 5)
    train_on_loans(trainer, loans, "rate", "rate", "--max-leaves", 8)
    return trainer.store


@pytest.fixture(scope="module")
def server(start_module_server, store):
    return start_module_server("--max-message-bytes", 100_000, store=store)


def raw_exchange(server, request):
    """All that the server sends before it closes the connection."""
    with open_socket(server.http) as caller:
        caller.sendall(request)
        return caller.makefile("rb").read()


def test_answers_match_the_command(server, loans):
    reply = answer(server, PREDICT, loans.read_bytes(), CSV)
    assert [(row["prediction"], row["probabilities"]["yes"]) for row in reply["predictions"]] == [
        (row["prediction"], float(row["p_yes"]))
        for row in server.nsnt("predict", "risk", loans).csv_rows()
    ]
    explained = answer(server, "/v1/models/rate@1/explain", loans.read_bytes(), CSV)
    printed = server.nsnt("explain", "rate", loans, "--format", "json").json_lines()
    for served, line in zip(explained["explanations"], printed, strict=True):
        assert served.items() <= line.items()
    rules = server.nsnt("rules", "risk", "--format", "json").json_lines()
    assert answer(server, "/v1/models/risk/rules/R2")["rule"].items() <= rules[1].items()


def test_a_csv_body_takes_its_other_fields_from_the_query(server):
    table = b"key;age;income;debt_ratio;region;offer\nk1;41;41.000;0,9;south;0\n"
    fields = {"rule_ids": True, "row_options": {"id_column": "key"}, "read": {"decimal": ","}}
    path = f"{PREDICT}?fields={quote(json.dumps(fields))}"
    clean = {"rows": [ROW | {"income": 41000, "key": "k1"}]} | fields
    assert answer(server, path, table, CSV) == answer(server, PREDICT, clean)
    assert "a JSON body holds its own" in call(server, path, clean)[1]["error"]
    for text, cause in [("{", "JSON object"), ('{"model": "rate"}', "model"), ('{"x": 1}', '"x"')]:
        status, body = call(server, f"{EXPLAIN}?fields={quote(text)}", table, CSV)
        assert status == 400 and cause in body["error"]


def test_an_open_loopback_port_refuses_other_peoples_names(server):
    for host in ["localhost:8080", "LocalHost", "127.0.0.1", "[::1]:8080"]:
        assert answer(server, "/v1/models", headers={"Host": host})["models"]
    for host in ["pages.example:8080", "127.0.0.1.example"]:
        status, body = call(server, "/v1/models", headers={"Host": host})
        assert status == 400 and "only as localhost" in body["error"]


def test_rules_come_in_pages(server):
    first = answer(server, "/v1/models/risk/rules?page_size=3")
    rest = answer(server, f"/v1/models/risk/rules?page_token={first['next_page_token']}")
    assert [rule["id"] for rule in first["rules"] + rest["rules"]] == [f"R{i}" for i in range(1, 6)]


def test_a_bad_row_is_marked_on_request(server):
    rows = [ROW | {"id": "a", "income": float("nan")}, ROW | {"id": "b", "age": "old"}]
    options = {"row_options": {"skip_bad_rows": True, "keep": ["id"]}, "rule_ids": True}
    reply = answer(server, PREDICT, {"rows": rows} | options)
    good, bad = reply["predictions"]
    assert good["prediction"] == "yes" and good["rule_id"] and good["kept"] == {"id": "a"}
    assert bad == {"prediction": None, "kept": {"id": "b"}}
    assert [(error["row"], error["column"]) for error in reply["errors"]] == [(1, "age")]


def test_a_counterfactual_holds_when_it_is_sent_back(server):
    constraints = [{"feature": "debt_ratio", "direction": "decrease", "min": 0.1}]
    options = {"parts": ["rule"], "counterfactual": {"target_class": "no"}}
    options["counterfactual"]["constraints"] = constraints
    (explanation,) = answer(server, EXPLAIN, {"rows": [ROW], "options": options})["explanations"]
    assert explanation["prediction"] == "yes" and not explanation["contributions"]
    changes = {c["feature"]: c["new_value"] for c in explanation["counterfactual"]["changes"]}
    assert (
        answer(server, PREDICT, {"rows": [ROW | changes]})["predictions"][0]["prediction"] == "no"
    )


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("/v1/models/absent", None, 404, "absent"),
        ("/v1/models/risk/rules/R9", None, 404, "R1 to R5"),
        ("/v1/models/%ff", None, 404, "no such path"),
        ("/v1/models?pagesize=1", None, 400, "pagesize"),
        ("/v1/models?page_size=many", None, 400, "whole number"),
        ("/" + "a" * 9000, None, 414, "too long"),
        (PREDICT, None, 405, "POST"),
        (PREDICT, b"", 400, "not valid JSON"),
        (PREDICT, b'{"rows": [{"age": 1e999}]}', 400, "not valid JSON"),
        (PREDICT, b'{"rows": [{"region": "\xff"}]}', 400, "UTF-8"),
        (PREDICT, b'{"rows": [{"age": 1, "age": 2}]}', 400, '"age" twice'),
        (PREDICT, b"[" * 50_000, 400, "nested too deeply"),
        (PREDICT, b'{"rows":[' + b"0," * 40_000, 413, "values"),
        (PREDICT, ROW, 400, '{"rows"'),
        (PREDICT, {"rows": [ROW, None]}, 400, "row 2"),
        (PREDICT, {"rows": [{"age": 41}]}, 400, "income"),
        (PREDICT, {"rows": [ROW], "ruleids": True}, 400, "ruleids"),
        (PREDICT, {"rows": [ROW], "row_options": {"keep": [None]}}, 400, "needs text"),
        (EXPLAIN, {"rows": [ROW], "options": {"parts": ["all"]}}, 400, "one of: rule"),
        (EXPLAIN, {"rows": [ROW], "options": {"explained_class": "maybe"}}, 400, "no, yes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_a_status_and_a_reason(server, path, body, status, words):
    got, reply = call(server, path, body)
    assert got == status and words in reply["error"]


def test_no_verb_changes_the_store(server):
    before = files_of(server.store)
    for verb in ["POST", "PUT", "PATCH", "DELETE"]:
        for path in [
            "/v1/models/risk",
            "/v1/models/new/train",
            "/v2/repository/models/risk/unload",
        ]:
            assert call(server, path, {}, verb=verb)[0] in (404, 405)
    assert files_of(server.store) == before


def test_the_size_limit_holds_however_the_body_is_sent(server):
    small, large = (json.dumps({"rows": [ROW] * rows}).encode() for rows in (2, 2000))
    for body, status in [(small, 200), (large, 413)]:
        assert call(server, PREDICT, body)[0] == status
        assert call(server, PREDICT, iter([body[:9], body[9:]]))[0] == status
        assert call(server, PREDICT, gzip.compress(body), {"Content-Encoding": "gzip"})[0] == status
    head = b"GET / HTTP/1.1\r\n" + b"X-Filler: x\r\n" * 10_000
    assert raw_exchange(server, head).startswith(b"HTTP/1.1 400")


def test_an_unread_body_is_not_taken_for_a_request(server):
    body = b"GET /v1/models HTTP/1.1\r\n\r\n"
    reply = raw_exchange(server, b"POST /absent HTTP/1.1\r\nContent-Length: 27\r\n\r\n" + body)
    assert reply.count(b"HTTP/1.1") == 1 and b"Connection: close" in reply


def test_a_damaged_body_is_refused(server):
    packed = gzip.compress(json.dumps({"rows": [ROW]}).encode())
    for body, encoding in [(packed[:-9], "gzip"), (b"{}", "gzip"), (packed, "zstd")]:
        status, reply = call(server, PREDICT, body, {"Content-Encoding": encoding})
        assert status == 400 and "ncod" in reply["error"]
    head = f"POST {PREDICT} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n".encode()
    for chunks in [b"zz\r\n", b"1;" + b"x" * 200_000]:
        assert raw_exchange(server, head + chunks).startswith(b"HTTP/1.1 400")


def test_requests_may_follow_each_other_on_one_connection(server):
    requests = b"HEAD /v2/health/live HTTP/1.1\r\n\r\nGET /v1/models HTTP/1.1\r\n\r\n"
    replies = raw_exchange(server, requests + b"GET /v2/health/live HTTP/1.0\r\n\r\n")
    _, head, listing, live = replies.split(b"HTTP/1.1 200 OK\r\n")
    assert b"Content-Length: 13\r\n" in head and head.endswith(b"\r\n\r\n")
    assert b'"risk"' in listing and live.endswith(b'\r\n\r\n{"live":true}')


def test_a_caller_that_asks_first_is_told_whether_to_send_its_body(server):
    body = json.dumps({"rows": [ROW]}).encode()
    head = f"POST {PREDICT} HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: %d\r\n\r\n".encode()
    assert raw_exchange(server, head % 100_001).startswith(b"HTTP/1.1 413")
    with open_socket(server.http) as caller, caller.makefile("rb") as replies:
        caller.sendall(head % len(body))
        assert replies.readline() + replies.readline() == b"HTTP/1.1 100 Continue\r\n\r\n"
        caller.sendall(body)
        assert replies.readline() == b"HTTP/1.1 200 OK\r\n"


def test_a_caller_that_falls_silent_in_a_request_is_cut_off(server):
    starts = ["GET /v1/mod", f"POST {PREDICT} HTTP/1.1\r\nContent-Length: 9\r\n\r\n{{"]
    with open_socket(server.http) as in_head, open_socket(server.http) as in_body:
        for caller, start in zip([in_head, in_body], starts, strict=True):
            caller.sendall(start.encode())
        assert in_head.recv(1) == in_body.recv(1) == b""
    eventually(lambda: metric(server, "nsnt_requests_in_flight") == 0)


def test_unfinished_bodies_are_bounded_and_leave_room_for_small_calls(start_server, store):
    server = start_server("--max-memory", 512 << 20, store=store)  # An eighth is for bodies.
    head = f"POST {PREDICT} HTTP/1.1\r\nContent-Length: {60 << 20}\r\n\r\n".encode()
    with open_socket(server.http) as first, open_socket(server.http) as second:
        first.sendall(head + bytes(59 << 20))
        second.sendall(head + bytes(6 << 20))
        (refused, *_), _, _ = select.select([first, second], [], [], PATIENCE_SECONDS)
        assert refused.recv(12) == b"HTTP/1.1 429"
        answer(server, PREDICT, {"rows": [ROW]})
    assert eventually(lambda: call(server, PREDICT, b" " * (6 << 20))[0] == 400)


def test_connections_take_no_threads(server):
    def threads():
        return len(list(Path(f"/proc/{server.process.pid}/task").iterdir()))

    before = threads()
    with contextlib.ExitStack() as idle:
        for _ in range(100):
            connection = idle.enter_context(contextlib.closing(connect(server)))
            send(connection, "/v2")
            assert receive(connection)[0] == 200
        assert threads() < before + 10


def test_idle_connections_give_way_to_a_new_caller(server):
    with contextlib.ExitStack() as idle:
        for _ in range(300):
            connection = idle.enter_context(contextlib.closing(connect(server)))
            connection.connect()
        send(connection, "/v2/health/live")
        connection.sock.settimeout(60)  # Less than an idle connection may otherwise last.
        assert receive(connection)[0] == 200


def test_tokens_guard_all_but_the_probes_and_the_page(start_server, store, tmp_path):
    (tmp_path / "tokens").write_text("read reader-0123456789abcdef\n")
    server = start_server("--tokens", tmp_path / "tokens", store=store)
    guarded = [("/v1/models", None), ("/v1/models/risk/tree.svg", None), (PREDICT, {"rows": [ROW]})]
    for path, body in [*guarded, ("/v2", None), ("/v2/models/risk/ready", None)]:
        assert call(server, path, body)[0] == 401
        assert call(server, path, body, {"Authorization": "Bearer wrong"})[0] == 401
        answer(server, path, body, {"Authorization": "Bearer reader-0123456789abcdef"})
    for path in ["/", "/page.js", "/v2/health/live", "/v2/health/ready"]:
        answer(server, path)
    calls = {"protocol": "http", "method": "Predict"}
    assert metric(server, "nsnt_requests_total", **calls) == 3
    assert metric(server, "nsnt_requests_total", **calls, status="UNAUTHENTICATED") == 2
    assert metric(server, "nsnt_rows_total", model="risk") == 1


def test_mutual_tls_admits_only_signed_callers(start_server, keys):
    flags = ["--tls-cert=server.crt", "--tls-key=server.key", "--tls-client-ca=friend.crt"]
    server = start_server(*flags, cwd=keys)

    def context(identity=None):
        tls = ssl.create_default_context(cafile=keys / "server.crt")
        if identity:
            tls.load_cert_chain(keys / f"{identity}.crt", keys / f"{identity}.key")
        return tls

    assert answer(server, "/v1/models", tls=context("friend"))["models"] == []
    for tls in [None, context(), context("stranger")]:
        with pytest.raises(OSError):
            call(server, "/v1/models", tls=tls)


def test_a_port_in_use_stops_the_server(server, tmp_path):
    flags = [
        "--listen=127.0.0.1:0",
        "--metrics=off",
        f"--http={server.http}",
        f"--store={tmp_path}",
    ]
    assert "--http" in run(BIN / "nsnt-server", *flags, code=1).stderr


def start_slow_call(server, rows):
    """A search for a counterfactual that does not exist, for each row."""
    connection = connect(server)
    options = {"parts": ["rule"], "counterfactual": {"at_least": 1000}}
    send(connection, "/v1/models/rate/explain", {"rows": [ROW] * rows, "options": options})
    eventually(lambda: metric(server, "nsnt_requests_in_flight"))
    return connection


def test_work_stops_when_its_caller_hangs_up(start_server, store):
    server = start_server(store=store)
    start_slow_call(server, 50_000).close()
    eventually(lambda: metric(server, "nsnt_requests_total", method="Explain"))
    assert metric(server, "nsnt_requests_total", method="Explain", status="CANCELLED") == 1


def test_a_stopping_server_finishes_a_request_and_drops_an_idle_caller(start_server, store):
    server = start_server("--drain-seconds", 250, store=store)
    idle, busy = connect(server), connect(server)
    idle.connect()
    body = json.dumps({"rows": [ROW]}).encode()
    send(busy, PREDICT, body[:5], {"Content-Length": str(len(body))})
    eventually(lambda: metric(server, "nsnt_requests_in_flight"))
    server.process.terminate()
    assert idle.sock.recv(1) == b""
    busy.send(body[5:])
    assert receive(busy)[0] == 200
    assert server.process.wait(PATIENCE_SECONDS) == 0


def test_a_stopping_server_cancels_what_is_left_at_the_deadline(start_server, store):
    server = start_server("--drain-seconds", 1, store=store)
    connection = start_slow_call(server, 50_000)
    assert server.stop() == 0
    with pytest.raises(OSError):
        receive(connection)
