"""Scores a batch in one process and on one thread."""

from collections.abc import Callable, Iterator

import numpy as np
import onnxruntime
from onnx import TensorProto, helper
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

from ..accuracy.service import serve
from .lab import BATCH_ROWS, FEATURES, Figure, Lab, fit_xgboost, median_seconds

MODEL_ROWS = 20_000
# Options, leaves and table. An exact tree takes only the leaves that its target needs.
MODELS = {
    "network": ("", 128, "training"),
    "tree": ("kind: MODEL_KIND_CART", 256, "training"),
    "exact": ("exact: true", 64, "pieces"),
}
NANOSECONDS_A_ROW = 1e9 / BATCH_ROWS


def _in_64_pieces(x: np.ndarray) -> np.ndarray:
    return np.column_stack([x, np.abs(x[:, :6] - 0.5).sum(axis=1) + x[:, 6] + x[:, 7]])


def train_models(lab: Lab) -> None:
    _in_64_pieces(lab.training[:MODEL_ROWS, :-1]).tofile(lab.scratch / "pieces")
    for model, (options, leaves, table) in MODELS.items():
        if not (lab.scratch / model).exists():
            run = lab.train(model, f"{options} max_leaves: {leaves}", MODEL_ROWS, 2, table)
            if run["leaves"] != leaves:
                raise RuntimeError(f"the {model} has {run['leaves']} leaves, not {leaves}")


def _session(model: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def _exported_network(lab: Lab) -> Callable[[], np.ndarray]:
    file = lab.scratch / "network.onnx"
    with serve(lab.build / "bin") as service:
        service.run("import", "network", str(lab.scratch / "network"))
        service.run("export", "network", "--format=onnx", f"--output={file}")
    session = _session(file.read_bytes())
    inputs = {f"x{i}": lab.test[:, i].copy() for i in range(FEATURES)}
    return lambda: session.run(["prediction"], inputs)[0]


def _onnx_tree(table: np.ndarray, batch: np.ndarray) -> Callable[[], np.ndarray]:
    """scikit-learn's tree as one operator on float32, which is onnxruntime at its fastest."""
    fitted = DecisionTreeRegressor(max_leaf_nodes=256).fit(table[:, :-1], table[:, -1])
    tree = fitted.tree_
    leaves = np.flatnonzero(tree.children_left < 0)
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=[0] * tree.node_count,
        nodes_nodeids=range(tree.node_count),
        nodes_modes=["LEAF" if child < 0 else "BRANCH_LEQ" for child in tree.children_left],
        nodes_featureids=tree.feature.clip(0),
        nodes_values=tree.threshold,
        nodes_truenodeids=tree.children_left.clip(0),
        nodes_falsenodeids=tree.children_right.clip(0),
        target_treeids=[0] * len(leaves),
        target_nodeids=leaves,
        target_ids=[0] * len(leaves),
        target_weights=tree.value[leaves, 0, 0],
    )
    x = helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, FEATURES])
    y = helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, 1])
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    graph = helper.make_graph([node], "tree", [x], [y])
    session = _session(
        helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()
    )
    return lambda: session.run(None, {"x": batch})[0]


def _seconds_a_multiply_add() -> float:
    size = 1024
    matrix = np.ones((size, size), np.float32)
    with threadpool_limits(1):
        return median_seconds(lambda: matrix @ matrix) / size**3


def _describe_models(lab: Lab, exported_predictions: np.ndarray) -> Iterator[str]:
    for model in MODELS:
        run = lab.predict(model, budget=0)
        if run["difference"] > (2e-5 * lab.test[:, -1].std() if model == "network" else 0):
            raise RuntimeError(f"the {model} is {run['difference']} from its reference")
        if model == "network":
            np.testing.assert_allclose(lab.predictions(), exported_predictions, atol=1e-3)
            yield f"The network has a test error of {lab.test_error(lab.predictions()):.3f}."
        yield f"The {model} is within {run['difference']:.1g} of its reference."


def measure(lab: Lab) -> Iterator[Figure | str]:
    train_models(lab)
    table = lab.training[:MODEL_ROWS]
    batch = lab.test[:, :-1].astype(np.float32)
    columns = lab.test[:, :-1].T.copy()
    booster = fit_xgboost(table, threads=1)
    peers = {
        "xgboost": lambda: booster.inplace_predict(batch),
        "onnx network": _exported_network(lab),
        "onnx tree": _onnx_tree(table, batch),
        "reading": columns.max,
    }
    yield from _describe_models(lab, peers["onnx network"]())
    yield f"XGBoost has a test error of {lab.test_error(peers['xgboost']()):.3f}."

    rounds = []
    for _ in lab.rounds:
        ours = {model: lab.predict(model) for model in MODELS}
        seconds = {name: median_seconds(work) for name, work in peers.items()}
        seconds |= {model: run["seconds"] for model, run in ours.items()}
        seconds["reference"] = ours["network"]["reference_seconds"]
        operations = ours["network"]["operations"] * BATCH_ROWS
        seconds["arithmetic"] = operations * _seconds_a_multiply_add()
        rounds.append(seconds)
    for name, first, second in [
        ("XGBoost / network", "xgboost", "network"),
        ("onnxruntime on our export / network", "onnx network", "network"),
        ("Reference / network", "reference", "network"),
        ("onnxruntime's tree / tree", "onnx tree", "tree"),
        ("XGBoost / exact tree", "xgboost", "exact"),
        ("Network / its arithmetic at BLAS's rate", "network", "arithmetic"),
        ("Tree / reading the batch once", "tree", "reading"),
        ("Exact tree / reading the batch once", "exact", "reading"),
    ]:
        sides = ([one[key] * NANOSECONDS_A_ROW for one in rounds] for key in (first, second))
        yield Figure(name, "ns a row", *sides)
