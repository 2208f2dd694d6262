"""The calls of TreeService, as a plain gRPC client with default limits makes them."""

import json
import queue
import threading
import time

import pytest
from harness import run, tool
from serving import HIGH_ROW, Caller, Code, eventually, files_of, metric, refused, step_table


@pytest.fixture(scope="module")
def caller(api, server, loans):
    caller = Caller(api, server.channel)
    caller.train("step")
    options = {"target": "grade", "kind": "MODEL_KIND_CART", "max_leaves": 12}
    options["ignore"] = ["defaulted", "rate"]
    caller.train("grade", data={"csv": loans.read_bytes()}, options=options)
    return caller


def pieces(data, size):
    return [{"csv": data[start : start + size]} for start in range(0, len(data), size)]


def stream_of(message, first, tables):
    return iter([message(part=first)] + [message(part={"data": table}) for table in tables])


def test_grpcurl_finds_and_makes_the_calls_by_reflection(server):
    def call(method, request):
        command = [tool("grpcurl"), "-plaintext", "-d", json.dumps(request), server.grpc, method]
        return run(*command).json()

    rows = [{"x": x, "y": "high" if x >= 20 else "low"} for x in range(40)]
    options = {"target": "y", "kind": "MODEL_KIND_CART"}
    request = {"name": "curl", "data": {"rows": rows}, "options": options}
    version = call("nsnt.v1.TreeService/Train", request)["model"]
    assert (version["name"], version["version"], len(version["hash"])) == ("curl", 1, 64)

    request = {"model": "curl", "data": {"rows": [{"x": 35}]}}
    predicted = call("nsnt.v1.TreeService/Predict", request)
    explained = call("nsnt.v1.TreeService/Explain", request)
    assert predicted["model"] == explained["model"] == version
    assert predicted["predictions"]["prediction"]["texts"] == ["high"]
    assert explained["explanations"][0]["rule"]["text"].startswith("x >= ")
    serving = call("grpc.health.v1.Health/Check", {"service": "nsnt.v1.TreeService"})
    assert serving == {"status": "SERVING"}


def test_an_upload_cut_anywhere_trains_the_same_model_and_reports_progress(api, caller):
    table, validation = step_table(rows=80), step_table(rows=70)
    options = {"target": "y", "task": "TASK_REGRESSION", "network": {"epochs": 5}}
    whole = caller.train(
        "cut", data={"csv": table}, validation={"csv": validation}, options=options
    )

    parts = [{"name": "cut", "options": options}] + [{"data": part} for part in pieces(table, 7)]
    for place, part in enumerate(pieces(validation, 11)):
        parts.insert(1 + 2 * place, {"validation": part})
    *news, last = caller.TrainStream(api.TrainStreamRequest(part=part) for part in parts)
    assert (last.result.model.version, last.result.model.hash) == (2, whole.hash)
    assert last.result.report.validation_rows == 70
    fractions = [event.progress.fraction for event in news]
    assert news and all(event.progress.stage for event in news) and fractions == sorted(fractions)


def test_a_stream_cut_anywhere_gives_the_unary_answers(api, caller, loans):
    table = loans.read_bytes()
    first = {"model": "grade", "row_options": {"keep": ["age"]}}
    whole = caller.Explain(api.ExplainRequest(**first, data={"csv": table}))
    replies = caller.ExplainStream(stream_of(api.ExplainStreamRequest, first, pieces(table, 333)))
    assert len(whole.explanations) == 400
    assert [row for reply in replies for row in reply.part.explanations] == list(whole.explanations)


def test_large_answers_keep_their_rows_and_notes_in_line(api, caller):
    """The kept cells make 12 MB of replies, and a client takes 4 MiB at a time."""
    count, bad = 3000, [0, 1500, 2999]
    notes = [f"{row:04000}" for row in range(count)]
    columns = [
        {"name": "x", "texts": ["?!" if row in bad else str(row % 60) for row in range(count)]},
        {"name": "colour", "texts": ["red"] * count},
        {"name": "note", "texts": notes},
    ]
    first = {"model": "step", "row_options": {"keep": ["note"], "skip_bad_rows": True}}
    tables = [{"columns": columns}]
    kept, errors, highs = [], [], []
    for reply in caller.PredictStream(stream_of(api.PredictStreamRequest, first, tables)):
        assert reply.first_row == len(kept)
        kept += reply.part.predictions.kept[0].texts
        errors += [note.row for note in reply.part.predictions.errors]
        highs += [number == 1 for number in reply.part.predictions.prediction.numbers]
    assert (kept, errors) == (notes, bad)
    assert highs == [row % 60 >= 30 and row not in bad for row in range(count)]


