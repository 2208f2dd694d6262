"""A synthetic motor portfolio whose true claim rate is known."""

import numpy as np
import pandas as pd

FEATURES = ["age", "power", "region"]
YOUNG_DRIVER_FACTOR = 2.5


def policies(rows, seed=0):
    """The features, the exposure `years`, and the outcomes `claims` and `cost`.

    `rate` is the true number of claims a year. `premium` is a total that is never zero, and is
    noisier in the city.
    """
    chance = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "age": chance.integers(18, 70, rows),
            "power": chance.integers(40, 160, rows),
            "region": chance.choice(["city", "coast", "hills"], rows),
            "years": chance.uniform(0.1, 2, rows).round(2),
        }
    )
    city = table["region"] == "city"
    table["rate"] = (
        0.4 * np.where(table["age"] < 30, YOUNG_DRIVER_FACTOR, 1) * np.where(city, 1.6, 1)
    )
    table["claims"] = chance.poisson(table["rate"] * table["years"])
    table["cost"] = chance.gamma(2 * table["claims"], 600).round(2)
    shape = np.where(city, 4, 100)
    table["premium"] = (
        1000 * table["rate"] * table["years"] * chance.gamma(shape, 1 / shape)
    ).round(2)
    return table
