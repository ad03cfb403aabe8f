"""Model bundles and their ONNX runtime."""
