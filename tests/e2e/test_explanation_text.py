"""What `nsnt explain` and `nsnt rules` print for each kind of model, held against their JSON."""

import math
import re

import pytest
from sample_models import add_model

TARGETS = ["defaulted", "rate", "grade"]
# A target, and how to train. Without flags, the model is the golden file of that name.
MODELS = {
    "network": ["defaulted", "--max-leaves", "4", "--epochs", "5"],
    "exact": ["defaulted", "--exact", "--max-leaves", "2", "--epochs", "20"],
    "classes": ["grade", "--exact", "--max-leaves", "2", "--epochs", "20"],
    "cart": ["defaulted", "--kind", "cart", "--max-leaves", "4", "--threshold", "0.01"],
    "oblique": ["rate", "--kind", "oblique", "--max-leaves", "4"],
    "causal": ["rate", "--kind", "causal", "--treatment", "offer", "--max-leaves", "2"],
    "rate-scorecard": ["rate", "--kind", "scorecard", "--epochs", "10"],
    "defaults-scorecard": ["defaulted", "--kind", "scorecard", "--epochs", "10"],
    "grades-scorecard": ["grade", "--kind", "scorecard", "--epochs", "10"],
    "scorecard-binary": ["defaulted"],
    "scorecard-classes": ["grade"],
}
WITHOUT_GAPS = ["age", "debt_ratio", "offer"]
ROW = {"age": "30", "income": "", "debt_ratio": "0.7", "region": "south", "offer": "1"}


@pytest.fixture(scope="module")
def server(start_module_server, loans):
    server = start_module_server()
    for name, (target, *flags) in MODELS.items():
        ignored = [f"--ignore={other}" for other in TARGETS if other != target]
        add_model(server, name, loans, flags and ["--target", target, *ignored, *flags])
    return server


def explain(server, model, *flags, **cells):
    """One row's explanation, as text and as JSON."""
    row = ROW | cells
    table = f"{','.join(row)}\n{','.join(row.values())}\n"
    command = ["explain", model, "-", *flags]
    text = server.nsnt(*command, stdin=table).stdout
    return text, server.nsnt(*command, "--format", "json", stdin=table).json()


def unwrapped(text):
    return " ".join(text.split())


@pytest.mark.parametrize("model", MODELS)
def test_json_always_has_the_same_keys_and_adds_up(server, model):
    _, why = explain(server, model)
    assert why["exact"] is (model != "network")
    assert isinstance(why["explained_class"], str) and why["scale"] and why["contributions"]
    parts = sum(part["value"] for part in why["contributions"])
    assert why["baseline"] + parts + why["clamp"] == pytest.approx(why["score"], abs=1e-6)

    _, brief = explain(server, model, "--parts", "rule")
    assert brief.keys() == why.keys() and brief["baseline"] is None


@pytest.mark.parametrize("model", MODELS)
def test_text_gives_the_whole_rule_and_figures_that_add_up(server, model):
    text, why = explain(server, model)
    assert max(map(len, text.splitlines())) <= 100
    assert f"rule {why['rule']['id']} of {model}@1" in text
    for condition in why["rule"]["conditions"]:
        whole = condition["feature"] not in WITHOUT_GAPS
        assert condition["text" if whole else "test"] in unwrapped(text)
    table = re.search(r"^ +(an average|a typical) row .*? this row +\S+$", text, re.M | re.S)[0]
    *parts, total = re.findall(r"\S  +([+-]?\d[\d.]*)", table)
    last_place = 10 ** -len(total.partition(".")[2])
    assert sum(map(float, parts)) == pytest.approx(float(total), abs=last_place * len(parts))
    unit = 100 if why["scale"] == "probability" else 1
    assert float(total) == pytest.approx(why["score"] * unit, abs=last_place)


@pytest.mark.parametrize("model", MODELS)
def test_rules_lists_every_rule(server, model):
    rules = server.nsnt("rules", model, "--format", "json").json_lines()
    assert (
        len(rules)
        == server.nsnt("show", model, "--format", "json").json()["summary"]["size"]["leaves"]
    )
    assert all(rule["text"] and rule["sql"] and rule["support"] > 0 for rule in rules)
    text = server.nsnt("rules", model).stdout
    assert re.findall(r"^Rule (\w+):", text, re.M) == [rule["id"] for rule in rules]
    assert server.nsnt("rules", model, "--id", rules[-1]["id"]).stdout in text
    assert ("only a guide" in text) is (model == "network")


def test_the_printed_formula_gives_the_probability(server):
    text, why = explain(server, "exact")
    score = float(re.search(r"score += +(\S+)", text)[1])
    products = re.findall(r"([+-])  (\S+) +× (\w+) +\((\S+) if missing\)", text)
    for sign, size, column, fill in products:
        score += float(sign + size) * float(ROW[column] or fill)
    for sign, size, column, label in re.findall(r"([+-])  (\S+) +if (\w+) is (\w+)", text):
        score += float(sign + size) * ((ROW[column] or "missing") == label)
    least, greatest = map(float, re.search(r"kept between (\S+) and (\S+)", text).groups())
    assert products and "P(yes) = 1 / (1 + exp(-score))" in text
    probability = 1 / (1 + math.exp(-min(greatest, max(least, score))))
    assert probability == pytest.approx(why["probabilities"][1]["probability"], abs=1e-9)


