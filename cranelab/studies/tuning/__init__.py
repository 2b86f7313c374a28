"""`cranelab tune`: search a controller's gains, confirm them, and show its margins."""
