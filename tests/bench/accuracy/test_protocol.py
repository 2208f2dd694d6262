"""The benchmark's splits and measures, against cases worked by hand."""

import math
from pathlib import Path

import numpy as np
import pytest

from .measures import Fit, measure
from .report import table_means
from .results import Results
from .tables import Table, make_split, one_hot_features, targets


@pytest.fixture
def table(tmp_path: Path) -> Table:
    """Eighty rows, a tenth of them in the rare class."""
    path = tmp_path / "small.csv"
    path.write_text("size,shade,class\n" + "1.5,NA,common\n" * 72 + ",red,rare\n" * 8)
    return Table(path, "class", "classification", categorical=("shade",))


def test_splits_are_seeded_disjoint_and_stratified(table: Table) -> None:
    split = make_split(table, seed=3)
    parts = [split.training, split.validation, split.test]
    assert sorted(np.concatenate(parts)) == list(range(80))
    assert [(len(part), targets(table)[part].sum()) for part in parts] == [
        (40, 4),
        (20, 2),
        (20, 2),
    ]
    assert list(make_split(table, seed=3).test) == list(split.test)
    assert list(make_split(table, seed=4).test) != list(split.test)


def test_peers_get_indicators_and_gaps_but_not_the_target(table: Table) -> None:
    np.testing.assert_equal(one_hot_features(table)[[0, -1]], [[1.5, 1, 0], [np.nan, 0, 1]])


def test_balanced_accuracy_uses_the_balanced_rule(table: Table) -> None:
    split = make_split(table, seed=0)
    rare = np.where(targets(table)[split.test] == 1, 0.2, 0.05)
    figures = measure(split, Fit(np.column_stack([1 - rare, rare]), cpu_seconds=1))
    assert (figures["score"], figures["accuracy"], figures["balanced_accuracy"]) == (1, 0.9, 1)
    assert figures["log_loss"] == pytest.approx(-0.1 * math.log(0.2) - 0.9 * math.log(0.95))


def test_an_unfinished_run_compares_only_shared_splits(table: Table, tmp_path: Path) -> None:
    results = Results(tmp_path / "results")
    results.save("default", table, 0, {"score": 0.5})
    results.save("xgboost", table, 0, {"score": 0.6})
    results.save("xgboost", table, 1, {"score": 1.0})
    means = table_means(results.load(["default", "xgboost"], [table], range(2)))
    assert list(means["score"]) == [0.5, 0.6]