def test_a_large_unary_batch_is_answered_row_for_row(api, caller, loans):
    header, body = loans.read_bytes().split(b"\n", 1)
    request = api.PredictRequest(model="grade", rule_ids=True, row_options={"keep": ["age"]})

    def columns(copies):
        request.data.csv = header + b"\n" + body * copies
        found = caller.Predict(request).predictions
        texts = [found.prediction.texts, found.rule_ids, found.kept[0].texts]
        return [list(cells) for cells in texts + [each.numbers for each in found.probabilities]]

    assert columns(50) == [cells * 50 for cells in columns(1)]


def test_a_stream_answers_each_message_and_keeps_its_version(api, caller):
    caller.train("kept", high=1)
    outbox = queue.Queue()
    replies = caller.PredictStream(iter(outbox.get, None))

    def ask(**fields):
        outbox.put(api.PredictStreamRequest(part={"data": HIGH_ROW} | fields))
        part = next(replies).part
        return part.model.version, part.predictions.prediction.numbers[0]

    assert ask(model="kept") == (1, 1)
    caller.train("kept", high=2)
    caller.delete("kept@1")
    assert ask() == (1, 1)
    outbox.put(None)
    assert list(replies) == []


def test_a_caller_that_does_not_read_is_held_back(api, caller):
    piece = api.PredictStreamRequest(part={"data": {"csv": b"1,red," + b"n" * 500_000 + b"\n"}})
    first = {"model": "step", "data": {"csv": b"x,colour,n\n"}, "row_options": {"keep": ["n"]}}
    sent = []

    def requests():
        yield api.PredictStreamRequest(part=first)
        for number in range(400):
            sent.append(number)
            yield piece

    call = caller.PredictStream(requests())
    next(call)
    before = -1
    while before != len(sent):
        before = len(sent)
        time.sleep(0.3)
    call.cancel()
    assert len(sent) < 200


def test_a_table_without_rows_still_names_its_version(api, caller):
    first = {"model": "step", "data": {"csv": b"x,colour\n"}}
    (reply,) = caller.PredictStream(stream_of(api.PredictStreamRequest, first, []))
    assert reply.part.model.version == 1 and not reply.part.predictions.prediction.numbers


@pytest.mark.parametrize("method", ["TrainStream", "PredictStream", "Evaluate", "ImportModel"])
def test_an_empty_stream_is_an_error(caller, method):
    with refused(Code.INVALID_ARGUMENT, "first message"):
        list(getattr(caller, method)(iter([])))


def test_a_malformed_message_is_not_taken_for_the_end_of_an_upload(api, server, caller):
    first = api.TrainStreamRequest(part=caller.train_request("torn")).SerializeToString()
    upload = server.channel.stream_stream("/nsnt.v1.TreeService/TrainStream")
    with refused(Code.INVALID_ARGUMENT, "not a valid nsnt.v1.TrainStreamRequest"):
        list(upload(iter([first, b"\x0a\x7f"])))
    assert caller.models(name="torn") == []


def test_an_abandoned_upload_trains_nothing(api, server, caller):
    release = threading.Event()

    def requests():
        yield api.TrainStreamRequest(part=caller.train_request("abandoned"))
        release.wait()

    call = caller.TrainStream(requests())
    eventually(lambda: metric(server, "nsnt_trainings_queued") == 1)
    call.cancel()
    release.set()
    eventually(lambda: metric(server, "nsnt_requests_in_flight") == 0)
    assert caller.models(name="abandoned") == [] and metric(server, "nsnt_trainings_queued") == 0


def test_a_retry_returns_the_same_version(api, caller):
    first = caller.train("retry", request_id="a")
    assert caller.train("retry", request_id="a") == first
    again = api.TrainStreamRequest(part=caller.train_request("retry", request_id="a"))
    assert [event.result.model for event in caller.TrainStream(iter([again]))] == [first]
    racing = [caller.Train.future(caller.train_request("retry", request_id="b")) for _ in range(4)]
    assert {call.result().model.version for call in racing} == {2}


def test_a_neural_tree_starts_from_a_stored_tree(caller):
    options = {"target": "y", "task": "TASK_REGRESSION", "network": {"epochs": 5}}
    request = caller.train_request("grown", options=options, start_from="step@1")
    request.data.csv = b"x,colour,y\n" + b"".join(b"%d,red,%d\n" % (x, x * x) for x in range(60))
    reply = caller.Train(request)
    assert (reply.size.leaves, reply.exact) == (2, False)


def test_evaluate_scores_an_upload(api, caller):
    parts = [api.EvaluateRequest(model="step", data=part) for part in pieces(step_table(3), 50)]
    reply = caller.Evaluate(iter(parts))
    assert (reply.model.name, reply.scores.rows) == ("step", 60)
    assert reply.scores.mae == pytest.approx(1, abs=0.05)


