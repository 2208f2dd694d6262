"""The decision log holds every answered row, and gives it back as it was."""

import contextlib
import csv
import datetime
import fcntl
import io
import itertools
import json
import random
import resource
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import grpc
import pytest
from databases import Duckdb
from google.protobuf.json_format import ParseDict
from google.protobuf.struct_pb2 import Struct
from harness import BIN, ROOT, run
from serving import Code, eventually, metric, refused
from web import answer, call, train_on_loans

ROW = {"age": 41, "income": None, "debt_ratio": 0.9, "region": "south", "offer": 0}
HEADER = "case,age,income,debt_ratio,region,offer\n"
PREDICT = "/v1/models/risk/predict"


@pytest.fixture(scope="module")
def trained(start_module_server, loans):
    trainer = start_module_server()
    train_on_loans(trainer, loans, "risk", "defaulted", "--kind=scorecard")
    train_on_loans(trainer, loans, "rate", "rate", "--max-leaves=8")
    return trainer.store


@pytest.fixture
def log(tmp_path):
    return tmp_path / "decisions"


@pytest.fixture
def start(start_server, trained, log, tmp_path):
    """Starts a server that logs, on a copy of the trained store."""
    store = shutil.copytree(trained, tmp_path / "store")
    return lambda *flags: start_server("--decisions", log, *flags, store=store)


def records(log):
    lines = [line for file in sorted(log.iterdir()) for line in file.read_bytes().splitlines()]
    return [json.loads(line) for line in lines]


def as_struct(row):
    return ParseDict(row, Struct())


def found(server, *arguments, **settings):
    return server.nsnt("decisions", *arguments, "--format=json", **settings).json_lines()


def test_the_log_is_off_by_default(start_server, trained):
    server = start_server(store=trained)
    assert "id" not in answer(server, PREDICT, {"rows": [ROW]})["predictions"][0]
    assert "--decisions" in server.nsnt("decisions", "risk", code=8).stderr


def test_every_transport_logs_under_the_id_that_it_gives(api, start, log, tmp_path):
    (tmp_path / "tokens").write_text("read token-r branch-system\nadmin token-a\n")
    server = start("--tokens", tmp_path / "tokens")
    header, as_reader = {"Authorization": "Bearer token-r"}, {"env": {"NSNT_TOKEN": "token-r"}}
    stub, metadata = api.stub(server), [("authorization", "Bearer token-r")]
    table = HEADER + ",41,,0.9,south,0\n"
    request = {"model": "risk", "data": {"csv": table.encode()}}
    tensors = [
        {"name": name, "shape": [1], "datatype": "BYTES", "data": [str(value or "")]}
        for name, value in (ROW | {"offer": "0"}).items()
    ]
    outputs = answer(server, "/v2/models/risk/infer", {"inputs": tensors}, header)["outputs"]
    explained = answer(server, "/v1/models/risk/explain", {"rows": [ROW]}, header)
    (printed,) = server.nsnt("predict", "risk", "-", stdin=table, **as_reader).csv_rows()
    ids = [
        next(output for output in outputs if output["name"] == "id")["data"][0],
        explained["explanations"][0]["id"],
        printed["id"],
        server.nsnt("explain", "risk", "-", "--format=json", stdin=table, **as_reader).json()["id"],
        answer(server, PREDICT, {"rows": [ROW]}, header)["predictions"][0]["id"],
        stub.Predict(api.PredictRequest(**request), metadata=metadata).predictions.ids[0],
        stub.Explain(api.ExplainRequest(**request), metadata=metadata).explanations[0].id,
    ]
    assert [record["id"] for record in records(log)] == ids and len(set(ids)) == len(ids)
    for record in records(log):
        assert record["caller"] == "branch-system" and record["inputs"] == ROW
        assert record["model"] == explained["model"]
        assert record["rule_id"] == explained["explanations"][0]["rule"]["id"]
        assert record["prediction"] == printed["prediction"]
        assert record["probabilities"][1]["probability"] == float(printed["p_yes"])

    server.nsnt("decisions", "risk", code=6, **as_reader)
    assert found(server, "risk", env={"NSNT_TOKEN": "token-a"}) == records(log)
    assert all(file.stat().st_mode & 0o007 == 0 for file in log.iterdir())


