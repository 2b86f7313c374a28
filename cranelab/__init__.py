"""A crane-automation simulator and testbed."""

import logging
import os

logging.getLogger(__name__).addHandler(logging.NullHandler())  # a library prints nothing

# ONNX Runtime would otherwise report its use to Microsoft, from a crane's network too.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
