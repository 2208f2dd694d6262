"""Prints, once each, the entries of build/compile_commands.json that compile the given files.

The build compiles most folders as one generated file that includes their sources. A header stands
for the .cc file of the same name, or else for its folder. Usage: compile_units.py BUILD [FILE...]
"""

import json
import re
import sys
from pathlib import Path


def units_by_source(build: Path) -> dict[Path, Path]:
    units: dict[Path, Path] = {}
    for command in json.loads((build / "compile_commands.json").read_text()):
        unit = Path(command["file"])
        is_generated = unit.parent.name == "Unity"
        sources = re.findall(r'#include "(.+)"', unit.read_text()) if is_generated else [unit]
        units |= {Path(source).resolve(): unit for source in sources}
    return units


def main(build: Path, files: list[Path]) -> int:
    units = units_by_source(build)
    chosen = set()
    unknown = []
    for file in files:
        source = file.resolve().with_suffix(".cc")
        if source in units:
            chosen.add(units[source])
        elif file.suffix == ".h":
            chosen |= {unit for other, unit in units.items() if other.parent == source.parent}
        else:
            unknown.append(file)
    for unit in sorted(chosen):
        print(unit)
    for file in unknown:
        print(f"{file}: {build}/ does not compile this file; build again", file=sys.stderr)
    return 1 if unknown else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]))
