"""Each kind of model keeps its score on real tables, trained and scored through the command."""

import functools

import pytest
import quality


@pytest.fixture(scope="module")
def trained(server):
    """trained(table, kind) gives a model's name and its held-out rows, and trains it only once."""
    return functools.cache(functools.partial(quality.train, server))


every_case = pytest.mark.parametrize(
    "table, kind", quality.CASES, ids=[f"{table.name}-{kind}" for table, kind in quality.CASES]
)


@every_case
def test_the_held_out_score_stays_in_its_band(server, trained, table, kind):
    score = quality.score(server, table, *trained(table, kind))
    expected = quality.expected_scores().get((table.name, kind))
    assert expected is not None and abs(score - expected) <= table.margin, (
        f"{kind} on {table.name} has {table.measure} {score:.4f}, but {expected} ± {table.margin} "
        "is expected; if the change is intended, run /usr/bin/python3 tests/e2e/quality.py"
    )


@every_case
def test_predict_equals_explain(server, trained, table, kind):
    model, held_out = trained(table, kind)
    lines = held_out.splitlines(keepends=True)[:41]
    rows = "".join(lines)
    predicted = server.nsnt("predict", model, "-", "--rule-ids", "--raw", stdin=rows).csv_rows()
    explained = server.nsnt("explain", model, "-", "--format", "json", stdin=rows).json_lines()
    assert len(predicted) == len(lines) - 1
    for answer, why in zip(predicted, explained, strict=True):
        parse = str if why["probabilities"] else float
        assert parse(answer["prediction"]) == why["prediction"]
        assert answer["rule_id"] == why["rule"]["id"]
        assert {name[2:]: float(p) for name, p in answer.items() if name.startswith("p_")} == {
            share["class_name"]: share["probability"] for share in why["probabilities"]
        }
