"""The Python package's modules can be read in some order."""

import ast
import graphlib

from harness import ROOT


def imported(path):
    """The package's modules that `path` imports anywhere, even for annotations alone."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            yield from [node.module] if node.module else (alias.name for alias in node.names)


def test_no_import_goes_in_a_circle():
    needs = {path.stem: set(imported(path)) for path in ROOT.glob("client/python/nsnt/*.py")}
    order = list(graphlib.TopologicalSorter(needs).static_order())
    assert order.index("_messages") < order.index("_client")
