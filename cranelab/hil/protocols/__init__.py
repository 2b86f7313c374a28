"""The ways to reach a drive or a PLC: one folder for each, listed in `registry`."""
