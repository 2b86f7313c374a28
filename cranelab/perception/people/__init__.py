"""People in a picture, and on the ground under a zone camera."""
