"""A crane-automation simulator and testbed."""

import os

# ONNX Runtime would otherwise report its use to Microsoft, from a crane's network too.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
