"""The shared vocabulary: signals, protocols, the camera model and ISO dimensions."""
