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
        texts = [prefix / file for file in package["files"] if file.startswith("share/licenses/")]
        texts += Path(package["extracted_package_dir"], "info/licenses").rglob("*")
        for text in filter(Path.is_file, texts if parts else []):
            folder = info / "licenses" / f"{package['name']}-{package['version']}"
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(text, folder / text.name)
            unlicensed -= parts
    if unlicensed:
        sys.exit(f"micromamba's cache has no licence text for {', '.join(sorted(unlicensed))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.prefix))
