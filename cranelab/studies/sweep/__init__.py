"""Operating envelopes: a scenario run over a grid, or a sample, of conditions."""
