"""Lenses, mountings and latencies, from pictures and recordings."""
