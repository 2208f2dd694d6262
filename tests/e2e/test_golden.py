"""Model files of format version 1, which every release must read. Never rewrite them.

They were trained on harness.write_loans, and each NAME.csv holds its answers to rows.csv.
"""

import io

import pandas as pd
import pytest
from harness import ROOT

GOLDEN = ROOT / "tests/golden"
HASHES = {
    "cart": "5dde35a8a811bd181f680aac76a0cddaa06b10fbb6bdaf1acdd1ec27fdb2c833",
    "oblique": "92c4257086624b762f5dec11b0fed2a99d19d9818c4b6a04989a0dd48f33ec7a",
    "causal": "83e972c170fc8f4403898d088f9fe1573bd3422c031689bfa650b1a61cbfbe96",
    "exact": "fea6246e6ede6700f71a2d619e62f46e0427db72cbebd927a895682530681893",
    "network": "d6933f9c11e1ffeeada8380a943d87472c5d26b70fd45a830ec935de2d1e40d2",
    "network-classes": "2c7b109474efe853a8bcc2bf083ee0bff90e51aa2bffae2d3522a82b31ea9117",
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
