"""Feedback controllers for the horizontal axes and the hoist."""
