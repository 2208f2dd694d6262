"""The Python client gives each column to the right input, and loses no digit of it."""

import datetime

import nsnt
import numpy as np
import pandas as pd
import pytest
from harness import optional_module
from nsnt.sklearn import NsntRegressor

CART = {"kind": "cart", "max_leaves": 8, "min_leaf_rows": 2, "holdout": 0}
CODES = [2**60 + step for step in range(4)]

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")

X = np.random.default_rng(0).integers(1, 6, (200, 3)).astype(float)
Y = X[:, 0] * (1 + 4 * (X[:, 1] > 2)) + (X[:, 2] > 3) + 0.5


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


def answers(client, model, data):
    return client.predict(model, data).prediction.tolist()


@pytest.mark.parametrize("place", range(3))
def test_an_array_has_its_exposure_where_training_had_it(client, place):
    named = pd.DataFrame(X, columns=["x0", "x1", "x2"])
    client.train("array", X, Y, loss="poisson", exposure=f"x{place}", **CART)
    expected = answers(client, "array", named)
    assert answers(client, "array", X) == expected

    named.columns = ["c", "a", "b"]
    model = client.train("frame", named, Y, loss="poisson", exposure="cab"[place], **CART)
    assert answers(client, model, X) == expected
    assert [why.prediction for why in client.explain(model, X)] == expected
    with pytest.raises(nsnt.InputError, match=f"is its exposure '{'cab'[place]}'"):
        client.predict("frame", X)


@pytest.mark.parametrize("labels", [[0, 1, 2], [2, 0, 1], ["a", "b", "c"]])
def test_integer_labels_bind_by_position(client, labels):
    trained, asked = pd.DataFrame(X, columns=labels), pd.DataFrame(X, columns=[1, 2, 0])
    fitted = NsntRegressor(client, **CART).fit(trained, Y)
    expected = fitted.predict(X).tolist()
    assert hasattr(fitted, "feature_names_in_") == (labels[0] == "a")
    assert fitted.predict(asked).tolist() == answers(client, fitted.model_, asked) == expected
    assert answers(client, fitted.model_, asked.iloc[0]) == expected[:1]


def test_a_table_without_a_header_may_keep_its_target(client):
    table = pd.DataFrame(np.column_stack([Y, X]))
    model = client.train("headless", table, "0", **CART)
    assert answers(client, model, table) == answers(client, model, X)


def test_durations_among_other_objects_are_days(client):
    frame = pd.DataFrame({"wait": pd.to_timedelta(X[:, 0], "D"), "word": np.where(Y > 6, "a", "b")})
    model = client.train("waits", frame, Y, **CART)
    assert answers(client, model, frame.astype(object)) == answers(client, model, frame)


@pytest.mark.parametrize("form", ["columns", "records", "matrix", "arrow", "parquet"])
def test_long_codes_beside_a_gap_keep_their_digits(client, form, tmp_path):
    texts = pd.DataFrame({"code": [str(code) for code in CODES] * 10})
    model = client.train("codes", texts, np.tile([0.5, 1, 2, 4], 10), categorical=["code"], **CART)
    cells = [*CODES, None]
    data = {"records": [{"code": cell} for cell in cells], "matrix": [[cell] for cell in cells]}
    data = data.get(form, {"code": cells})
    if form in ("arrow", "parquet"):
        data = optional_module("pyarrow").table(data)
    if form == "parquet":
        optional_module("pyarrow.parquet").write_table(data, tmp_path / "codes.parquet")
        data = tmp_path / "codes.parquet"
    assert answers(client, model, data)[:4] == [0.5, 1, 2, 4]


@pytest.mark.parametrize(
    "kind", ["duration", "codes", "words", "views", "coded views", "long", "flag", "day"]
)
def test_a_column_backed_by_arrow_means_what_a_plain_one_does(client, kind):
    arrow = optional_module("pyarrow")
    steps = [int(step) for step in X[:, 0]]
    words = [f"w{step}" for step in steps]
    cells, arrow_type, dtype = {
        "duration": (list(map(datetime.timedelta, steps)), arrow.duration("s"), "timedelta64[ns]"),
        "codes": (steps, arrow.int64(), "category"),
        "words": (words, arrow.string(), "category"),
        "views": (words, arrow.string_view(), object),
        "coded views": (words, arrow.string_view(), "category"),
        "long": ([2**60 + step for step in steps], arrow.int64(), object),
        "flag": ([step > 2 for step in steps], arrow.bool_(), object),
        "day": ([datetime.date(2024, 1, step) for step in steps], arrow.date32(), object),
    }[kind]
    cells = [*cells[:-1], None]
    array = arrow.array(cells, arrow_type)
    array = array.dictionary_encode() if dtype == "category" else array
    index = range(len(cells), 0, -1)
    backed = pd.DataFrame({"x": pd.arrays.ArrowExtensionArray(array)}, index=index)
    plain = pd.DataFrame({"x": pd.Series(cells, index=index, dtype=dtype)})
    options = CART | ({"categorical": ["x"]} if kind == "long" else {})
    model = client.train("backed", backed, Y, **options)
    assert model.hash == client.train("plain", plain, Y, **options).hash
    assert client.predict(model, backed).equals(client.predict(model, plain))
    assert isinstance(backed.dtypes["x"], pd.ArrowDtype)

    targets = (
        client.train("target", X, table.x, task="classification", **CART)
        for table in (backed, plain)
    )
    assert len({model.hash for model in targets}) == 1
