"""The speed benchmark: nsnt beside XGBoost, scikit-learn, onnxruntime and an empty gRPC server."""

import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[3]
sys.path.insert(0, str(CHECKOUT / "client/python"))  # The client is measured as it is checked out.
