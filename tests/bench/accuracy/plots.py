"""The benchmark's plots."""

from pathlib import Path

import pandas as pd
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from .report import SCORE_NAMES

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = {
    "default": "#0072b2",
    "exact": "#d55e00",
    "cart": "#009e73",
    "paper": "#cc79a7",
    "xgboost": "#444444",
    "forest": "#e69f00",
}


def plot_leads(means: pd.DataFrame, file: Path) -> None:
    """Each table's score under the default and the exact tree, less XGBoost's."""
    figure, panels = _task_panels(means, height=7.5)
    for axes, task, part in panels:
        scores = part.pivot_table("score", "table", "method")
        methods = [method for method in ("default", "exact") if method in scores]
        leads = scores[methods].sub(scores["xgboost"], axis=0).sort_values(methods[0])
        for method, marker in zip(methods, "ox", strict=False):
            axes.plot(leads[method], leads.index, marker, color=COLOURS[method], label=method, ms=4)
        axes.axvline(0, color=COLOURS["xgboost"], linewidth=1)
        axes.set(xlabel=f"{SCORE_NAMES[task]} less XGBoost's", ymargin=0.02)
        axes.tick_params(axis="y", labelsize=7)
        axes.legend(loc="lower right")
    _save(figure, file)


def plot_sizes(means: pd.DataFrame, file: Path) -> None:
    """The exact tree's mean score under each limit on its leaves, beside the other methods."""
    figure, panels = _task_panels(means, height=3.4)
    for axes, task, part in panels:
        scores = part.groupby("method", sort=False)["score"].mean()
        limited = scores.filter(like="exact-")
        limits = [int(method.removeprefix("exact-")) for method in limited.index]
        axes.plot(limits, limited, "o-", color=COLOURS["exact"], label="exact")
        for method, score in scores.drop(limited.index).items():
            axes.axhline(score, color=COLOURS.get(method), linestyle="--", label=method)
        axes.set_xscale("log")
        axes.set_xticks(limits, map(str, limits))
        axes.minorticks_off()
        axes.set(xlabel="--max-leaves", ylabel=f"mean {SCORE_NAMES[task]}")
        axes.legend(loc="lower right")
    _save(figure, file)


def plot_learning_curve(errors: pd.DataFrame, file: Path) -> None:
    figure = Figure(figsize=(6, 3.6), layout="constrained")
    axes = figure.subplots()
    for method in errors:
        axes.loglog(errors[method], "o-", color=COLOURS.get(method), label=method)
    axes.set_xticks(errors.index, [f"{rows:,}" for rows in errors.index])
    axes.set(xlabel="training rows", ylabel="1 - R² against the noiseless target")
    axes.legend()
    _save(figure, file)


def _task_panels(
    means: pd.DataFrame, height: float
) -> tuple[Figure, list[tuple[Axes, str, pd.DataFrame]]]:
    figure = Figure(figsize=(10, height), layout="constrained")
    tasks = list(means.groupby("task", sort=False))
    row = figure.subplots(ncols=len(tasks), squeeze=False)[0]
    return figure, [(axes, task, part) for axes, (task, part) in zip(row, tasks, strict=True)]


def _save(figure: Figure, file: Path) -> None:
    for axes in figure.axes:
        axes.grid(color="#e5e5e5")
        axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same results give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "nsnt"}):
        figure.savefig(file, metadata={"Date": None})
