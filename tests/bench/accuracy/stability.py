"""How often other training rows change the top reason for a row that both models find risky."""

import dataclasses
import io
import itertools
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xgboost

from .results import Results
from .service import MODEL, Service, serve
from .tables import Split, Table, class_names, labelled_features, make_split, targets

RISKIEST_SHARE = 0.3
SAMPLED_SHARE = 0.8
XGBOOST_TREES = 200
XGBOOST = {"max_depth": 4, "eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8, "nthread": 1}


def run_stability(
    methods: list[str], tables: list[Table], seeds: range, results: Results, binaries: Path
) -> pd.DataFrame:
    """The share of changed reasons, by table and method. Each seed samples the first split."""
    kept = Results(results.folder / "stability")
    with serve(binaries) as service:
        for table, method in itertools.product(tables, methods):
            if kept.has(method, table, seeds[0]):
                continue
            reasons: Callable[[Split, int], pd.DataFrame] = (
                _shap_reasons if method == "xgboost" else partial(_own_reasons, service, method)
            )
            split = make_split(table, seeds[0])
            pairs = itertools.combinations(
                [reasons(_sampled(split, seed), seed) for seed in seeds], 2
            )
            changed = float(np.mean([changed_share(*pair) for pair in pairs]))
            kept.save(method, table, seeds[0], {"changed": changed})
    shares = kept.load(methods, tables, seeds[:1]).pivot_table("changed", "table", "method")
    shares.loc["mean"] = shares.mean()
    return shares


def _sampled(split: Split, seed: int) -> Split:
    rows = np.random.default_rng(seed).permutation(split.fitted)
    kept = np.sort(rows[: round(SAMPLED_SHARE * len(rows))])
    return dataclasses.replace(split, training=kept, validation=kept[:0])


def changed_share(first: pd.DataFrame, second: pd.DataFrame) -> float:
    """Each frame holds every test row's `risk` and its top `reason`."""
    risky = [one["risk"].rank(pct=True) > 1 - RISKIEST_SHARE for one in (first, second)]
    return float((first["reason"] != second["reason"])[risky[0] & risky[1]].mean())


def _own_reasons(service: Service, method: str, split: Split, seed: int) -> pd.DataFrame:
    service.train(method, split, seed)
    text = service.run("predict", MODEL, str(service.write_test_rows(split)), "--reasons=1")
    answers = pd.read_csv(io.StringIO(text), keep_default_na=False)
    risk = answers[f"p_{class_names(split.table)[1]}"]
    return pd.DataFrame({"risk": risk, "reason": answers["reason_1"]})


def _shap_reasons(split: Split, seed: int) -> pd.DataFrame:
    features, target = labelled_features(split.table), targets(split.table)
    fitted, test = (
        xgboost.DMatrix(features.iloc[rows], target[rows], enable_categorical=True, nthread=1)
        for rows in (split.fitted, split.test)
    )
    settings = XGBOOST | {"objective": "binary:logistic", "seed": seed}
    shap = xgboost.train(settings, fitted, XGBOOST_TREES).predict(test, pred_contribs=True)
    return pd.DataFrame({"risk": shap.sum(axis=1), "reason": shap[:, :-1].argmax(axis=1)})
