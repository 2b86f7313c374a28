"""The truth of a run, derived from its scenario's nominal values, its errors and its seed."""
