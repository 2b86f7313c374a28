"""Ways to reach a drive or a PLC."""
