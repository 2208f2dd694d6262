"""Reasons, feature importance, score bands and one-hot sets, held against Explain and the data."""

import csv
import random
import statistics

import nsnt
import pytest
from harness import write_loans
from sample_models import add_model
from web import answer, call, train_on_loans

CODED = ["--reason-code=age=A1", "--reason-code=income=A1"]
QUICK = ["--epochs", 5]
MODELS = {
    "scorecard": ["defaulted", "--kind", "scorecard", *QUICK, *CODED],
    "scorecard-first": ["defaulted", "--kind", "scorecard", *QUICK, "--positive-class", "no"],
    "scorecard-classes": ["grade", "--kind", "scorecard", *QUICK],
    "network": ["rate", "--max-leaves", 4, *QUICK, *CODED],
    "cart": ["defaulted", "--kind", "cart", "--threshold", 0.3],
    "oblique": ["grade", "--kind", "oblique", "--max-leaves", 6],
}
ROW = {"age": 30, "income": 20000, "debt_ratio": 0.9, "region": "south", "offer": 1}


@pytest.fixture(scope="module")
def server(start_module_server, loans):
    server = start_module_server()
    for name, flags in MODELS.items():
        train_on_loans(server, loans, name, *flags)
    return server


def explained(server, model, table, *flags):
    return server.nsnt("explain", model, table, "--format", "json", *flags).json_lines()


def adverse(why, shown):
    """The sum of an explanation's contributions for each name of a reason, largest first."""
    parts = {part["feature"]: part for part in why["contributions"]}
    sums = {}
    for name in (feature["name"] for feature in shown["schema"]["features"]):
        if part := parts.get(name):
            code = shown["reason_codes"].get(name, name) + " missing" * (part["input"] is None)
            sums[code] = sums.get(code, 0) + part["value"]
    return dict(sorted(sums.items(), key=lambda pair: -pair[1]))


def material(server, model, scale):
    """The least sum that is a reason: fixed for log-odds, else set by the rules' mean scores."""
    if scale in ("log_odds", "logit"):
        return 0.1
    rules = server.nsnt("rules", model, "--format", "json").json_lines()
    means = [rule["evidence"]["mean_scores"] for rule in rules for _ in range(rule["support"] or 1)]
    return 0.05 * statistics.fmean(map(statistics.pvariance, zip(*means, strict=True))) ** 0.5


@pytest.mark.parametrize(
    ("model", "label"),
    [*((name, None) for name in MODELS), ("scorecard", "no"), ("scorecard-classes", "B")],
)
def test_reasons_are_the_largest_adverse_contributions(server, loans, model, label):
    flags = ["--explained-class", label] if label else []
    shown = server.nsnt("show", model, "--format", "json").json()
    rows = server.nsnt("predict", model, loans, "--reasons", 6, *flags).csv_rows()
    whys, counts = explained(server, model, loans, *flags), set()
    least, dropped = material(server, model, whys[0]["scale"]), 0
    for row, why in zip(rows, whys, strict=True):
        expected = [name for name, size in adverse(why, shown).items() if size > least]
        given = [name for rank in range(6) if (name := row[f"reason_{rank + 1}"])]
        assert [reason["name"] for reason in why["reasons"]] == given[:4]
        # A card also leaves out a column that could not have helped the row.
        assert given == expected or (shown["scorecard"] and set(given) <= set(expected))
        dropped += given != expected
        counts.add(len(given))
    assert dropped < len(rows) / 4
    assert len(counts) > 1


