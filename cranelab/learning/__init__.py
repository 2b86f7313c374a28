"""Data sets, training, and running or scoring a detector on a user's own images."""
