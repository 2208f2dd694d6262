"""The Python client's optional parts: plots, Parquet files and workbooks."""

import io
import sys

import nsnt
import numpy as np
import pandas as pd
import pytest
from harness import optional_module, write_loans

CART = {"kind": "cart", "max_leaves": 8, "holdout": 0}

pytestmark = pytest.mark.filterwarnings("ignore::nsnt.NsntWarning")


@pytest.fixture(scope="module")
def client(server):
    with nsnt.Client(server.grpc) as client:
        yield client


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    """With enough rows for a card to take in the region."""
    loans = write_loans(tmp_path_factory.mktemp("loans") / "loans.csv", rows=1500)
    table = pd.read_csv(loans).drop(columns=["rate", "grade"])
    days = pd.to_timedelta((table.pop("debt_ratio") * 1000).round(), "D")
    return table.assign(opened=pd.Timestamp("2020-01-01") + days)


@pytest.fixture(scope="module")
def card(client, frame):
    odd = frame.rename(columns={"income": r"$\oops$"}).replace({"region": {"south": "$_$"}})
    return client.train("card", odd, "defaulted", kind="scorecard")


@pytest.fixture
def pyplot():
    optional_module("matplotlib").use("agg")
    yield (pyplot := optional_module("matplotlib.pyplot"))
    pyplot.close("all")


def test_curves_are_drawn_as_they_are_stored_and_names_stay_text(pyplot, card):
    curves, panels = card.scorecard["curves"], card.plot_curves()
    assert {"opened", "region", r"$\oops$"} <= {curve["feature"] for curve in curves}
    for curve, axes in zip(curves, panels, strict=True):
        assert axes.get_title().replace(r"\$", "$") == curve["feature"]
        if curve["knots"]:
            values, points = (part[1:-1] for part in axes.lines[0].get_data())
            if curve["feature"] == "opened":
                values = (values - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
            assert list(points) == [knot["points"] for knot in curve["knots"]]
            assert list(values) == pytest.approx([knot["value"] for knot in curve["knots"]])
        else:
            points = [group["points"] for group in curve["groups"]]
            points += [curve["unseen_points"], curve["missing_points"]]
            assert [bar.get_width() for bar in axes.patches] == points
    panels[0].figure.savefig(io.BytesIO())  # Read as formulas, the odd names would fail here.
    assert [axes.get_title() for axes in card.plot_curves("region")] == ["region"]


def test_importance_is_drawn_with_the_largest_first(pyplot, card):
    largest = sorted(entry["mean_contribution"] for entry in card.report["importance"])[::-1]
    assert [bar.get_width() for bar in card.plot_importance(2).patches] == largest[:2]


def test_a_plot_says_what_it_lacks(client, frame, card, monkeypatch):
    with pytest.raises(nsnt.InputError, match='kind="scorecard"'):
        client.train("tree", frame, "defaulted", **CART).plot_curves()
    with pytest.raises(nsnt.InputError, match="no curve for 'height'"):
        card.plot_curves(["region", "height"])
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        card.plot_curves()


@pytest.mark.parametrize("name", ["loans.parquet", "LOANS.XLSX"])
def test_a_binary_file_gives_what_its_frame_gives(client, frame, tmp_path, name):
    path = tmp_path / name
    rows = frame.assign(case=[f"{row:04}" for row in range(len(frame))])
    if name.endswith("parquet"):
        optional_module("pyarrow.parquet")
        rows.set_index("case").to_parquet(path)
    else:
        optional_module("openpyxl")
        with path.open("wb") as file:
            rows.to_excel(file, index=False, engine="openpyxl")
    model = client.train("file", str(path), "defaulted", ignore=["case"], **CART)
    assert model.schema == client.train("frame", frame, "defaulted", **CART).schema
    answers = client.predict(model, path, keep=["case"])
    assert answers.equals(client.predict("frame", rows, keep=["case"]))

    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(nsnt.InputError, match=f"{name} cannot be read"):
        client.predict(model, path)


def test_text_named_as_a_workbook_is_read_as_text(client, frame, tmp_path):
    frame.to_csv(tmp_path / "export.xls", sep="\t", index=False)
    model = client.train("text", tmp_path / "export.xls", "defaulted", **CART)
    assert model.report["training_rows"] == len(frame)


def test_a_workbook_has_the_gaps_and_labels_of_a_csv_file(client, frame, tmp_path):
    optional_module("openpyxl")
    table = frame.replace({"region": {"south": "None"}}).drop(columns="opened")
    table.to_csv(tmp_path / "t.csv", index=False, na_rep="NA")
    table.to_excel(tmp_path / "t.xlsx", index=False, na_rep="NA", engine="openpyxl")
    text, book = (
        client.train("gaps", tmp_path / name, "defaulted", **CART) for name in ["t.csv", "t.xlsx"]
    )
    assert text.hash == book.hash
    assert client.predict(text, tmp_path / "t.xlsx").equals(
        client.predict(text, tmp_path / "t.csv")
    )
