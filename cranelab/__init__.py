"""A crane-automation simulator and testbed."""
