"""Explanations as HTML without scripts. Every text passes through `_element`, which escapes it."""

import math
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ._results import Explanation

_MOST_ROWS = 5
_MOST_BARS = 10
_HALF_WIDTH_PIXELS = 120


def _element(tag: str, text: object, style: str = "") -> str:
    return f'<{tag} style="{style}">{escape(str(text))}</{tag}>'


def _line(text: str, style: str = "") -> str:
    return _element("div", text, f"margin:.3em 0;white-space:pre-wrap;{style}")


def _short(value: object) -> str:
    if value is None:
        return "missing"
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _bar(name: str, value: float, largest: float, multiplies: bool) -> str:
    figure = f"×{math.exp(value):.3g}" if multiplies else f"{value:+.3g}"
    width = _HALF_WIDTH_PIXELS * abs(value) / largest
    start, colour = (0, "#d55e00") if value > 0 else (-width, "#0072b2")
    bar = f"margin-left:{_HALF_WIDTH_PIXELS + start:.0f}px;width:{width:.0f}px;height:1em"
    return (
        f"<tr>{_element('td', name, 'text-align:left')}"
        f'<td style="width:{2 * _HALF_WIDTH_PIXELS}px">'
        f"{_element('div', '', f'{bar};background:{colour}')}</td>"
        f"{_element('td', figure, 'text-align:right')}</tr>"
    )


def _chart(item: "Explanation") -> str:
    if item.baseline is None:
        return ""
    shown, rest = item.contributions[:_MOST_BARS], item.contributions[_MOST_BARS:]
    bars = [(f"{part.feature} = {_short(part.input)}", part.value) for part in shown]
    if rest:
        bars.append((f"other features ({len(rest)})", sum(part.value for part in rest)))
    if item.clamp:
        bars.append(("held within the leaf's range", item.clamp))
    largest = max((abs(value) for _, value in bars), default=0) or 1
    scale = item.scale.replace("_", " ")
    subject = f"{scale} of {item.explained_class}" if item.explained_class else scale
    caption = f"The {subject} goes from a baseline of {item.baseline:.4g} to {item.score:.4g}:"
    multiplies = item.scale == "log"
    if multiplies:
        start, end = math.exp(item.baseline), math.exp(item.score)
        subject = "prediction" if item.exposure is None else "prediction for an exposure of 1"
        caption = f"The {subject} goes from a baseline of {start:.4g} to {end:.4g}:"
    rows = "".join(_bar(*bar, largest, multiplies) for bar in bars)
    return f"{_line(caption)}<table>{rows}</table>"


def _card(item: "Explanation") -> str:
    if item.rule is None:
        return _line(f"Row {item.row} was skipped: {item.error}")
    heading = f"Row {item.row}: {_short(item.prediction)}"
    if isinstance(item.prediction, str):
        heading += f" (probability {item.probabilities[item.prediction]:.3g})"
    standing = "exact" if item.exact else "a guide: the network decides, and may differ from it"
    parts = [
        _line(heading, "font-weight:bold"),
        _line(f"Rule {item.rule.id}, met by {item.rule.support} training rows, is {standing}."),
        _line(item.rule.text, "font-family:monospace"),
        _line(item.rule.formula, "font-family:monospace"),
        _chart(item),
        _line(item.counterfactual["text"]) if item.counterfactual else "",
        *(_line(f"Warning: {warning}") for warning in item.warnings),
    ]
    return "".join(parts)


def draw(items: Sequence["Explanation"]) -> str:
    frame = "border-left:3px solid #999;margin:.8em 0;padding-left:.8em"
    cards = [f'<div style="{frame}">{_card(item)}</div>' for item in items[:_MOST_ROWS]]
    if len(items) > _MOST_ROWS:
        cards.append(_line(f"These are the first {_MOST_ROWS} of {len(items)} rows."))
    # The classes keep a notebook from typesetting the text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(cards)}</div>'
