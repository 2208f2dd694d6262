"""A scorecard's curves and a model's importance, drawn with Matplotlib."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ._errors import InputError

_PANELS_ACROSS = 3
_PANEL_INCHES = (4.0, 2.8)
_BAR_INCHES = 0.22
_LONGEST_LABEL = 28
_UP, _DOWN, _GREY = "#d55e00", "#0072b2", "#666666"


def _figure(width: float, height: float) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plots need Matplotlib: pip install matplotlib") from error
    return pyplot.figure(figsize=(width, height), layout="constrained")


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # Two dollar signs would start a formula.


def _group_label(categories: list[str]) -> str:
    shown = 1
    while shown < len(categories) and len(", ".join(categories[: shown + 1])) <= _LONGEST_LABEL:
        shown += 1
    rest = len(categories) - shown
    return ", ".join(categories[:shown]) + (f" and {rest} more" if rest else "")


def _bars(curve: dict[str, Any]) -> list[tuple[str, float]]:
    """The points of everything other than a number."""
    bars = [(_group_label(group["categories"]), group["points"]) for group in curve["groups"]]
    if curve["unseen_points"] is not None:
        bars.append(("(any other label)", curve["unseen_points"]))
    return [*bars, ("(missing)", curve["missing_points"])]


def _draw_bars(axes: Any, bars: list[tuple[str, float]]) -> None:
    labels, values = zip(*bars, strict=True)
    axes.barh(range(len(bars)), values, color=[_UP if value > 0 else _DOWN for value in values])
    axes.set_yticks(range(len(bars)), [_literal(label) for label in labels])
    axes.invert_yaxis()
    axes.axvline(0, color=_GREY, linewidth=0.6)


def _draw_line(axes: Any, curve: dict[str, Any], feature: dict[str, Any]) -> None:
    knots = [(knot["value"], knot["points"]) for knot in curve["knots"]]
    first = min(feature["min"], knots[0][0]), knots[0][1]
    last = max(feature["max"], knots[-1][0]), knots[-1][1]
    values, points = np.transpose([first, *knots, last])
    if feature["type"] == "date":
        values = (values * 86_400).astype("datetime64[s]")
        axes.tick_params(axis="x", labelrotation=30)
    axes.plot(values, points, color=_DOWN, marker="o", markersize=3, markevery=slice(1, -1))
    axes.axhline(curve["missing_points"], color=_GREY, linestyle=":", label="missing")
    for index, code in enumerate(curve["codes"], start=1):
        name = f"code {code['value']:.15g}"
        axes.axhline(code["points"], color=f"C{index}", linestyle="--", label=name)
    axes.legend(frameon=False)


def curves(
    model: str,
    card: dict[str, Any] | None,
    schema: dict[str, Any],
    features: str | Sequence[str] | None,
) -> list[Any]:
    if card is None:
        raise InputError(f'{model} has no curves to plot; train with `kind="scorecard"`')
    every = card["curves"]
    drawable = list(dict.fromkeys(curve["feature"] for curve in every))
    names = [features] if isinstance(features, str) else drawable if features is None else features
    for name in names:
        if name not in drawable:
            raise InputError(f"{model} has no curve for {name!r}, only for {drawable}")
    chosen = [curve for name in names for curve in every if curve["feature"] == name]
    if not chosen:
        raise InputError(f"there is no curve of {model} to plot")

    across = min(len(chosen), _PANELS_ACROSS)
    down = math.ceil(len(chosen) / across)
    height = max(_PANEL_INCHES[1], 1 + _BAR_INCHES * max(len(_bars(curve)) for curve in chosen))
    figure = _figure(across * _PANEL_INCHES[0], down * height)
    # One scale for all, so that the curves can be compared.
    points = [knot["points"] for curve in chosen for knot in curve["knots"]]
    points += [0, *(value for curve in chosen for _, value in _bars(curve))]
    margin = 0.05 * (max(points) - min(points)) or 1
    limits = min(points) - margin, max(points) + margin
    by_name = {feature["name"]: feature for feature in schema["features"]}
    for place, curve in enumerate(chosen, 1):
        axes = figure.add_subplot(down, across, place, title=_literal(curve["feature"]))
        side = "against" if card["scale"] == "points" else "for"
        outcome = f" {side} {schema['target']} = {curve['class_name']}"
        unit = _literal("points" + (outcome if curve["class_name"] else ""))
        if curve["knots"]:
            _draw_line(axes, curve, by_name[curve["feature"]])
            axes.set(ylabel=unit, ylim=limits)
        else:
            _draw_bars(axes, _bars(curve))
            axes.set(xlabel=unit, xlim=limits)
    return figure.axes


def importance(model: str, report: dict[str, Any] | None, most: int) -> Any:
    if most < 1:
        raise InputError(f"most must be 1 or more, not {most}")
    entries = (report or {}).get("importance", [])[:most]
    if not entries:
        raise InputError(f"{model} has no importance: it was not trained here, or uses no feature")
    axes = _figure(6, 1 + _BAR_INCHES * len(entries)).add_subplot()
    _draw_bars(axes, [(entry["feature"], entry["mean_contribution"]) for entry in entries])
    axes.set_xlabel("mean absolute contribution")
    return axes