def test_every_client_gives_the_same_reasons(server, api, loans):
    command = ["predict", "scorecard", loans, "--reasons", 2, "--format", "json"]
    expected = [line["reasons"] for line in server.nsnt(*command).json_lines()]
    with nsnt.Client(server.grpc) as client:
        frame = client.predict("scorecard", loans, reasons=2)
        assert b"AS reason_2" in client.export("scorecard", "sql", reasons=2)
    pairs = zip(frame.reason_1, frame.reason_2, strict=True)
    assert [[reason for reason in pair if reason] for pair in pairs] == expected

    request = api.PredictRequest(model="scorecard", reasons=2, data={"csv": loans.read_bytes()})
    columns = api.stub(server).Predict(request).predictions.reasons
    pairs = zip(*(column.texts for column in columns), strict=True)
    assert [[reason for reason in pair if reason] for pair in pairs] == expected

    (why,) = answer(server, "/v1/models/scorecard/explain", {"rows": [ROW]})["explanations"]
    reply = answer(server, "/v1/models/scorecard/predict", {"rows": [ROW], "reasons": 2})
    assert reply["predictions"][0]["reasons"] == [reason["name"] for reason in why["reasons"][:2]]


@pytest.mark.parametrize("count", [1.5, 1e10, "2", True])
def test_http_takes_only_a_whole_number_of_reasons(server, count):
    status, body = call(server, "/v1/models/cart/predict", {"rows": [ROW], "reasons": count})
    assert status == 400 and "a whole number" in body["error"]


def test_a_reason_stays_text_and_a_bad_row_has_none(server, loans):
    train_on_loans(server, loans, "odd", "rate", "--kind", "cart", "--reason-code=debt_ratio=@a,b")
    table = "age,income,debt_ratio,region,offer\n50,50000,0.99,north,0\n50,50000,x,north,0\n"
    command = ["predict", "odd", "-", "--reasons", 1, "--skip-bad-rows"]
    rows = server.nsnt(*command, stdin=table, code=9).csv_rows()
    assert [row["reason_1"] for row in rows] == ["'@a,b", ""]


@pytest.mark.parametrize(
    ("command", "code", "words"),
    [
        ("predict cart --reasons 21", 3, "--reasons must be from 0 to 20"),
        ("predict cart --reasons -1", 3, "--reasons must be from 0 to 20"),
        ("predict cart --explained-class no", 3, "--explained-class needs --reasons"),
        ("predict cart --reasons 1 --explained-class maybe", 3, "use one of: no, yes"),
        ("predict network --reasons 1 --explained-class no", 3, "has no classes"),
        ("export cart --format sql --reasons 1", 8, "only a scorecard"),
        ("export scorecard --format onnx --reasons 1", 3, "--reasons needs --format sql"),
    ],
)
def test_reasons_that_cannot_be_given_are_refused(server, loans, command, code, words):
    rest = [loans] if command.startswith("predict") else ["--output", "-"]
    assert words in server.nsnt(*command.split(), *rest, code=code).stderr


@pytest.fixture(scope="module")
def checks(tmp_path_factory):
    return write_loans(tmp_path_factory.mktemp("checks") / "checks.csv", rows=200, seed=1)


@pytest.mark.parametrize("model", ["scorecard-first", "network", "cart", "oblique"])
def test_the_report_describes_its_own_rows(server, loans, checks, model):
    target, *flags = MODELS[model]
    train_on_loans(server, loans, "checked", target, *flags, "--validation", checks)
    report = server.nsnt("show", "checked", "--format", "json").json()["report"]
    whys = explained(server, "checked", checks)

    sizes = {}
    for part in (part for why in whys for part in why["contributions"]):
        sizes[part["feature"]] = sizes.get(part["feature"], 0) + abs(part["value"]) / len(whys)
    ranked = {entry["feature"]: entry["mean_contribution"] for entry in report["importance"]}
    assert ranked == pytest.approx(sizes, rel=0.2 if model == "network" else 1e-9)
    assert list(ranked.values()) == sorted(ranked.values(), reverse=True)
    assert "on average:\n  debt_ratio " in server.nsnt("show", "checked").stdout

    with checks.open(newline="") as file:
        truths = [row[target] for row in csv.DictReader(file)]
    assert len(report["score_bands"]) > 3
    for band in report["score_bands"]:
        label, inside = band["class_name"], []
        for why, truth in zip(whys, truths, strict=True):
            chances = {entry["class_name"]: entry["probability"] for entry in why["probabilities"]}
            if band["least"] <= chances.get(label, why["prediction"]) <= band["greatest"]:
                inside.append(truth == label if label else float(truth))
                assert why["similar_rows"] == band or len(chances) > 2
        assert (band["sample"], band["rows"]) == ("validation", len(inside))
        assert band["observed"] == pytest.approx(statistics.fmean(inside))
        assert model != "cart" or (band["least"] >= 0.3) == (band["greatest"] >= 0.3)


