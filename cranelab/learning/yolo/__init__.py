"""Training the YOLO detector. Nothing else in cranelab imports torch."""
