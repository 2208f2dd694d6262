"""Evaluates printed rules and scorecards, knowing only the grammar in docs/explanations.md.

A row maps each column to its text as in a CSV file, or to None where it is missing.
"""

import itertools
import json
import math
import re
from datetime import datetime, timedelta

TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|<=|>=|!=|[-\w][-+\w.]*(?::\d\d:[\d.]+)?|\S')


def number(text):
    """A number, or a date in days since 1970-01-01."""
    if re.match(r"\d{4}-\d\d-\d\d", text):
        return (datetime.fromisoformat(text) - datetime(1970, 1, 1)) / timedelta(days=1)
    return float(text)


def along(knots, value):
    """The points at `value` on the line through `knots`, which is flat beyond its ends."""
    if value < knots[0][0]:
        return knots[0][1]
    for (start, low), (end, high) in itertools.pairwise(knots):
        if value < end:
            return low + (high - low) * (value - start) / (end - start)
    return knots[-1][1]


class Reader:
    """Parses one line into functions of a row."""

    def __init__(self, text):
        self.tokens = TOKEN.findall(text)

    def peek(self, ahead=0):
        return self.tokens[ahead] if ahead < len(self.tokens) else None

    def accept(self, *words):
        found = tuple(self.tokens[: len(words)]) == words
        if found:
            del self.tokens[: len(words)]
        return found

    def expect(self, *words):
        assert self.accept(*words), f"expected {words} at {self.tokens}"

    def word(self):
        token = self.tokens.pop(0)
        return json.loads(token) if token.startswith('"') else token

    def several(self, read, separator=","):
        items = [read()]
        while self.accept(separator):
            items.append(read())
        return items

    def product(self, sign=1):
        coefficient = sign * number(self.word())
        self.expect("*")
        if self.accept("["):
            name = self.word()
            label = None if self.accept("is", "missing") else (self.expect("=") or self.word())
            self.expect("]")
            return lambda row, fills: coefficient * (row[name] == label)
        date = self.accept("days", "(")
        name = self.word()
        assert not date or self.accept(")")
        return lambda row, fills: (
            coefficient * number(fills.get((name, row[name])) or row[name] or fills[name])
        )

    def sum(self):
        start = 0.0 if self.peek(1) == "*" else number(self.word())
        products = [self.product()] if self.peek(1) == "*" else []
        while self.peek() in ("+", "-"):
            products.append(self.product(-1 if self.word() == "-" else 1))

        def total(row, fills):
            value = start
            for product in products:  # Not sum(), which compensates for rounding.
                value += product(row, fills)
            return value

        return total

    def fills(self):
        if not self.accept("(", "if", "missing", ":"):
            return {}
        fills = dict(self.several(lambda: (self.word(), self.expect("=") or self.word())))
        if self.accept(";", "also", "if"):
            for name, codes in self.several(lambda: (self.word(), self.labels()[1])):
                fills |= {(name, code): fills[name] for code in codes}
        self.expect(")")
        return fills

    def labels(self):
        """Whether the labels or codes that follow are wanted, and which they are."""
        if self.peek() in ("=", "!="):
            return self.word() == "=", [self.word()]
        wanted = not self.accept("not")
        self.expect("in", "{")
        labels = [] if self.peek() == "}" else self.several(self.word)
        self.expect("}")
        return wanted, labels

    def exceptions(self, joint, name):
        """The special codes that follow `joint`, where it goes on about the same feature."""
        if self.peek() != joint or self.peek(1) not in (name, json.dumps(name)):
            return []
        del self.tokens[:2]
        return self.labels()[1]

    def value_test(self):
        """The feature, and the test of a value that is present."""
        if self.peek(1) == "<=":
            low, _, name, _, high = (self.word() for _ in range(5))
            return name, lambda cell: number(low) <= number(cell) < number(high)
        name = self.word()
        if self.accept("is", "present"):
            return name, lambda cell: True
        if self.peek() in ("<", ">="):
            above, bound = self.word() == ">=", number(self.word())
            return name, lambda cell: (number(cell) >= bound) == above
        wanted, labels = self.labels()
        return name, lambda cell: (cell in labels) == wanted

    def condition(self):
        if self.accept("("):
            inner = self.condition()
            self.expect(")")
            return inner
        if self.peek(1) == "*":
            total, above, bound = self.sum(), self.word() == ">=", number(self.word())
            fills = self.fills()
            return lambda row: (total(row, fills) >= bound) == above
        if self.tokens[1:3] == ["is", "missing"]:
            name, _, _ = (self.word() for _ in range(3))
            passing = self.exceptions("or", name)
            return lambda row: row[name] is None or row[name] in passing
        name, ordinary = self.value_test()
        failing, passing = self.exceptions("and", name), self.exceptions("or", name)

        def test(cell):
            return cell in passing or (cell not in failing and ordinary(cell))

        missing = self.accept("or", "missing")
        return lambda row: missing if row[name] is None else test(row[name])

    def knot(self):
        self.expect("(")
        value, points = self.several(lambda: number(self.word()))
        self.expect(")")
        return value, points

    def group(self):
        self.expect("{")
        labels = self.several(self.word)
        self.expect("}", ":")
        return labels, number(self.word())

    def curve(self):
        """A function from a cell to its points."""
        if self.accept("line", "through"):
            knots = self.several(self.knot)

            codes = {}
            while self.accept(";", "code"):
                code = number(self.word())
                codes[code] = self.expect(":") or number(self.word())

            def present(cell):
                return codes.get(number(cell), along(knots, number(cell)))
        else:
            groups = self.several(self.group)
            table = {label: points for labels, points in groups for label in labels}
            unseen = self.expect(";", "unseen", ":") or number(self.word())

            def present(cell):
                return table.get(cell, unseen)

        missing = self.expect(";", "missing", ":") or number(self.word())
        return lambda cell: missing if cell is None else present(cell)

    def card_formula(self, curves):
        points, weights = number(self.word()), {}
        self.expect("+", "curves")
        if self.accept("(", "weights", ":"):
            weights = dict(self.several(lambda: (self.word(), self.expect("=") or self.word())))
            self.expect(")")
        floor = number(self.word()) if self.accept(",", "at", "least") else -math.inf

        def total(row):
            value = points
            for name, curve in curves.items():
                value += float(weights.get(name, 1)) * curve(row[name])
            return max(floor, value)

        return total

    def formula(self, curves):
        if self.tokens[1:3] == ["+", "curves"]:
            return self.card_formula(curves)
        total, fills = self.sum(), self.fills()
        low, high = -math.inf, math.inf
        if self.accept(",", "clamped", "to", "["):
            low, high = self.several(lambda: number(self.word()))
            self.expect("]")
        return lambda row: min(high, max(low, total(row, fills)))

    def label(self):
        """The class in `(class)`."""
        self.expect("(")
        label = self.word()
        self.expect(")")
        return label

    def merit(self):
        factor = number(self.word())
        self.expect("*", "P")
        return self.label(), factor


