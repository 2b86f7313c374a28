"""A crane's own parameters, from a log of it moving."""
