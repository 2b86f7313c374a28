"""The simulated crane in real time, behind a real one's protocols."""
