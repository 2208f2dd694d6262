"""Coverage and width of 90% intervals, against conformalised LightGBM quantile regression.

Both sides calibrate on a tenth of the rows that they are given.
"""

import io
import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from .service import MODEL, serve
from .tables import Split, labelled_features, targets
from .tuned_lightgbm import tuned_lightgbm

LEVEL = 0.9
CALIBRATION_SHARE = 0.1


def measure_intervals(method: str, split: Split, binaries: Path) -> dict[str, float]:
    """Coverage of the test rows, in all and in each third of the predictions, and mean width."""
    answers, seconds = _quantiles(split) if method == "lightgbm" else _nsnt(method, split, binaries)
    outcomes = targets(split.table)[split.test]
    covered = ((answers["lower"] <= outcomes) & (outcomes <= answers["upper"])).to_numpy()
    thirds = np.array_split(np.argsort(answers["prediction"].to_numpy(), kind="stable"), 3)
    names = ("lowest third", "middle third", "highest third")
    return {
        "coverage": covered.mean(),
        **{name: covered[third].mean() for name, third in zip(names, thirds, strict=True)},
        "width": (answers["upper"] - answers["lower"]).mean(),
        "CPU seconds": seconds,
    }


def _nsnt(method: str, split: Split, binaries: Path) -> tuple[pd.DataFrame, float]:
    with serve(binaries) as service:
        _, seconds = service.train(method, split, split.seed, [f"--holdout={CALIBRATION_SHARE}"])
        test = service.write_test_rows(split)
        text = service.run("predict", MODEL, str(test), f"--interval={LEVEL}")
    return pd.read_csv(io.StringIO(text)), seconds


def _quantiles(split: Split) -> tuple[pd.DataFrame, float]:
    """Two quantiles, both moved out by one margin. Their middle stands for the prediction."""
    features, target = labelled_features(split.table), targets(split.table)
    fit, calibration = train_test_split(
        split.fitted, test_size=CALIBRATION_SHARE, random_state=split.seed
    )
    started = time.process_time()
    models = [
        tuned_lightgbm(features, target, fit, split.seed, {"objective": "quantile", "alpha": alpha})
        for alpha in ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
    ]
    seconds = time.process_time() - started
    lower, upper = (model.predict(features.iloc[calibration]) for model in models)
    misses = np.sort(np.maximum(lower - target[calibration], target[calibration] - upper))
    margin = misses[math.ceil(LEVEL * (len(misses) + 1)) - 1]
    lower, upper = (model.predict(features.iloc[split.test]) for model in models)
    least = 0 if target[split.fitted].min() >= 0 else -math.inf
    ends = {"lower": np.maximum(lower - margin, least), "upper": upper + margin}
    return pd.DataFrame({"prediction": (lower + upper) / 2, **ends}), seconds
