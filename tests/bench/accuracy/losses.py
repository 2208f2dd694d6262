"""Deviance explained on tables of counts and costs, against LightGBM under the same loss."""

import io
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import d2_tweedie_score

from .service import MODEL, serve
from .tables import Split, labelled_features, read_cells, targets
from .tuned_lightgbm import tuned_lightgbm

# Each table's loss and its power. In both, this column is the exposure.
LOSSES = {"bemtpl97-frequency": ("poisson", 1.0), "bemtpl97-cost": ("tweedie", 1.5)}
EXPOSURE = "expo"


def measure_loss(method: str, split: Split, binaries: Path) -> dict[str, float]:
    """Deviance explained on the test rows, and predicted over actual total on the fitted rows."""
    totals, exposures = targets(split.table), _exposures(split)
    predicted, seconds = (
        _lightgbm(split) if method == "lightgbm" else _nsnt(method, split, binaries)
    )
    test, fitted = split.test, split.fitted
    explained = d2_tweedie_score(
        (totals / exposures)[test],
        (predicted / exposures)[test],
        sample_weight=exposures[test],
        power=LOSSES[split.table.name][1],
    )
    ratio = predicted[fitted].sum() / totals[fitted].sum()
    return {"deviance explained": explained, "predicted / actual": ratio, "CPU seconds": seconds}


def _exposures(split: Split) -> np.ndarray:
    return read_cells(split.table)[EXPOSURE].to_numpy(float)


def _nsnt(method: str, split: Split, binaries: Path) -> tuple[np.ndarray, float]:
    """Every row's predicted total."""
    flags = [f"--loss={LOSSES[split.table.name][0]}", f"--exposure={EXPOSURE}"]
    with serve(binaries) as service:
        _, seconds = service.train(method, split, split.seed, flags)
        text = service.run("predict", MODEL, str(split.table.path))
    return pd.read_csv(io.StringIO(text))["prediction"].to_numpy(float), seconds


def _lightgbm(split: Split) -> tuple[np.ndarray, float]:
    """It learns the rate, with the exposure as the weight."""
    features, exposures = labelled_features(split.table).drop(columns=EXPOSURE), _exposures(split)
    loss, power = LOSSES[split.table.name]
    settings: dict[str, object] = {"objective": loss, "tweedie_variance_power": power}
    if loss == "poisson":
        del settings["tweedie_variance_power"]
    rates = targets(split.table) / exposures
    started = time.process_time()
    # On so noisy a target it overfits a column of many categories, so it may leave those out.
    plain = [
        name
        for name, column in features.items()
        if column.nunique() < 100 or name not in split.table.categorical
    ]
    choices = [list(features.columns), plain]
    model = tuned_lightgbm(features, rates, split.fitted, split.seed, settings, exposures, choices)
    seconds = time.process_time() - started
    return model.predict(features[model.feature_name_]) * exposures, seconds
