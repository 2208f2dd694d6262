"""Intervals for a row's own outcome, checked on rows that training never saw."""

import nsnt
import numpy as np
import pytest
import web
from nsnt.sklearn import NsntRegressor
from policies import FEATURES, policies

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")

COLUMNS = [*FEATURES, "years"]
TRAINING, NEW = policies(8000), policies(8000, seed=1)
MODELS = {
    "squared": ("premium", {}),
    "gamma": ("premium", {"loss": "gamma", "exposure": "years"}),
    "tweedie": ("cost", {"loss": "tweedie", "exposure": "years"}),
}


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        for name, (target, options) in MODELS.items():
            client.train(
                name, TRAINING[[*COLUMNS, target]], target, kind="cart", holdout=0.3, **options
            )
        yield client


def covers(answers, outcomes):
    return (answers["lower"] <= outcomes) & (outcomes <= answers["upper"])


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("level", [0.5, 0.9, 0.99])
def test_it_covers_as_often_as_it_says(client, name, level):
    answers = client.predict(name, NEW, interval=level)
    error = np.sqrt(level * (1 - level) * (1 / 2400 + 1 / len(NEW)))
    assert covers(answers, NEW[MODELS[name][0]]).mean() == pytest.approx(level, abs=3 * error)
    assert covers(answers, answers["prediction"]).all() and (answers["lower"] >= 0).all()


@pytest.mark.parametrize("name", ["squared", "gamma"])
def test_it_is_wider_where_errors_are_larger(client, name):
    answers = client.predict(name, NEW, interval=0.9)
    city = NEW["region"] == "city"
    widths = (answers["upper"] - answers["lower"]) / answers["prediction"]
    assert widths[city].median() > 2 * widths[~city].median()
    assert covers(answers, NEW["premium"]).groupby(city).mean().between(0.85, 0.95).all()


def test_a_tree_that_memorised_its_rows_still_covers(client):
    table = TRAINING[[*COLUMNS, "premium"]].assign(premium=TRAINING["premium"] - 500)
    model = client.train("deep", table[:3000], "premium", kind="cart", max_depth=60, holdout=0.3)
    answers = client.predict(model, NEW, interval=0.9)
    assert covers(answers, NEW["premium"] - 500).mean() == pytest.approx(0.9, abs=0.03)
    assert (answers["lower"] < 0).any()


def test_every_way_in_gives_the_same_ends(server, client):
    rows = NEW[COLUMNS][:600]
    ends = client.predict("gamma", rows, interval=0.9)[["lower", "upper"]].to_numpy().tolist()
    client.import_model("copy", client.export("gamma", "model"))
    command = ["predict", "copy", "-", "--interval", 0.9]
    as_csv = server.nsnt(*command, stdin=rows.to_csv(index=False)).csv_rows()
    as_json = server.nsnt(*command, "--format=json", stdin=rows.to_csv(index=False)).json_lines()
    body = {"rows": rows.to_dict("records"), "interval": 0.9, "reasons": 1}
    by_http = web.answer(server, "/v1/models/copy/predict", body)["predictions"]
    assert list(as_csv[0]) == ["prediction", "lower", "upper"]
    for answers in (as_csv, as_json, by_http):
        assert [[float(row["lower"]), float(row["upper"])] for row in answers] == ends
    estimator = NsntRegressor(client, kind="cart", holdout=0.3, **MODELS["gamma"][1])
    estimator.fit(TRAINING[COLUMNS], TRAINING["premium"])
    assert estimator.predict_interval(rows, 0.9).tolist() == ends


@pytest.mark.parametrize("name", ["squared", "gamma"])
def test_a_bad_row_has_no_ends(client, name):
    rows = NEW[:2].assign(age=["old", "30"])
    answers = client.predict(name, rows, interval=0.9, skip_bad_rows=True)
    assert answers[["lower", "upper"]].isna().to_numpy().tolist() == [[True] * 2, [False] * 2]


def test_a_model_without_the_rows_says_how_to_get_them(server, client):
    table = TRAINING[[*COLUMNS, "premium"]]
    client.train("all", table[:200], "premium", kind="cart", holdout=0)
    client.train("validated", table[:200], "premium", kind="cart", validation=table[200:400])
    for name in ("all", "validated"):
        done = server.nsnt(
            "predict", name, "-", "--interval=0.9", stdin=NEW[:1].to_csv(), code=None
        )
        assert done.returncode != 0 and "train it again with --holdout 0.1" in done.stderr
    client.train("few", table[:90], "premium", kind="cart", holdout=0.1)
    assert len(client.predict("few", NEW[:1], interval=0.9)) == 1
    with pytest.raises(nsnt.NsntError, match="support `interval=0.9` at most; for more, train"):
        client.predict("few", NEW[:1], interval=0.91)


def test_classes_and_levels_out_of_range_are_refused(client):
    for level in (0, 1, 90, float("nan")):
        with pytest.raises(nsnt.InputError, match="must be above 0 and below 1"):
            client.predict("squared", NEW[:1], interval=level)
    client.train("classes", TRAINING[FEATURES][:200], "region", kind="cart")
    with pytest.raises(nsnt.InputError, match="but this one predicts a class"):
        client.predict("classes", NEW[:1], interval=0.9)
