"""The classic scorecard: a logistic or linear regression on each column's bands."""

import time

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder

from .measures import Fit
from .tables import Split, labelled_features, targets

BANDS = 10
MOST_OWN_VALUES = 20
PENALTIES = (0.3, 3, 30)


def _bands(column: pd.Series, fitted: np.ndarray) -> np.ndarray:
    """A label is its own band, and so are a gap and each of few values. Others are in deciles."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.codes.to_numpy()
    known = column.iloc[fitted].dropna()
    few = known.nunique() <= MOST_OWN_VALUES
    edges = np.unique(known if few else known.quantile(np.arange(1, BANDS) / BANDS))
    return np.where(column.isna(), -1, np.searchsorted(edges, column))


def fit_banded(split: Split) -> Fit:
    """Chooses the ridge on the validation part, then refits on both parts."""
    features, target = labelled_features(split.table), targets(split.table)
    started = time.process_time()
    bands = np.column_stack([_bands(column, split.fitted) for _, column in features.items()])
    classes = split.table.has_classes

    def fit(penalty: float, rows: np.ndarray) -> Pipeline:
        model = LogisticRegression(C=1 / penalty, solver="newton-cg") if classes else Ridge(penalty)
        encoder = OneHotEncoder(handle_unknown="ignore")
        return make_pipeline(encoder, model).fit(bands[rows], target[rows])

    def predict(model: Pipeline, rows: np.ndarray) -> np.ndarray:
        return (model.predict_proba if classes else model.predict)(bands[rows])

    def loss(penalty: float) -> float:
        answers, truth = (
            predict(fit(penalty, split.training), split.validation),
            target[split.validation],
        )
        if classes:
            return -np.log(answers[np.arange(len(truth)), truth]).mean()
        return np.square(answers - truth).mean()

    model = fit(min(PENALTIES, key=loss), split.fitted)
    lines = {"lines": float(model[-1].coef_.size)}
    return Fit(predict(model, split.test), time.process_time() - started, lines)
