"""Questions that take many runs, or a model of the plant, to answer."""
