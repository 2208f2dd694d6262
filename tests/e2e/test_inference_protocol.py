"""The Open Inference Protocol, through tritonclient and through plain REST calls."""

import json
import struct
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, environment, run, shared_table, tool
from web import answer, call

INFER = "/v2/models/sum/infer"


@pytest.mark.parametrize(
    ("table", "target", "first", "kind", "platform"),
    [
        ("classification/credit-a", "class", "A1", "neural-tree", "nsnt_network"),
        ("classification/credit-a", "class", "A1", "scorecard", "nsnt_scorecard"),
        ("regression/housing", "MEDV", "CRIM", "neural-tree", "nsnt_network"),
    ],
)
def test_tritonclient_gets_the_predictions_of_the_command(
    server, table, target, first, kind, platform
):
    path, python = shared_table(table), tool("python")
    server.nsnt("train", "real", path, "--target", target, "--kind", kind, "--max-leaves", 8)
    assert answer(server, "/v2/models/real")["platform"] == platform
    script = Path(__file__).with_name("run_triton.py")
    done = run(python, script, server.grpc, server.http, "real", path)

    rows = server.nsnt("predict", "real", path).csv_rows()
    explained = server.nsnt("explain", "real", path, "--format", "json").json_lines()
    chances = [float(row[name]) for row in rows for name in row if name.startswith("p_")]
    expected = {
        "prediction": [row["prediction"] if chances else float(row["prediction"]) for row in rows],
        "rule_id": [line["rule"]["id"] for line in explained],
        "rule_text": [line["rule"]["text"] for line in explained],
    } | ({"probabilities": chances} if chances else {})
    result = done.json()
    assert result["answers"] == dict.fromkeys(result["answers"], expected)
    assert len(result["answers"]) == 7 and all(result["probes"])
    assert [first in message for message in result["errors"]] == [True, True]


@pytest.fixture(scope="module")
def summing(server):
    """A model whose prediction is x, from -4 to 4, plus 100 where flag is true."""
    rows = [f"{x},{flag},{x + 100 * flag}\n" for x in range(-4, 5) for flag in (True, False)]
    flags = ["--task", "regression", "--kind", "cart", "--max-leaves", 18, "--min-leaf-rows", 1]
    table = "x,flag,y\n" + "".join(rows * 3)
    server.nsnt("train", "sum", "-", "--target", "y", "--holdout", 0, *flags, stdin=table)
    return server


def tensor(name, datatype, data, shape=None):
    return {"name": name, "datatype": datatype, "shape": shape or [len(data)], "data": data}


FLAGS = tensor("flag", "BOOL", [False, True])
X = tensor("x", "FP64", [1, 3])


def binary_call(server, datatype, data):
    x = {"name": "x", "datatype": datatype, "shape": [2]}
    x["parameters"] = {"binary_data_size": len(data)}
    head = json.dumps({"inputs": [FLAGS, x]}).encode()
    return call(server, INFER, head + data, {"Inference-Header-Content-Length": str(len(head))})


@pytest.mark.parametrize(
    ("datatype", "code"),
    [("INT8", "b"), ("INT16", "h"), ("INT32", "i"), ("INT64", "q"), ("FP16", "e"), ("FP32", "f")]
    + [("UINT8", "B"), ("UINT16", "H"), ("UINT32", "I"), ("UINT64", "Q")],
)
def test_every_datatype_is_read(summing, datatype, code):
    low = 1 if datatype.startswith("U") else -2
    _, reply = binary_call(summing, datatype, struct.pack(f"<2{code}", low, 3))
    assert reply["outputs"][0]["data"] == [low, 103]


def test_a_reply_names_its_version_and_warns_of_an_unseen_category(summing):
    matrix = tensor("input-1", "BYTES", [["2", "True"], ["2", "maybe"]], [2, 2])
    request = {"id": "a1", "inputs": [matrix], "outputs": [{"name": "prediction"}]}
    reply = answer(summing, "/v2/models/sum/versions/1/infer", request)
    assert (reply["id"], reply["model_version"], reply["outputs"][0]["data"][0]) == ("a1", "1", 102)
    assert "row 2" in reply["parameters"]["warning"]
    assert call(summing, INFER, request | {"parameters": {"strict": True}})[0] == 400


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        ([], "no inputs"),
        ([X, X, FLAGS], '"x"'),
        ([X | {"shape": [3]}, FLAGS], "holds 2 values"),
        ([X | {"shape": [2**32, 2**32]}, FLAGS], "holds 2 values"),
        ([X | {"shape": [-1]}, FLAGS], "needs the shape"),
        ([X | {"shape": [1, 2]}, FLAGS], "[rows, 1]"),
        ([X | {"datatype": "FP128"}, FLAGS], "unknown datatype"),
        ([X | {"data": ["a", "b"]}, FLAGS], "of its datatype"),
        ([tensor("x", "FP64", [1]), FLAGS], "rows"),
        ([tensor("m", "FP64", [1, 2, 3], [1, 3])], "[rows, 2]"),
        ([tensor("m", "FP64", [[1], [2, 3, 4]], [2, 2])], "do not fit"),
    ],
)
def test_a_bad_tensor_is_refused_by_name(summing, inputs, words):
    status, reply = call(summing, INFER, {"inputs": inputs})
    assert status == 400 and words in reply["error"]


