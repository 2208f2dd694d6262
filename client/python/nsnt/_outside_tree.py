"""A fitted scikit-learn tree as the fields of a v1.OutsideTree."""

from collections.abc import Sequence
from typing import Any

from ._errors import InputError
from ._messages import label
from ._tables import matrix_names


def describe(estimator: Any, feature_names: Sequence[str] | None, target: str) -> dict[str, Any]:
    tree = getattr(estimator, "tree_", None)
    if tree is None or tree.n_outputs != 1:
        raise InputError(
            "only a fitted scikit-learn decision tree with one output can be imported, "
            f"not {estimator!r}"
        )
    if feature_names is None:
        feature_names = getattr(estimator, "feature_names_in_", matrix_names(tree.n_features))
    if len(feature_names) != tree.n_features:
        raise InputError(f"the tree has {tree.n_features} features, not {len(feature_names)}")
    return {
        "schema": {
            "features": [{"name": name} for name in feature_names],
            "target": target,
            "classes": [label(value) for value in getattr(estimator, "classes_", [])],
        },
        "nodes": _nodes(tree),
        "equal_goes_left": True,
        "float32_inputs": True,
    }


def _nodes(tree: Any) -> list[dict[str, Any]]:
    left, right, support = tree.children_left, tree.children_right, tree.n_node_samples
    # Before version 1.3 a tree took no gaps, so they follow the larger child as they have since.
    missing_left = getattr(tree, "missing_go_to_left", support[left] > support[right])
    return [
        {"values": tree.value[node, 0], "support": support[node]}
        if left[node] < 0
        else {
            "left": left[node],
            "right": right[node],
            "feature": tree.feature[node],
            "threshold": tree.threshold[node],
            "missing_left": bool(missing_left[node]),
        }
        for node in range(tree.node_count)
    ]
