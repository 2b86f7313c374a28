"""From observations and telemetry to the state of the load."""
