"""Trains on a million rows, from arrays in memory to a finished model."""

import time
from collections.abc import Callable, Iterator

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from .lab import TRAINING_ROWS, Figure, Lab, fit_xgboost

# Fits a table, and returns the function that predicts.
Peer = Callable[[np.ndarray], Callable[[np.ndarray], np.ndarray]]


def _scikit_learn(table: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return DecisionTreeRegressor(max_leaf_nodes=256).fit(table[:, :-1], table[:, -1]).predict


def _xgboost(table: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    return fit_xgboost(table, threads=2).inplace_predict


def _compare(
    lab: Lab, name: str, options: str, peer_name: str, peer: Peer, threads: int
) -> Iterator[Figure]:
    """`threads` is what the peer uses."""
    small, peer_seconds = [], []
    large: dict[int, list[dict[str, float]]] = {1: [], 2: []}
    for _ in lab.rounds:
        small.append(lab.train("trained", options, TRAINING_ROWS // 10, threads))
        for count, runs in large.items():
            runs.append(lab.train("trained", options, TRAINING_ROWS, count))
        started = time.perf_counter()
        predict = peer(lab.training)
        peer_seconds.append(time.perf_counter() - started)
    lab.predict("trained", budget=0)
    errors = [[lab.test_error(side)] for side in (lab.predictions(), predict(lab.test[:, :-1]))]

    def seconds(runs: list[dict[str, float]]) -> list[float]:
        return [run["seconds"] for run in runs]

    def megabytes(runs: list[dict[str, float]]) -> list[float]:
        return [run["peak_bytes"] / 1e6 for run in runs]

    ours = large[threads]
    table = [lab.training.nbytes / 1e6] * len(ours)
    yield Figure(f"{peer_name} / {name}", "s", peer_seconds, seconds(ours))
    yield Figure(f"{name} / {peer_name}", "test error", *errors)
    yield Figure(f"{name} / the table as doubles", "MB", megabytes(ours), table)
    yield Figure(f"{name}, all rows / a tenth", "s", seconds(ours), seconds(small))
    yield Figure(f"{name}, all rows / a tenth", "MB", megabytes(ours), megabytes(small))
    yield Figure(f"{name}, one thread / two", "s", seconds(large[1]), seconds(large[2]))


def measure(lab: Lab) -> Iterator[Figure | str]:
    cart = "kind: MODEL_KIND_CART max_leaves: 256"
    yield from _compare(lab, "CART", cart, "scikit-learn", _scikit_learn, threads=1)
    yield from _compare(lab, "Default", "", "XGBoost", _xgboost, threads=2)