def test_rule_pages_stay_on_one_version(api, caller, loans):
    exported = caller.export("grade")
    parts = [exported[:100], exported[100:]]
    copy = caller.ImportModel(api.ImportModelRequest(name="paged", file=part) for part in parts)
    assert copy.model.hash == caller.models(name="grade")[0].model.hash

    request, rules = api.ListRulesRequest(model="paged", page_size=5), []
    for expected in [5, 5, 2]:
        page = caller.ListRules(request)
        assert (page.model, len(page.rules), page.total_rules) == (copy.model, expected, 12)
        rules += page.rules
        request.page_token = page.next_page_token
        caller.train("paged")
    assert request.page_token == "" and len({rule.id for rule in rules}) == 12
    assert caller.GetRule(api.GetRuleRequest(model="paged@1", rule_id="R7")).rule == rules[6]
    assert caller.models(page_size=2) == caller.models()


def test_a_model_is_described_in_full(api, caller):
    found = caller.GetModel(api.GetModelRequest(model="grade"))
    assert found.summary == caller.models(name="grade")[0]
    assert (found.summary.exact, found.summary.size.leaves) == (True, 12)
    assert abs(found.summary.create_time.seconds - time.time()) < 3600
    assert list(found.schema.classes) == ["A", "B", "C"] and found.report.scores.rows == 40


BAD_TRAININGS = [
    ({"data": {"csv": b""}}, ""),
    ({"data": {"csv": b"x,y\n1,2\n3,4\n5,6,7\n8,9\n"}}, "line 4"),
    ({"data": {"csv": b"x,z\n1,2\n"}}, '"y"'),
    ({"data": {"csv": b"x,x,y\n1,2,3\n"}}, '"x"'),
    ({"data": {"csv": step_table() + b"inf,red,1\n"}}, 'line 62, column "x"'),
    ({"data": {"csv": b"x,y\n1,a\n2,a\n"}, "options": {"target": "y"}}, "class"),
    ({"options": {"target": "y", "max_leaves": -1}}, "leaves"),
    ({"options": {"target": "é" * 50_000}}, "é"),
    ({"request_id": "r" * 129}, "request_id"),
]


@pytest.mark.parametrize(("fields", "words"), BAD_TRAININGS, ids=range(len(BAD_TRAININGS)))
def test_bad_training_input_changes_nothing(server, caller, fields, words):
    before = files_of(server.store)
    with refused(Code.INVALID_ARGUMENT, words):
        caller.train("bad", **fields)
    assert files_of(server.store) == before and caller.predict("step")[1] == 1


BAD_CALLS = [
    ("Predict", {"model": "nobody"}, Code.NOT_FOUND, '"nobody"'),
    ("Predict", {"model": "step@9"}, Code.NOT_FOUND, "version 9"),
    ("Predict", {"model": "step@beta"}, Code.NOT_FOUND, '"beta"'),
    ("Predict", {"model": "step@0"}, Code.INVALID_ARGUMENT, "version number"),
    ("Predict", {"model": "step@"}, Code.INVALID_ARGUMENT, "version number"),
    ("Predict", {"model": "step", "data": {"csv": b"x\n1\n"}}, Code.INVALID_ARGUMENT, '"colour"'),
    ("GetRule", {"model": "step", "rule_id": "R3"}, Code.NOT_FOUND, "R3"),
    ("ListRules", {"model": "step", "page_token": "1:99"}, Code.INVALID_ARGUMENT, "page_token"),
    ("ListModels", {"page_token": "?"}, Code.INVALID_ARGUMENT, "page_token"),
    ("ListModels", {"page_size": -1}, Code.INVALID_ARGUMENT, "page_size"),
    ("SetAlias", {"model": "step", "alias": "3"}, Code.INVALID_ARGUMENT, "alias"),
    ("DeleteAlias", {"name": "step", "alias": "beta"}, Code.NOT_FOUND, '"beta"'),
    ("DeleteModel", {"model": "step"}, Code.INVALID_ARGUMENT, "step@1"),
    ("DeleteModel", {"model": "step@1", "all_versions": True}, Code.INVALID_ARGUMENT, "bare name"),
    ("DeleteModel", {"model": "nobody", "all_versions": True}, Code.NOT_FOUND, '"nobody"'),
    ("ExportModel", {"model": "step"}, Code.INVALID_ARGUMENT, "format"),
]


@pytest.mark.parametrize(("method", "fields", "code", "words"), BAD_CALLS)
def test_a_bad_call_says_what_is_wrong(api, caller, method, fields, code, words):
    with refused(code, words):
        list(getattr(caller, method)(getattr(api, f"{method}Request")(**fields)))


def test_a_damaged_upload_is_the_callers_fault(api, caller):
    with refused(Code.INVALID_ARGUMENT):
        caller.ImportModel(
            iter([api.ImportModelRequest(name="t", file=caller.export("step")[:-1])])
        )
    assert caller.models(name="t") == []
