"""The speed benchmark: nsnt beside XGBoost, scikit-learn, onnxruntime and an empty gRPC server."""
