"""Tables drawn from known formulas, where each row's true reasons are known too."""

import io
import itertools
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .service import MODEL, Service, serve
from .stability import RISKIEST_SHARE

TRAINING_ROWS = 5000
NEW_ROWS = 2000
BACKGROUND_ROWS = 500
REASONS = 4
NEAR = 0.1  # A top reason counts as right if its true value is within this of the greatest.

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Formula:
    columns: tuple[str, ...]  # Those that it reads. The table's others are useless.
    score: Callable[[Columns], np.ndarray]
    target: str = "class"  # Or "count" or "number".


def _two_segments(row: Columns) -> np.ndarray:
    weak = 0.6 + 11 * (row["debt"] - 0.33) - 0.015 * (row["score"] - 600) - 0.08 * row["years"]
    strong = -2.6 - 2.5 * np.log(row["income"] / 52000) - 0.01 * (row["score"] - 700)
    return np.where(
        row["score"] < 640, weak + (row["home"] == 0), strong + 1.8 * (row["purpose"] == 0)
    )


def _four_effects(row: Columns) -> np.ndarray:
    effects = 5 * (row["debt"] - 0.33) - 0.012 * (row["score"] - 680) + 0.5 * row["late"]
    return effects - 1.5 * np.log(row["income"] / 52000) - 2


def _u_shape(row: Columns) -> np.ndarray:
    return ((row["age"] - 45) / 18) ** 2 + 5 * (row["debt"] - 0.33) + 0.5 * row["late"] - 2.5


FOUR = ("debt", "score", "late", "income")
FORMULAS = {
    "quick start": Formula(("debt", "score", "years", "income", "home", "purpose"), _two_segments),
    "four effects": Formula(FOUR, _four_effects),
    "one interaction": Formula(
        (*FOUR, "home"),
        lambda row: _four_effects(row) + 1.5 * ((row["debt"] > 0.4) & (row["home"] == 0)),
    ),
    "U shape": Formula(("age", "debt", "late"), _u_shape),
    "steps and labels": Formula(
        ("score", "region", "late"),
        lambda row: (
            1.5 * (row["score"] < 620) + 0.6 * (row["region"] % 3) + 1.2 * (row["late"] >= 2) - 2.8
        ),
    ),
    "claims": Formula(("age", "debt", "late"), lambda row: _u_shape(row) / 2, "count"),
    "cost": Formula(
        FOUR, lambda row: _four_effects(row) + 2 * (row["debt"] - 0.33) * row["late"], "number"
    ),
}
LABELS = {"home": 3, "purpose": 5, "region": 6, "branch": 40}


def draw_columns(rows: int, chance: np.random.Generator) -> Columns:
    """Years follow age, spending follows income, and utilisation follows debt."""
    age = chance.integers(21, 71, rows)
    wealth, strain = chance.normal(size=(2, rows))
    return {
        "age": age,
        "years": np.floor((age - 20) * chance.random(rows) * chance.random(rows)),
        "income": np.round(52000 * np.exp(0.4 * wealth), -2),
        "spending": np.round(2000 * np.exp(0.3 * wealth + 0.2 * chance.normal(size=rows))),
        "debt": np.round(np.clip(0.33 + 0.14 * strain, 0.02, 0.9), 2),
        "utilisation": np.round(50 + 12 * strain + 9 * chance.normal(size=rows)),
        "score": np.round(np.clip(chance.normal(680, 70, rows), 400, 850)),
        "late": chance.poisson(0.8, rows),
        "noise": np.round(chance.normal(size=rows), 3),
    } | {name: chance.integers(0, count, rows) for name, count in LABELS.items()}


def true_contributions(formula: Formula, rows: Columns, background: Columns) -> pd.DataFrame:
    """The formula's Shapley values against the background rows."""
    count = len(formula.columns)
    values = pd.DataFrame(0.0, range(len(rows["age"])), list(rows))
    for size in range(count + 1):
        for known in itertools.combinations(formula.columns, size):
            mixed = {
                name: rows[name][:, None] if name in known else background[name][None, :]
                for name in formula.columns
            }
            mean = np.broadcast_to(formula.score(mixed).mean(axis=1), len(values))
            for name in formula.columns:
                others = size - (name in known)
                share = 1 / (count * math.comb(count - 1, others))
                values[name] += (share if name in known else -share) * mean
    return values


def _write(columns: Columns, path: Path) -> str:
    table = pd.DataFrame(columns)
    for name in LABELS:
        table[name] = name[0] + table[name].astype(str)
    table.to_csv(path, index=False)
    return str(path)


def _train(service: Service, formula: Formula, chance: np.random.Generator) -> None:
    columns = draw_columns(TRAINING_ROWS, chance)
    score = formula.score(columns)
    outcome, flags = {
        "class": (chance.binomial(1, 1 / (1 + np.exp(-score))), []),
        "count": (chance.poisson(np.exp(score)), ["--loss=poisson"]),
        "number": (np.round(chance.normal(score, 1.5), 3), []),
    }[formula.target]
    table = _write(columns | {"outcome": outcome}, service.scratch / "planted.csv")
    service.run("train", MODEL, table, "--target=outcome", "--kind=scorecard", *flags)


def _measure(service: Service, formula: Formula, chance: np.random.Generator) -> dict[str, float]:
    _train(service, formula, chance)
    curves = json.loads(service.run("show", MODEL, "--format=json"))["scorecard"]["curves"]
    rules = [json.loads(line) for line in service.run("rules", MODEL, "--format=json").splitlines()]
    conditions = [condition for rule in rules for condition in rule.get("conditions", [])]
    used = {part["feature"] for part in curves + conditions}

    new = draw_columns(NEW_ROWS, chance)
    path = _write(new, service.scratch / "new.csv")
    answers = pd.read_csv(io.StringIO(service.run("predict", MODEL, path, f"--reasons={REASONS}")))
    risk = answers["p_1" if formula.target == "class" else "prediction"]
    risky = (risk.rank(pct=True) > 1 - RISKIEST_SHARE).to_numpy()
    rows = {name: cells[risky] for name, cells in new.items()}
    truth = true_contributions(formula, rows, draw_columns(BACKGROUND_ROWS, chance))
    reasons = answers.loc[risky, [f"reason_{rank + 1}" for rank in range(REASONS)]].to_numpy()
    given = np.array(
        [
            [truth.at[row, name] if isinstance(name, str) else np.nan for name in names]
            for row, names in enumerate(reasons)
        ]
    )
    useless = set(new) - set(formula.columns)
    return {
        "rules": len(rules),
        "false reason, % of rows": 100 * (given <= 0).any(axis=1).mean(),
        "useless columns used, %": 100 * len(useless & used) / len(useless),
        "top reason right, %": 100 * (given[:, 0] >= truth.max(axis=1) - NEAR).mean(),
    }


def run_planted(seeds: range, binaries: Path) -> pd.DataFrame:
    """Each figure's mean over the draws, for each formula and for all."""
    with serve(binaries) as service:
        runs = pd.DataFrame(
            {"formula": name} | _measure(service, formula, np.random.default_rng([seed, number]))
            for number, (name, formula) in enumerate(FORMULAS.items())
            for seed in seeds
        )
    means = runs.groupby("formula", sort=False).mean()
    means.loc["mean"] = means.mean()
    return means
