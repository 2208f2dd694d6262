"""The Python client's history and decisions, with the command as the oracle."""

import dataclasses
import io

import nsnt
import pandas as pd
import pytest

CART = {"kind": "cart", "max_leaves": 8}

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    return start_module_server("--decisions", tmp_path_factory.mktemp("decisions"))


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="module")
def frame(loans):
    return pd.read_csv(loans).drop(columns=["rate", "grade"])


def test_history_lists_each_change(client, frame):
    first, second = (client.train("past", frame, "defaulted", **CART) for _ in range(2))
    client.set_alias(first, "live")
    client.set_alias(second, "live")
    client.delete(first)
    history = client.history("past")
    assert history[["action", "version", "alias", "previous_version"]].values.tolist() == [
        ["version-saved", 1, "", 0],
        ["version-saved", 2, "", 0],
        ["alias-set", 1, "live", 0],
        ["alias-set", 2, "live", 1],
        ["version-deleted", 1, "", 0],
    ]
    assert history.time.is_monotonic_increasing and set(history.caller) == {"anonymous"}
    assert history.hash[0] == first.hash


def test_a_decision_is_found_by_its_id_and_explained_again(server, client, frame):
    model = client.train("logged", frame, "defaulted", **CART)
    rows = frame.head(40).assign(case=range(1000, 1040))
    answers = client.predict(model, rows, id_column="case", reasons=2)
    assert answers.id.tolist() == [str(case) for case in rows.case]

    records = client.decisions("logged")
    printed = io.StringIO(server.nsnt("decisions", "logged").stdout)
    expected = pd.read_csv(
        printed, dtype={"id": str}, parse_dates=["time"], float_precision="round_trip"
    )
    pd.testing.assert_frame_equal(records.fillna(""), expected.fillna(""), check_dtype=False)
    assert client.decisions(model, id=1007).p_yes.tolist() == [answers.p_yes[7]]
    with pytest.raises(nsnt.RefusedError, match="another model"):
        client.decisions(dataclasses.replace(model, hash="0" * 64))

    again = client.explain(model, records, id_column="id")
    assert [(why.id, why.probabilities["yes"]) for why in again] == list(
        zip(answers.id, answers.p_yes, strict=True)
    )


def test_decisions_are_chosen_by_time(client, frame):
    model = client.train("timed", frame, "defaulted", **CART)
    early, late = (client.predict(model, frame.head(1)).id[0] for _ in range(2))
    moment = client.decisions(model, id=late).time[0].tz_convert("Asia/Tokyo")
    assert client.decisions(model, since=moment).id.tolist() == [late]
    assert client.decisions(model, until=moment).id.tolist() == [early]
    assert client.decisions(model, until=moment.date().replace(2001, 1, 1)).id.tolist() == []
    for wrong, message in [({"since": "March"}, "`since` must be like"), ({"id": ""}, "empty")]:
        with pytest.raises(nsnt.InputError, match=message):
            client.decisions(model, **wrong)


def test_inputs_keep_their_names_beside_the_answer(client, frame):
    rows = frame.rename(columns={"age": "time", "income": "ID", "debt_ratio": "hash"})
    model = client.train("clash", rows, "defaulted", **CART)
    answers = client.predict(model, rows.head(2), keep=["ID"])
    records = client.decisions(model)
    assert records.decision_id.tolist() == answers.decision_id.tolist()
    assert records.time.tolist() == rows.time[:2].tolist()


def test_deleting_a_logged_version_needs_force(client, frame):
    model = client.train("held", frame, "defaulted", **CART)
    client.predict(model, frame.head(1))
    with pytest.raises(nsnt.RefusedError, match="`force"):
        client.delete(model)
    client.delete(model, force=True)
    assert "held" not in set(client.models().name) and len(client.decisions(model)) == 1
