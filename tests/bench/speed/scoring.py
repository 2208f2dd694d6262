"""Scores batches on one thread, in process and over gRPC, beside CatBoost and LightGBM."""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator

import catboost
import nsnt

from ..accuracy.service import Service, cpu_seconds, serve
from .cases import Case, cases
from .lab import Figure, Lab, with_means

BATCH_ROWS = 10_000
CONTRIBUTION_ROWS = 200  # LightGBM takes as long for each row of any batch.
SENT_ROWS = 100_000
SECONDS = 0.3


def _median_seconds(work: Callable[[], object]) -> float:
    times: list[float] = []
    while sum(times) < SECONDS:
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def _in_process(case: Case, kind: str, reasons: int = 0) -> float:
    request = case.batch_request(BATCH_ROWS, reasons=reasons)
    run = case.lab.run("speed_local", case.model_file(kind), request, SECONDS)
    return run["seconds"] / run["rows"]


def _figures(case: Case, service: Service, client: nsnt.Client) -> Iterator[Figure]:
    case.load(service)
    cat, light = case.peer("catboost"), case.peer("lightgbm").booster_
    pool = catboost.Pool(case.rows(BATCH_ROWS), cat_features=list(case.split.table.categorical))
    score = cat.predict_proba if case.split.table.has_classes else cat.predict
    few, many = case.rows(CONTRIBUTION_ROWS), case.rows(SENT_ROWS)

    def contribute() -> object:
        return light.predict(few, pred_contrib=True, num_threads=1)

    def shap_values() -> object:
        return cat.get_feature_importance(pool, type="ShapValues", thread_count=1)

    def served() -> float:
        started = cpu_seconds(service.process_id)
        client.predict("network", many)
        return (cpu_seconds(service.process_id) - started) / SENT_ROWS

    served()  # The first call indexes the labels.
    rounds = [
        {
            "CatBoost": _median_seconds(lambda: score(pool, thread_count=1)) / BATCH_ROWS,
            "network": _in_process(case, "network"),
            "scorecard": _in_process(case, "scorecard"),
            "network's server CPU": served(),
            "LightGBM's contributions": _median_seconds(contribute) / CONTRIBUTION_ROWS,
            "scorecard's four reasons": _in_process(case, "scorecard", reasons=4),
            "CatBoost's SHAP values": _median_seconds(shap_values) / BATCH_ROWS,
            "network's four reasons": _in_process(case, "network", reasons=4),
        }
        for _ in case.lab.rounds
    ]
    for pair in [
        ("CatBoost", "network"),
        ("CatBoost", "scorecard"),
        ("CatBoost", "network's server CPU"),
        ("LightGBM's contributions", "scorecard's four reasons"),
        ("CatBoost's SHAP values", "network's four reasons"),
    ]:
        first, second = ([1e9 * one[key] for one in rounds] for key in pair)
        yield Figure(" / ".join(pair), "ns a row", first, second)


def measure(lab: Lab) -> Iterator[Figure | str]:
    warnings.simplefilter("ignore", nsnt.NsntWarning)  # Test rows hold unseen categories.
    with serve(lab.build / "bin") as service, nsnt.Client(service.address) as client:
        yield from with_means(
            (case.split.table, figure)
            for case in cases(lab).values()
            for figure in _figures(case, service, client)
        )
