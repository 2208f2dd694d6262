"""Puts a model on a server, whether it is trained there or comes from a golden file."""

from harness import ROOT, shared_table
from odd_table import write_odd_table

GOLDEN = ROOT / "tests/golden"


def find_table(name, loans, folder):
    """The path of the table "loans", "odd", or a shared one such as "regression/housing"."""
    if name == "odd":
        return write_odd_table(folder / "odd.csv")
    return loans if name == "loans" else shared_table(name)


def add_model(server, name, table, flags):
    """Trains `name` on `table` with `flags`; without any, imports the golden file of that name."""
    if flags:
        server.nsnt("train", name, table, *flags)
    else:
        server.nsnt("import", name, GOLDEN / f"{name}.nsnt")
