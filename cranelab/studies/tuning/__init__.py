"""`cranelab tune`: search a law's gains, confirm them, and show its margins."""
