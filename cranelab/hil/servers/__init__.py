"""A simulated crane behind the protocols of a real one."""
