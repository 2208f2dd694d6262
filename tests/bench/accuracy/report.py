"""Turns a run's results into Markdown tables."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from .tables import MANY_CLASSES

# Mean scores this close, in R² or ROC AUC, are a tie.
TIE_MARGIN = 0.005

SCORE_NAMES = {"regression": "R²", "classification": "ROC AUC", MANY_CLASSES: "ROC AUC"}
# Each figure's heading and format.
FIGURES = {
    "score": ("score", ".3f"),
    "accuracy": ("accuracy", ".3f"),
    "balanced_accuracy": ("balanced accuracy", ".3f"),
    "log_loss": ("log loss", ".3f"),
    "leaves": ("leaves", ",.0f"),
    "parameters": ("parameters", ",.0f"),
    "lines": ("lines", ",.0f"),
    "curves": ("curves of numbers", ".1f"),
    "zigzags": ("curves that zig-zag", ".1f"),
    "conditions": ("conditions", ".1f"),
    "terms": ("terms", ".1f"),
    "excess_megabytes": ("peak MB over 3 x the table", ".0f"),
    "cpu_seconds": ("CPU seconds", ".2f"),
}
TOTALS = ("curves", "zigzags", "cpu_seconds")
SIZES = ("leaves", "parameters", "lines", "conditions", "terms", "excess_megabytes")
# The paper's column for each of our methods. Its networks are held against both of our recipes.
PAPER_COLUMNS = {
    "forest": "random_forest",
    "xgboost": "xgboost",
    "paper": "nsnt",
    "default": "nsnt",
}


def table_means(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each table and method: its means over the splits that every method has finished."""
    finished = runs.groupby(["table", "seed"])["method"].transform("size")
    shared = runs[finished == runs["method"].nunique()]
    groups = shared.groupby(["task", "table", "matches_paper", "method"], sort=False)
    return groups.mean().assign(splits=groups.size()).drop(columns="seed").reset_index()


def summary(means: pd.DataFrame, paper_results: Path) -> str:
    sections = [f"{means['table'].nunique()} tables, {_span(means['splits'])} splits of each."]
    for task, part in means.groupby("task", sort=False):
        sections += [
            f"## {task.capitalize()}: {part['table'].nunique()} tables",
            _means(part, task),
        ]
        if paper_results.exists() and part["matches_paper"].any():
            sections += _beside_paper(part[part["matches_paper"]], task, paper_results)
    sections += ["## All tables", f"Scores within {TIE_MARGIN} are a tie.", _standings(means)]
    return "\n\n".join(sections)


def details(means: pd.DataFrame, paper_results: Path) -> str:
    """A table for each task and figure, with a row for each benchmark table."""
    sections = []
    for task, part in means.groupby("task", sort=False):
        for figure, heading, form in _figures(part, task):
            cells = part.pivot_table(figure, "table", "method", sort=False)
            if paper_results.exists() and figure == _paper_figure(task):
                matching = part.loc[part["matches_paper"], "table"].unique()
                cells["NSNT as published"] = _published(paper_results)["nsnt"].reindex(matching)
            sections += [f"## {task.capitalize()}: {heading}", markdown(_text(cells, form))]
    return "\n\n".join(sections)


def markdown(cells: pd.DataFrame) -> str:
    rows = [[cells.index.name or "", *cells.columns], ["---"] + ["---:"] * len(cells.columns)]
    rows += cells.itertuples()
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def _means(part: pd.DataFrame, task: str) -> str:
    """Scores are means over the tables, sizes are medians, and the rest are one split's totals."""
    by_method = part.groupby("method", sort=False)
    columns = {}
    for figure, heading, form in _figures(part, task):
        way = "median" if figure in SIZES else "sum" if figure in TOTALS else "mean"
        columns[heading] = _text(by_method[figure].agg(way), form)
    return markdown(pd.DataFrame(columns))


def _beside_paper(part: pd.DataFrame, task: str, paper_results: Path) -> list[str]:
    figure = _paper_figure(task)
    published = _published(paper_results).loc[part["table"].unique()].mean(numeric_only=True)
    here = part.groupby("method", sort=False)[figure].mean()
    there = [published.get(PAPER_COLUMNS.get(method, method)) for method in here.index]
    cells = pd.DataFrame({"here": here, "as published": there})
    measure = "R²" if figure == "score" else "Balanced accuracy"
    caption = f"{measure} on the {part['table'].nunique()} tables that match the paper's:"
    return [caption, markdown(_text(cells, ".3f"))]


def _standings(means: pd.DataFrame) -> str:
    scores = means.pivot_table("score", "table", "method", sort=False)
    columns = {}
    for peer in scores.columns.intersection(["xgboost", "forest", "catboost", "lightgbm", "ebm"]):
        lead = scores.drop(columns=peer).sub(scores[peer], axis=0)
        counts = [lead > TIE_MARGIN, lead.abs() <= TIE_MARGIN, lead < -TIE_MARGIN]
        wins, ties, losses = (count.sum().astype(str) for count in counts)
        columns[f"wins / ties / losses against {peer}"] = wins + " / " + ties + " / " + losses
    seconds = means.groupby("method", sort=False)["cpu_seconds"].sum()
    columns["CPU seconds"] = _text(seconds, ".1f")
    if "xgboost" in seconds:
        columns["time over xgboost's"] = _text(seconds / seconds["xgboost"], ".2f")
    return markdown(pd.DataFrame(columns, index=seconds.index).fillna(""))


def _figures(part: pd.DataFrame, task: str) -> Iterator[tuple[str, str, str]]:
    for figure, (heading, form) in FIGURES.items():
        if figure in part and part[figure].notna().any():
            yield figure, SCORE_NAMES[task] if figure == "score" else heading, form


def _paper_figure(task: str) -> str:
    """The paper's "AUC" column tracks balanced accuracy rather than ROC AUC."""
    return "score" if task == "regression" else "balanced_accuracy"


def _published(paper_results: Path) -> pd.DataFrame:
    return pd.read_csv(paper_results, index_col="name")


def _text(numbers: pd.DataFrame | pd.Series, form: str) -> pd.DataFrame | pd.Series:
    return numbers.map(lambda number: "" if pd.isna(number) else format(number, form))


def _span(counts: pd.Series) -> str:
    return " to ".join(map(str, sorted({counts.min(), counts.max()})))
