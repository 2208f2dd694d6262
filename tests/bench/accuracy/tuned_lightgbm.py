"""LightGBM for a number under any of its objectives, on one thread."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from .category_peers import LIGHTGBM_LEAVES, MOST_ROUNDS, PATIENCE


def tuned_lightgbm(
    features: pd.DataFrame,
    target: np.ndarray,
    rows: np.ndarray,
    seed: int,
    objective: dict[str, object],
    weights: np.ndarray | None = None,
    column_choices: list[list[str]] | None = None,
) -> Any:
    """Chooses columns, leaves and rounds on 15% of `rows`, then refits on all of them."""
    import lightgbm

    settings = {"learning_rate": 0.05, "subsample": 0.8, "subsample_freq": 1, **objective}
    settings |= {"colsample_bytree": 0.7, "random_state": seed, "n_jobs": 1, "verbose": -1}
    weights = np.ones(len(target)) if weights is None else weights
    fit, check = train_test_split(rows, test_size=0.15, random_state=seed)
    trials = [
        lightgbm.LGBMRegressor(num_leaves=leaves, n_estimators=MOST_ROUNDS, **settings).fit(
            features.iloc[fit][columns],
            target[fit],
            sample_weight=weights[fit],
            eval_set=[(features.iloc[check][columns], target[check])],
            eval_sample_weight=[weights[check]],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        for columns in column_choices or [list(features.columns)]
        for leaves in LIGHTGBM_LEAVES
    ]
    best = min(trials, key=lambda trial: min(trial.best_score_["valid_0"].values()))
    model = lightgbm.LGBMRegressor(
        num_leaves=best.num_leaves, n_estimators=best.best_iteration_, **settings
    )
    return model.fit(
        features.iloc[rows][best.feature_name_], target[rows], sample_weight=weights[rows]
    )
