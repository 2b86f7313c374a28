"""Labelled images to learn from: rendered, or taken from a rig's recording."""
