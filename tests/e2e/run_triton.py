"""Asks a server for predictions with unmodified tritonclient, and prints its answers as JSON.

Usage: run_triton.py GRPC_ADDRESS HTTP_ADDRESS MODEL CSV. It is a program of its own, since
tritonclient may live under another Python than the tests.
"""

import csv
import json
import sys

import grpc
import numpy as np
import tritonclient.grpc
import tritonclient.http
from tritonclient.grpc import service_pb2, service_pb2_grpc
from tritonclient.utils import InferenceServerException, np_to_triton_dtype


def read_columns(path, inputs):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))

    def column(name, datatype):
        if datatype == "BYTES":
            return np.array([row[name] or None for row in rows], dtype=object)
        return np.array([float(row[name] or "nan") for row in rows])

    return {tensor["name"]: column(tensor["name"], tensor["datatype"]) for tensor in inputs}


def plain(values):
    return [value.decode() if isinstance(value, bytes) else value for value in values]


def infer(module, client, model, arrays, outputs, **form):
    inputs = []
    for name, array in arrays.items():
        inputs.append(module.InferInput(name, array.shape, np_to_triton_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, **form)
    wanted = [module.InferRequestedOutput(name, **form) for name in outputs]
    result = client.infer(model, inputs, outputs=wanted)
    return {name: plain(result.as_numpy(name).ravel().tolist()) for name in outputs}


def infer_typed(address, model, columns):
    """Typed contents, as KServe's and MLServer's clients send them."""
    request = service_pb2.ModelInferRequest(model_name=model)
    for name, array in columns.items():
        tensor = request.inputs.add(name=name, shape=[len(array), 1])
        tensor.datatype = np_to_triton_dtype(array.dtype)
        if array.dtype == object:
            tensor.contents.bytes_contents.extend((text or "").encode() for text in array)
        else:
            tensor.contents.fp64_contents.extend(array)
    with grpc.insecure_channel(address) as channel:
        reply = service_pb2_grpc.GRPCInferenceServiceStub(channel).ModelInfer(request)
    return {
        output.name: plain([*output.contents.fp64_contents, *output.contents.bytes_contents])
        for output in reply.outputs
    }


def main(grpc_address, http_address, model, path):
    rpc = tritonclient.grpc, tritonclient.grpc.InferenceServerClient(grpc_address)
    http = tritonclient.http, tritonclient.http.InferenceServerClient(http_address)
    metadata = http[1].get_model_metadata(model)
    columns = read_columns(path, metadata["inputs"])
    matrix = {"input__0": np.stack(list(columns.values()), axis=1)}
    outputs = [output["name"] for output in metadata["outputs"]]
    answers = {"grpc typed": infer_typed(grpc_address, model, columns)}
    for shape, arrays in [("columns", columns), ("matrix", matrix)]:
        answers[f"grpc {shape}"] = infer(*rpc, model, arrays, outputs)
        answers[f"binary {shape}"] = infer(*http, model, arrays, outputs)
        answers[f"json {shape}"] = infer(*http, model, arrays, outputs, binary_data=False)

    probes, errors = [], []
    for module, client in [rpc, http]:
        probes += [client.is_server_live(), client.is_server_ready(), client.is_model_ready(model)]
        probes += [client.is_model_ready(model, "1"), not client.is_model_ready(model, "9")]
        try:
            infer(module, client, model, dict(list(columns.items())[1:]), outputs)
        except InferenceServerException as error:
            errors.append(error.message())
    probes.append(rpc[1].get_server_metadata().name == http[1].get_server_metadata()["name"])
    probes.append([output.name for output in rpc[1].get_model_metadata(model).outputs] == outputs)
    json.dump({"answers": answers, "probes": probes, "errors": errors}, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