@pytest.mark.parametrize(
    ("datatype", "data", "words"),
    [
        ("FP64", bytes(15), "15 bytes"),
        ("BYTES", b"\xff\xff\xff\xff1", "ends inside a value"),
        ("BYTES", b"\x01\0\0\0\xff" * 2, "UTF-8"),
    ],
)
def test_bad_raw_bytes_are_refused(summing, datatype, data, words):
    status, reply = binary_call(summing, datatype, data)
    assert status == 400 and words in reply["error"]


@pytest.mark.parametrize(
    ("datatype", "first"),
    [("INT64", 2**60), ("INT64", -(2**60)), ("UINT64", 2**64 - 4), ("INT64", 2**53 - 2)]
    + [("INT64", 4 * 10**15)],
)
def test_long_codes_keep_their_digits_in_every_form(server, datatype, first):
    codes, expected = [first + step for step in range(4)], [0.5, 1.5, 2.5, 3.5]
    table = "code,y\n" + "".join(f"{code},{code - first}.5\n" for code in codes * 10)
    flags = [
        "--task=regression",
        "--kind=cart",
        "--max-leaves=4",
        "--min-leaf-rows=1",
        "--holdout=0",
    ]
    server.nsnt("train", "long", "-", "--target=y", "--categorical=code", *flags, stdin=table)
    infer = "/v2/models/long/infer"

    def predicted(*request):
        status, reply = call(server, infer, *request)
        assert status == 200, reply
        return reply["outputs"][0]["data"]

    assert predicted({"inputs": [tensor("code", datatype, codes)]}) == expected
    assert predicted({"inputs": [tensor("code", "BYTES", codes)]}) == expected
    assert predicted({"inputs": [tensor("m", datatype, [None, *codes], [5, 1])]})[1:] == expected
    raw = {"name": "code", "datatype": datatype, "shape": [4]}
    head = json.dumps({"inputs": [raw | {"parameters": {"binary_data_size": 32}}]}).encode()
    data = struct.pack("<4Q" if datatype == "UINT64" else "<4q", *codes)
    assert predicted(head + data, {"Inference-Header-Content-Length": str(len(head))}) == expected

    rows = {"rows": [{"code": code} for code in codes], "row_options": {"id_column": "code"}}
    predictions = answer(server, "/v1/models/long/predict", rows)["predictions"]
    assert [row["prediction"] for row in predictions] == expected
    assert [row["id"] for row in predictions] == [str(code) for code in codes]

    contents = f"{datatype.lower()}_contents: {codes}"
    typed = f'inputs {{ name: "code" datatype: "{datatype}" shape: 4 contents {{ {contents} }} }}'
    protoc = ["protoc", f"--proto_path={ROOT}/proto", "inference/inference.proto"]
    ask = [*protoc, "--encode=inference.ModelInferRequest"]
    encoded = subprocess.check_output(
        ask, input=f'model_name: "long" {typed}'.encode(), env=environment()
    )
    reply = server.channel.unary_unary("/inference.GRPCInferenceService/ModelInfer")(encoded)
    assert struct.pack("<4d", *expected) in reply

    if abs(first) > 2**53:
        status, reply = call(server, infer, {"inputs": [tensor("code", "FP64", codes)]})
        assert status == 400 and "must be sent as text" in reply["error"]


def test_a_long_integer_is_still_a_number_in_a_numeric_column(server):
    table = "x,y\n" + "1e18,0.5\n2e18,1.5\n" * 20
    server.nsnt(
        "train",
        "large",
        "-",
        "--target=y",
        "--task=regression",
        "--kind=cart",
        "--holdout=0",
        stdin=table,
    )
    inputs = [tensor("x", "INT64", [7, 2 * 10**18 + 1])]
    reply = answer(server, "/v2/models/large/infer", {"inputs": inputs})
    assert reply["outputs"][0]["data"] == [0.5, 1.5]
