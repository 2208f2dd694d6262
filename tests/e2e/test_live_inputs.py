"""Inputs unlike those of training are never answered in silence, whichever way they arrive."""

import json
import math
import random

import nsnt
import pandas as pd
import pytest
import web
from harness import ROOT

GAP = 'column "debt" is missing, but never was in training'
HIGH = 'column "income" is well above the range seen in training'


def applicants(count, seed):
    chance = random.Random(seed)
    frame = pd.DataFrame(
        {
            "income": [round(chance.lognormvariate(8, 0.3)) for _ in range(count)],
            "debt": [round(chance.uniform(0, 50), 1) for _ in range(count)],
            "years": [chance.choice([None, 1, 2, 5, 9]) for _ in range(count)],
        }
    )
    return frame.assign(declined=(frame.debt * 100 > frame.income).map({True: "yes", False: "no"}))


def train(server, name, table, target, *flags):
    return server.nsnt("train", name, "-", "--target", target, *flags, stdin=table)


USUAL = applicants(50, seed=1).drop(columns="declined")
BROKEN = USUAL.assign(debt=math.nan, income=USUAL.income * 12)


@pytest.fixture(scope="module", autouse=True)
def model(server):
    train(server, "m", applicants(400, seed=0).to_csv(index=False), "declined", "--kind", "cart")


def test_the_command_sums_its_warnings_by_column_over_a_whole_stream(server):
    assert server.nsnt("predict", "m", "-", "--strict-inputs", stdin=USUAL.to_csv()).stderr == ""
    long = pd.concat([BROKEN] * 600).to_csv()
    gap, high = server.nsnt("predict", "m", "-", "--strict", stdin=long).stderr.splitlines()
    assert gap == f"nsnt: warning: in 30000 rows, {GAP}"
    assert high.startswith(f"nsnt: warning: in 30000 rows, {HIGH}")


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_each_row_has_its_own_warning_or_error_in_json(server, command):
    table = "income,debt,years\n3000,20,\n3000,,1\n30000,20,1\n"
    arguments = [command, "m", "-", "--format", "json"]
    rows = server.nsnt(*arguments, stdin=table).json_lines()
    columns = [[note["column"] for note in row["warnings"] if note["column"]] for row in rows]
    assert columns == [[], ["debt"], ["income"]]

    refused = server.nsnt(*arguments, "--strict-inputs", stdin=table, code=3)
    assert 'line 3, column "debt": the value is missing' in refused.stderr
    marked = server.nsnt(*arguments, "--strict-inputs", "--skip-bad-rows", stdin=table, code=9)
    errors = [row["error"] and row["error"]["column"] for row in marked.json_lines()]
    assert errors == [None, "debt", "income"]


def test_grpc_gives_one_warning_for_a_column_however_the_batch_is_divided(server, api):
    table = api.Table(csv=pd.concat([USUAL, BROKEN] * 6).to_csv().encode())
    reply = api.stub(server).Predict(api.PredictRequest(model="m", data=table, reasons=1))
    notes = {note.column: note for note in reply.predictions.warnings}
    assert len(reply.predictions.warnings) == 2
    assert notes["debt"].message == f"in 300 rows, {GAP}"
    assert list(notes["income"].rows) == [row for row in range(600) if row % 100 >= 50]


def test_python_warns_or_raises(server):
    with nsnt.Client(server.grpc) as client:
        with pytest.warns(nsnt.NsntWarning) as caught:
            client.predict("m", BROKEN)
        high, gap = [str(item.message) for item in caught if item.category is nsnt.NsntWarning]
        assert gap == f"in 50 rows, {GAP}" and high.startswith(f"in 50 rows, {HIGH}")
        with pytest.raises(nsnt.InputError, match='row 1, column "income"'):
            client.predict("m", BROKEN, strict_inputs=True)


def test_http_warns_or_refuses(server):
    body = {"rows": json.loads(BROKEN.to_json(orient="records"))}
    high, gap = web.answer(server, "/v1/models/m/predict", body)["warnings"]
    assert gap["message"] == f"in 50 rows, {GAP}" and HIGH in high["message"]
    strict = body | {"row_options": {"strict_inputs": True}}
    status, reply = web.call(server, "/v1/models/m/predict", strict)
    assert status == 400 and "well above" in reply["error"]


