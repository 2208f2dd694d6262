"""Special codes and ordered labels in every kind of model, and a scorecard's own options."""

import csv
import itertools
import re

import nsnt
import numpy as np
import pandas as pd
import pytest
import rule_reader
from harness import ROOT, shared_table, tool
from test_export import Served

CASES = ROOT / "tests" / "cases"
GRADES = ["low", "mid=1", "high", "top", "best"]
CODE_EFFECTS = {-9: 2.0, -7: -6.0, 25: 9.0, 9999: -3.0}  # 25 lies among the ordinary values.
SPECIAL = [f"--special=months={code}" for code in CODE_EFFECTS]
ORDER = [f"--order=grade={grade}" for grade in GRADES]
MONOTONE = ["--monotone=months=decrease", "--monotone=grade=increase", "--monotone=owner=increase"]
QUICK = ["--epochs", 40]
KINDS = {
    "cart": ["--kind", "cart", *ORDER],
    "monotone-cart": ["--kind", "cart", *ORDER, *MONOTONE],
    "oblique": ["--kind", "oblique"],
    "exact": ["--exact", *QUICK],
    "network": [*ORDER, *QUICK],
    "monotone-network": [*ORDER, *MONOTONE, *QUICK],
    "scorecard": ["--kind", "scorecard", *ORDER],
    "monotone-scorecard": ["--kind", "scorecard", *ORDER, *MONOTONE],
}
EXACT = [kind for kind in KINDS if "network" not in kind]


@pytest.fixture(scope="module")
def frame():
    chance, rows = np.random.default_rng(0), 900
    months = chance.choice([value for value in range(51) if value != 25], rows)
    coded = chance.random(rows) < 0.4
    months[coded] = chance.choice(list(CODE_EFFECTS), coded.sum())
    grade, owner, x = (
        chance.integers(5, size=rows),
        chance.integers(2, size=rows),
        chance.random(rows),
    )
    effect = np.array([CODE_EFFECTS.get(value, 5 - value / 6) for value in months])
    y = effect + np.array([0, 1, 0.6, 1.5, 2])[grade] + owner + x + chance.normal(0, 0.2, rows)
    columns = {"months": months, "grade": np.array(GRADES)[grade], "x": x.round(2)}
    return pd.DataFrame(columns | {"owner": np.array(["no", "yes"])[owner], "y": y.round(3)})


@pytest.fixture(scope="module")
def table(frame, tmp_path_factory):
    path = tmp_path_factory.mktemp("codes") / "table.csv"
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def trained(server, api, table):
    models = {}

    def train(kind):
        if kind not in models:
            server.nsnt("train", kind, table, "--target", "y", *SPECIAL, *KINDS[kind])
            with table.open(newline="") as file:
                models[kind] = Served(server, api, table.parent, kind, list(csv.DictReader(file)))
        return models[kind]

    return train


def predictions(server, name, frame, *flags):
    done = server.nsnt("predict", name, "-", *flags, stdin=frame.to_csv(index=False))
    return pd.DataFrame(done.csv_rows()).astype({"prediction": float})


def features_of(server, name):
    shown = server.nsnt("show", name, "--format", "json").json()
    return {feature["name"]: feature for feature in shown["schema"]["features"]}


def found_codes(server, frame, *flags):
    flags = ["--kind", "cart", "--max-leaves", 2, *flags]
    server.nsnt("train", "found", "-", "--target", "bad", *flags, stdin=frame.to_csv(index=False))
    return {name: entry["special_codes"] for name, entry in features_of(server, "found").items()}


@pytest.mark.parametrize("kind", KINDS)
def test_each_code_gets_its_own_outcome_and_no_warning(trained, server, frame, kind):
    trained(kind)
    predicted = predictions(server, kind, frame, "--strict-inputs")["prediction"]
    for code in CODE_EFFECTS:
        assert abs((predicted - frame.y)[frame.months == code].mean()) < 0.3, code
    months = features_of(server, kind)["months"]
    assert (months["min"], months["max"]) == (0, 50) and 15 < months["spread"] < 22


@pytest.mark.parametrize("kind", KINDS)
def test_onnxruntime_matches_the_server(trained, kind):
    model = trained(kind)
    model.check(model.by_onnx(tool("python")), 1e-12 if kind in EXACT else 1e-4)


@pytest.mark.parametrize("kind", EXACT)
def test_sqlite_matches_the_server(trained, kind):
    model = trained(kind)
    model.check(model.by_sql(), 1e-12)


@pytest.mark.parametrize("kind", KINDS)
def test_the_printed_model_gives_the_answers(trained, server, frame, kind):
    trained(kind)
    client = nsnt.Client(server.grpc)
    rules = {rule.id: rule for rule in client.rules(kind)}
    card = rule_reader.read_card((client.show(kind).scorecard or {"text": ""})["text"])
    rows = frame.head(60).astype(object)
    rows.loc[:5, "months"] = None
    tests = {name: rule_reader.read_rule(rule.text) for name, rule in rules.items()}
    answers = predictions(server, kind, rows, "--rule-ids").itertuples()
    for row, answer in zip(rows.to_dict("records"), answers, strict=True):
        cells = {name: None if cell is None else str(cell) for name, cell in row.items()}
        assert [name for name, meets in tests.items() if meets(cells)] == [answer.rule_id]
        if kind in EXACT:
            printed, _ = rule_reader.evaluate(rules[answer.rule_id].formula, cells, [], card)
            assert printed == pytest.approx(answer.prediction, rel=1e-12)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "monotone" in kind])
