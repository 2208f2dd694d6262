"""Polars frames and Arrow tables, with the same rows in pandas as the oracle."""

import datetime
import decimal

import nsnt
import pandas as pd
import pytest
from harness import optional_module
from nsnt.sklearn import NsntClassifier

CART = {"kind": "cart", "max_leaves": 8}

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(
    scope="module", params=["polars.DataFrame", "pyarrow.table", "pyarrow.record_batch"]
)
def make(request):
    """Makes a table from a dictionary of lists."""
    library, _, name = request.param.partition(".")
    return getattr(optional_module(library), name)


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


def test_columns_bind_by_name(make, client, loans):
    frame = pd.read_csv(loans)[["age", "debt_ratio", "offer", "defaulted"]]
    columns = frame.to_dict("list")
    backwards = make({name: columns[name] for name in reversed(columns)})
    model = client.train("named", make(columns), "defaulted", **CART)
    assert model.hash == client.train("named", frame, "defaulted", **CART).hash
    assert client.predict(model, backwards).equals(client.predict(model, frame))
    assert client.evaluate(model, backwards) == client.evaluate(model, frame)

    target = make({"y": columns.pop("defaulted")})["y"]
    assert client.train("named", make(columns), target, **CART).classes == ["no", "yes"]
    fitted = NsntClassifier(client, **CART).fit(make(columns), target)
    assert list(fitted.feature_names_in_) == list(columns)
    expected = fitted.predict_proba(frame[list(columns)].to_numpy())
    assert fitted.predict_proba(backwards).tolist() == expected.tolist()


def test_each_type_keeps_its_meaning(make, client):
    paris = datetime.datetime(2024, 1, 1, 1, tzinfo=datetime.timezone(datetime.timedelta(hours=1)))
    steps = [row * 7 % 60 for row in range(60)]
    columns = {
        "when": [paris + datetime.timedelta(step, microseconds=step) for step in steps],
        "day": [datetime.date(2024, 1, 1 + step % 9) for step in steps],
        "wait": [datetime.timedelta(hours=step % 2 * 12) for step in steps],
        "code": [2**60 + step % 3 for step in steps],
        "count": [step % 5 for step in steps],
        "price": [decimal.Decimal(f"{step % 4}.25") for step in steps],
        "flag": [step % 4 == 0 for step in steps],
        "country": ["NA" if step % 5 else "FR" for step in steps],
    }
    columns = {name: [*cells[:-1], None] for name, cells in columns.items()}
    columns["y"] = [step % 7 / 2 for step in steps]
    frame = pd.DataFrame(columns).assign(code=pd.array(columns["code"]))
    options = {"categorical": ["code"], "holdout": 0, **CART}
    schema = client.train("types", make(columns), "y", **options).schema
    assert schema == client.train("types", frame, "y", **options).schema
    features = {feature["name"]: feature for feature in schema["features"]}
    assert [feature["missing_rows"] for feature in features.values()] == [1] * 8
    assert (features["when"]["min"], len(features["code"]["categories"])) == (19723, 3)


def test_encoded_columns_are_categorical(client):
    polars, pyarrow = map(optional_module, ["polars", "pyarrow"])
    codes, y = ["1", "2", None] * 10, [0.5, 1, 2] * 10
    for table in [
        polars.DataFrame({"code": polars.Series(codes, dtype=polars.Categorical), "y": y}),
        polars.DataFrame({"code": polars.Series(codes, dtype=polars.Enum(["1", "2"])), "y": y}),
        pyarrow.table({"code": pyarrow.array(codes).dictionary_encode(), "y": y}),
    ]:
        (feature,) = client.train("encoded", table, "y", holdout=0, **CART).schema["features"]
        assert (feature["categories"], feature["missing_rows"]) == (["1", "2"], 10)


def test_an_arrow_table_keeps_a_named_index_and_drops_a_bare_one(client):
    pyarrow = optional_module("pyarrow")
    frame = pd.DataFrame({"x": [1.5, 2, 3, 4] * 10, "z": [0.5, 1] * 20, "y": [0.5, 1, 2, 3] * 10})
    for indexed in [frame.set_index("x"), frame.sample(frac=1, random_state=0)]:
        model = client.train("indexed", pyarrow.table(indexed), "y", **CART)
        assert sorted(model.features) == ["x", "z"]
