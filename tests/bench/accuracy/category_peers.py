"""Peers that take categories as they are, each on one thread.

Each imports its library on first use, so that a run needs only the peers that it names.
"""

import itertools
import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from .measures import Fit
from .tables import MANY_CLASSES, Split, labelled_features, targets

LIGHTGBM_LEAVES = (8, 63)
MOST_ROUNDS = 3000
PATIENCE = 50
# EBM keeps a dense table for each pair of columns, and takes hours where one has millions of cells.
MOST_PAIR_CELLS = 50_000
EBM_NUMBER_BINS = 64


def fit_catboost(split: Split) -> Fit:
    """Stops early on a tenth of the rows."""
    import catboost

    features, target = labelled_features(split.table), targets(split.table)
    kind = catboost.CatBoostClassifier if split.table.has_classes else catboost.CatBoostRegressor
    model = kind(
        learning_rate=0.08,
        iterations=1000,
        max_ctr_complexity=2,
        early_stopping_rounds=PATIENCE,
        cat_features=list(split.table.categorical),
        random_seed=split.seed,
        thread_count=1,
        verbose=False,
        allow_writing_files=False,
    )
    fit, check = _set_aside(split, 0.1)
    started = time.process_time()
    model.fit(features.iloc[fit], target[fit], eval_set=(features.iloc[check], target[check]))
    return _tested(model, split, features, time.process_time() - started)


def fit_lightgbm(split: Split, directions: dict[str, int] | None = None) -> Fit:
    """Chooses leaves and rounds on 15% of the rows, then refits on all.

    `directions` holds 1 or -1 for each column that the prediction must rise or fall with.
    """
    import lightgbm

    features, target = labelled_features(split.table), targets(split.table)
    kind = lightgbm.LGBMClassifier if split.table.has_classes else lightgbm.LGBMRegressor
    settings: dict[str, Any] = {"learning_rate": 0.05, "subsample": 0.8, "subsample_freq": 1}
    settings |= {"colsample_bytree": 0.7, "random_state": split.seed, "n_jobs": 1, "verbose": -1}
    if directions:
        settings["monotone_constraints"] = [directions.get(name, 0) for name in features]
    fit, check = _set_aside(split, 0.15)
    started = time.process_time()
    trials = [
        kind(num_leaves=leaves, n_estimators=MOST_ROUNDS, **settings).fit(
            features.iloc[fit],
            target[fit],
            eval_set=[(features.iloc[check], target[check])],
            callbacks=[lightgbm.early_stopping(PATIENCE, verbose=False)],
        )
        for leaves in LIGHTGBM_LEAVES
    ]
    best = min(trials, key=lambda trial: min(trial.best_score_["valid_0"].values()))
    model = kind(num_leaves=best.num_leaves, n_estimators=best.best_iteration_, **settings)
    model.fit(features.iloc[split.fitted], target[split.fitted])
    return _tested(model, split, features, time.process_time() - started)


def fit_ebm(split: Split) -> Fit:
    """Lighter than its defaults: two bags, a higher rate and at most 30 pairs, or none."""
    from interpret import glassbox

    features, target = labelled_features(split.table), targets(split.table)
    kind = (
        glassbox.ExplainableBoostingClassifier
        if split.table.has_classes
        else glassbox.ExplainableBoostingRegressor
    )
    bins = {
        name: column.nunique() if name in split.table.categorical else EBM_NUMBER_BINS
        for name, column in features.items()
    }
    huge = [
        (a, b) for a, b in itertools.combinations(bins, 2) if bins[a] * bins[b] > MOST_PAIR_CELLS
    ]
    model = kind(
        outer_bags=2,
        learning_rate=0.06,
        interactions=0 if split.table.family == MANY_CLASSES else 30,
        exclude=huge,
        random_state=split.seed,
        n_jobs=1,
    )
    started = time.process_time()
    model.fit(features.iloc[split.fitted], target[split.fitted])
    return _tested(model, split, features, time.process_time() - started)


def _set_aside(split: Split, share: float) -> list[np.ndarray]:
    strata = targets(split.table)[split.fitted] if split.table.has_classes else None
    return train_test_split(split.fitted, test_size=share, random_state=split.seed, stratify=strata)


def _tested(model: Any, split: Split, features: pd.DataFrame, seconds: float) -> Fit:
    predict = model.predict_proba if split.table.has_classes else model.predict
    return Fit(predict(features.iloc[split.test]), seconds, model=model)
