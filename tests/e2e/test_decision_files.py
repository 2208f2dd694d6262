"""The decision log survives rotation, touches only its own files, and shows a retry as one."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import grpc
import nsnt
import pandas as pd
import pytest
from harness import run, tool
from serving import Code, step_table
from web import answer, call

TRAIN = ["train", "m", "-", "--target=y", "--task=regression", "--kind=cart"]
PREDICT = "/v1/models/m/predict"
TWO_ROWS = "x,colour\n1,red\n1,red\n"

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "decisions"


@pytest.fixture
def server(start_server, log):
    started = start_server("--decisions", log)
    started.nsnt(*TRAIN, stdin=step_table())
    return started


def decide(server, case):
    row = {"x": 1, "colour": "red", "case": case}
    answer(server, PREDICT, {"rows": [row], "row_options": {"id_column": "case"}})


def found(server, model="m"):
    return server.nsnt("decisions", model, "--format=json").json_lines()


def rotate(log, *directives):
    config = log.with_name("logrotate.conf")
    config.write_text(f"{log}/*.jsonl {{\n" + "\n".join(["rotate 9", *directives]) + "\n}\n")
    config.chmod(0o600)
    log.chmod(0o700)  # logrotate refuses a folder that a group can write.
    run(tool("logrotate"), "--force", "--state", log.with_name("logrotate.state"), config)


@pytest.mark.parametrize(
    "directives",
    ["", "create", "compress", "dateext", "copytruncate", "copytruncate compress", "copy"],
)
def test_records_outlast_logrotate(server, log, directives):
    decide(server, "before")
    rotate(log, *directives.split())
    assert any(file.suffix != ".jsonl" for file in log.iterdir())
    assert "--force" in server.nsnt("delete", "m@1", code=8).stderr
    decide(server, "after")
    assert [record["id"] for record in found(server)] == ["before", "after"]


def test_a_file_that_cannot_be_searched_is_not_passed_over(server, log):
    decide(server, "before")
    (file,) = log.iterdir()
    file.rename(f"{file}.1.zst")
    for command in ["decisions", "delete"]:
        assert ".zst; unpack it" in server.nsnt(command, "m@1", code=8).stderr


def test_only_the_servers_own_files_are_deleted_or_cut(server, start_server, log):
    decide(server, "a")
    server.stop()
    (own,) = log.iterdir()
    today, old = own.name[:10], str(datetime.date.today() - datetime.timedelta(40))
    record = own.read_text().replace(today, old)
    foreign = {
        f"{old}.jsonl": record,
        f"{old}.host-2.jsonl.keep": record,
        f"{old}.payments-1.jsonl": '{"paid": 1}\n',
        f"{today}.payments.jsonl": '{"paid": 1}',
        own.name: '{"paid": 1}\n{"paid": 2}',
    }
    expired = {f"{old}.host-1.jsonl": record, f"{old}.host-1.jsonl.1": record}
    for name, text in (foreign | expired).items():
        (log / name).write_text(text)
    decide(start_server("--decisions", log, "--decision-days=30", store=server.store), "b")
    assert {name: (log / name).read_text() for name in foreign} == foreign
    assert not any((log / name).exists() for name in expired)


@pytest.fixture
def loses_first_reply(server):
    """The address of a proxy that has the server answer each stream, but fails every other one."""
    calls = []

    class Proxy(grpc.GenericRpcHandler):
        def service(self, details):
            def relay(requests, context):
                replies = list(server.channel.stream_stream(details.method)(iter(list(requests))))
                calls.append(details.method)
                if details.method.endswith("Stream") and calls.count(details.method) % 2:
                    context.abort(Code.UNAVAILABLE, "the reply was lost")
                yield from replies

            if "TreeService" in details.method:
                return grpc.stream_stream_rpc_method_handler(relay)

    with ThreadPoolExecutor() as pool:
        proxy = grpc.server(pool, [Proxy()])
        port = proxy.add_insecure_port("127.0.0.1:0")
        proxy.start()
        yield f"127.0.0.1:{port}"
        proxy.stop(None).wait()


@pytest.mark.parametrize("verb", ["predict", "explain"])
def test_a_retry_is_told_from_a_second_decision(server, loses_first_reply, verb):
    server.nsnt(verb, "m", "-", "--server", loses_first_reply, stdin=TWO_ROWS)
    with nsnt.Client(loses_first_reply) as client:
        getattr(client, verb)("m", pd.DataFrame({"x": [1, 1], "colour": "red"}))
    keys = [(record["request_id"], record["request_row"]) for record in found(server)]
    first, second = keys[0][0], keys[-1][0]
    assert first != second
    assert keys == [(first, 0), (first, 1)] * 2 + [(second, 0), (second, 1)] * 2


def test_a_caller_may_name_its_call(server):
    row = {"x": 1, "colour": "red"}
    server.nsnt("predict", "m", "-", "--request-id=one", stdin=TWO_ROWS)
    answer(server, PREDICT, {"rows": [row], "request_id": "two"})
    assert call(server, PREDICT, {"rows": [row], "request_id": "x" * 129})[0] == 400
    with nsnt.Client(server.grpc) as client:
        client.explain("m", row, request_id="three")
        assert list(client.decisions("m").request_id) == ["one", "one", "two", "three"]
    assert [row["request_row"] for row in server.nsnt("decisions", "m").csv_rows()] == list("0100")


ODD = ["NA", "null", "?", "#N/A", "'NA", "=A1", "'=A1", "''=A1", "' =A1", "@b", "-x", "-1", "'-1"]
ODD += ["'t Hof", "'", 'a, "b"']


@pytest.mark.parametrize("known", [[], ODD[::2], ODD[1::2], ODD], ids=len)
def test_a_logged_row_replays_exactly(server, known):
    labels = ["plain", "other", *known]
    table = pd.DataFrame({"label": labels * 12, "y": list(range(len(labels))) * 12})
    rows = pd.DataFrame({"label": [*ODD, None, "plain"], "case": [*ODD, " padded ", " =1"]})
    with nsnt.Client(server.grpc) as client:
        read = {"exact_labels": True}
        client.train("odd", table, target="y", task="regression", kind="cart", read=read)
        client.predict("odd", rows, id_column="case")
        exported, frame = server.nsnt("decisions", "odd").stdout, client.decisions("odd")
        server.nsnt("predict", "odd", "-", "--id-column=id", stdin=exported)
        client.predict("odd", frame, id_column="id")
    logged = [(r["id"], r["inputs"]["label"], r["prediction"]) for r in found(server, "odd")]
    assert [each[:2] for each in logged[: len(rows)]] == list(
        zip(rows.case, rows.label, strict=True)
    )
    assert logged == logged[: len(rows)] * 3
    assert not any(line[0] in "=@" or ",=" in line for line in exported.splitlines())
