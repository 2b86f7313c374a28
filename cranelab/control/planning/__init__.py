"""Trajectories that leave no swing."""