def test_records_are_found_by_id_version_and_time(start):
    server = start()
    ids = ["7", "77", 'a "b", c', '"},"id":"7",', "=1+1", "Zoë", "7"]
    for each in ids:
        rows = [ROW | {"case": each}, ROW | {"case": "bad", "age": "old"}]
        options = {"id_column": "case", "skip_bad_rows": True}
        answer(server, PREDICT, {"rows": rows, "row_options": options})
    answer(server, "/v1/models/rate/predict", {"rows": [ROW]})
    logged = found(server, "risk")
    assert [record["id"] for record in logged] == ids
    for each in ids:
        assert found(server, "risk", f"--id={each}") == [r for r in logged if r["id"] == each]
    assert found(server, "risk@1") == logged and found(server, "risk@2") == []
    elsewhere = datetime.timezone(datetime.timedelta(hours=-5))
    until = datetime.datetime.fromisoformat(logged[4]["time"]).astimezone(elsewhere).isoformat()
    assert found(server, "risk", "--since", logged[2]["time"], "--until", until) == logged[2:4]
    assert server.nsnt("decisions", "risk").csv_rows()[4]["id"] == "'=1+1"
    assert "2026-03-01" in server.nsnt("decisions", "risk", "--since=01/03/2026", code=3).stderr


@pytest.mark.parametrize(("model", "target"), [("risk", "defaulted"), ("rate", "rate")])
def test_the_csv_is_explained_and_evaluated_as_it_is(start, loans, model, target):
    server = start()
    table = loans.read_text().replace("west", '"unseen, far west"', 3)
    outcomes = server.nsnt("predict", model, "-", "--keep", target, stdin=table).csv_rows()
    logged = server.nsnt("decisions", model)
    again = server.nsnt(
        "explain", model, "-", "--id-column=id", "--format=json", stdin=logged.stdout
    )
    for row, why in zip(logged.csv_rows(), again.json_lines(), strict=True):
        assert (row["id"], row["rule_id"]) == (why["id"], why["rule"]["id"])
        assert type(why["prediction"])(row["prediction"]) == why["prediction"]

    outcome_of = {row["id"]: row[target] for row in outcomes}
    joined = io.StringIO()
    writer = csv.DictWriter(joined, [*logged.csv_rows()[0], target])
    writer.writeheader()
    writer.writerows(row | {target: outcome_of[row["id"]]} for row in logged.csv_rows())
    scores = [
        server.nsnt("evaluate", model, "-", "--format=json", stdin=text).json()["scores"]
        for text in [joined.getvalue(), table]
    ]
    assert scores[0] == scores[1]


def test_a_label_like_a_formula_stays_text_and_is_read_back(start):
    server = start()
    table = "@sign,y\n" + "=A1,1\nplain,0\n" * 30
    server.nsnt("train", "odd", "-", "--target=y", "--task=regression", "--kind=cart", stdin=table)
    server.nsnt("predict", "odd", "-", stdin="@sign\n=A1\n")
    marked, raw = (server.nsnt("decisions", "odd", *flags) for flags in [[], ["--raw"]])
    assert (marked.csv_rows()[0]["'@sign"], raw.csv_rows()[0]["@sign"]) == ("'=A1", "=A1")
    again = server.nsnt("predict", "odd", "-", "--strict", stdin=marked.stdout)
    assert again.csv_rows()[0]["prediction"] == "1"


def test_duckdb_reads_the_files_of_several_replicas(start, log, loans):
    replicas = [start(), start("--read-only")]
    for replica in replicas:
        replica.nsnt("predict", "risk", loans)
    assert len(list(log.iterdir())) >= 2
    times = [record["time"] for record in found(replicas[0], "risk")]
    assert len(times) == 800 and times == sorted(times)
    query = (
        "SELECT count(DISTINCT id), max(inputs.age), max(model.version), count(time::TIMESTAMPTZ)"
    )
    with Duckdb() as database:
        (row,) = database.start().query(f"{query} FROM '{log}/*.jsonl'")
    assert list(row.values()) == [800, 70, 1, 800]


def test_a_version_in_the_log_is_deleted_only_by_force(start):
    server = start()
    answer(server, PREDICT, {"rows": [ROW]})
    for arguments in [["risk@1"], ["risk", "--all-versions"]]:
        assert "--force" in server.nsnt("delete", *arguments, code=8).stderr
    server.nsnt("delete", "rate@1")
    server.nsnt("delete", "risk@1", "--force")
    assert len(found(server, "risk@1")) == 1