def test_or_missing_is_shown_only_where_it_can_matter(server):
    rules = server.nsnt("rules", "cart", "--format", "json").json_lines()
    assert any(re.search(r"debt_ratio \S+ \S+ or missing", rule["text"]) for rule in rules)
    assert not re.search(r"debt_ratio.* or missing", server.nsnt("rules", "cart").stdout)
    assert re.search(r"debt_ratio.* or missing", explain(server, "cart", debt_ratio="")[0])


@pytest.mark.parametrize(
    ("model", "positive", "threshold"),
    [("cart", "yes", 0.01), ("exact", "yes", 0.5), ("scorecard-binary", "no", 0.3)],
)
def test_rules_speak_of_the_positive_class_and_its_threshold(server, model, positive, threshold):
    text = unwrapped(server.nsnt("rules", model).stdout)
    assert set(re.findall(r"defaulted = (\w+)", text)) == {positive}
    verdicts = re.findall(rf"which (reaches|is under) the threshold of {threshold:.1%}", text)
    rules = server.nsnt("rules", model, "--format", "json").json_lines()
    for rule, verdict in zip(rules, verdicts, strict=True):
        reached = rule["evidence"]["typical_outputs"][rule["classes"].index(positive)] >= threshold
        assert (rule["typical_class"] == positive) == reached == (verdict == "reaches")


@pytest.mark.parametrize("model", [name for name in MODELS if "scorecard" in name])
def test_show_prints_every_number_of_a_scorecard(server, model):
    text = server.nsnt("show", model).stdout
    lines = server.nsnt("show", model, "--format", "json").json()["scorecard"]["lines"]
    printed = re.findall(r"^ {4}(\S.*?)  +([-+]\d\S*|0)(?: to (\S+))?(?:  |$)", text, re.M)
    printed = [
        (level.split(", for")[0], float(a), float(b) if b else None) for level, a, b in printed
    ]
    for line in (line for line in lines if line["kind"] != "weight"):
        # An end band without rows may be left to the slope beside it.
        if line["kind"] != "band" or not line["evidence"] or line["evidence"]["rows"]:
            del printed[: printed.index((line["level"], line["points"], line["end_points"])) + 1]
    assert len(lines) > 5 and not printed
    for rule in server.nsnt("rules", model, "--format", "json").json_lines():
        block = re.search(rf"Rule {rule['id']} adds (.*?)(\n\n|$)", text, re.S)[1]
        if len(rule["formulas"]) == 1:
            assert float(block.split()[0].rstrip(":")) == rule["formulas"][0]["intercept"]
        weights = re.findall(r"points of (\w+) by (\S+)\.", block)
        assert [{"feature": n, "weight": float(w)} for n, w in weights] == rule["weights"]


def test_show_gives_directions_for_the_positive_class_and_reason_codes(server):
    model = "scorecard-binary"
    shown = server.nsnt("show", model, "--format", "json").json()
    assert shown["monotone"] == {"age": "decrease", "income": "increase"}
    young, old = (explain(server, model, age=age)[1]["probabilities"][0] for age in ("20", "70"))
    assert young["class_name"] == "no" and young["probability"] > old["probability"]
    text = unwrapped(server.nsnt("show", model).stdout)
    assert "defaulted = no: never rises as age rises never falls as income rises" in text
    assert "reason codes: age A1 income A1 debt_ratio B2" in text


def test_a_network_shows_the_gap_to_its_rule(server):
    text, why = explain(server, "network")
    typical = why["rule"]["evidence"]["typical_outputs"][1]
    own = why["probabilities"][1]["probability"]
    gap = rf"only a guide.* at {typical:.1%} on average .*for this row, {own:.1%}"
    assert re.search(gap, unwrapped(text)) and "Because" not in text


def test_an_effect_comes_with_its_arms_and_interval(server):
    text, why = explain(server, "causal")
    effect = why["rule"]["evidence"]["effect"]
    assert text.startswith(f"Row 1: offer = 1 changes rate by {effect['effect']:+.4g}\n")
    arms = "{treated_rows} rows with offer = 1 and {control_rows} rows with offer = 0"
    assert arms.format(**effect) in unwrapped(text)
    assert "interval is {lower:+.4g} to {upper:+.4g}".format(**effect["interval"]) in unwrapped(
        text
    )


def test_a_class_that_is_not_the_likeliest_is_accounted_for(server):
    text, why = explain(server, "cart", debt_ratio="0.5", income="90000")
    assert why["prediction"] == "yes" and why["probabilities"][1]["probability"] < 0.5
    assert "threshold of 1.0%" in text


def test_counterfactual_flags_limit_the_change(server):
    fixed = [f"--fixed={column}" for column in ("age", "income", "offer")]
    goal = ["--target-class", "no", *fixed, "--categories", "region=north"]
    text, why = explain(server, "exact", *goal, "--min", "debt_ratio=0.1", debt_ratio="0.95")
    changes = {
        change["feature"]: change["new_value"] for change in why["counterfactual"]["changes"]
    }
    assert 0.1 <= changes.pop("debt_ratio") < 0.95 and changes in ({}, {"region": "north"})
    assert re.search(r"after which defaulted = no:\n.*debt_ratio +from 0.95 +to 0\.\d+", text, re.S)

    _, why = explain(server, "exact", *goal, "--direction=debt_ratio=increase", debt_ratio="0.95")
    assert why["counterfactual"]["found"] is False