def read_rule(text):
    """A function that says whether a row meets the rule."""
    reader = Reader(text)
    conditions = [] if reader.accept("always") else reader.several(reader.condition, "and")
    assert not reader.tokens, text
    return lambda row: all(condition(row) for condition in conditions)


def read_card(text):
    """Each score's curves by feature. The scores are keyed by class, or by None if there is one."""
    card = {}
    for line in map(Reader, filter(None, text.split("\n"))):
        line.expect("curve", "(")
        name, label = line.word(), line.word() if line.accept(",") else None
        line.expect(")", "=")
        card.setdefault(label, {})[name] = line.curve()
        assert not line.tokens, text
    return card


def evaluate(formula, row, classes, card):
    """The prediction for a row, and the probability of each class that the formula names."""
    scores, chances, prediction = {}, {}, None
    for line in map(Reader, formula.split("\n")):
        if line.accept("P", "=", "softmax", "(", "score", ")"):
            total = sum(math.exp(score) for score in scores.values())
            chances = {label: math.exp(score) / total for label, score in scores.items()}
        elif line.accept("prediction", "=", "argmax", "("):
            factors = dict(line.several(line.merit))
            prediction = max(factors, key=lambda label: factors[label] * chances[label])
            line.expect(")")
        elif classes and line.accept("prediction", "="):
            positive = line.word()
            line.expect("if", "P")
            reached = chances[line.label()] >= (line.expect(">=") or number(line.word()))
            other = line.expect("else") or line.word()
            prediction = positive if reached else other
        elif line.accept("prediction", "=") or line.accept("effect", "="):
            prediction = line.formula(card.get(None, {}))(row)
        else:
            kind, label = line.word(), line.label() if line.peek() == "(" else None
            line.expect("=")
            if line.accept(*Reader("1 / (1 + exp(-score))").tokens):
                chances[label] = 1 / (1 + math.exp(-scores[None]))
            else:
                (chances if kind == "P" else scores)[label] = line.formula(card.get(label, {}))(row)
        assert not line.tokens, formula
    if prediction is None and len(classes) == 2:
        ((positive, chance),) = chances.items()
        prediction = positive if chance >= 0.5 else classes[1 - classes.index(positive)]
    return max(chances, key=chances.get) if prediction is None else prediction, chances
