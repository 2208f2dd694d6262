"""What release 0.1.0 stored still opens whole. Never rewrite the files in tests/golden/0.1.0.

Its programs wrote them from harness.write_loans, and answers.json holds what they said of them.
The log and the estimators' answers are for rows.csv.
"""

import json
import pickle
import shutil

import pandas as pd
import pytest
from harness import BIN
from sample_models import GOLDEN

RELEASE = GOLDEN / "0.1.0"
ANSWERS = json.loads((RELEASE / "answers.json").read_text())
ROWS = GOLDEN / "rows.csv"


def cut_to(found, stored):
    """`found` without the keys that later releases have added to those of `stored`."""
    if isinstance(stored, dict):
        return {key: cut_to(found[key], inner) for key, inner in stored.items()}
    if isinstance(stored, list):
        return [cut_to(*pair) for pair in zip(found, stored, strict=True)]
    return found


@pytest.fixture
def upgraded(start_server, tmp_path):
    """A server on a copy of the release's store and log."""
    copy = shutil.copytree(RELEASE, tmp_path / "copy")
    return start_server("--decisions", copy / "decisions", store=copy / "store")


def listed(server, *command):
    return server.nsnt(*command, "--format", "json").json_lines()


def test_the_store_has_its_versions_aliases_and_history_and_goes_on(upgraded):
    models, history = ANSWERS["models"], ANSWERS["history"]
    assert cut_to(listed(upgraded, "models"), models) == models
    upgraded.nsnt("import", "loans", GOLDEN / "cart.nsnt")
    *old, new = listed(upgraded, "history", "loans")
    assert cut_to(old, history) == history
    assert (new["action"], new["version"]) == ("version-saved", 4)  # The deleted 3 stays taken.


def test_the_log_is_found_holds_its_versions_and_gives_its_answers_again(upgraded):
    records = ANSWERS["decisions"]
    assert cut_to(listed(upgraded, "decisions", "loans"), records) == records
    [found] = listed(upgraded, "decisions", "loans", "--id", records[7]["id"])
    assert cut_to(found, records[7]) == records[7]
    upgraded.nsnt("alias", "loans", "fallback", "--delete")
    assert "--force" in upgraded.nsnt("delete", "loans@1", code=8).stderr

    logged = [upgraded.nsnt("decisions", f"loans@{version}").stdout for version in (1, 2)]
    again = upgraded.nsnt("predict", "loans@1", "-", stdin=logged[0]).csv_rows()
    again += upgraded.nsnt("predict", "loans", "-", stdin=logged[1]).csv_rows()
    assert [(row["prediction"], float(row["p_yes"])) for row in again] == [
        (record["prediction"], pytest.approx(record["probabilities"][1]["probability"], rel=1e-12))
        for record in records
    ]
    assert len(listed(upgraded, "decisions", "loans")) == 2 * len(records)


@pytest.fixture
def unpickle(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(BIN))
    monkeypatch.chdir(tmp_path)  # The regressor's server is a socket in the working folder.
    return lambda name: pickle.loads((RELEASE / f"{name}.pickle").read_bytes())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_classifier_of_a_private_server_answers_as_it_did(unpickle):
    fitted, rows = unpickle("classifier"), pd.read_csv(ROWS)
    assert ANSWERS["classifier"] == {
        "hash": fitted.model_.hash,
        "predict": fitted.predict(rows).tolist(),
        "predict_proba": fitted.predict_proba(rows[rows.columns[::-1]]).tolist(),
        "importances": fitted.feature_importances_.tolist(),
        "rules": [rule.text for rule in fitted.rules()],
    }
    assert [why.prediction for why in fitted.explain(rows)] == ANSWERS["classifier"]["predict"]
    assert fitted.get_params()["threshold"] == 0.4


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_regressor_whose_server_is_gone_answers_as_it_did(unpickle):
    fitted = unpickle("regressor")
    rows = pd.read_csv(ROWS)[["age", "debt_ratio", "offer"]].to_numpy()
    assert repr(fitted.client) == "Client('unix:absent.sock')"
    assert fitted.model_.hash == ANSWERS["regressor"]["hash"]
    assert fitted.predict(rows).tolist() == ANSWERS["regressor"]["predict"]
    ends = [pytest.approx(pair, rel=1e-12) for pair in ANSWERS["regressor"]["predict_interval"]]
    assert fitted.predict_interval(rows, 0.8).tolist() == ends
