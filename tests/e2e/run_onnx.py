"""Runs the ONNX file named by the argument: JSON columns in on stdin, JSON outputs on stdout.

It is a program of its own because onnxruntime lives in another Python than the tests.
"""

import json
import sys

import numpy as np
import onnxruntime

options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
columns = json.load(sys.stdin)
inputs = {
    entry.name: np.array(columns[entry.name], object if entry.type == "tensor(string)" else float)
    for entry in session.get_inputs()
}
outputs = zip(session.get_outputs(), session.run(None, inputs), strict=True)
json.dump({entry.name: values.tolist() for entry, values in outputs}, sys.stdout)
