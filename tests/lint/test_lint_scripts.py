"""The scripts behind .ci/lint, on scratch trees."""

import json
import sys

import pytest
from harness import ROOT, run

SOUND_TREE = {
    "core/base/job.h": "#include <vector>",
    "core/data/table.h": '#include "core/base/job.h"',
    "core/read/reader.h": '#include "core/data/table.h"\n#include "nsnt/v1/data.pb.h"',
    "core/include/nsnt/core.h": "",
    "core/local_model.cc": '#include "nsnt/core.h"\n#include "core/read/reader.h"',
    "server/config.h": '#include "core/read/reader.h"',
    "server/flags.h": '#include "server/config.h"',
    "server/store/store.h": '#include "server/config.h"',
    "server/monitoring/metrics.h": '#include "server/store/store.h"',
    "client/include/nsnt/client.h": "",
    "client/cli/main.cc": '#include "nsnt/client.h"\n#include "core/base/job.h"',
    "tests/support/random_data.h": "",
}


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")


def check_includes(root, code):
    return run(sys.executable, ROOT / ".ci/include_order.py", root, code=code).stdout


def test_includes_in_order_pass(tmp_path):
    write_tree(tmp_path, SOUND_TREE)
    assert check_includes(tmp_path, code=0) == ""


@pytest.mark.parametrize(
    "source, include, target",
    [
        ("core/base/a.cc", '"core/data/table.h"', "core/data/table.h"),
        ("core/base/a.cc", "<core/data/table.h>", "core/data/table.h"),
        ("core/base/a.cc", '"../data/table.h"', "core/data/table.h"),
        ("core/data/a.h", '"core/read/reader.h"', "core/read/reader.h"),
        ("core/train/a.cc", '"nsnt/core.h"', "core/include/nsnt/core.h"),
        ("core/train/a.cc", '"server/config.h"', "server/config.h"),
        ("core/train/a.cc", '"nsnt/client.h"', "client/include/nsnt/client.h"),
        ("core/train/a.cc", '"tests/support/random_data.h"', "tests/support/random_data.h"),
        ("server/store/a.cc", '"server/monitoring/metrics.h"', "server/monitoring/metrics.h"),
        ("server/http/a.cc", '"server/flags.h"', "server/flags.h"),
        ("client/cli/a.cc", '"server/config.h"', "server/config.h"),
    ],
)
def test_an_include_out_of_order_fails(tmp_path, source, include, target):
    write_tree(tmp_path, SOUND_TREE | {source: f"// A comment.\n#include {include}"})
    folder = source.rpartition("/")[0]
    assert check_includes(tmp_path, code=1) == f"{source}:2: {folder} may not include {target}\n"


@pytest.mark.parametrize("source", ["core/new/a.h", "core/tree/new/a.cc", "server/new/a.cc"])
def test_an_unknown_folder_fails(tmp_path, source):
    write_tree(tmp_path, SOUND_TREE | {source: ""})
    assert "has no place in the order" in check_includes(tmp_path, code=1)


def test_clang_tidy_gets_each_unit_once_and_skips_no_source(tmp_path):
    unit, alone = tmp_path / "build/Unity/unity_tree_cxx.cxx", tmp_path / "tree/alone.cc"
    commands = json.dumps([{"file": str(unit)}, {"file": str(alone)}])
    includes = f'#include "{tmp_path}/tree/a.cc"\n#include "{tmp_path}/tree/b.cc"'
    write_tree(tmp_path, {unit: includes, "build/compile_commands.json": commands})

    def units(*files, code=0):
        script = ROOT / ".ci/compile_units.py"
        return run(sys.executable, script, "build", *files, cwd=tmp_path, code=code)

    assert units("tree/a.cc", "tree/b.cc", "tree/b.h").stdout == f"{unit}\n"
    assert units("tree/alone.cc").stdout == f"{alone}\n"
    assert units("tree/header_only.h").stdout == f"{unit}\n{alone}\n"
    assert "tree/new.cc" in units("tree/new.cc", code=1).stderr
