"""Printed rules, formulas and SQL, checked by evaluators that share no code with the server."""

import csv
import math
import sqlite3
import types
from datetime import date, timedelta

import nsnt
import pytest
from rule_reader import evaluate, read_card, read_rule
from sample_models import add_model, find_table

CREDIT = "classification/credit-a"
AUTOS = "regression/autompg"
GRADES = ["--target", "grade", "--ignore", "rate", "--ignore", "defaulted"]
DEFAULTS = ["--target", "defaulted", "--ignore", "rate", "--ignore", "grade"]
SMALL = ["--max-leaves", 12]
CARD = ["--kind", "scorecard", "--epochs", 10]

# A table, and how to train on it. A shared table's target is its last column. Without flags, the
# model is the golden file of that name.
CASES = {
    "credit-exact": (CREDIT, ["--exact", *SMALL]),
    "credit-cart": (CREDIT, ["--kind", "cart", "--max-leaves", 40]),
    "credit-oblique": (CREDIT, ["--kind", "oblique", "--max-depth", 3]),
    "autos-exact": (AUTOS, ["--exact", *SMALL]),
    "odd-exact": ("odd", ["--exact", *SMALL]),
    "odd-cart": ("odd", ["--kind", "cart", "--max-leaves", 80]),
    "odd-oblique": ("odd", ["--kind", "oblique", *SMALL]),
    "odd-network": ("odd", SMALL),
    "balanced-exact": ("loans", [*GRADES, "--exact", "--balanced", *SMALL]),
    "grades-cart": ("loans", [*GRADES, "--kind", "cart", *SMALL]),
    "threshold-exact": (
        "loans",
        [*DEFAULTS, "--exact", "--positive-class", "no", "--threshold", 0.3, *SMALL],
    ),
    "causal": ("loans", [*DEFAULTS, "--kind", "causal", "--treatment", "offer", "--max-depth", 2]),
    "odd-scorecard": ("odd", CARD),
    "credit-scorecard": (CREDIT, [*CARD, "--positive-class", "+", "--monotone", "A11=increase"]),
    "grades-scorecard": ("loans", [*GRADES, *CARD]),
    "scorecard": ("odd", []),
    "scorecard-binary": ("loans", []),
    "scorecard-classes": ("loans", []),
    "network-lookups": ("loans", []),
}


def read_rows(path):
    with path.open(newline="") as file:
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


