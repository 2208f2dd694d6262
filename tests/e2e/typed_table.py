"""A synthetic table with a column of each type that databases have, and rows at a model's edges."""

import bisect
import csv
import random
import struct
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

CITY = 'it\'s "the" `city`; --'
CITIES = ["New York", "Zürich", "Zurich", "МОСКВА", "a\\' OR 1 --", "école"]
KINDS = {
    "day": "DATE",
    "moment": "TIMESTAMP",
    "instant": "TIMESTAMPTZ",
    "member": "BOOLEAN",
    "owner": "BOOLEAN",  # Trained on as the numbers 0 and 1.
    "cents": "INTEGER",
    "huge": "BIGINT",
    "price": "DECIMAL(12, 2)",
    "ratio": "DOUBLE",
    "code": "DECIMAL(6, 2)",  # A category.
    CITY: "VARCHAR(40)",
    "tier": "VARCHAR(40)",  # Some of its labels differ only in case.
}
TARGETS = ["amount", "gain", "risky", "band", "arm"]
OTHER_CELLS = {
    "member": [True, False],
    "owner": [True, False],
    "code": [Decimal(code) for code in ["1", "10", "100", "2.5", "7"]],
    CITY: ["", "never seen"]
    + [form(city) for city in CITIES for form in (str.upper, str.lower, str.title, " {} ".format)],
    "tier": ["ab", "Ab", "AB", " Ab", "c", "C"],
}

EPOCH = datetime(1970, 1, 1)
DAY = 86_400_000_000  # In microseconds.
INDIA = timezone(timedelta(hours=5, minutes=30))


def nth_double(n):
    return struct.unpack("d", struct.pack("q", abs(n)))[0] * (-1 if n < 0 else 1)


# Every value that an ordered column can hold, by its rank: the ranks, the cell, and its double.
GRIDS = {
    "day": (range(40_000), lambda n: date(1970, 1, 1) + timedelta(n), float),
    "moment": (
        range(-40_000 * DAY, 40_000 * DAY),
        lambda n: EPOCH + timedelta(microseconds=n),
        lambda n: n / DAY,
    ),
    "instant": (
        range(DAY, 24_000 * DAY),
        lambda n: (EPOCH.replace(tzinfo=UTC) + timedelta(microseconds=n)).astimezone(INDIA),
        lambda n: n / DAY,
    ),
    "cents": (range(-(2**31), 2**31), int, float),
    "huge": (range(2**63 - 1), int, float),
    "price": (range(-(10**11), 10**11), lambda n: Decimal(n).scaleb(-2), lambda n: n / 100),
    "ratio": (range(2**61, 2**62 + 2**56), nth_double, nth_double),
}


def make_rows(count=700):
    """Rows whose targets depend on every column."""
    chance = random.Random(0)
    rows = []
    for _ in range(count):
        shares = {name: chance.random() for name in KINDS}
        ranks = {
            "day": 19_723 + int(shares["day"] * 12),
            "moment": int((shares["moment"] - 0.6) * 30 * DAY),
            "instant": 19_790 * DAY + int(shares["instant"] * 3 * DAY),
            "cents": int(shares["cents"] * 2.1e9),
            "huge": 2**60 + int(shares["huge"] * 2**62),
            "price": int(shares["price"] * 900),
        }
        row = {name: GRIDS[name][1](rank) for name, rank in ranks.items()}
        row |= {"ratio": 1 + shares["ratio"], "member": shares["member"] > 0.5}
        for name, cells in [
            ("owner", [0, 1]),
            ("code", OTHER_CELLS["code"][:4]),
            (CITY, CITIES),
            ("tier", ["ab", "Ab", "c"]),
        ]:
            row[name] = cells[int(shares[name] * len(cells))]
        signal = sum(share + (share > 0.5) for share in shares.values()) - len(KINDS)
        arm = chance.randrange(2)
        row = {name: cell if chance.random() > 0.04 else None for name, cell in row.items()}
        row |= {
            "amount": round(signal * (1 + 3 * arm) + chance.gauss(0, 0.1), 3),
            "gain": round(signal + 30 * (shares["day"] > 0.5) * (shares["instant"] > 0.4), 3),
            "risky": "yes" if signal > 0 else "no",
            "band": ["ok", "OK", "très\\"][(signal > -1) + (signal > 1)],
            "arm": arm,
        }
        rows.append(row)
    return rows


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        table = csv.DictWriter(file, list(rows[0]))
        table.writeheader()
        table.writerows(rows)
    return path


def crossing(name, reached):
    """The cells of a column around the place where `reached`, given a cell's double, changes."""
    ranks, cell, double = GRIDS[name]
    start = reached(double(ranks[0]))
    at = bisect.bisect_left(ranks, True, key=lambda rank: reached(double(rank)) != start)
    return [cell(rank) for rank in ranks[at - 1 : at + 2]] if at < len(ranks) else []


def as_double(cell):
    if isinstance(cell, datetime):
        return (cell - EPOCH.replace(tzinfo=cell.tzinfo and UTC)) // timedelta.resolution / DAY
    return float((cell - EPOCH.date()).days if isinstance(cell, date) else cell)


def weighted_sum(terms, row):
    total = 0.0
    for term in terms:
        cell = row[term["feature"]]
        if term["missing"]:
            value = cell is None
        elif term["category"] is not None:
            value = str(cell) == term["category"]
        else:
            value = term["fill"] if cell is None else as_double(cell)
        total += term["coefficient"] * value
    return total


def edge_rows(row, condition):
    """Copies of `row` at each bound of a rule's `condition`, and as near as can be on each side."""
    terms = condition["terms"]
    names = [term["feature"] for term in terms if term["fill"] is not None] or [
        condition["feature"]
    ]
    for bound in {condition["lower"], condition["upper"]} - {None}:
        for name in sorted(GRIDS.keys() & names):

            def reached(value, name=name, bound=bound):
                return (weighted_sum(terms, row | {name: value}) if terms else value) >= bound

            yield from (row | {name: cell} for cell in crossing(name, reached))
