"""Measures accuracy on a folder of tables. From the checkout: python -m tests.bench.accuracy"""

import argparse
import os
import sys
from pathlib import Path

import pandas as pd

from . import outcomes, plots, report
from .directions import DIRECTIONS
from .learning_curve import run_learning_curve
from .peers import PEERS
from .planted import run_planted
from .results import Results
from .runner import Plan, run
from .service import METHOD_FLAGS
from .stability import run_stability
from .tables import REAL_SIZE_FOLDERS, Table, find_tables

CHECKOUT = Path(__file__).resolve().parents[3]
STUDY_METHODS = {
    "compare": ["default", "scorecard", "exact", "cart", "paper", "xgboost", "forest"],
    "real-size": ["default", "scorecard", "catboost", "lightgbm", "ebm", "banded"],
    "monotone": ["monotone_scorecard", "monotone_default", "monotone_lightgbm"],
    "stability": ["scorecard", "xgboost"],
    "points": ["scorecard", "points_scorecard"],
    "planted": ["scorecard"],
    "sizes": [*(f"exact-{leaves}" for leaves in (1, 4, 16, 64)), "default", "xgboost"],
    "learning-curve": ["default", "cart"],
    "losses": ["default", "scorecard", "lightgbm"],
    "intervals": ["default", "lightgbm"],
}


def method_name(text: str) -> str:
    name, hyphen, leaves = text.partition("-")
    if text in PEERS or (name in METHOD_FLAGS and (leaves.isdigit() or not hyphen)):
        return text
    known = ", ".join([*METHOD_FLAGS, *PEERS])
    raise argparse.ArgumentTypeError(f"choose from {known}, or add a leaf limit as in exact-8")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tests.bench.accuracy", description=__doc__)
    add = parser.add_argument
    data = os.environ.get("NSNT_DATA", CHECKOUT.parent / "shared/data")
    add("study", nargs="?", choices=STUDY_METHODS, default="compare", help="default: compare")
    add("--data", type=Path, default=data, help="holds manifest.csv; default: $NSNT_DATA")
    add("--folders", nargs="+", help="within --data; default: those of the study")
    add("--tables", nargs="+", metavar="NAME", help="only these tables")
    add("--methods", nargs="+", type=method_name, help="default: those of the study")
    add("--splits", type=int, help="default: 10; 3 of real-size tables; 5 planted")
    add("--quick", dest="splits", action="store_const", const=2, help="two splits")
    add("--first-seed", type=int, default=0, help="use 100 or more to develop a method")
    add("--results", type=Path, default=CHECKOUT / "build/accuracy", help="kept, to resume from")
    add("--redo", nargs="+", type=method_name, default=[], help="drop these methods' results")
    add("--report-only", action="store_true", help="report on the splits that are finished")
    add("--workers", type=int, default=1, help="tables to run at once, each on one thread")
    add("--binaries", type=Path, default=CHECKOUT / "build/bin", help="holds nsnt and nsnt-server")
    arguments = parser.parse_args()
    arguments.methods = arguments.methods or STUDY_METHODS[arguments.study]
    real_size = arguments.study in (
        "real-size",
        "monotone",
        "stability",
        "points",
        *outcomes.STUDIES,
    )
    if real_size:
        arguments.data /= "real-size"
    if arguments.study == "monotone":
        arguments.tables = arguments.tables or list(DIRECTIONS)
    if arguments.study in outcomes.STUDIES:
        arguments.results /= arguments.study
    usual = REAL_SIZE_FOLDERS if real_size else ["regression", "classification"]
    arguments.folders = arguments.folders or (
        ["classification"] if arguments.study in ("stability", "points") else usual
    )
    arguments.splits = arguments.splits or (
        3 if real_size else 5 if arguments.study == "planted" else 10
    )
    arguments.seeds = range(arguments.first_seed, arguments.first_seed + arguments.splits)
    if arguments.study == "learning-curve" and set(arguments.methods) & set(PEERS):
        parser.error("the learning curve runs only nsnt's own methods")
    return arguments


def chosen_tables(arguments: argparse.Namespace) -> list[Table]:
    if not (arguments.data / "manifest.csv").exists():
        sys.exit(f"{arguments.data} has no manifest.csv; name the tables' folder with --data")
    tables = find_tables(arguments.data, arguments.folders)
    if unknown := set(arguments.tables or []) - {table.name for table in tables}:
        sys.exit(f"not in {', '.join(arguments.folders)}: {', '.join(sorted(unknown))}")
    return [table for table in tables if not arguments.tables or table.name in arguments.tables]


def run_tables(arguments: argparse.Namespace, results: Results) -> pd.DataFrame:
    tables = chosen_tables(arguments)
    if not arguments.report_only:
        plan = Plan(arguments.methods, tables, arguments.seeds, results, arguments.binaries)
        run(plan, arguments.workers)
    runs = results.load(arguments.methods, tables, arguments.seeds)
    if runs.empty:
        sys.exit(f"{results.folder} has no results for these tables, methods and splits")
    return report.table_means(runs)


def main() -> None:
    arguments = parse_arguments()
    results = Results(arguments.results)
    for method in arguments.redo:
        results.drop(method)
    if arguments.study == "learning-curve":
        errors = run_learning_curve(arguments.methods, arguments.seeds, results, arguments.binaries)
        print(report.markdown(errors.map("{:.5f}".format)))
        plots.plot_learning_curve(errors, results.folder / "learning-curve.svg")
        return
    if arguments.study == "planted":
        print(
            report.markdown(run_planted(arguments.seeds, arguments.binaries).map("{:.1f}".format))
        )
        return
    if arguments.study == "stability":
        tables = chosen_tables(arguments)
        changed = run_stability(
            arguments.methods, tables, arguments.seeds, results, arguments.binaries
        )
        print(report.markdown(changed.map("{:.1%}".format)))
        return
    if arguments.study in outcomes.STUDIES:
        tables = outcomes.study_tables(arguments.study, arguments.data, arguments.tables)
        figures = outcomes.run_study(
            arguments.study, arguments.methods, tables, arguments.seeds, results, arguments.binaries
        )
        print(report.markdown(figures.map("{:.5g}".format)))
        return
    means = run_tables(arguments, results)
    if arguments.study == "points":
        scores = means.pivot_table("score", "table", "method")
        scores["cost"] = scores["scorecard"] - scores["points_scorecard"]
        print(report.markdown(scores.map("{:.5f}".format)))
        return
    paper_results = arguments.data / "paper_results.csv"
    print(report.summary(means, paper_results))
    if arguments.study == "sizes":
        plots.plot_sizes(means, results.folder / "exact-sizes.svg")
        return
    (results.folder / "tables.md").write_text(report.details(means, paper_results) + "\n")
    if {"default", "xgboost"} <= set(means["method"]):
        plots.plot_leads(means, results.folder / "leads.svg")


if __name__ == "__main__":
    main()
