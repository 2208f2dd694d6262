"""One row does not decide a model, and a model claims no more than its rows support."""

import functools

import nsnt
import numpy as np
import pandas as pd
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")

HOUR = 1 / 8766
KINDS = {
    "network": {},
    "exact": {"exact": True},
    "scorecard": {"kind": "scorecard"},
    "cart": {"kind": "cart"},
    "monotone-cart": {"kind": "cart", "max_leaves": 6, "monotone": {"age": "decrease"}},
}
TARGETS = {
    "poisson": ("claims", {"loss": "poisson", "exposure": "years"}),
    "tweedie": ("cost", {"loss": "tweedie", "exposure": "years"}),
    "gamma": ("premium", {"loss": "gamma", "exposure": "years"}),
    "weighted": ("frequency", {"weight": "years", "task": "regression"}),
}
FEATURES = ["age", "power", "region"]


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


def portfolio(rows, seed):
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": chance.integers(18, 70, rows),
            "power": chance.integers(40, 160, rows),
            "region": chance.choice(["city", "coast", "hills"], rows),
            "years": chance.uniform(0.2, 1, rows).round(2),
        }
    )
    rate = 0.15 * np.where(table.age < 30, 3, 1) * np.where(table.region == "city", 1.6, 1)
    claims = chance.poisson(rate * table.years)
    return table.assign(
        claims=claims,
        cost=chance.gamma(2 * claims, 600).round(2),
        premium=(1000 * rate * table.years * chance.gamma(2, 0.5, rows)).round(2) + 0.01,
        frequency=claims / table.years,
    )


CLEAN, NEW = portfolio(2000, 0), portfolio(20000, 1)
ODD_ROWS = {
    "light": {"years": HOUR, "claims": 1, "cost": 1200, "premium": 150, "frequency": 1 / HOUR},
    "heavy": {"years": 1e6, "claims": 0, "cost": 0, "premium": 150, "frequency": 0},
}


@pytest.fixture(scope="module")
def explained(client):
    """The share of new rows' deviance or variance explained, with any odd row in training."""

    @functools.cache
    def measure(kind, loss, odd):
        target, options = TARGETS[loss]
        table = CLEAN.copy()
        for column, value in ODD_ROWS.get(odd, {}).items():
            table.loc[0, column] = value
        table = table[[*FEATURES, "years", target]]
        model = client.train("m", table, target, holdout=0, **options, **KINDS[kind])
        assert ("one row holds most" in str(model.report["warnings"])) == (odd == "heavy")
        scores = client.evaluate(model, NEW, weight=options.get("weight"))
        return scores["r2" if loss == "weighted" else "deviance_explained"]

    return measure


@pytest.mark.parametrize("odd", ODD_ROWS)
@pytest.mark.parametrize(
    ("kind", "loss"),
    [*((kind, "poisson") for kind in KINDS), *(("network", loss) for loss in list(TARGETS)[1:])],
)
def test_one_rows_exposure_or_weight_costs_little(explained, kind, loss, odd):
    clean = explained(kind, loss, None)
    assert clean > 0.02 and explained(kind, loss, odd) > 0.75 * clean


def test_counts_of_each_outcome_keep_their_ratio_however_large(client):
    table = pd.DataFrame({"x": np.repeat(range(100), 2), "y": [0, 1] * 100, "count": 5})
    table.loc[:1, "count"] = [90000, 1000]
    model = client.train("m", table, "y", weight="count", kind="cart", max_leaves=2, holdout=0)
    assert client.predict(model, table[:1]).p_1[0] == pytest.approx(1 / 91)


def test_many_light_rows_with_a_high_rate_are_believed(client):
    table = CLEAN[["region", "years", "claims"]].copy()
    table.loc[:99, ["region", "years", "claims"]] = ["track", 0.001, 1]
    options = {"loss": "poisson", "exposure": "years", "kind": "scorecard", "holdout": 0}
    model = client.train("m", table, "claims", **options)
    assert client.predict(model, table[:1]).prediction[0] > 0.5


def test_a_small_tables_heavy_row_counts_in_full_with_a_warning(client):
    table = pd.DataFrame({"x": range(10), "y": [10.5] + [0.5] * 9, "w": [91] + [1] * 9})
    model = client.train("m", table, "y", weight="w", task="regression", kind="cart", max_leaves=1)
    assert client.predict(model, table).prediction[0] == pytest.approx(9.6)
    assert "one row holds most of the weight (91, or 91% of all)" in str(model.report["warnings"])


def noise(rows=5000):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, 4)), columns=list("abcd"))


@pytest.mark.parametrize("positives", [1, 4])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"exact": True},
        {"kind": "scorecard", "monotone": {"a": "increase"}},
        {"kind": "cart", "max_leaves": 8},
        {"kind": "oblique"},
        {"monotone": {"a": "increase"}},
    ],
    ids=str,
)
def test_a_few_positive_rows_at_random_give_a_constant(server, client, options, positives):
    table = noise().assign(y=lambda table: (table.index < positives).astype(int))
    model = client.train("rare", table, "y", **options)
    warnings = str(model.report["warnings"])
    assert "too rare to judge" in warnings and "the model is a constant" in warnings
    answers = client.predict(model, table[:200], reasons=1)
    assert model.size["leaves"] == answers.p_1.nunique() == 1 and 0 < answers.p_1[0] < 0.002
    assert answers.reason_1.isna().all()
    server.nsnt("show", model)
    server.nsnt("explain", model, "-", stdin=table[:1].to_csv(index=False))
    assert all(client.export(model, form) for form in ["sql", "onnx", "svg", "report"])


def test_one_claim_gives_a_constant_with_the_right_total(client):
    table = noise().assign(y=lambda table: (table.index == 0) * 3)
    model = client.train("rare", table, "y", loss="poisson", holdout=0)
    assert client.predict(model, table).prediction.to_numpy() == pytest.approx(3 / 5000, 1e-3)


def test_a_few_positive_rows_that_a_column_singles_out_are_learned(client):
    table = noise().assign(y=lambda table: (table.a.rank() > 4994).astype(int))
    model = client.train("rare", table, "y", kind="cart", holdout=0)
    assert (client.predict(model, table).prediction.astype(int) == table.y).all()
    assert "too rare to judge" in str(model.report["warnings"])


@pytest.mark.parametrize("classes", [False, True])
def test_a_model_that_is_worse_than_a_constant_says_so(client, classes):
    table = noise(1000)
    table["d"] = table.d > 0 if classes else table.d
    model = client.train("noise", table, "d", kind="cart", max_leaves=100)
    assert "is worse than a constant" in str(model.report["warnings"])


def test_an_ordinary_table_draws_none_of_these_warnings(client, loans):
    model = client.train("m", loans, "defaulted", ignore=["rate", "grade"], kind="scorecard")
    for words in ["constant", "too rare", "one row"]:
        assert words not in str(model.report["warnings"])