def test_a_row_that_is_answered_while_a_deletion_waits_stops_it(api, start):
    server = start()
    with (server.store / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        deletion = api.stub(server).DeleteModel.future(api.DeleteModelRequest(model="risk@1"))
        eventually(lambda: metric(server, "nsnt_requests_in_flight") == 1)
        answer(server, PREDICT, {"rows": [ROW]})
    assert deletion.code() == Code.FAILED_PRECONDITION


def test_a_number_is_an_id_only_while_it_is_exact(start):
    server = start()

    def send(case):
        request = {"rows": [ROW | {"case": case}], "row_options": {"id_column": "case"}}
        return call(server, PREDICT, request)[1]

    assert send(2 * 10**15)["predictions"][0]["id"] == "2000000000000000"
    assert send(1234567890123456789)["predictions"][0]["id"] == "1234567890123456789"
    assert "send ids as text" in send(float(1234567890123456789))["error"]


def test_a_model_of_the_first_release_is_logged(start):
    server = start()
    server.nsnt("import", "old", ROOT / "tests/golden/network.nsnt")
    answered = server.nsnt("predict", "old", ROOT / "tests/golden/rows.csv").csv_rows()
    logged = server.nsnt("decisions", "old").stdout
    assert server.nsnt("predict", "old", "-", "--id-column=id", stdin=logged).csv_rows() == answered


def test_old_days_are_deleted_and_other_files_left(start, log):
    log.mkdir()
    today = datetime.datetime.now(datetime.UTC).date()
    old, recent = (log / f"{today - datetime.timedelta(age)}.gone-1.jsonl" for age in (32, 29))
    for file in [old, recent, log / "notes.jsonl"]:
        file.touch()
    start().stop()
    assert old.exists()
    start("--decision-days=30")
    assert not old.exists() and recent.exists() and (log / "notes.jsonl").exists()


def test_a_torn_last_line_is_passed_over_and_then_cut_off(start, log):
    server = start()
    answer(server, PREDICT, {"rows": [ROW]})
    server.stop()
    (file,) = log.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole + whole[:-20])
    server = start()
    answer(server, PREDICT, {"rows": [ROW]})
    assert len(records(log)) == 2

    (log / file.name.replace("-1.jsonl", "-9.jsonl")).write_bytes(whole + whole[:-20])
    assert len(found(server, "risk")) == 3


def test_no_answer_is_given_while_the_disk_is_full(api, start, log):
    server = start()
    answer(server, PREDICT, {"rows": [ROW] * 20})
    before = records(log)
    # With this limit on a file's size, a write fails part way, as on a full disk.
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    room = max(file.stat().st_size for file in log.iterdir()) + 100
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (room, unlimited[1]))
    status, body = call(server, PREDICT, {"rows": [ROW]})
    assert status == 503 and "cannot be logged" in body["error"]
    with refused(Code.UNAVAILABLE, "cannot be logged"):
        api.stub(server).Explain(api.ExplainRequest(model="risk", data={"rows": [as_struct(ROW)]}))
    assert server.nsnt("predict", "risk", "-", stdin=HEADER + "a,1,1,1,east,0", code=5).stdout == ""
    assert records(log) == before
    assert "decision_log_fault" in [event["event"] for event in server.events()]

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    answer(server, PREDICT, {"rows": [ROW]})
    assert len(records(log)) == 21


def test_a_folder_that_cannot_be_written_stops_the_server(tmp_path):
    (tmp_path / "file").touch()
    failed = run(BIN / "nsnt-server", "--decisions", tmp_path / "file/log", cwd=tmp_path, code=1)
    assert "--decisions" in failed.stderr


def test_two_hundred_kills_lose_no_answered_row(api, start, log):
    chance, numbers, answered = random.Random(0), itertools.count(), {}
    options = {"id_column": "case"}

    def cases(count):
        ids = [next(numbers) for _ in range(count)]
        return [
            ROW | {"case": f"c{n}", "income": 20_000 + n, "debt_ratio": n % 97 / 97} for n in ids
        ]

    def over_grpc(server):
        rows = [as_struct(row) for row in cases(chance.choice([1, 1, 40]))]
        request = api.PredictRequest(model="rate", data={"rows": rows}, row_options=options)
        predictions = api.stub(server).Predict(request).predictions
        return zip(predictions.ids, predictions.prediction.numbers, strict=True)

    def over_http(server):
        reply = answer(
            server, "/v1/models/rate/predict", {"rows": cases(1), "row_options": options}
        )
        return [(row["id"], row["prediction"]) for row in reply["predictions"]]

    def keep_calling(transport, server, started):
        with contextlib.suppress(grpc.RpcError, OSError, HTTPException):
            while True:
                answered.update(transport(server))
                started.set()
        started.set()

    for _ in range(200):
        server = start("--metrics=off")
        transports = [over_grpc, over_grpc, over_http]
        started = [threading.Event() for _ in transports]
        with server.channel, ThreadPoolExecutor() as pool:
            work = pool.map(keep_calling, transports, itertools.repeat(server), started)
            assert all(each.wait() for each in started)
            time.sleep(chance.uniform(0, 0.005))
            server.process.kill()
            server.process.wait()
        assert len(list(work)) == len(transports)

    server = start()
    logged = {record["id"]: record["prediction"] for record in records(log)}
    assert len(answered) >= 600 and answered.items() <= logged.items()
    table = server.nsnt("decisions", "rate").stdout
    flags = ["--id-column=id", "--parts=rule", "--format=json"]
    again = server.nsnt("explain", "rate", "-", *flags, stdin=table).json_lines()
    assert {why["id"]: why["prediction"] for why in again} == logged
