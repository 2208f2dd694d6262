"""Client for nsnt, which trains tree models and gives the rule behind each prediction.

The scikit-learn estimators are in `nsnt.sklearn`.
"""

from ._client import Client
from ._errors import (
    AccessError,
    InputError,
    LimitError,
    NotFoundError,
    NsntError,
    NsntWarning,
    Option,
    RefusedError,
    UnavailableError,
)
from ._options import CounterfactualOptions, ReadOptions
from ._results import Contribution, Explanation, Explanations, Model, Rule

__all__ = [
    "AccessError",
    "Client",
    "Contribution",
    "CounterfactualOptions",
    "Explanation",
    "Explanations",
    "InputError",
    "LimitError",
    "Model",
    "NotFoundError",
    "NsntError",
    "NsntWarning",
    "Option",
    "ReadOptions",
    "RefusedError",
    "Rule",
    "UnavailableError",
]
