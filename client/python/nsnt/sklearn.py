"""scikit-learn estimators that train and predict on an nsnt server."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from . import _tables
from ._client import Client
from ._errors import InputError
from ._messages import label
from ._results import Explanations, Model

__all__ = ["NsntClassifier", "NsntRegressor"]


class _Estimator(BaseEstimator):
    """Each fit stores the next version of `name` on the server, and keeps it as `model_`.

    `client` defaults to Client(). `options` holds any other keyword of Client.train. No rows are
    set aside for the report unless `holdout` asks for some. `time` and `group` name columns of X.
    """

    model_: Model

    def __init__(
        self,
        client: Client | None = None,
        *,
        name: str = "sklearn",
        kind: str = "neural-tree",
        exact: bool = False,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf_rows: int | None = None,
        seed: int = 0,
        holdout: float = 0,
        time: str | None = None,
        group: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.client = client
        self.name = name
        self.kind = kind
        self.exact = exact
        self.max_leaves = max_leaves
        self.max_depth = max_depth
        self.min_leaf_rows = min_leaf_rows
        self.seed = seed
        self.holdout = holdout
        self.time = time
        self.group = group
        self.options = options

    def explain(self, X: Any, **options: Any) -> Explanations:
        """As Client.explain."""
        frame = self._features(X)
        return self._client.explain(self.model_, frame, **options)

    def _train(self, X: Any, target: pd.Series, sample_weight: Any, task: str) -> Self:
        frame = _tables.as_frame(X)
        columns = list(frame.columns)
        options = self.get_params(deep=False)
        client, name, more = options.pop("client"), options.pop("name"), options.pop("options")
        options |= {"task": task, "progress": False, **(more or {})}
        # scikit-learn's users expect "a" and "A" to be two labels.
        options["read"] = {"exact_labels": True, **options.get("read", {})}
        if sample_weight is not None:
            options["weight"] = _tables.unused_name("weight", frame)
            frame = frame.assign(**{options["weight"]: np.asarray(sample_weight, float)})
        self._client = client or Client()
        self.model_ = self._client.train(name, frame, target, **options)
        self._columns = columns
        self.n_features_in_ = len(columns)
        if not _tables.is_matrix(X):
            self.feature_names_in_ = np.array(columns, object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def _features(self, X: Any) -> pd.DataFrame:
        """Columns bind by name if both they and those of the fit have names, else by position."""
        check_is_fitted(self, "model_")
        frame = _tables.as_frame(X)
        if not _tables.is_matrix(X) and hasattr(self, "feature_names_in_"):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return frame.set_axis(self._columns, axis="columns")

    def _predict(self, X: Any, interval: float | None = None) -> pd.DataFrame:
        frame = self._features(X)
        read = (self.options or {}).get("read")
        return self._client.predict(self.model_, frame, interval=interval, read=read)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        return {"allow_nan": True}  # Before scikit-learn 1.6.


class NsntRegressor(RegressorMixin, _Estimator):
    """Predicts a number. It takes gaps, text and dates as they are.

    `exposure` names a column of X. Both y and the predictions are then totals for it.
    """

    def __init__(
        self,
        client: Client | None = None,
        *,
        name: str = "sklearn",
        kind: str = "neural-tree",
        exact: bool = False,
        max_leaves: int | None = None,
        max_depth: int | None = None,
        min_leaf_rows: int | None = None,
        seed: int = 0,
        holdout: float = 0,
        time: str | None = None,
        group: str | None = None,
        loss: str | None = None,
        tweedie_power: float | None = None,
        exposure: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            client,
            name=name,
            kind=kind,
            exact=exact,
            max_leaves=max_leaves,
            max_depth=max_depth,
            min_leaf_rows=min_leaf_rows,
            seed=seed,
            holdout=holdout,
            time=time,
            group=group,
            options=options,
        )
        self.loss = loss
        self.tweedie_power = tweedie_power
        self.exposure = exposure

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        target = pd.Series(column_or_1d(y, warn=True), dtype=float, name=getattr(y, "name", None))
        return self._train(X, target, sample_weight, "regression")

    def predict(self, X: Any) -> np.ndarray:
        return self._predict(X)["prediction"].to_numpy(float)

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """Each row's lower and upper end. It needs a fit with a `holdout`."""
        return self._predict(X, level)[["lower", "upper"]].to_numpy(float)


class NsntClassifier(ClassifierMixin, _Estimator):
    """Predicts a class, in the labels of `y`. It takes gaps, text and dates as they are."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values = column_or_1d(y, warn=True)
        check_classification_targets(values)
        classes, codes = np.unique(values, return_inverse=True)
        labels = pd.Index([label(value).strip() for value in classes])
        if labels.has_duplicates or "" in labels:
            raise InputError("classes may not be blank, or differ only in the spaces around them")
        target = pd.Series(labels[codes], name=getattr(y, "name", None))
        self._train(X, target, sample_weight, "classification")
        self.classes_, self._labels = classes, labels
        return self

    def predict(self, X: Any) -> np.ndarray:
        predictions = self._predict(X)["prediction"]
        return self.classes_[self._labels.get_indexer(predictions)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_`. A class whose rows all weighed 0 has probability 0."""
        frame = self._predict(X)
        return frame.reindex(columns="p_" + self._labels, fill_value=0).to_numpy(float)
