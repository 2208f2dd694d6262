"""A synthetic table with every kind of column and target, and cards written for it by hand."""

import numpy as np
import pandas as pd

ODD_LABELS = ["=1+1", "1.234", "01/02", "-5 €", 'say "hi", {all}', "a;b or missing", "WAHR"]
FEATURES = ["debt", "=age", "joined", "job"]
TARGETS = {
    "bad": {},
    "good": {"positive_class": "no"},
    "points": {"points": 600, "odds": 50, "pdo": 20},
    "grade": {},
    "size": {},
    "claims": {"loss": "poisson", "exposure": "years"},
    "price": {"loss": "gamma"},
    "cost": {"loss": "tweedie", "exposure": "years"},
}


def customers(rows, seed=0, shift=0, slope=1):
    chance = np.random.default_rng(seed)
    debt, age = chance.random(rows).round(3), chance.integers(18, 70, rows)
    job, day = chance.integers(len(ODD_LABELS), size=rows), chance.integers(900, size=rows)
    code, gap = chance.random(rows) < 0.1, chance.random(rows) < 0.1
    risk = np.where(gap, -1, np.where(code, 1.5, 3 * debt - 1.5)) + (job % 3 - 1) * 0.7
    risk = risk + (day - 450) / 600 + np.where(age < 35, 0.5 + 1.5 * (job % 2), -0.7)
    risk = shift + slope * risk
    years = chance.uniform(0.2, 2, rows).round(2)
    bad = np.where(chance.random(rows) < 1 / (1 + np.exp(-risk)), "yes", "no")
    claims = chance.poisson(years * np.exp(risk / 2))
    return pd.DataFrame(
        {
            "debt": np.where(gap, np.nan, np.where(code, -7, debt)),
            "=age": age,
            "joined": (np.datetime64("2021-01-01") + day).astype(str),
            "job": np.array(ODD_LABELS)[job],
            "years": years,
            **dict.fromkeys(["bad", "good", "points"], bad),
            "grade": np.array(["=A", "1.5", "C"])[np.digitize(chance.normal(risk), [-1, 1])],
            "size": (2000 * chance.normal(risk)).round(),
            "claims": claims,
            "price": chance.gamma(4, np.exp(risk / 2) * 100).round(2),
            "cost": chance.gamma(2 * claims, 300).round(2),
        }
    )


def train(client, target, table, name=None, **options):
    options = {"kind": "scorecard", "special": {"debt": [-7]}} | TARGETS[target] | options
    columns = [*FEATURES, target, *(["years"] if "exposure" in options else [])]
    return client.train(name or target, table[columns], target=target, **options)


def written(client, model, lines):
    """The card of `model`, with `lines` of (kind, rule, column, level, points, hold) as its own."""
    columns = ["kind", "rule", "column", "level", "points", "hold"]
    return pd.concat([client.card(model)[columns][:2], pd.DataFrame(lines, columns=columns)])


def scores_of(client, model, table):
    """The model's one score for each row: the log-odds of "yes", a logarithm or a number."""
    answers = client.predict(model, table)
    if model.classes:
        return np.log(answers["p_yes"] / answers["p_no"]).to_numpy()
    if not model.schema["loss"]:
        return answers.prediction.to_numpy()
    return np.log(answers.prediction / (table.years if model.schema["exposure"] else 1)).to_numpy()
