"""A synthetic table whose names and categories look like syntax of rules, SQL and HTML."""

import csv
import random
from datetime import date, timedelta

NUMBER = 'x" >= 1; DROP TABLE input; --'
CATEGORY = "<script>window.hit = 1</script>"
LABELS = ["missing", "a, b}", "it's", '<img src=x onerror="window.hit = 1">', "naïve\\", "7"]


def write_odd_table(path, rows=500):
    """Writes the table, whose target is y, and returns `path`."""
    chance = random.Random(0)
    with path.open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow([NUMBER, CATEGORY, "and", "2 - 1", "signed up", "y"])
        for _ in range(rows):
            x, tiny, whole = chance.gauss(0, 1), chance.random() * 1e-7, chance.randint(-9, 9)
            level, day = chance.randrange(len(LABELS)), chance.randrange(600)
            y = 2 * (x > 0) * x + 2 * (level % 3) + 2e7 * tiny + abs(whole) / 3 + day / 150
            cells = [x, LABELS[level], tiny, whole, date(2023, 1, 1) + timedelta(day)]
            table.writerow([cell if chance.random() > 0.08 else "" for cell in cells] + [y])
    return path