def test_an_explanation_leads_with_the_decision_and_its_reasons(server):
    table = f"{','.join(ROW)}\n{','.join(map(str, ROW.values()))}\n"
    text = " ".join(server.nsnt("explain", "scorecard", "-", stdin=table).stdout.split())
    parts = [
        "Row 1: defaulted = yes",
        "which reaches the threshold of 50.0%",
        "The main reasons for defaulted = yes: 1. ",
        "A1: income is 20000",
        "It meets rule",
        "held-out rows given a probability of",
    ]
    places = [text.index(part) for part in parts]
    assert places == sorted(places) and "Because" not in text


def test_a_model_without_bands_gives_its_rules_own_outcome(server, loans):
    add_model(server, "scorecard-binary", loans, [])
    assert explained(server, "scorecard-binary", loans)[0]["similar_rows"] is None
    assert "really had" in server.nsnt("explain", "scorecard-binary", loans).stdout


HOMES = ["home_own", "home_rent_private", "home_rent_social"]
SEASONS = ["spring", "summer", "autumn"]
JOBS = ["job=clerk", "job=nurse"]


@pytest.fixture(scope="module")
def dummies(tmp_path_factory):
    """Three one-hot sets: by name, by place, and of true and false with its first level dropped."""
    chance, path = random.Random(0), tmp_path_factory.mktemp("dummies") / "dummies.csv"
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([*HOMES, "is_new", "is_rare", "is_odd", "x", *SEASONS, *JOBS, "y"])
        for row in range(600):
            home, season, job, x = *(chance.randrange(3) for _ in range(3)), chance.random()
            flags = [chance.randrange(2), int(row % 90 == 1), int(row % 90 == 2)]
            homes, seasons = ([int(level == i) for i in range(3)] for level in (home, season))
            y = 4 * home + 2 * season + job + x + chance.gauss(0, 0.1)
            table.writerow([*homes, *flags, x, *seasons, job == 1, job == 2, y])
    return path


@pytest.mark.parametrize("kind", ["cart", "scorecard", "neural-tree"])
def test_counterfactuals_keep_one_hot_columns_valid(server, dummies, kind):
    flags = ["--target", "y", "--kind", kind, *([] if kind == "cart" else ["--epochs", 30])]
    report = server.nsnt("train", "dummies", dummies, *flags, "--format", "json").json()["report"]
    sets = {tuple(entry["features"]): entry["exhaustive"] for entry in report["one_hot_sets"]}
    assert sets == {tuple(HOMES): True, tuple(SEASONS): True, tuple(JOBS): False}

    head = "".join(dummies.read_text().splitlines(keepends=True)[:31])
    command = ["explain", "dummies", "-", "--format", "json", "--at-least", 11]
    for row, why in zip(
        csv.DictReader(head.splitlines()),
        server.nsnt(*command, stdin=head).json_lines(),
        strict=True,
    ):
        found = why["counterfactual"]
        assert found["found"] and found["prediction"] >= 11
        row |= {change["feature"]: change["new_value"] for change in found["changes"]}
        for names, exhaustive in sets.items():
            assert exhaustive <= sum(str(row[name]).lower() in ("1", "true") for name in names) <= 1

    for why in server.nsnt(*command, "--fixed", HOMES[2], stdin=head).json_lines():
        assert HOMES[2] not in {change["feature"] for change in why["counterfactual"]["changes"]}
