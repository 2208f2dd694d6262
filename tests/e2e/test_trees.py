"""CART against scikit-learn, and oblique, honest and causal trees through the command."""

import numpy as np
import pandas as pd
import pytest
from harness import shared_table
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

FEATURES = ["a", "b", "c", "d"]
LOAN_RATE = ["--target=rate", "--ignore=defaulted", "--ignore=grade"]


def weighted_table(path, classes):
    """Float32 features. With random weights, only splits that part the rows alike can tie."""
    chance = np.random.default_rng(classes)
    cells = chance.normal(size=(300, 4)).astype(np.float32).astype(float)
    table = pd.DataFrame(cells, columns=FEATURES).assign(d=lambda table: table.d.round())
    signal = table.a * table.b + table.c + table.d / 2 + chance.normal(size=300)
    table["y"] = pd.qcut(signal, classes, labels=False) if classes else signal
    table["w"] = chance.uniform(0.5, 2, size=300)
    table.to_csv(path, index=False)
    return table


def groups(labels):
    return {tuple(rows) for rows in pd.Series(labels).groupby(labels).indices.values()}


def our_partition(server, path, classes, *flags):
    task = "classification" if classes else "regression"
    flags = ["--target=y", "--weight=w", f"--task={task}", "--kind=cart", "--holdout=0", *flags]
    server.nsnt("train", "cart", path, *flags)
    rows = server.nsnt("explain", "cart", path, "--format=json").json_lines()
    return groups(np.array([row["rule"]["id"] for row in rows]))


def their_tree(table, classes, **settings):
    kind = DecisionTreeClassifier if classes else DecisionTreeRegressor
    # Without a least gain, rounding in the weights lets scikit-learn split a pure node.
    tree = kind(random_state=0, min_impurity_decrease=1e-12, **settings)
    return tree.fit(table[FEATURES], table.y, sample_weight=table.w)


@pytest.mark.parametrize("classes", [0, 2, 5])
@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        (["--max-leaves=20"], {"max_leaf_nodes": 20}),
        (["--max-depth=5", "--min-leaf-rows=6"], {"max_depth": 5, "min_samples_leaf": 6}),
    ],
)
def test_cart_parts_rows_as_scikit_learn_does(server, tmp_path, classes, flags, settings):
    path = tmp_path / "table.csv"
    table = weighted_table(path, classes)
    theirs = their_tree(table, classes, **settings).apply(table[FEATURES])
    assert our_partition(server, path, classes, *flags) == groups(theirs)


@pytest.mark.parametrize("classes", [0, 2, 5])
def test_pruning_follows_scikit_learns_path(server, tmp_path, classes):
    path = tmp_path / "table.csv"
    table = weighted_table(path, classes)
    full = their_tree(table, classes, max_depth=4)
    steps = full.cost_complexity_pruning_path(table[FEATURES], table.y, table.w).ccp_alphas[1:]
    assert len(steps) >= 6
    for price in np.outer(steps, [1 - 1e-6, 1 + 1e-6]).flat:
        theirs = their_tree(table, classes, max_depth=4, ccp_alpha=price).apply(table[FEATURES])
        ours = our_partition(server, path, classes, "--max-depth=4", f"--prune-lambda={price}")
        assert ours == groups(theirs), price


@pytest.mark.parametrize(
    "flags",
    [["--directions=random"], ["--directions=data-driven", "--separate-sample"], ["--honest"]],
)
def test_oblique_rules_are_exact_sums_within_the_cap(server, loans, flags):
    size = ["--max-leaves=6", "--max-split-features=2"]
    server.nsnt("train", "slant", loans, *LOAN_RATE, "--kind=oblique", *size, *flags)
    rows = server.nsnt("explain", "slant", loans, "--format=json").json_lines()
    assert all(row["exact"] for row in rows)
    conditions = [condition for row in rows for condition in row["rule"]["conditions"]]
    assert max(len({term["feature"] for term in one["terms"]}) for one in conditions) == 2


def test_a_neural_tree_can_start_from_an_oblique_one(server, loans):
    flags = ["--oblique-start", "--max-leaves=6", "--format=json"]
    trained = server.nsnt("train", "grown", loans, *LOAN_RATE, *flags).json()
    assert trained["report"]["scores"]["r2"] > 0.6
    rules = server.nsnt("rules", "grown", "--format=json").json_lines()
    assert any(condition["terms"] for rule in rules for condition in rule["conditions"])


def test_honest_support_counts_the_estimation_half(server, loans):
    server.nsnt("train", "honest", loans, *LOAN_RATE, "--kind=cart", "--honest", "--holdout=0")
    rules = server.nsnt("rules", "honest", "--format=json").json_lines()
    assert len(rules) > 1
    assert sum(rule["support"] for rule in rules) == 200
    assert not any(rule["evidence"]["thin"] for rule in rules)


@pytest.mark.parametrize(("flags", "flagged"), [([], True), (["--min-child-share=0.1"], False)])
def test_an_end_cut_is_flagged_unless_the_guard_prevents_it(server, flags, flagged):
    table = "x,y\n" + "".join(f"{x},{50.5 if x == 0 else x % 3}\n" for x in range(200))
    flags = ["--target=y", "--kind=cart", "--max-leaves=2", "--holdout=0", *flags]
    assert ("end cut" in server.nsnt("train", "edge", "-", *flags, stdin=table).stderr) == flagged
    row = server.nsnt("explain", "edge", "-", "--format=json", stdin="x\n0\n").json()
    assert row["rule"]["evidence"]["end_cut"] == flagged


@pytest.mark.parametrize("estimator", ["reg", "ipw"])
def test_one_causal_leaf_is_the_difference_of_the_arm_means(server, estimator):
    path = shared_table("causal/lalonde-nsw")
    flags = ["--target=re78", "--kind=causal", "--treatment=treat", f"--estimator={estimator}"]
    server.nsnt("train", "nsw", path, *flags, "--max-leaves=1", "--no-honest", "--holdout=0")
    means = pd.read_csv(path).groupby("treat").re78.mean()
    effect = float(server.nsnt("predict", "nsw", path).csv_rows()[0]["prediction"])
    assert effect == pytest.approx(means[1] - means[0], rel=1e-12)


def test_a_trial_of_three_arms_needs_a_choice_and_then_shows_a_subgroup(server):
    path = shared_table("causal/hillstrom")
    train = ["train", "mail", path, "--target=visit", "--kind=causal", "--treatment=segment"]
    assert "--treated-arm" in server.nsnt(*train, code=3).stderr
    server.nsnt(*train, "--control-arm=No E-Mail", "--treated-arm=Womens E-Mail")
    rules = server.nsnt("rules", "mail", "--format=json").json_lines()
    assert all("womens" in rule["text"] for rule in rules)
    assert server.nsnt("evaluate", "mail", path, "--format=json").json()["scores"]["qini"] > 0


def test_a_trial_of_one_arm_is_refused(server):
    table = "x,arm,y\n" + "".join(f"{x},0,{x}.5\n" for x in range(50))
    flags = ["--target=y", "--kind=causal", "--treatment=arm"]
    assert '"arm"' in server.nsnt("train", "none", "-", *flags, stdin=table, code=3).stderr
