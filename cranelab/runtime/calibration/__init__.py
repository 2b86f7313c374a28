"""What `cranelab calibrate` does: from recordings and marks to a rig file's new lines."""
