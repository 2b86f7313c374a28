"""Two builds' results, side by side."""
