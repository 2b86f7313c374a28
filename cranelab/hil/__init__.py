"""Real cameras and drives, their calibration, and servers for a simulated crane."""
