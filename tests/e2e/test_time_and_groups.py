"""Rows divided by their time and by their group."""

import nsnt
import numpy as np
import pandas as pd
import pytest
from harness import shared_table

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")

QUICK = {"network": {"epochs": 2}}
KINDS = {
    "network": QUICK,
    "exact": {"exact": True, "max_leaves": 4, **QUICK},
    "scorecard": {"kind": "scorecard", **QUICK},
    "cart": {"kind": "cart"},
    "honest": {"kind": "cart", "honest": True},
}


def visits(rows=1000):
    """Each patient has a level of their own, which `height` gives away and nothing explains."""
    chance = np.random.default_rng(0)
    patient = chance.integers(0, rows // 5, rows)
    day = (2 * patient + chance.integers(0, 20, rows)).astype("timedelta64[D]")
    return pd.DataFrame(
        {
            "patient_nbr": 50_000 + 7 * patient,
            "day": (np.datetime64("2020-01-01") + day).astype(str),
            "height": chance.normal(170, 10, rows).round(3)[patient],
            "dose": chance.uniform(0, 1, rows).round(2),
            "y": chance.normal(0, 1, rows)[patient] + chance.normal(0, 0.1, rows),
        }
    )


VISITS = visits()


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.mark.parametrize("kind", KINDS)
def test_the_report_equals_evaluate_on_the_latest_rows(client, kind):
    model = client.train("late", VISITS, "y", time="day", group="patient_nbr", **KINDS[kind])
    division = model.report["division"]
    late = VISITS["day"] >= division["held_out_from"]
    returning = ~late & VISITS["patient_nbr"].isin(VISITS["patient_nbr"][late])
    assert model.features == ["height", "dose"]
    assert late.sum() == pytest.approx(100, abs=5)
    assert division["unused_rows"] == returning.sum() > 0
    assert division["held_out_groups"] == VISITS["patient_nbr"][late].nunique()
    assert model.report["training_rows"] == (~late & ~returning).sum()
    assert model.report["scores"] == client.evaluate(model, VISITS[late])


def test_on_real_bookings_the_report_equals_evaluate(client):
    path = shared_table("real-size/special/hotel-cancellations-by-date")
    model = client.train(
        "hotel", path, "is_canceled", time="arrival_date", kind="cart", max_leaves=32
    )
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    late = table[table["arrival_date"] >= model.report["division"]["held_out_from"]]
    assert model.report["scores"] == client.evaluate(model, late)


def test_groups_stop_a_tree_from_memorising_patients(client):
    table = VISITS.drop(columns="day")
    flattered = client.train("m", table, "y", kind="cart", ignore=["patient_nbr"])
    grouped = client.train("m", table, "y", kind="cart", group="patient_nbr")
    assert flattered.report["scores"]["r2"] > 0.3 and flattered.size["leaves"] > 50
    assert grouped.report["scores"]["r2"] < 0.1 and grouped.size["leaves"] < 10


def test_choices_are_made_on_later_rows(client):
    """The dose helps on the whole, but did harm in the later half."""
    time = np.arange(1000)
    slope = np.where(time < 500, 3, -1)
    table = pd.DataFrame({"t": time, "dose": VISITS["dose"], "y": slope * (VISITS["dose"] > 0.5)})
    table["y"] += np.random.default_rng(1).normal(0, 0.1, 1000)
    options = {"kind": "cart", "holdout": 0}
    assert client.train("m", table, "y", ignore=["t"], **options).size["leaves"] > 1
    assert client.train("m", table, "y", time="t", **options).size["leaves"] == 1


def test_the_latest_training_rows_are_still_learned_from(client):
    product = np.where(np.arange(1000) >= 900, "new", "old")
    table = pd.DataFrame({"t": range(1000), "product": product, "dose": VISITS["dose"]})
    table["y"] = 4 * table["dose"] + 3 * (product == "new") + VISITS["y"] / 10
    model = client.train("m", table, "y", time="t", holdout=0, **QUICK)
    old, new = client.predict(model, {"product": ["old", "new"], "dose": [0.5, 0.5]})["prediction"]
    assert new - old == pytest.approx(3, abs=0.5)


def test_the_command_says_how_rows_were_divided_and_suggests_the_flags(server):
    def train(*flags):
        done = server.nsnt(
            "train", "m", "-", "--target=y", "--kind=cart", *flags, stdin=VISITS.to_csv(index=False)
        )
        return " ".join(done.stdout.split()), " ".join(done.stderr.split())

    report, notes = train()
    assert "The held-out rows were drawn at random." in report
    assert '--time "day"' in notes and '--group "patient_nbr"' in notes
    report, notes = train("--time=day", "--group=patient_nbr")
    assert "The held-out rows are the latest, with day from 2021-01-" in report
    assert "Rows of one patient_nbr stayed together" in report
    assert "--time" not in notes and "--group" not in notes


def test_groups_may_outnumber_the_limit_on_categories(start_server):
    table = VISITS.assign(patient_nbr="P" + VISITS["patient_nbr"].astype(str))
    table.loc[:2, "patient_nbr"] = None
    with (
        nsnt.Client(start_server("--max-categories", 20).grpc) as client,
        pytest.warns(nsnt.NsntWarning, match="missing in 3 rows; such a row is a group"),
    ):
        model = client.train("m", table, "y", kind="cart", group="patient_nbr")
    division = model.report["division"]
    groups = division["training_groups"] + division["held_out_groups"]
    assert groups == table["patient_nbr"].nunique() + 3


def test_a_validation_table_needs_neither_column(client):
    validation = VISITS[800:][["height", "dose", "y"]]
    options = {"time": "day", "group": "patient_nbr", "validation": validation}
    report = client.train("m", VISITS[:800], "y", **options, **QUICK).report
    assert (report["training_rows"], report["validation_rows"]) == (800, 200)


@pytest.mark.parametrize(
    ("cells", "option", "message"),
    [
        (["2020-01-01", None], "time", 'row 2, column "c": every row needs a `time`'),
        (["early", "late"], "time", 'row 1, column "c": "early" is not a date'),
        ([2020, 2020], "time", "needs two or more different values"),
        (["a", "a"], "group", "needs two or more different values"),
        (["a", "b"], "group", "has one besides those held out"),
    ],
)
def test_a_column_that_cannot_divide_is_refused(client, cells, option, message):
    with pytest.raises(nsnt.InputError, match=message):
        client.train("m", VISITS.assign(c=cells * 500), "y", kind="cart", **{option: "c"})
