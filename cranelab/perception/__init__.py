"""From pixels to lock-hole positions and camera health. Inference only."""
