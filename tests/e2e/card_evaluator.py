"""Evaluates a card file, knowing only docs/revising.md. A row maps columns to text, or to None."""

import json
import math
import re

from rule_reader import along, number


def labels(cell):
    if not cell.startswith("{"):
        return [cell] if cell else []
    found = re.findall(r'"(?:[^"\\]|\\.)*"|[^,\s]+', cell[1 : cell.rindex("}")])
    return [json.loads(label) if label.startswith('"') else label for label in found]


def value(level):
    return -math.inf if level == "lowest" else number(level.split()[1])


def curve_points(lines, cell):
    def of(kind):
        return [line for line in lines if line["kind"] == kind]

    if cell is None:
        return of("gap")[0]["points"]
    if of("unseen"):
        groups = [line for line in of("group") if cell in labels(line["level"])]
        return (groups or of("unseen"))[0]["points"]
    for line in of("code"):
        if value(line["level"]) == number(cell):
            return line["points"]
    ranges = [line for line in lines if line["kind"] in ("band", "knot")]
    ranges.sort(key=lambda line: value(line["level"]))
    place = max(0, sum(value(line["level"]) <= number(cell) for line in ranges) - 1)
    if ranges[place]["kind"] == "band":
        return ranges[place]["points"]
    ends = [(value(line["level"]), line["points"]) for line in ranges[place : place + 2]]
    return along(ends, number(cell))


def meets(level, cell, feature):
    if level.startswith("not "):
        return not meets(level[4:], cell, feature)
    if cell is None:
        return level.endswith("missing")
    if level == "missing":
        return False
    if level.startswith("{"):
        seen = cell in feature["categories"]
        return cell in labels(level) if seen else "unseen" in level[level.rindex("}") :]
    if level.startswith("code") or number(cell) in feature["special_codes"]:
        return number(cell) in map(float, re.findall(r"code (\S+)", level))
    return (number(cell) >= value(level)) == level.startswith("from")


def scorer(card, schema, whole=False):
    """A function from a row to its score for each class of the frame `card`, or for ""."""
    features = {feature["name"]: feature for feature in schema["features"]}
    curves, points, weights, conditions = {}, {}, {}, {}
    for line in card.to_dict("records"):
        (column,), (label,) = (labels(line.get(key, "")) or [""] for key in ("column", "class"))
        if line["kind"] == "rule":
            points.setdefault(line["rule"], {})[label] = line["points"]
        elif line["kind"] == "weight":
            weights[line["rule"], column] = line["points"]
        elif line["kind"] == "when":
            conditions.setdefault(line["rule"], []).append((column, line["level"]))
        elif line["kind"] not in ("format", "unit", "note"):
            curves.setdefault((column, label), []).append(line)

    def scores(row):
        (rule,) = (
            rule
            for rule in points
            if all(meets(text, row[on], features[on]) for on, text in conditions.get(rule, []))
        )
        sums = dict(points[rule])
        for (column, label), lines in curves.items():
            term = weights.get((rule, column), 1) * curve_points(lines, row[column])
            sums[label] += math.floor(term + 0.5 + 1e-9) if whole else term
        return sums

    return scores
