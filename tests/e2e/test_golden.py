"""Model files of format version 1, which every release must read. Never rewrite them.

They were trained on harness.write_loans, and each NAME.csv holds its answers to rows.csv.
"""

import io

import pandas as pd
import pytest
from harness import ROOT

GOLDEN = ROOT / "tests/golden"
HASHES = {
    "cart": "5ed0e167ce431e82f9c35d80b0c494a68186ec9575f7a3f1a2325ef40e5facb1",
    "oblique": "39eae12468a43631ba9d01f86e8a46aae115e02016fb78b1778da630c204b44e",
    "causal": "cc87617b6d946db9872b12fefd9c7a1a22b5d0b9d3c683dd2054c1db3a27bbfb",
    "exact": "1e29281dd9adbf30a2ee10937e49c6ac04571efd166caa5e28e41963483d96b6",
    "network": "6a8543c638684f4e3ffc4c5df3416e6bb0fd16bebb07371fbcb494fecabf7457",
    "network-classes": "37f8e0720d412e068e38ab9de0f52abf8f210597aa728187fc977dee23b5e856",
}


@pytest.mark.parametrize("name", HASHES)
def test_an_old_file_keeps_its_hash_and_answers(server, name):
    server.nsnt("import", name, GOLDEN / f"{name}.nsnt")
    shown = server.nsnt("show", name, "--format", "json").json()
    assert shown["summary"]["model"]["hash"] == HASHES[name]

    predicted = server.nsnt("predict", name, GOLDEN / "rows.csv", "--rule-ids").stdout
    # A network's last digits depend on the SIMD target.
    tolerance = 1e-12 if shown["summary"]["exact"] else 1e-5
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(predicted)),
        pd.read_csv(GOLDEN / f"{name}.csv"),
        rtol=tolerance,
        atol=0,
    )
    assert (
        len(server.nsnt("explain", name, GOLDEN / "rows.csv", "--format", "json").json_lines()) == 6
    )
