"""The loop in real time, on a rig."""
