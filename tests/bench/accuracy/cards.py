"""How long a scorecard is, and how many of its curves zig-zag."""

import itertools
from typing import Any

Json = dict[str, Any]


def card_size(curves: list[Json], rules: list[Json]) -> dict[str, float]:
    """A card's lines are its knots, special codes, groups, rules, conditions and weights."""
    parts: list[tuple[Json, tuple[str, ...]]] = [
        (curve, ("knots", "codes", "groups")) for curve in curves
    ]
    parts += [(rule, ("conditions", "weights")) for rule in rules]
    numbers = [curve["knots"] for curve in curves if curve.get("knots")]
    return {
        "lines": len(rules) + sum(len(part.get(key, [])) for part, keys in parts for key in keys),
        "curves": len(numbers),
        "zigzags": sum(turns([knot["points"] for knot in knots]) >= 2 for knots in numbers),
    }


def turns(points: list[float]) -> int:
    """How often `points` change direction."""
    rises = [high > low for low, high in itertools.pairwise(points) if high != low]
    return sum(first != second for first, second in itertools.pairwise(rises))
