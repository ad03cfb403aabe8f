"""Trains, exports and backtests the models that `nextbasket` serves."""

import nextbasket  # noqa: F401  # turns ONNX Runtime's telemetry off, before torch's exporter can import it
