"""Inputs that training never saw: refused, answered as typical ones, and reported in evaluation."""

import io
import json
import math
from pathlib import Path

import nsnt
import numpy as np
import pandas as pd
import pytest
import web
from databases import Sqlite
from harness import ROOT, run, tool
from nsnt.sklearn import NsntRegressor

CASES = ROOT / "tests/cases"
RATE = {"loss": "poisson", "exposure": "years"}
QUICK = {"network": {"epochs": 20}}
KINDS = {
    "cart": {"kind": "cart"},
    "scorecard": {"kind": "scorecard"},
    "oblique": {"kind": "oblique"},
    "network": QUICK,
    "paper": {"recipe": "paper", **QUICK},
    "exact": {"exact": True, **QUICK},
    "causal": {"kind": "causal", "causal": {"treatment": "arm"}},
}

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        client.train("risk", CASES / "good-bad.csv", "status", kind="cart")
        client.train("tariff", CASES / "unseen-worst.csv", "claims", kind="cart", **RATE)
        client.train("branches", CASES / "silent-evaluate.csv", "bad", kind="cart")
        yield client


def by_sqlite(client, model, kinds, frame):
    with Sqlite() as database:
        database.start().load(kinds, frame.to_dict("records"))
        return [row["prediction"] for row in database.query(client.export(model, "sql").decode())]


def by_onnx(client, model, frame, folder):
    (folder / "model.onnx").write_bytes(client.export(model, "onnx"))
    program = [tool("python"), Path(__file__).with_name("run_onnx.py"), folder / "model.onnx"]
    return run(*program, stdin=json.dumps(frame.to_dict("list"))).json()["prediction"]


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_a_number_out_of_range_is_a_bad_row(server, client, command):
    arguments = [command, "risk", CASES / "percent-for-share.csv"]
    said = server.nsnt(*arguments, code=3).stderr
    assert 'line 2, column "debt": 38 is over 20 times the largest size' in said
    assert "percentage" in said and "--allow-out-of-range" in said
    allowed = server.nsnt(*arguments, "--allow-out-of-range")
    assert "range seen in training" in allowed.stdout + allowed.stderr


def test_the_limit_is_twenty_times_the_largest_size_in_every_form(client):
    limit = 20 * client.show("risk").schema["features"][1]["max"]
    debts = [limit, -limit, math.nextafter(limit, math.inf), -1.01 * limit] * 3
    for cells in [debts, [repr(debt) for debt in debts]]:
        frame = pd.DataFrame({"income": 50, "debt": cells})
        errors = client.predict("risk", frame, skip_bad_rows=True)["error"]
        assert errors.notna().tolist() == [False, False, True, True] * 3
        assert client.predict("risk", frame, allow_out_of_range=True)["prediction"].notna().all()
        with pytest.raises(nsnt.InputError, match="allow_out_of_range=True"):
            client.explain("risk", frame)


def test_http_and_the_inference_protocol_refuse_unless_allowed(server, client):
    rows = {"rows": [{"income": 64, "debt": 38}]}
    tensor = {"inputs": [{"name": "all", "datatype": "FP64", "shape": [1, 2], "data": [64, 38]}]}
    for path, body, options in [
        ("/v1/models/risk/predict", rows, "row_options"),
        ("/v2/models/risk/infer", tensor, "parameters"),
    ]:
        status, reply = web.call(server, path, body)
        assert status == 400 and "allow_out_of_range" in reply["error"]
        assert web.call(server, path, body | {options: {"allow_out_of_range": True}})[0] == 200


def test_dates_exposures_and_estimators_have_no_limit(client):
    days = pd.to_datetime("1970-01-02") + pd.to_timedelta(np.arange(40) % 9, "D")
    frame = pd.DataFrame({"day": days, "x": np.arange(40) % 7, "y": np.arange(40) / 3})
    model = client.train("dated", frame, "y", kind="cart")
    assert len(client.predict(model, {"day": "2024-01-31", "x": 1})) == 1
    assert len(client.predict("tariff", {"vehicle": "family", "years": 500})) == 1
    estimator = NsntRegressor(client, kind="cart").fit(frame[["x"]], frame.y)
    far = pd.DataFrame({"x": [1e6]})
    assert estimator.predict(far)[0] == estimator.explain(far)[0].prediction
    with pytest.raises(nsnt.InputError, match="over 20 times"):
        client.predict(estimator.model_, far)


def test_a_logged_row_that_was_allowed_replays_with_the_flag(
    server, client, start_server, tmp_path
):
    logging = start_server("--decisions", tmp_path, store=server.store)
    allowed = ["predict", "risk", "-", "--allow-out-of-range"]
    [first] = logging.nsnt(*allowed, stdin="income,debt\n64,38\n").csv_rows()
    log = logging.nsnt("decisions", "risk").stdout
    assert "--allow-out-of-range" in server.nsnt(*allowed[:3], stdin=log, code=3).stderr
    assert server.nsnt(*allowed, stdin=log).csv_rows()[0]["p_bad"] == first["p_bad"]


