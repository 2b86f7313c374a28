"""Draws a `Truth` snapshot as linear light. Nothing else in cranelab needs OpenGL."""