def test_ordinary_values_labels_and_booleans_keep_their_order(trained, server, kind):
    trained(kind)
    months = [-20, -8, 0, 10, 24, 26, 40, 50, 300]
    grid = itertools.product(months, GRADES, ["no", "yes"], [0.1, 0.9])
    rows = pd.DataFrame(grid, columns=["months", "grade", "owner", "x"])
    predicted = predictions(server, kind, rows)["prediction"].to_numpy().reshape(-1, 5, 2, 2)
    for axis, way in enumerate([-1, 1, 1]):
        steps = way * np.diff(predicted, axis=axis)
        assert steps.min() >= 0 and steps.max() > 0


@pytest.mark.parametrize("kind", KINDS)
def test_no_counterfactual_advises_a_code(trained, server, frame, kind):
    trained(kind)
    head = frame.head(25).to_csv(index=False)
    changes = []
    for goal in (["--at-least", 6], ["--at-most", -1]):
        command = ["explain", kind, "-", "--format=json", "--parts=rule", *goal]
        for why in server.nsnt(*command, stdin=head).json_lines():
            assert not [note for note in why["warnings"] if note["column"] == "months"]
            for change in why["counterfactual"]["changes"]:
                if change["feature"] == "months":
                    changes.append(change["new_value"])
                    assert change["old_value"] not in CODE_EFFECTS or (
                        why["counterfactual"]["distance"] >= 1
                    )
    assert changes and all(0 <= value <= 50 and value != 25 for value in changes)


def test_a_split_on_ordered_labels_parts_neighbours(server, frame):
    client = nsnt.Client(server.grpc)
    rows = frame[["grade"]].assign(y=frame.grade.isin(["mid=1", "top"]) + frame.x / 10)
    rows["grade"] = pd.Categorical(rows.grade, GRADES, ordered=True)
    model = client.train("ordered", rows, "y", kind="cart", max_leaves=3)
    rules = client.predict(model, pd.DataFrame({"grade": GRADES}), rule_ids=True)["rule_id"]
    assert len([rule for rule, _ in itertools.groupby(rules)]) == rules.nunique() == 3
    client.train("ordered", rows, "y", kind="oblique", max_leaves=3)  # It takes no order.


def test_a_causal_tree_sets_a_code_apart(server, frame):
    arm = np.arange(len(frame)) % 2
    rows = frame[["months"]].assign(arm=arm, y=frame.x + 5 * arm * (frame.months == 25))
    flags = ["--target=y", "--kind=causal", "--treatment=arm", *SPECIAL]
    flags += ["--min-child-share=0.05", "--min-leaf-rows=5"]  # The code has about 90 rows.
    server.nsnt("train", "trial", "-", *flags, stdin=rows.to_csv(index=False))
    effects = predictions(server, "trial", pd.DataFrame({"months": [24, 25, 26]}))["prediction"]
    assert list(effects) == pytest.approx([0, 5, 0], abs=0.4)


def test_a_network_starts_from_a_tree_with_codes(trained, server, table):
    trained("oblique")
    server.nsnt("train", "started", table, "--target=y", "--start-from=oblique", *QUICK)
    assert features_of(server, "started")["months"]["special_codes"] == list(CODE_EFFECTS)


@pytest.mark.parametrize(
    ("ordinary", "odd", "is_code"),
    [
        (range(51), 999, True),
        (range(51), 9999, True),
        (range(51), 99, True),
        (range(51), -1, True),
        (range(0, 90_000, 500), -9, True),
        (range(52), 52, False),
        (range(1, 51), 0, False),
        (range(100, 150), 0, False),
        (range(-1, 9), -2, False),
        (range(9), -1, False),
        ([10, 20, 50, 100, 250, 500], 1000, False),
    ],
)
def test_only_a_value_that_lies_apart_is_found(server, ordinary, odd, is_code):
    chance = np.random.default_rng(1)
    place = chance.integers(len(ordinary), size=2000)
    is_odd = chance.random(2000) < 0.1
    risk = np.where(
        is_odd, 0.9 if odd <= min(ordinary) else 0.05, 0.2 + 0.4 * place / len(ordinary)
    )
    x = np.where(is_odd, odd, np.array(ordinary)[place])
    rows = pd.DataFrame({"x": x, "bad": (chance.random(2000) < risk).astype(int)})
    assert found_codes(server, rows) == {"x": [odd] if is_code else []}
    assert found_codes(server, rows, "--numeric", "x") == {"x": []}


def test_the_codes_of_heloc_are_found(server):
    rows = pd.read_csv(shared_table("real-size/classification/heloc"))
    for name, codes in found_codes(server, rows).items():
        frequent = {code for code in (-9, -8, -7) if (rows[name] == code).sum() >= 100}
        assert frequent <= set(codes) <= {-9, -8, -7}, name