def test_the_inference_protocol_warns_or_refuses(server):
    cells = {"name": "all", "datatype": "FP64", "shape": [2, 3], "data": [3e4, math.nan, 1] * 2}
    warning = web.answer(server, "/v2/models/m/infer", {"inputs": [cells]})["parameters"]["warning"]
    assert f"in 2 rows, {GAP}" in warning and f"in 2 rows, {HIGH}" in warning
    strict = {"inputs": [cells], "parameters": {"strict_inputs": True}}
    assert web.call(server, "/v2/models/m/infer", strict)[0] == 400


def test_a_change_of_unit_shows_even_inside_a_range_that_an_outlier_stretched(server):
    table = applicants(400, seed=0).to_csv(index=False) + "3000000,5,1,no\n"
    train(server, "wide", table, "declined", "--kind", "cart")
    assert server.nsnt("predict", "wide", "-", stdin=USUAL.to_csv()).stderr == ""
    yearly = USUAL.assign(income=USUAL.income * 12).to_csv()
    said = server.nsnt("predict", "wide", "-", stdin=yearly).stderr
    assert 'in 50 rows, column "income" is far from its training median' in said


def test_a_percentage_without_its_sign_is_named_as_the_cause(server):
    rows = "".join(f"{n / 5 + 3:.1f}%,{'high' if n > 50 else 'low'}\n" for n in range(110))
    train(server, "rates", "rate,risk\n" + rows, "risk", "--kind", "cart")
    said = server.nsnt("predict", "rates", "-", stdin="rate\n4.5\n4\n4.5%\n").stderr
    assert 'in 2 rows, column "rate"' in said and "percentage" in said
    assert "percentage" in server.nsnt("explain", "rates", "-", stdin="rate\n4.5\n").stdout


def test_a_model_of_the_first_format_warns_too(server):
    server.nsnt("import", "old", ROOT / "tests/golden/cart.nsnt")
    features = server.nsnt("show", "old", "--format", "json").json()["schema"]["features"]
    whole = next(feature["name"] for feature in features if not feature["missing_rows"])
    number = next(f["name"] for f in features if f["type"] == "numeric" and f["name"] != whole)
    rows = pd.read_csv(ROOT / "tests/golden/rows.csv", nrows=5).assign(
        **{whole: None, number: 1e12}
    )
    said = server.nsnt(
        "predict", "old", "-", "--allow-out-of-range", stdin=rows.to_csv(index=False)
    ).stderr
    assert f'in 5 rows, column "{whole}" is missing' in said
    assert f'in 5 rows, column "{number}" is well above' in said


def test_an_imported_tree_has_no_training_rows_to_warn_from(server, api):
    nodes = [{"left": 1, "right": 2, "threshold": 1}]
    nodes += [{"values": [value], "support": 1} for value in (0, 1)]
    tree = {"schema": {"features": [{"name": "x"}], "target": "y"}, "nodes": nodes}
    api.stub(server).ImportModel(iter([api.ImportModelRequest(name="outside", tree=tree)]))
    assert server.nsnt("predict", "outside", "-", stdin="x\nNA\n1e9\n").stderr == ""


def line(unit=""):
    return "x,y\n" + "".join(f"{n % 20 / 10}{unit},{n % 20 * 30 + n % 7 / 2}\n" for n in range(80))


def test_an_explanation_that_would_overflow_is_an_error(server):
    train(server, "line", line(), "y", "--exact", "--epochs", 5)
    arguments, table = ["explain", "line", "-", "--format", "json"], "x\n1\n1e308\n-1.7e308\n"
    arguments.append("--allow-out-of-range")
    said = server.nsnt(*arguments, stdin=table, code=3).stderr
    assert 'row 2, column "x": 1e+308 is too large to explain' in said
    rows = server.nsnt(*arguments, "--skip-bad-rows", stdin=table, code=9).json_lines()
    assert [row["error"] is None for row in rows] == [True, False, False]


@pytest.mark.parametrize("kind", ["neural-tree", "scorecard", "oblique", "cart"])
@pytest.mark.parametrize("unit", ["e-305", "e-306", "e-308"])
def test_a_tiny_feature_is_learned_or_refused(server, kind, unit):
    arguments = ["train", "tiny", "-", "--target", "y", "--kind", kind, "--format", "json"]
    arguments += ["--epochs", 5] if kind in ("neural-tree", "scorecard") else []
    if (unit == "e-308" and kind != "cart") or (unit, kind) == ("e-306", "scorecard"):
        said = server.nsnt(*arguments, stdin=line(unit), code=3).stderr
        assert 'column "x" varies' in said and "give it in smaller units" in said
    else:
        assert server.nsnt(*arguments, stdin=line(unit)).json()["report"]["scores"]["r2"] > 0.9
