"""Copies into an unpacked wheel the licence texts of the conda packages that went into it.

Usage: add-licences.py FOLDER, through conda-forge.sh
"""

import json
import shutil
import sys
from pathlib import Path

COMPILED_IN = {"cli11", "eigen", "libboost-headers", "nlohmann_json"}


def main(wheel: Path, prefix: Path) -> None:
    [info] = wheel.glob("*.dist-info")
    libraries = {f"lib/{path.name}" for path in wheel.glob("nsnt_programs/lib/*")}
    unlicensed = libraries | COMPILED_IN
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text())
        parts = unlicensed & {package["name"], *package["files"]}
        cached = Path(package["extracted_package_dir"], "info/licenses")
        texts = {path.relative_to(cached): path for path in cached.rglob("*") if path.is_file()}
        for file in map(Path, package["files"]):
            if file.is_relative_to("share/licenses"):
                texts[file.relative_to("share/licenses")] = prefix / file
        for name, text in texts.items() if parts else []:
            copy = info / "licenses" / f"{package['name']}-{package['version']}" / name
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, copy)
            unlicensed -= parts
    if unlicensed:
        sys.exit(f"micromamba's cache has no licence text for {', '.join(sorted(unlicensed))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.prefix))
