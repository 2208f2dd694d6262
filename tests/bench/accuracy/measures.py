"""Scores a method's predictions for the test rows, in one way for every method."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import metrics

from .tables import Split, targets

# Log loss counts a smaller probability as this one, so that one confident mistake stays finite.
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Fit:
    """What a method made of one split."""

    # For each test row, a number or a probability for each class.
    predictions: np.ndarray
    cpu_seconds: float
    size: dict[str, float] = field(default_factory=dict)
    model: Any = None  # A peer's own object, where another benchmark needs it.


def measure(split: Split, fit: Fit) -> dict[str, float]:
    """`score` is R² for regression and ROC AUC for classes."""
    target = targets(split.table)
    truth = target[split.test]
    if split.table.has_classes:
        shares = np.bincount(target[split.fitted]) / len(split.fitted)
        scores = _class_scores(truth, fit.predictions, shares)
    else:
        scores = {"score": metrics.r2_score(truth, fit.predictions)}
    figures = scores | fit.size | {"cpu_seconds": fit.cpu_seconds}
    return {name: float(value) for name, value in figures.items()}


def _class_scores(truth: np.ndarray, chances: np.ndarray, shares: np.ndarray) -> dict[str, float]:
    areas = [metrics.roc_auc_score(truth == one, chances[:, one]) for one in np.unique(truth)]
    chance_of_truth = chances[np.arange(len(truth)), truth]
    return {
        "score": areas[1] if len(shares) == 2 else np.mean(areas),
        "accuracy": metrics.accuracy_score(truth, chances.argmax(axis=1)),
        "balanced_accuracy": metrics.balanced_accuracy_score(
            truth, (chances / shares).argmax(axis=1)
        ),
        "log_loss": -np.log(np.maximum(chance_of_truth, LEAST_PROBABILITY)).mean(),
    }
