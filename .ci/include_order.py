"""Checks that each folder of core/, server/ and client/ includes only the folders before it.

Usage: include_order.py [CHECKOUT]
"""

import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# An entry is a folder without its subfolders, or a single file. See docs/development.md.
CORE = [
    "core/base",
    "core/data",
    "core/read",
    "core/objective",
    "core/tree",
    "core/tree/oblique",
    "core/curve",
    "core/card",
    "core/network",
    "core/distill",
    "core/harden",
    "core/model",
    "core/explain",
    "core/assess",
    "core/export",
    "core/present",
    "core/train",
    "core/revise",
    "core/include/nsnt",
    "core/local_model.cc",
]
LINUX = "server/runtime/linux.h"  # The command may use its constants.
SERVER = [
    LINUX,
    "server/config.h",
    "server/runtime",
    "server/trainer",
    "server/store",
    "server/decisions",
    "server/monitoring",
    "server/api",
    "server/inference",
    "server/rpc",
    "server/http",
    "server",
]
CLIENT = [LINUX, "client/include/nsnt", "client", "client/cli"]

# The server and the client both build on core, and neither may include the other.
ORDERS = {"core": CORE, "server": CORE + SERVER, "client": CORE + CLIENT}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def entry_of(path: str) -> str:
    return path if path in CORE + SERVER + CLIENT else posixpath.dirname(path)


def resolve(root: Path, source: str, included: str) -> str | None:
    """The path in the checkout that an include names, or None if it is outside or generated."""
    for folder in (posixpath.dirname(source), "", "core/include", "client/include"):
        path = posixpath.normpath(posixpath.join(folder, included))
        if (root / path).is_file():
            return path
    return None


def faults_of(root: Path, source: str, order: list[str]) -> Iterator[str]:
    entry = entry_of(source)
    if entry not in order:
        yield f"{source}: {entry} has no place in the order; add it to .ci/include_order.py"
        return
    allowed = order[: order.index(entry) + 1]
    for number, line in enumerate((root / source).read_text("utf-8").splitlines(), start=1):
        include = INCLUDE.match(line)
        path = resolve(root, source, include[1]) if include else None
        if path and entry_of(path) not in allowed:
            yield f"{source}:{number}: {entry} may not include {path}"


def main(root: Path) -> int:
    faults = [
        fault
        for part, order in ORDERS.items()
        for path in sorted((root / part).rglob("*"))
        if path.suffix in (".cc", ".h")
        for fault in faults_of(root, path.relative_to(root).as_posix(), order)
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]))
