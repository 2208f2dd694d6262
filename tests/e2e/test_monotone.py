"""What --monotone guarantees, for each kind that takes it."""

import csv
import math
import random

import numpy as np
import pytest

# The data agree with "up" and "down", run against "against" and half of "bent", and ignore "flat".
DIRECTIONS = {"up": 1, "down": -1, "against": 1, "bent": 1, "flat": -1}
FEATURES = [*DIRECTIONS, "free"]
KINDS = {
    "cart": ["--kind", "cart"],
    "deep-cart": ["--kind", "cart", "--max-leaves", 150],
    "honest-cart": ["--kind", "cart", "--honest", "--max-leaves", 60, "--min-leaf-rows", 2],
    "taught-cart": ["--kind", "cart", "--max-leaves", 60, "--teacher"],
    "scorecard": ["--kind", "scorecard", "--epochs", 10],
    "network": ["--epochs", 10],
}
# The target, its teacher, and the positive class.
TARGETS = {
    "number": ("amount", "mean", None),
    "second": ("label", "p_yes", "yes"),
    "first": ("label", "p_no", "no"),
}
OUTCOMES = ["amount", "mean", "label", "p_yes", "p_no"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    chance, path = random.Random(0), tmp_path_factory.mktemp("monotone") / "table.csv"
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(FEATURES + OUTCOMES)
        for _ in range(1500):
            cells = [round(chance.uniform(-1, 1), 3) for _ in FEATURES]
            up, down, against, bent, _, free = cells
            mean = up * (1.5 + free) - down - against + 3 * bent**2 - 1 + math.sin(3 * free)
            amount, yes = mean + chance.gauss(0, 0.5), 1 / (1 + math.exp(-2 * mean))
            cells = ["" if chance.random() < 0.03 else cell for cell in cells]
            writer.writerow([*cells, amount, mean, "yes" if amount > 0 else "no", yes, 1 - yes])
    return path


class Trained:
    def __init__(self, server, api, table, kind, target):
        self.name, self.api, self.stub = f"{kind}-{target}", api, api.stub(server)
        column, teacher, self.positive = TARGETS[target]
        flags = [*KINDS[kind], teacher] if "--teacher" in KINDS[kind] else [*KINDS[kind]]
        flags += [f"--ignore={other}" for other in OUTCOMES if other not in [column, *flags]]
        flags += ["--positive-class", self.positive] if self.positive else []
        # As they are for the positive class.
        self.signs = {
            name: -way if self.positive == "no" else way for name, way in DIRECTIONS.items()
        }
        for name, sign in self.signs.items():
            flags += ["--monotone", f"{name}={'increase' if sign > 0 else 'decrease'}"]
        trained = server.nsnt(
            "train", self.name, table, "--target", column, *flags, "--format=json"
        )
        self.warnings = trained.json()["report"]["warnings"]
        parts = self.stub.ExportModel(
            api.ExportModelRequest(model=self.name, format="EXPORT_FORMAT_MODEL")
        )
        file = api.ModelFile.FromString(b"".join(part.data for part in parts))
        self.content = api.ModelContent.FromString(file.content)

    def sweep(self, feature):
        """A grid, and each of the feature's thresholds and knots with the doubles next to it."""
        content, network = self.content, self.content.network
        edges = [s.threshold for s in content.tree.splits if s.feature == feature]
        for item in content.scorecard.items:
            edges += item.curves[0].knots if item.feature == feature else []
        for ramp in network.inputs:
            if ramp.feature == feature and ramp.kind == ramp.KIND_RAMP:
                center, scale = network.centers[feature], network.scales[feature]
                edges += [center + scale * z for z in (ramp.low, ramp.high)]
        near = [np.nextafter(edges, way) for way in (-np.inf, np.inf)]
        return np.unique(np.concatenate([edges, *near, np.linspace(-1.2, 1.2, 25), [-1e9, 1e9]]))

    def outputs(self, rows):
        request = self.api.PredictRequest(model=self.name, row_options={"allow_out_of_range": True})
        for name, cells in zip(FEATURES, rows.T, strict=True):
            request.data.columns.add(name=name, numbers=cells)
        reply = self.stub.Predict(request).predictions
        columns = {column.name: column for column in reply.probabilities}
        return np.array(columns.get(self.positive, reply.prediction).numbers)


@pytest.fixture(
    scope="module", params=[(kind, target) for kind in KINDS for target in TARGETS], ids="-".join
)
def model(request, server, api, table):
    return Trained(server, api, table, *request.param)


def test_no_step_of_a_constrained_feature_reverses_the_prediction(model):
    chance = np.random.default_rng(0)
    starts = chance.uniform(-1.1, 1.1, (60, len(FEATURES)))
    starts[chance.random(starts.shape) < 0.1] = np.nan
    for feature, (name, sign) in enumerate(model.signs.items()):
        values = model.sweep(feature)
        rows = np.repeat(starts, len(values), axis=0)
        rows[:, feature] = np.tile(values, len(starts))
        steps = sign * np.diff(model.outputs(rows).reshape(len(starts), -1))
        assert steps.min() >= 0, name
        assert steps.max() > 0 or name not in ("up", "down"), name


def test_the_report_names_just_the_columns_whose_data_disagree(model):
    disagreements = " ".join(text for text in model.warnings if "the data disagree" in text)
    named = {name for name in DIRECTIONS if f'--monotone for "{name}"' in disagreements}
    assert {"against"} <= named <= {"against", "bent"}
    assert "bent" in named or "cart" in model.name


def test_counterfactuals_move_a_constrained_feature_only_the_way_that_helps(model, server, table):
    head = "".join(table.read_text().splitlines(keepends=True)[:21])
    higher = ["--target-class", model.positive] if model.positive else ["--at-least", 1]
    other = "yes" if model.positive == "no" else "no"
    lower = ["--target-class", other] if model.positive else ["--at-most", -0.5]
    for way, goal in [(1, higher), (-1, lower)]:
        command = ["explain", model.name, "-", "--format=json", "--parts=rule", *goal]
        moves = [
            way * model.signs[change["feature"]] * (change["new_value"] - change["old_value"])
            for why in server.nsnt(*command, stdin=head).json_lines()
            for change in why["counterfactual"]["changes"]
            if change["feature"] in model.signs and change["old_value"] is not None
        ]
        assert moves and min(moves) > 0


def test_cart_keeps_its_means_where_the_data_agree(server):
    table = "x,y\n" + "".join(f"{x},{(x // 10) ** 2}\n" for x in range(60))
    flags = ["--target", "y", "--task", "regression", "--kind", "cart", "--max-leaves", 6]
    server.nsnt("train", "steps", "-", *flags, "--monotone", "x=increase", stdin=table)
    rows = server.nsnt("predict", "steps", "-", "--keep", "y", stdin=table).csv_rows()
    assert [row["prediction"] for row in rows] == [row["y"] for row in rows]
