"""Printed rules, formulas and SQL, checked by evaluators that share no code with the server."""

import csv
import math
import sqlite3
import types

import pytest
from harness import shared_table
from odd_table import write_odd_table
from rule_reader import evaluate, read_rule

CREDIT = "classification/credit-a"
AUTOS = "regression/autompg"
GRADES = ["--target", "grade", "--ignore", "rate", "--ignore", "defaulted"]
DEFAULTS = ["--target", "defaulted", "--ignore", "rate", "--ignore", "grade"]
SMALL = ["--max-leaves", 12]

# A table, and how to train on it. A shared table's target is its last column.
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
}


def read_rows(path):
    with path.open(newline="") as file:
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


def edge_rows(rows, features, rules):
    """Copies of rows with a gap, an unseen category, or a value on or just under a threshold."""
    edits = [(name, None) for name in features]
    edits += [(name, "never seen") for name, kind in features.items() if kind == "categorical"]
    bounds = {
        (condition["feature"], bound)
        for rule in rules
        for condition in rule["conditions"]
        for bound in (condition["lower"], condition["upper"])
        if bound is not None and features.get(condition["feature"]) == "numeric"
    }
    for name, bound in sorted(bounds):
        edits += [(name, repr(bound)), (name, repr(math.nextafter(bound, -math.inf)))]
    return [row | {name: cell} for name, cell in edits for row in rows[:: len(rows) // 4]]


@pytest.fixture(scope="module", params=CASES)
def case(request, server, loans, tmp_path_factory):
    name, folder = request.param, tmp_path_factory.mktemp("case")
    table, flags = CASES[name]
    made = {"odd": write_odd_table(folder / "odd.csv"), "loans": loans}
    path = made.get(table) or shared_table(table)
    rows = read_rows(path)
    target = [] if "--target" in flags else ["--target", list(rows[0])[-1]]
    schema = server.nsnt("train", name, path, *target, *flags, "--format", "json").json()["schema"]
    features = {feature["name"]: feature["type"] for feature in schema["features"]}
    rules = server.nsnt("rules", name, "--format", "json").json_lines()
    assert len(rules) > 1 or any(formula["terms"] for formula in rules[0]["formulas"])
    rows += edge_rows(rows, features, rules)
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
    for row, explanation, served in zip(case.rows, case.explained, case.predicted, strict=True):
        formula = explanation["rule"]["formula"]
        assert explanation["exact"] == bool(formula) == ("network" not in case.name)
        if not formula:
            continue
        classes = [column[2:] for column in served if column.startswith("p_")]
        prediction, chances = evaluate(formula, row, classes)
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


def test_an_unseen_category_draws_a_warning(case):
    for row, explanation in zip(case.rows, case.explained, strict=True):
        unseen = {name for name, cell in row.items() if cell == "never seen"}
        assert unseen <= {warning["column"] for warning in explanation["warnings"]}
