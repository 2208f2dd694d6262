"""Plots the CSV that end_cuts_bench writes: plot_end_cuts.py PICTURE < CSV"""

import sys

import pandas as pd
from matplotlib.figure import Figure


def main() -> None:
    errors = pd.read_csv(sys.stdin)
    figure = Figure(figsize=(9, 5), layout="constrained")
    panels = figure.subplots(2, 3, sharex=True, sharey=True)
    for axes, (tree, curves) in zip(panels.flat, errors.groupby("tree", sort=False), strict=True):
        for share, curve in curves.groupby("min_child_share"):
            label = f"each child keeps {share:.0%}" if share else "no guard"
            axes.plot(curve.x, curve.rmse, label=label, color="#0072b2" if share else "#d55e00")
        axes.set(title=tree, yscale="log")
        axes.set_yticks([0.03, 0.1, 0.3, 1], ["0.03", "0.1", "0.3", "1"])
        axes.grid(alpha=0.3)
    panels[0, 0].legend(loc="upper center")
    figure.supxlabel("x")
    figure.supylabel("RMSE on pure noise")
    figure.savefig(sys.argv[1], dpi=90)


if __name__ == "__main__":
    main()