@pytest.mark.parametrize("kind", KINDS)
def test_an_unseen_label_or_a_new_gap_is_answered_as_the_typical_one(client, kind, tmp_path):
    """The typical label is not the majority, and the costly rows weigh the most."""
    chance = np.random.default_rng(0)
    vehicle = chance.choice(["family", "sports", "racing"], 400, p=[0.44, 0.28, 0.28])
    power, arm = chance.integers(50, 150, 400), chance.integers(0, 2, 400)
    cost = 10.0 * (vehicle != "family") + 4 * (power > 125) + power / 50
    frame = pd.DataFrame({"vehicle": vehicle, "power": power, "w": np.where(power > 125, 9, 1)})
    frame = frame.assign(y=cost * arm, arm=arm) if kind == "causal" else frame.assign(y=cost)
    model = client.train(kind, frame, "y", weight="w", holdout=0, **KINDS[kind])
    median = model.schema["features"][1]["typical"]
    new = pd.DataFrame(
        {"vehicle": ["family", "van", "", "family", "sports"], "power": [median] * 5}
    )
    new.loc[3, "power"] = math.nan
    answers = client.predict(model, new)["prediction"].tolist()
    assert answers[1:4] == pytest.approx([answers[0]] * 3, abs=0.01)
    assert answers[4] > answers[0] + 3
    if model.exact:
        kinds = {"vehicle": "TEXT", "power": "REAL"}
        assert by_sqlite(client, model, kinds, new) == pytest.approx(answers)
    assert by_onnx(client, model, new, tmp_path) == pytest.approx(answers, abs=0.01)


@pytest.mark.parametrize("kind", ["cart", "network"])
def test_an_unseen_vehicle_gets_the_rate_of_most_vehicles(client, kind):
    model = client.train(kind, CASES / "unseen-worst.csv", "claims", **RATE, **KINDS[kind])
    family, sports, van, gap = client.predict(model, CASES / "unseen-worst-new.csv")["prediction"]
    assert [van, gap] == pytest.approx([family] * 2, rel=1e-4) and family < 0.5 < 2 < sports


def test_an_export_gives_no_answer_for_a_bad_exposure(client, tmp_path):
    frame = pd.DataFrame({"vehicle": "family", "years": [-1, math.nan, 0]})
    kinds = {"vehicle": "TEXT", "years": "REAL"}
    assert by_sqlite(client, "tariff", kinds, frame) == [None, None, 0]
    assert np.isnan(by_onnx(client, "tariff", frame, tmp_path)).tolist() == [True, True, False]


def test_text_without_a_number_is_a_gap_in_sqlite(client):
    frame = pd.DataFrame({"x": [0, 5, None] * 20, "y": [1.5, 2.5, 9.5] * 20})
    model = client.train("gaps", frame, "y", kind="cart")
    cells = pd.DataFrame({"x": ["0", "5", "", " ", "NA"]})
    for kind in ["TEXT", "REAL"]:
        assert by_sqlite(client, model, {"x": kind}, cells) == [1.5, 2.5, 9.5, 9.5, 9.5]


def test_evaluate_and_report_warn_as_predict_does(server, client):
    later = CASES / "silent-evaluate-later.csv"
    predicted = server.nsnt("predict", "branches", later, "--allow-out-of-range").stderr
    [high] = [line for line in predicted.splitlines() if 'in 12 rows, column "income"' in line]
    evaluated = server.nsnt("evaluate", "branches", later, "--format", "json")
    reported = server.nsnt("report", "branches", later, "--output", "-")
    for said in (evaluated.stderr, reported.stderr):
        assert high in said and '"NEW" was not seen in training (and 59 more)' in said
        assert "refused in prediction" in said
    assert "was not seen in training" in reported.stdout and "well above" in reported.stdout
    shift = evaluated.json()["assessment"]["shifts"][0]
    assert (shift["feature"], shift["bin"]) == ("branch", "unseen labels") and shift["psi"] > 0.25
    with pytest.warns(nsnt.NsntWarning, match="was not seen in training"):
        client.evaluate("branches", later)


def test_the_new_labels_of_a_long_tail_are_no_shift(client):
    chance = np.random.default_rng(0)
    rows = [f"c{label},{chance.integers(2)}\n" for label in chance.zipf(1.5, 4000)]
    old, new = (pd.read_csv(io.StringIO("job,y\n" + "".join(rows[n::2]))) for n in (0, 1))
    assert (~new.job.isin(old.job)).mean() > 0.04
    model = client.train("tail", old, "y", kind="cart")
    assert client.evaluate(model, new, details=True)["shifts"][0]["psi"] < 0.1
