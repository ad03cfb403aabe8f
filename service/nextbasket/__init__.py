"""Next-basket recommendations for a shop."""

import os

# ONNX Runtime reports to Microsoft unless this is set before it is imported. Child processes inherit it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
