"""A scorecard's lines and their evidence, recomputed from the table, and gaps as reasons."""

import csv
import math
import random
import sqlite3
import statistics

import nsnt
import pytest

CARD = ["--special=debt=-7", "--kind", "scorecard", "--holdout", 0, "--epochs", 5]
TARGETS = {"bad": [], "bad-first": ["--positive-class", "no"], "grade": [], "size": []}
TARGETS["claims"] = ["--loss", "poisson", "--exposure", "years"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """A gap or -7 in debt is far worse than any value, and a gap in job far better."""
    chance, path = random.Random(0), tmp_path_factory.mktemp("card") / "card.csv"
    with path.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["debt", "job", "years", "bad", "grade", "size", "claims"])
        for _ in range(1200):
            debt = chance.choice(["", -7]) if chance.random() < 0.3 else round(chance.random(), 2)
            job, years = chance.choice(["clerk", "nurse", "sales", ""]), chance.choice([0.5, 1])
            risk = (2.5 if debt in ("", -7) else 3 * debt - 1.5) + {"": -3, "sales": 1}.get(job, 0)
            size = risk + chance.gauss(0, 1.5)
            claims = sum(chance.random() < 0.02 * years * math.exp(risk / 2) for _ in range(30))
            grade = "ABC"[(size > -1) + (size > 1)]
            rows.writerow([debt, job, years, "yes" if size > 0 else "no", grade, size, claims])
    return path


@pytest.fixture(scope="module")
def server(start_module_server, table):
    server = start_module_server()
    for name, flags in TARGETS.items():
        target = name.split("-")[0]
        others = {"bad", "grade", "size", "claims", "years"} - {target, *flags}
        ignored = [f"--ignore={column}" for column in others]
        server.nsnt("train", name, table, "--target", target, *CARD, *flags, *ignored)
    return server


def holds(line, row, answer):
    if line["kind"] == "rule":
        return answer["rule_id"] == line["level"]
    cell = row[line["feature"]]
    if cell == "-7":
        return (line["kind"], line["lower"]) == ("code", -7)
    if line["kind"] in ("band", "slope") and cell:
        lower, upper = line["lower"], line["upper"]
        return (lower is None or float(cell) >= lower) and (upper is None or float(cell) < upper)
    return cell in line["categories"] if cell else line["kind"] == "gap"


@pytest.mark.parametrize("name", TARGETS)
def test_evidence_is_that_of_each_lines_rows(server, table, name):
    card, target = (
        server.nsnt("show", name, "--format", "json").json()["scorecard"],
        name.split("-")[0],
    )
    rows = list(csv.DictReader(table.read_text().splitlines()))
    answers = server.nsnt("predict", name, table, "--rule-ids").csv_rows()
    assert (card["evidence_sample"], card["evidence_rows"]) == ("training", len(rows))
    assert {"group", "unseen", "code", "gap", "rule"} < {line["kind"] for line in card["lines"]}
    for line in (line for line in card["lines"] if line["kind"] != "weight"):
        own = [pair for pair in zip(rows, answers, strict=True) if holds(line, *pair)]
        seen, label = line["evidence"], line["class_name"]
        assert seen["rows"] == len(own)
        if len(own) < 5:
            continue
        actuals = [row[target] == label if label else float(row[target]) for row, _ in own]
        expected = sum(float(answer[f"p_{label}" if label else "prediction"]) for _, answer in own)
        size = sum(float(row["years"]) for row, _ in own) if name == "claims" else len(own)
        assert seen["exposure"] == (size if name == "claims" else None)
        assert seen["events"] == (None if name == "size" else sum(actuals))
        assert seen["actual"] == pytest.approx(sum(actuals) / size)
        assert seen["expected"] == pytest.approx(expected / size)
        lower, upper = seen["interval"]["lower"], seen["interval"]["upper"]
        if label:  # Wilson's ends are the shares from which the actual is 1.96 errors away.
            for end in (lower, upper):
                squared = 1.959964**2 * end * (1 - end) / size
                assert (seen["actual"] - end) ** 2 == pytest.approx(squared, rel=1e-5, abs=1e-12)
        elif len(own) > 100:
            error = statistics.stdev(actuals) * math.sqrt(len(own)) / size
            assert lower < seen["actual"] < upper
            assert upper - lower == pytest.approx(2 * 1.96 * error, rel=0.15)


def test_show_the_report_and_python_give_the_same_evidence(server):
    with nsnt.Client(server.grpc) as client:
        lines = client.show("bad").scorecard["lines"]
        report = client.export("bad", "report").decode()
    gap = next(line for line in lines if (line["feature"], line["kind"]) == ("debt", "gap"))
    seen, text = gap["evidence"], " ".join(server.nsnt("show", "bad").stdout.split())
    interval = f"{seen['interval']['lower']:.1%} to {seen['interval']['upper']:.1%}"
    figures = f"{seen['rows']} {seen['events']:.0f} {seen['actual']:.1%} {seen['expected']:.1%}"
    assert f"(missing) {gap['points']:+} {figures} {interval}" in text
    assert interval in report
    assert all("The evidence is from 1,200 training rows" in page for page in (text, report))


def test_training_warns_only_of_the_gap_that_earns_the_best_points(server):
    warnings = server.nsnt("show", "bad", "--format", "json").json()["report"]["warnings"]
    (warning,) = (text for text in warnings if text.startswith("a gap in"))
    assert warning.startswith('a gap in "job"') and "it would turn" in warning


@pytest.mark.parametrize(
    ("flags", "name"),
    [(CARD, "debt"), (["--kind=cart", "--special=debt=-7", "--reason-code=debt=D1"], "D1")],
)
def test_a_gap_or_code_is_a_reason_apart_from_a_bad_value(server, table, flags, name):
    ignored = [f"--ignore={column}" for column in ("grade", "size", "claims", "years")]
    server.nsnt("train", "apart", table, "--target", "bad", *flags, *ignored)
    rows = "debt,job\n,clerk\n0.99,clerk\n-7,clerk\n"
    answers = server.nsnt("predict", "apart", "-", "--reasons", 2, stdin=rows).csv_rows()
    assert answers[0]["reason_1"] == f"{name} missing"
    assert name in (answers[1]["reason_1"], answers[1]["reason_2"])
    assert answers[2]["reason_1"] == f"{name} = -7"


@pytest.mark.parametrize("codes", [[], ["--reason-code=debt=A", "--reason-code=job=A"]])
def test_sql_names_gaps_and_codes_alike(server, table, codes):
    ignored = [f"--ignore={column}" for column in ("grade", "size", "claims", "years")]
    server.nsnt("train", "named", table, "--target", "bad", *CARD, *codes, *ignored)
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    database.execute("CREATE TABLE input (debt REAL, job TEXT)")
    rows = csv.DictReader(table.read_text().splitlines())
    cells = [(row["debt"] or None, row["job"] or None) for row in rows]
    database.executemany("INSERT INTO input VALUES (?, ?)", cells)
    sql = server.nsnt("export", "named", "--format=sql", "--reasons=2", "--output=-").stdout
    served = server.nsnt("predict", "named", table, "--reasons", 2).csv_rows()
    for name in ("reason_1", "reason_2"):
        assert [row[name] or "" for row in database.execute(sql)] == [row[name] for row in served]
    first = "A" if codes else "debt"
    assert {first, f"{first} missing", f"{first} = -7"} < {row["reason_1"] for row in served}
