"""The default model trains, predicts and explains on real tables, through the command."""

import random
import statistics

import pytest
from harness import shared_table

TABLES = {
    "regression/housing": "r2",
    "classification/german": "roc_auc",
    "classification/credit-a": "roc_auc",
    "classification/wine": "roc_auc",
}


@pytest.fixture(scope="module")
def trained(server, tmp_path_factory):
    """Trains both kinds on three quarters of each table; gives the files of the other rows."""
    held_out = {}
    for table, measure in TABLES.items():
        path = shared_table(table)
        header, *rows = path.read_text().splitlines(keepends=True)
        random.Random(0).shuffle(rows)
        cut = len(rows) // 4
        held_out[table] = tmp_path_factory.mktemp("held-out") / path.name
        held_out[table].write_text(header + "".join(rows[:cut]))
        flags = ["--target", header.strip().split(",")[-1], "--holdout", "0"]
        flags += ["--task", "regression" if measure == "r2" else "classification"]
        for kind in ("neural-tree", "cart"):
            training = header + "".join(rows[cut:])
            server.nsnt("train", f"{path.stem}-{kind}", "-", *flags, "--kind", kind, stdin=training)
    return held_out


def test_the_neural_tree_beats_cart_on_held_out_rows(server, trained):
    def score(table, kind):
        rows = trained[table]
        result = server.nsnt("evaluate", f"{rows.stem}-{kind}", rows, "--format", "json")
        return result.json()["scores"][TABLES[table]]

    scores = {table: (score(table, "neural-tree"), score(table, "cart")) for table in TABLES}
    print(scores)
    assert statistics.mean(network - cart for network, cart in scores.values()) > 0.02


@pytest.mark.parametrize("table", TABLES)
def test_predict_equals_explain(server, trained, table):
    rows = trained[table]
    model = f"{rows.stem}-neural-tree"
    predicted = server.nsnt("predict", model, rows, "--rule-ids").csv_rows()
    explained = server.nsnt("explain", model, rows, "--format", "json").json_lines()
    assert len(predicted) == len(rows.read_text().splitlines()) - 1
    for answer, why in zip(predicted, explained, strict=True):
        assert type(why["prediction"])(answer["prediction"]) == why["prediction"]
        assert answer["rule_id"] == why["rule"]["id"]
        assert {name[2:]: float(p) for name, p in answer.items() if name.startswith("p_")} == {
            share["class_name"]: share["probability"] for share in why["probabilities"]
        }