def edge_rows(rows, features, rules, curves):
    """Copies of rows with a gap, an unseen category, or a value at or just under an edge."""
    edits = [(name, None) for name in features]
    edits += [(name, "never seen") for name, kind in features.items() if kind == "categorical"]
    bounds = {
        (condition["feature"], bound)
        for rule in rules
        for condition in rule["conditions"]
        for bound in (condition["lower"], condition["upper"])
        if bound is not None and features.get(condition["feature"]) == "numeric"
    }
    bounds |= {(curve["feature"], knot["value"]) for curve in curves for knot in curve["knots"]}
    for name, bound in sorted(bounds):
        if features[name] == "date":
            days = [math.ceil(bound), math.ceil(bound) - 1]
            edits += [(name, str(date(1970, 1, 1) + timedelta(day))) for day in days]
            continue
        edits += [(name, repr(bound)), (name, repr(math.nextafter(bound, -math.inf)))]
    return [row | {name: cell} for name, cell in edits for row in rows[:: len(rows) // 4]]


@pytest.fixture(scope="module", params=CASES)
def case(request, server, loans, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("case")
    table, flags = CASES[name]
    path = find_table(table, loans, folder)
    rows = read_rows(path)
    target = [] if "--target" in flags or not flags else ["--target", list(rows[0])[-1]]
    add_model(server, name, path, [*target, *flags])
    shown = server.nsnt("show", name, "--format", "json").json()
    schema, card = shown["schema"], shown["scorecard"] or {"text": "", "curves": []}
    features = {feature["name"]: feature["type"] for feature in schema["features"]}
    rules = server.nsnt("rules", name, "--format", "json").json_lines()
    assert (
        len(rules) > 1
        or card["curves"]
        or any(formula["terms"] for formula in rules[0]["formulas"])
    )
    rows += edge_rows(rows, features, rules, card["curves"])
    with (folder / "rows.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    explained = server.nsnt("explain", name, folder / "rows.csv", "--format", "json").json_lines()
    predicted = server.nsnt("predict", name, folder / "rows.csv").csv_rows()
    return types.SimpleNamespace(**locals())


def test_each_row_meets_only_the_printed_rule_that_the_server_names(case):
    readers = {rule["id"]: read_rule(rule["text"]) for rule in case.rules}
    for row, explanation in zip(case.rows, case.explained, strict=True):
        met = [rule_id for rule_id, meets in readers.items() if meets(row)]
        assert met == [explanation["rule"]["id"]], row


def test_the_printed_formula_gives_the_prediction(case):
    card = read_card(case.card["text"])
    for row, explanation, served in zip(case.rows, case.explained, case.predicted, strict=True):
        formula = explanation["rule"]["formula"]
        assert explanation["exact"] == bool(formula) == ("network" not in case.name)
        if not formula:
            continue
        classes = [column[2:] for column in served if column.startswith("p_")]
        prediction, chances = evaluate(formula, row, classes, card)
        if classes:
            assert prediction == served["prediction"] and chances
        else:
            assert abs(prediction - float(served["prediction"])) <= 1e-9
        for label, chance in chances.items():
            assert abs(chance - float(served[f"p_{label}"])) <= 1e-9


def test_sqlite_puts_each_row_in_only_the_rule_that_the_server_names(case):
    database = sqlite3.connect(":memory:")
    columns = ", ".join('"' + name.replace('"', '""') + '"' for name in case.features)
    database.execute(f"CREATE TABLE input ({columns})")
    for row in case.rows:
        cells = [
            float(row[name]) if kind == "numeric" and row[name] else row[name]
            for name, kind in case.features.items()
        ]
        database.execute(f"INSERT INTO input VALUES ({', '.join('?' * len(cells))})", cells)
    met = [[] for _ in case.rows]
    for rule in case.rules:
        for (position,) in database.execute(f"SELECT rowid FROM input WHERE {rule['sql']}"):
            met[position - 1].append(rule["id"])
    assert met == [[explanation["rule"]["id"]] for explanation in case.explained]


def test_contributions_add_up_to_the_score(case):
    for explanation in case.explained:
        values = sum(contribution["value"] for contribution in explanation["contributions"])
        total = explanation["baseline"] + values + explanation["clamp"]
        assert abs(total - explanation["score"]) <= 1e-9


@pytest.mark.parametrize("case", [name for name in CASES if "scorecard" in name], indirect=True)
def test_a_scorecards_lines_give_its_scores(case):
    lines = case.card["lines"]

    def points(row, name, label):
        own = [line for line in lines if (line["feature"], line["class_name"]) == (name, label)]
        own, cell = [line for line in own if line["kind"] != "weight"], row[name]
        if not own or not cell:
            return own[-1]["points"] if own else 0
        if case.features[name] == "categorical":
            return next((line for line in own if cell in line["categories"]), own[-2])["points"]
        dated = case.features[name] == "date"
        value = (date.fromisoformat(cell) - date(1970, 1, 1)).days if dated else float(cell)
        own = [line for line in own if (line["kind"], line["lower"]) == ("code", value)] + own
        line = next(line for line in own if line["upper"] is None or value < line["upper"])
        if line["kind"] != "slope":
            return line["points"]
        share = (value - line["lower"]) / (line["upper"] - line["lower"])
        return line["points"] + share * (line["end_points"] - line["points"])

    for row, explanation in zip(case.rows, case.explained, strict=True):
        rule, label = explanation["rule"]["id"], explanation["explained_class"]
        own, sign = [line for line in lines if line["level"] == rule], 1
        if all(line["class_name"] != label for line in own):  # The other of two classes.
            label, sign = own[0]["class_name"], -1
        weights = {line["feature"]: line["points"] for line in own if line["kind"] == "weight"}
        score = next(line["points"] for line in own if line["class_name"] == label)
        score += sum(weights.get(name, 1) * points(row, name, label) for name in case.features)
        assert sign * score == pytest.approx(explanation["score"] - explanation["clamp"], abs=1e-9)


@pytest.mark.parametrize("case", ["scorecard"], indirect=True)
def test_python_passes_a_scorecard_through(case, server):
    with nsnt.Client(server.grpc) as client:
        model, rules = client.show(case.name), client.rules(case.name)
    assert model.scorecard == case.card and model.floor == case.shown["floor"]
    assert model.reason_codes == case.shown["reason_codes"]
    assert model.monotone.keys() == case.shown["monotone"].keys()
    assert [rule.weights for rule in rules] == [rule["weights"] for rule in case.rules]


def test_an_unseen_category_draws_a_warning(case):
    for row, explanation in zip(case.rows, case.explained, strict=True):
        unseen = {name for name, cell in row.items() if cell == "never seen"}
        assert unseen <= {warning["column"] for warning in explanation["warnings"]}
