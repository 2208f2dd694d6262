"""A table whose gaps are written as codes, in a number, a label and a date."""

import datetime

import numpy as np
import pandas as pd

NO_DATE = datetime.date(1900, 1, 1)
CODES = ["area=-9", "region=unknown", f"built={NO_DATE}"]


def coded_table(rows=600):
    """`price` rises with `area` and `built`, and is far higher for each coded cell."""
    chance = np.random.default_rng(0)
    area, days = chance.integers(20, 90, rows), chance.integers(0, 900, rows)
    gaps = chance.random((3, rows)) < 0.2
    dates = [datetime.date(2020, 1, 1) + datetime.timedelta(int(day)) for day in days]
    return pd.DataFrame(
        {
            "area": np.where(gaps[0], -9, area),
            "region": np.where(gaps[1], "unknown", chance.choice(["north", "south"], rows)),
            "built": np.where(gaps[2], NO_DATE, dates),
            "price": area + days / 10 + np.dot([200, 300, 400], gaps),
        }
    )