def test_a_card_of_heloc_predicts_each_code_within_its_interval(server):
    path = shared_table("real-size/classification/heloc")
    server.nsnt("train", "heloc", path, "--target=bad", "--kind=scorecard")
    rows = pd.read_csv(path)
    risk = predictions(server, "heloc", rows)["p_1"].astype(float)
    coded = [rows[name] == code for name in rows for code in (-9, -8, -7)]
    within = [
        abs(risk[chosen].mean() - rows.bad[chosen].mean()) <= 1.96 * rows.bad[chosen].sem()
        for chosen in coded
        if chosen.sum() >= 100
    ]
    assert len(within) > 30 and sum(within) >= 0.95 * len(within), within


@pytest.mark.parametrize("kind", ["cart", "scorecard"])
def test_a_monotone_column_with_codes_stops_until_told(server, kind):
    path, column = CASES / "special-codes.csv", "months_since_late"
    train = ["train", "late", path, "--target=bad", "--kind", kind, f"--monotone={column}=decrease"]
    refusal = server.nsnt(*train, code=3).stderr
    assert "--special" in refusal and "--numeric" in refusal
    server.nsnt(*train, "--numeric", column)
    rows = pd.read_csv(path)
    codes = sorted(set(rows[column][rows[column] < 0]))
    server.nsnt(*train, "--max-leaves=8", *[f"--special={column}={code}" for code in codes])
    risk = predictions(server, "late", rows)["p_1"].astype(float)
    for chosen in [*(rows[column] == code for code in codes), rows[column].between(0, 5)]:
        actual = rows.bad[chosen]
        assert risk[chosen].mean() == pytest.approx(actual.mean(), abs=2 * actual.sem())


@pytest.mark.parametrize("kind", ["cart", "scorecard"])
def test_an_order_makes_labels_monotone_and_booleans_need_none(server, kind):
    path = CASES / "ordered-labels.csv"
    train = ["train", "graded", path, "--target=bad", "--kind", kind]
    train += ["--monotone=grade=increase", "--monotone=bankrupt=increase"]
    assert "--order" in server.nsnt(*train, code=3).stderr
    grades = sorted(set(pd.read_csv(path).grade))
    server.nsnt(*train, *[f"--order=grade={grade.lower()}" for grade in grades])
    rows = pd.DataFrame({"grade": grades, "bankrupt": "no", "sex": "F"})
    risk = predictions(server, "graded", rows)["p_1"].astype(float)
    assert risk.is_monotonic_increasing and risk.nunique() > 1


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--special=months"], "takes COLUMN=VALUE"),
        (["--special=month=1"], "must name a feature"),
        (["--special=months=none"], "needs a number"),
        (["--special=grade=1"], "needs a column of numbers"),
        (ORDER[1:], 'lacks the label "low"'),
        ([*ORDER, "--order=grade=LOW"], '"low" twice'),
        (["--order=months=1"], "needs a column of labels"),
        ([*ORDER, "--exact"], "cannot go with --exact"),
        ([*ORDER, "--kind=oblique"], "is not for --kind oblique"),
        (["--steps"], "use --kind scorecard"),
        (["--max-columns=1"], "use --kind scorecard"),
        (["--breaks=x=1"], "use --kind scorecard"),
        (["--kind=scorecard", "--max-columns=0"], "must be at least 1"),
        (["--kind=scorecard", "--breaks=grade=1"], "holds labels"),
        (["--kind=scorecard", "--breaks=x=1e9"], "far outside"),
        (["--kind=scorecard", *[f"--breaks=x={at}" for at in range(12)]], "the most is 11"),
    ],
)
def test_a_wrong_option_is_refused_by_name(server, table, flags, message):
    assert message in server.nsnt("train", "wrong", table, "--target=y", *flags, code=3).stderr


def test_a_card_has_the_bands_and_columns_that_were_asked_for(server, frame):
    client = nsnt.Client(server.grpc)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(frame.x * 100, "D").dt.round("D")
    rows = frame.assign(day=day, y=frame.y + 8 * frame.x).drop(columns="x")
    breaks = {"months": [30, 10], "day": [pd.Timestamp("2024-02-15")]}
    options = {"special": {"months": list(CODE_EFFECTS)}, "breaks": breaks, "max_leaves": 1}
    card = client.train("bands", rows, "y", kind="scorecard", steps=True, max_columns=2, **options)
    assert [curve["feature"] for curve in card.scorecard["curves"]] == ["months", "day"]
    shown = server.nsnt("show", "bands").stdout
    bands = {"under 10": 9, "10 to under 30": 10, "30 or more": 30, "(code -7)": -7}
    points = [float(re.search(rf"{re.escape(band)} +([-+][\d.]+)", shown)[1]) for band in bands]
    probes = rows.iloc[[0] * len(bands)].assign(months=list(bands.values()))
    assert np.diff(client.predict(card, probes)["prediction"]) == pytest.approx(np.diff(points))
    assert "before 2024-02-15" in shown and "2024-02-15 or later" in shown
