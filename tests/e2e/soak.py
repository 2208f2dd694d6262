"""Ten minutes of mixed calls on loopback, with no error and flat memory.

It is no part of the suite. Run it by name: /usr/bin/python3 -m pytest -s tests/e2e/soak.py
"""

import collections
import datetime
import os
import random
import statistics
import time

from serving import Caller, Code, eventually, memory_bytes, metric, refused, repeating, workers
from web import answer

SECONDS = float(os.environ.get("NSNT_SOAK_SECONDS", 600))
PAUSE_SECONDS = 0.01
CLASSES = {"target": "defaulted", "ignore": ["rate", "grade"]}
COUNTS = {"target": "age", "ignore": ["rate", "grade"], "loss": "LOSS_POISSON"}
CARD = {"kind": "MODEL_KIND_SCORECARD"}
MODELS = {
    "network": CLASSES,
    "exact": CLASSES | {"exact": True},
    "card": CLASSES | CARD,
    "counts": COUNTS | CARD,
}


def mixed_calls(api, server, caller, table):
    """Each kind of work, with how often it is chosen."""
    header, *lines = table.splitlines(keepends=True)

    def rows(count):
        model = random.choice(list(MODELS))
        return {"model": model, "data": {"csv": header + b"".join(random.sample(lines, count))}}

    def predict():
        count = random.choice([1, 1, 1, 300])
        reply = caller.Predict(api.PredictRequest(**rows(count), rule_ids=True, reasons=2))
        assert len(reply.predictions.rule_ids) == count

    def explain():
        assert caller.Explain(api.ExplainRequest(**rows(1))).explanations[0].rule.text

    def post():
        request = rows(1)
        path, body = f"/v1/models/{request['model']}/predict", request["data"]["csv"]
        assert answer(server, path, body, {"Content-Type": "text/csv"})["predictions"]

    def look_back():
        request = rows(1)
        since = datetime.datetime.now(datetime.UTC).isoformat()
        (case,) = caller.Predict(api.PredictRequest(**request)).predictions.ids
        search = api.FindDecisionsRequest(model=request["model"], id=case, since=since)
        assert sum(len(part.records) for part in caller.FindDecisions(search)) == 1
        assert caller.GetHistory(api.GetHistoryRequest(name="card")).events

    def stream():
        replies = caller.ExplainStream(iter([api.ExplainStreamRequest(part=rows(10))]))
        assert sum(len(reply.part.explanations) for reply in replies) == 10

    def abandon():
        call = caller.PredictStream(iter([api.PredictStreamRequest(part=rows(300))]))
        time.sleep(random.uniform(0, 0.003))
        call.cancel()

    def inspect():
        assert caller.Evaluate(iter([api.EvaluateRequest(**rows(50))])).scores.rows == 50
        assert caller.ListRules(api.ListRulesRequest(model="exact")).rules and caller.models()

    def mistype():
        with refused(Code.NOT_FOUND):
            caller.predict(f"typo{random.getrandbits(32)}")

    def train():
        alias = f"a{random.getrandbits(64)}"
        version = caller.train("step", request_id=alias)
        assert caller.train("step", request_id=alias) == version
        model = f"step@{version.version}"
        caller.set_alias(model, alias)
        assert caller.predict(f"step@{alias}")[1] == 1
        caller.DeleteAlias(api.DeleteAliasRequest(name="step", alias=alias))
        caller.delete(model, force=True)

    def copy():
        upload = api.ImportModelRequest(name="copy", file=caller.export("network"))
        first = f"copy@{caller.ImportModel(iter([upload])).model.version}"
        second = caller.SetThreshold(api.SetThresholdRequest(model=first, threshold=0.3)).model
        for model in [first, f"copy@{second.version}"]:
            caller.delete(model)

    return {
        predict: 60,
        explain: 20,
        post: 10,
        look_back: 1,
        stream: 4,
        abandon: 4,
        inspect: 3,
        mistype: 5,
        train: 3,
        copy: 1,
    }


def test_mixed_calls_give_no_error_and_flat_memory(api, start_server, loans, tmp_path):
    server = start_server("--decisions", tmp_path)
    caller, table = Caller(api, server.channel), loans.read_bytes()
    for name, options in MODELS.items():
        caller.train(name, data={"csv": table}, options=options)
    calls = mixed_calls(api, server, caller, table)

    def one_call():
        (call,) = random.choices(list(calls), calls.values())
        call()
        time.sleep(PAUSE_SECONDS)
        return call.__name__

    memory = []
    with repeating(one_call, threads=4) as done:
        for _ in range(100):
            time.sleep(SECONDS / 100)
            memory.append(memory_bytes(server) / 2**20)
    eventually(lambda: metric(server, "nsnt_requests_in_flight") == 0)
    assert workers(server) == []

    quarters = [statistics.median(memory[start : start + 25]) for start in range(0, 100, 25)]
    print(f"\n{metric(server, 'nsnt_requests_total'):.0f} calls: {collections.Counter(done)}")
    print("Resident MiB by quarter:", *(f"{mib:.1f}" for mib in quarters))
    assert quarters[3] <= 1.05 * quarters[1]
